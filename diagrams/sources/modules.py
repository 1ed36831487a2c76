"""The modules of a wheel or a source tree, and which import which. Nothing is run."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from tftool.config import ModulesConfig, read_toml
from tftool.diagrams.inputs import DiagramRequest
from tftool.tasks import raise_if_cancelled
from tftool.wheels.acquire.project import declared_name
from tftool.wheels.archive.modules import Module, find_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.imports import Within, read_imports
from tftool.wheels.source.roles import Roles
from tftool.wheels.source.text import read_source, read_source_file

# What lies at the top of a project's folder without being installed.
_NOT_INSTALLED = re.compile(
    r"_.*|build|dist|scripts|tools|venv|env|node_modules|noxfile|tasks|setup|conftest"
    r"|tests?|docs|examples|benchmarks|vendor(ed)?|third_party|extern(als?)?"
)


@dataclass(frozen=True)
class Imports:
    """The import graph of one project."""

    name: str
    modules: dict[str, frozenset[str]]
    """Maps each module to the project's other modules that it imports. Tests are left out."""


def imports_of_target(target: str, request: DiagramRequest) -> Imports:
    """Read a target's imports from its folder if that can be done, and else from its wheel."""
    project = request.project
    if os.path.isdir(folder := project.home / target):
        name = declared_name(folder) or folder.resolve().name
        if found := imports_of_tree(folder, name, project.config.modules):
            return found
    return imports_of_wheel(project.wheel(target, request.settings.python), project.config.modules)


def imports_of_wheel(wheel: Wheel, config: ModulesConfig) -> Imports:
    """Read the imports of a wheel."""
    code = find_modules(path for path in wheel.installed_paths if path.endswith(".py"))
    texts = {module.path: read_source(wheel, module.path) for module in code.values()}
    # A compiled module may have its source beside it, which then shows its imports.
    return _link(wheel.name, wheel.modules | code, texts, config)


def imports_of_tree(folder: Path, name: str, config: ModulesConfig) -> Imports | None:
    """Read the imports of a source tree, or return None if only a build can find its packages."""
    files = {path: file for prefix, root in _roots(folder) for path, file in _files(root, prefix)}
    modules = find_modules(files)
    texts = {module.path: read_source_file(files[module.path]) for module in modules.values()}
    return _link(name, modules, texts, config) if modules else None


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


def _link(
    project: str, modules: Mapping[str, Module], texts: Mapping[str, str], config: ModulesConfig
) -> Imports:
    paths = [module.path for module in modules.values()]
    # `exclude` stops modules from being checked. The diagram has an `exclude` of its own.
    config = ModulesConfig(include=config.include)
    roles = Roles(paths, texts.__getitem__, project=project, config=config)
    shown = {name for name in modules if not roles.is_test(name)}
    linked = {}
    for name in sorted(shown):
        raise_if_cancelled()
        imports = read_imports(texts.get(modules[name].path, ""), modules[name])
        imported = {
            # `from a import b` leads to `a.b` if that is a module, and to `a` if it is not.
            each.path if each.path in modules else each.module
            for each in imports
            if Within.TYPE_CHECKING not in each.within
        }
        linked[name] = frozenset(imported & shown) - {name}
    return Imports(project, linked)
