"""The modules of a wheel or a source tree, and which import which. Nothing is run."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.config import ModulesConfig, read_toml
from tftool.diagrams.inputs import DiagramRequest
from tftool.tasks import raise_if_cancelled
from tftool.wheels.archive.modules import Module, find_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.projects.declared import PROJECT_FILES, declared_name, name_in_any_file
from tftool.wheels.projects.workspace import workspace_at
from tftool.wheels.source.imports import Import, Within, read_imports
from tftool.wheels.source.roles import Roles
from tftool.wheels.source.text import read_source, read_source_file

_NEVER_RUNS = Within.TYPE_CHECKING | Within.MAIN
# What lies at the top of a project's folder without being installed.
_NOT_INSTALLED = re.compile(
    r"_.*|build|dist|scripts|tools|venv|env|node_modules|noxfile|tasks|setup|conftest"
    r"|tests?|docs|examples|benchmarks|vendor(ed)?|third_party|extern(als?)?"
)


ImportCounts = dict[str, dict[str, int]]
"""Maps each module to the modules that it imports, with how often it uses what it takes."""


@dataclass(frozen=True)
class Imports:
    """The import graph of one project, or of several. Tests are left out."""

    name: str
    modules: ImportCounts
    has_several_projects: bool = False
    """If so, the name of each module begins with that of its project, as a package's would."""


@dataclass(frozen=True)
class _ProjectCode:
    name: str
    modules: Mapping[str, Module]
    texts: Mapping[str, str]
    """The source of each module, by its path."""


def imports_of_target(target: str, request: DiagramRequest) -> Imports:
    """Read a target's imports from its folder if that can be done, and else from its wheels."""
    project, python = request.project, request.settings.python
    folder = project.home / target
    if not os.path.isdir(folder):
        return _link([_code_of_wheel(project.wheels(target, python)[0])], project.config.modules)

    projects = []
    members = _projects_in(folder)
    for name, place in members.items():
        if code := _code_of_tree(place, name):
            projects.append(code)
        elif place != folder or len(members) == 1:  # a workspace's root may have no code
            wheels = project.wheels(target if place == folder else str(place.resolve()), python)
            projects += map(_code_of_wheel, wheels)
    title = declared_name(folder) or folder.resolve().name
    return _link(projects, project.config.modules, title=title)


def imports_of_tree(folder: Path, name: str, config: ModulesConfig) -> Imports | None:
    """Read the imports of a source tree, or return None if only a build can find its packages."""
    code = _code_of_tree(folder, name)
    return _link([code], config) if code else None


def _projects_in(folder: Path) -> dict[str, Path]:
    """Return a workspace's members, the projects in a plain folder, or else the folder itself."""
    if (workspace := workspace_at(folder)) and workspace.members:
        return workspace.members
    is_code = any((folder / name).exists() for name in (*PROJECT_FILES, "__init__.py"))
    if not is_code and not any(folder.glob("*.whl")):
        inside = {file.parent for name in PROJECT_FILES for file in folder.glob(f"[!.]*/{name}")}
        if inside:
            return {name_in_any_file(each) or each.name: each for each in sorted(inside)}
    return {declared_name(folder) or folder.resolve().name: folder}


def _code_of_wheel(wheel: Wheel) -> _ProjectCode:
    code = find_modules(path for path in wheel.installed_paths if path.endswith(".py"))
    texts = {module.path: read_source(wheel, module.path) for module in code.values()}
    # A compiled module may have its source beside it, which then shows its imports.
    return _ProjectCode(wheel.name, wheel.modules | code, texts)


def _code_of_tree(folder: Path, name: str) -> _ProjectCode | None:
    files = {path: file for prefix, root in _roots(folder) for path, file in _files(root, prefix)}
    modules = find_modules(files)
    texts = {module.path: read_source_file(files[module.path]) for module in modules.values()}
    return _ProjectCode(name, modules, texts) if modules else None


