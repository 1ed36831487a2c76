"""The modules of a wheel or a source tree, and which import which. Nothing is run."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.config import ModulesConfig
from tftool.diagrams.inputs import DiagramRequest
from tftool.diagrams.sources.source_tree import python_files, ships_just
from tftool.errors import MachineError
from tftool.results import CheckFailedError
from tftool.tasks import raise_if_cancelled
from tftool.wheels.archive.modules import Module, find_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.projects.declared import PROJECT_FILES, declared_name, name_in_any_file
from tftool.wheels.projects.workspace import workspace_at
from tftool.wheels.source.imports import Import, Within, read_imports
from tftool.wheels.source.roles import Roles
from tftool.wheels.source.text import read_source, read_source_file

_NEVER_RUNS = Within.TYPE_CHECKING | Within.MAIN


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
    """Read the imports of the modules that a target's wheels ship."""
    project = request.project
    folder = project.home / target
    if not os.path.isdir(folder):
        wheel = project.wheels(target, request.settings.python)[0]
        return _link([_code_of_wheel(wheel)], project.config.modules)
    places = _places_in(folder, target)
    projects = [code for name in places for code in _code_in(places[name], name, request)]
    return _link(projects, project.config.modules, declared_name(folder) or folder.resolve().name)


def imports_of_last_release(request: DiagramRequest, new: Imports) -> Imports | None:
    """Read the imports of the release before the target's, if the index has one."""
    project, python = request.project, request.settings.python
    folder = project.home / request.target
    places = _places_in(folder, request.target).values() if os.path.isdir(folder) else ()
    wheels = [w for each in places or [request.target] for w in project.wheels(each, python)]
    if not (old := project.last_release(wheels, python)):
        request.remarks.append("There is no earlier release to compare with.")
        return None
    codes = list(map(_code_of_wheel, old))
    return _link(codes, project.config.modules, is_one_of_several=new.has_several_projects)


def imports_of_tree(folder: Path, name: str, config: ModulesConfig) -> Imports | None:
    """Read the imports of a source tree, or return None if only a build can find its packages."""
    files = python_files(folder)
    return _link([_code_of_tree(files, name)], config) if files else None


def _places_in(folder: Path, target: str) -> dict[str, str]:
    """Return a TARGET for each project in a folder. A workspace's root may have no code."""
    members = _projects_in(folder)
    return {
        name: target if place == folder else str(place.resolve())
        for name, place in members.items()
        if place != folder or len(members) == 1 or python_files(place)
    }


def _code_in(target: str, name: str, request: DiagramRequest) -> list[_ProjectCode]:
    """Read a folder's files if they are what it ships, and else read its wheels."""
    project = request.project
    folder = project.home / target
    files = python_files(folder)
    is_project = name_in_any_file(folder) or (folder / "setup.py").exists()
    # A build command may take hours, and write where the release's wheels are.
    has_command = bool(project.config.build.command)
    if files and (not is_project or (not has_command and ships_just(files, folder))):
        return [_code_of_tree(files, name)]
    reason = "tftool does not run the build command for it."
    if not (files and has_command):
        try:
            return list(map(_code_of_wheel, project.wheels(target, request.settings.python)))
        except (CheckFailedError, MachineError) as error:
            if not files:
                raise
            reason = str(error).partition("\n")[0]
    request.remarks.append(f"It shows the folder of {name}, and its wheel may differ: {reason}")
    return [_code_of_tree(files, name)]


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


def _code_of_tree(files: dict[str, Path], name: str) -> _ProjectCode:
    modules = find_modules(files)
    texts = {module.path: read_source_file(files[module.path]) for module in modules.values()}
    return _ProjectCode(name, modules, texts)


def _link(
    projects: list[_ProjectCode],
    config: ModulesConfig,
    title: str = "",
    *,
    is_one_of_several: bool = False,
) -> Imports:
    """Find the imports among the projects' modules. `title` names several projects together."""
    has_several = is_one_of_several or len(projects) > 1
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
