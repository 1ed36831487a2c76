"""Comparing a wheel with the project folder that it was built from.

Backends map source folders to packages in many ways, so the mapping is inferred from the files.
"""

import os
import posixpath
import re
import sys
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tftool.git import Git
from tftool.wheels.archive.modules import is_for_developers, is_public, module_at
from tftool.wheels.archive.wheel import ZIP_ERRORS, Wheel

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
_GENERATED = re.compile(r"(version|_pb2|_pb2_grpc|config|__about__)_*\.py$")


@dataclass(frozen=True)
class Difference:
    path: str
    """In the wheel, or where it would be there."""
    source: str
    is_missing: bool
    is_certain: bool
    is_ignored: bool = False


def compare_with_source(wheel: Wheel, project: Path) -> list[Difference] | None:
    """None if no package of the wheel can be traced to a source folder."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = set(_git(project, *listing))
    files = _source_files(project, ignored)
    packages = _trace_packages(wheel, project, files)
    code = _code(wheel)
    siblings = list(_missing_siblings(wheel, files, code))
    if not (
        packages
        or siblings
        or {f"{r}{p}" for r in _ROOTS for p in wheel.installed_paths} & set(files)
    ):
        return None
    # Data that the code names and git ignores may also be written at run time, so it only warns.
    hidden = _ignored_data(project, ignored, packages)
    missing = [
        replace(each, is_certain=False, is_ignored=True) if each.source in hidden else each
        for each in _missing(wheel, [*files, *sorted(hidden)], packages, code)
        if each.is_certain or each.source not in hidden
    ]
    return [*siblings, *missing, *_stale(wheel, project, packages)]


def _source_files(project: Path, ignored: set[str]) -> list[str]:
    """Without what git ignores, which a clean checkout would not have."""
    found = []
    for folder, subfolders, names in os.walk(project):
        prefix = f"{os.path.relpath(folder, project)}/".removeprefix("./")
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
    """The NUL-separated names that git prints; none outside a repository."""
    return Git(project).maybe(*arguments).split("\0")


def _trace_packages(wheel: Wheel, project: Path, files: list[str]) -> dict[str, str]:
    """The wheel's folder for each source folder that it was built from."""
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
    wheel: Wheel, files: list[str], packages: dict[str, str], code: str
) -> Iterator[Difference]:
    strings = _PATH_STRING.findall(code)
    quoted = {part for string in strings for part in string.split("/")}
    words = set(re.findall(r"\w+", code))
    for file in files:
        path = _translate(file, packages)
        if not path or path in wheel.installed_paths or _NOT_FOR_RUN_TIME.search(path):
            continue
        folder, name = posixpath.split(path)
        module = module_at(path)
        if is_for_developers(module.name if module else folder.replace("/", ".")):
            continue
        if not module:
            is_data_folder = f"{folder}/__init__.py" not in wheel.installed_paths
            is_named = name in quoted or (is_data_folder and posixpath.basename(folder) in quoted)
            yield Difference(path, file, True, is_named or name == "py.typed")
        elif module.name not in wheel.modules:  # or it was compiled to an extension
            is_used = name == "__main__.py" or module.name.rpartition(".")[2] in words
            yield Difference(path, file, True, is_used or is_public(module.name))


def _missing_siblings(wheel: Wheel, files: list[str], code: str) -> Iterator[Difference]:
    """Top-level modules of the project that the wheel imports and does not have."""
    imported = set(re.findall(r"^[ \t]*(?:from|import) (\w+)", code, re.MULTILINE))
    imported -= {re.split(r"[/.]", path)[0] for path in wheel.installed_paths}
    imported -= {requirement.name.lower().replace("-", "_") for requirement in wheel.requirements}
    present = set(files)
    for name in sorted(filter(is_public, imported - sys.stdlib_module_names)):
        for path in (f"{name}.py", f"{name}/__init__.py"):
            yield from (
                Difference(path, r + path, True, True) for r in _ROOTS if r + path in present
            )


def _code(wheel: Wheel) -> str:
    """All the Python that users run, as one text."""
    texts = []
    with suppress(*ZIP_ERRORS), zipfile.ZipFile(wheel.path) as archive:
        for module in wheel.modules.values():
            if not (module.is_extension or is_for_developers(module.name)):
                texts.append(archive.read(wheel.installed_paths[module.path]))
    return b"\n".join(texts).decode(errors="replace")


def _translate(path: str, folders: dict[str, str]) -> str | None:
    """The path with its nearest folder that is in `folders` replaced."""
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
    history = [
        "log",
        "-z",
        "--relative",
        "--diff-filter=D",
        "--no-renames",
        "--name-only",
        "--format=",
    ]
    deleted = (
        {name.strip("\n") for name in _git(project, *history, "-n", "5000")} if extra else set()
    )
    for path, file in extra.items():
        if not _GENERATED.search(path) and (file in deleted or path.endswith(".py")):
            yield Difference(path, file, False, file in deleted)