def _roots(folder: Path) -> list[tuple[str, Path]]:
    """Return each file or folder of code, with the path that it has once it is installed."""
    if (folder / "__init__.py").is_file():
        return [(folder.resolve().name, folder)]
    mapping = read_toml(folder / "pyproject.toml")
    for key in ("tool", "setuptools", "package-dir"):
        mapping = mapping[key] if isinstance(mapping.get(key), dict) else {}
    roots = [(name.replace(".", "/"), folder / str(path)) for name, path in mapping.items() if name]
    for parent in () if roots else (str(mapping.get("", "src")), ".", "python", "lib"):
        found = [
            p
            for p in sorted((folder / parent).glob("*"))
            if p.stem.isidentifier() and not _NOT_INSTALLED.fullmatch(p.stem)
        ]
        packages = [
            p
            for p in found
            if (p / "__init__.py").is_file() or (parent == "src" and any(p.glob("*/__init__.py")))
        ]
        modules = [p for p in found if p.suffix == ".py"] if parent != "." or not packages else []
        if packages or (modules and not roots):
            roots = [(path.name, path) for path in (*packages, *modules)]
        if packages:
            break
    return roots


def _files(root: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    if root.is_file():
        yield prefix, root
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = filter(str.isidentifier, subfolders)
        inside = Path(prefix, Path(folder).relative_to(root))
        yield from (
            (f"{inside}/{name}", Path(folder, name)) for name in names if name.endswith(".py")
        )


def _link(projects: list[_ProjectCode], config: ModulesConfig, title: str = "") -> Imports:
    """Find the imports among the projects' modules. `title` names several projects together."""
    has_several = len(projects) > 1
    shown = {code.name: _shown_modules(code, config, is_prefixed=has_several) for code in projects}
    everywhere = {name: full for names in shown.values() for name, full in names.items()}
    existing = {name for code in projects for name in code.modules}

    linked: ImportCounts = {}
    for code in projects:
        own = shown[code.name]
        for name, full_name in own.items():
            raise_if_cancelled()
            module = code.modules[name]
            counts = Counter[str]()
            text = code.texts.get(module.path, "")
            for each in set(read_imports(text, module)):
                # `from a import b` leads to `a.b` if that is a module, and to `a` if it is not.
                target = each.path if each.path in existing else each.module
                if target != name and target in everywhere and not each.within & _NEVER_RUNS:
                    counts[own.get(target) or everywhere[target]] += _uses(each, name, text)
            linked[full_name] = dict(counts)
    return Imports(title if has_several else projects[0].name, linked, has_several)


def _uses(imported: Import, importer: str, source: str) -> int:
    """Estimate how often a module uses a name: its import, and each call or attribute of it.

    Two kinds of import count least, because they are how a low layer reaches up to a higher one:
    an import inside a function, and a plain `import` of the module's own package.
    """
    is_own_package = not imported.name and importer.startswith(f"{imported.module}.")
    if is_own_package or Within.FUNCTION in imported.within:
        return 1
    around_each_mention = pairwise(source.split(imported.name or imported.module))
    return 2 + sum(
        1
        for before, after in around_each_mention
        if after.startswith("(") or (after.startswith(".") and before.endswith((" ", "(")))
    )


def _shown_modules(code: _ProjectCode, config: ModulesConfig, is_prefixed: bool) -> dict[str, str]:
    """Return the name in the diagram of each module that is not a test."""
    paths = [module.path for module in code.modules.values()]
    # `exclude` stops modules from being checked. The diagram has an `exclude` of its own.
    config = ModulesConfig(include=config.include)
    roles = Roles(paths, code.texts.__getitem__, project=code.name, config=config)
    prefix = f"{canonicalize_name(code.name)}." if is_prefixed else ""
    return {name: prefix + name for name in sorted(code.modules) if not roles.is_test(name)}
