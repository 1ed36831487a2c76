"""Comparing a wheel with the project folder that it was built from.

Backends map source folders to packages in many ways, so the mapping is inferred from the files.
"""

import os
import posixpath
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from itertools import product
from pathlib import Path

from tftool import known_packages
from tftool.config import ModulesConfig
from tftool.git import Git
from tftool.results import CheckFailedError
from tftool.system.paths import relative_path
from tftool.wheels.archive.modules import module_at
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.roles import Roles
from tftool.wheels.source.text import UNREADABLE, read_source, read_source_file

_NOT_SOURCE = re.compile(
    r"\..*|__pycache__|node_modules|site-packages|.*\.egg-info|bazel-.*|_skbuild"
)
_BUILD_OUTPUT = re.compile(r"(build|dist|out)/")
_NOT_FOR_RUN_TIME = re.compile(
    r"\.(c|cc|cpp|cxx|cu|h|hh|hpp|f|f90|m|mm|rs|go|s|pyx|pxd|pxi|pyc|o|so|pyd|in|tp|i|proto|po|pot"
    r"|md|rst|bzl|bazel|cmake|build|orig|swp|log)$|~$|/(BUILD|CMakeLists\.txt|Makefile|LICENSE.*|README.*)$",
    re.IGNORECASE,
)
_PATH_STRING = re.compile(r"""["']((?:[\w./%-]|\{[^{}"'\n]{0,200}\}){1,200})["']""")
_ROOTS = ("", "src/")
_GENERATED_ENDINGS = ("version", "config", "__about", *known_packages.GENERATED_MODULE_ENDINGS)


@dataclass(frozen=True)
class Difference:
    """A file that only the wheel has, or only the source."""

    path: str
    """Its path in the wheel, or the path that it would have there."""
    source: str
    _: KW_ONLY
    is_missing: bool
    """True if the wheel lacks it, and False if the source does."""
    is_certain: bool
    is_ignored: bool = False
    """Whether git ignores it."""


@dataclass(frozen=True)
class _UserCode:
    """The Python in a wheel that runs for users."""

    text: str
    imported_packages: set[str]


def compare_with_source(
    wheel: Wheel, project: Path, config: ModulesConfig
) -> list[Difference] | None:
    """Return how a wheel differs from its project, or None if none of its code is found there."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = set(_git(project, *listing))
    files = _source_files(project, ignored)
    packages = _trace_packages(wheel, project, files)
    ignored_data = _ignored_data(project, ignored, packages)
    # The source files that the wheel lacks, by the path that each would have in it.
    absent = {
        path: file
        for file in [*files, *sorted(ignored_data)]
        if (path := _translate(file, packages)) and path not in wheel.installed_paths
    }

    def read(path: str) -> str:
        return read_source_file(project / absent[path]) if path in absent else _read(wheel, path)

    roles = Roles([*wheel.installed_paths, *absent], read, project=wheel.name, config=config)
    code = _user_code(wheel, roles)
    siblings = list(_missing_siblings(wheel, files, code, roles))
    same_paths = {root + path for root in _ROOTS for path in wheel.installed_paths} & set(files)
    if not (packages or siblings or same_paths):
        return None
    missing = []
    for each in _missing(wheel, absent, code, roles):
        if each.source not in ignored_data:
            missing.append(each)
        elif each.is_certain:  # but it may be written at run time, so it only warns
            missing.append(replace(each, is_certain=False, is_ignored=True))
    return [*siblings, *missing, *_stale(wheel, project, packages)]


def changed_since_build(wheel: Wheel, project: Path) -> list[str]:
    """Return the wheel's Python files whose code differs from the project's file at that path."""
    changed = []
    for path in wheel.installed_paths:
        if path.endswith(".py") and not is_often_generated(path):
            files = [file for root in _ROOTS if (file := project / root / path).is_file()]
            if files and _read(wheel, path) not in map(read_source_file, files):
                changed.append(path)
    return changed


def is_often_generated(path: str) -> bool:
    """Return whether a Python file has a name that builds often write, such as `_version.py`."""
    stem = path.removesuffix(".py").rstrip("_")
    return path.endswith(".py") and stem.endswith(_GENERATED_ENDINGS)


def _source_files(project: Path, ignored: set[str]) -> list[str]:
    """List the project's files, without those that git ignores: a clean checkout lacks them."""
    found = []
    for folder, subfolders, names in os.walk(project):
        prefix = f"{relative_path(folder, project)}/".removeprefix("./")
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not (_NOT_SOURCE.fullmatch(name) or _BUILD_OUTPUT.match(f"{prefix}{name}/"))
            and f"{prefix}{name}/" not in ignored
        ]
        found += [prefix + n for n in sorted(names) if n[0] != "." and prefix + n not in ignored]
    return found


def _ignored_data(project: Path, ignored: set[str], packages: dict[str, str]) -> set[str]:
    inside = [
        path
        for path in ignored
        if _translate(path, packages) and not _NOT_SOURCE.fullmatch(Path(path).name)
    ]
    files = [path for path in inside if not path.endswith("/")]
    files += [path + name for path in inside for name in _source_files(project / path, set())]
    return {file for file in files if not file.endswith(".py")}


def _git(project: Path, *arguments: str) -> list[str]:
    """Return the NUL-separated names that git prints. Outside a repository there are none."""
    return Git(project).maybe(*arguments).split("\0")


def _trace_packages(wheel: Wheel, project: Path, files: list[str]) -> dict[str, str]:
    """Map each source folder to the wheel's folder that was built from it."""
    alike = defaultdict(list)
    for file in files:
        if file.endswith(".py") and (project / file).is_file():
            alike[posixpath.basename(file), (project / file).stat().st_size].append(file)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for path, info in wheel.installed_paths.items():
        folder, name = posixpath.split(path)
        for file in alike.get((name, info.file_size), ()) if folder else ():
            # An empty `__init__.py` is alike everywhere, so there only the same path counts.
            if f"/{file}".endswith(f"/{path}"):
                votes[folder][posixpath.dirname(file)] += 1000 - file.count("/")
            elif info.file_size:
                votes[folder][posixpath.dirname(file)] += 1
    return {counts.most_common(1)[0][0]: folder for folder, counts in votes.items()}


def _missing(
    wheel: Wheel, absent: dict[str, str], code: _UserCode, roles: Roles
) -> Iterator[Difference]:
    quoted = {part for string in _PATH_STRING.findall(code.text) for part in string.split("/")}
    words = set(re.findall(r"\w+", code.text))
    for path, file in absent.items():
        if _NOT_FOR_RUN_TIME.search(path) or roles.of_file(path).is_for_developers:
            continue
        folder, name = posixpath.split(path)
        if not (module := module_at(path)):
            is_data_folder = f"{folder}/__init__.py" not in wheel.installed_paths
            is_named = name in quoted or (is_data_folder and posixpath.basename(folder) in quoted)
            yield Difference(path, file, is_missing=True, is_certain=is_named or name == "py.typed")
        elif module.name not in wheel.modules:  # or it was compiled to an extension
            is_used = name == "__main__.py" or module.name.rpartition(".")[2] in words
            is_certain = is_used or roles.of_module(module.name).is_importable
            yield Difference(path, file, is_missing=True, is_certain=is_certain)


def _missing_siblings(
    wheel: Wheel, files: list[str], code: _UserCode, roles: Roles
) -> Iterator[Difference]:
    """Yield the project's top-level modules that the wheel imports and does not have."""
    supplied = {
        *sys.stdlib_module_names,
        *(re.split(r"[/.]", path)[0] for path in wheel.installed_paths),
        *(requirement.name.lower().replace("-", "_") for requirement in wheel.requirements),
    }
    present = set(files)
    for name in sorted(code.imported_packages - supplied):
        for root, path in product(_ROOTS, (f"{name}.py", f"{name}/__init__.py")):
            if root + path in present and roles.of_module(name).is_importable:
                yield Difference(path, root + path, is_missing=True, is_certain=True)


def _user_code(wheel: Wheel, roles: Roles) -> _UserCode:
    texts, imported = [], set[str]()
    for name, module in wheel.modules.items():
        if not (module.is_extension or roles.of_module(name).is_for_developers):
            texts.append(source := _read(wheel, module.path))
            imported.update(each.package for each in read_imports(source, module))
    return _UserCode("\n".join(texts), imported)


def _read(wheel: Wheel, path: str) -> str:
    try:
        return read_source(wheel, path)
    except CheckFailedError:
        return UNREADABLE  # the audit reports the damage


def _translate(path: str, folders: dict[str, str]) -> str | None:
    """Replace the nearest of a path's folders that is a key of `folders`, or return None."""
    folder = posixpath.dirname(path)
    while folder and folder not in folders:
        folder = posixpath.dirname(folder)
    return posixpath.join(folders[folder], path.removeprefix(f"{folder}/")) if folder else None


def _stale(wheel: Wheel, project: Path, packages: dict[str, str]) -> Iterator[Difference]:
    sources = {folder: source for source, folder in packages.items()}
    extra = {}
    for path in wheel.installed_paths:
        file = _translate(path, sources)
        if file and not (project / file).exists():
            extra[path] = file
    deleted = _deleted_files(project) if extra else set()
    for path, file in extra.items():
        if not is_often_generated(path) and (file in deleted or path.endswith(".py")):
            yield Difference(path, file, is_missing=False, is_certain=file in deleted)


def _deleted_files(project: Path) -> set[str]:
    """Return the files that the last 5,000 deleting commits removed."""
    only_deletions = ("--diff-filter=D", "--no-renames", "-n", "5000")
    names = _git(project, "log", *only_deletions, "-z", "--relative", "--name-only", "--format=")
    return {name.strip("\n") for name in names}
