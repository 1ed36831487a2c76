"""Comparing a wheel with the project folder that it was built from.

Backends map source folders to packages in many ways, so the mapping is inferred from the files.
"""

import os
import posixpath
import re
import shutil
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tftool import process
from tftool.wheels.modules import is_auxiliary, is_auxiliary_path, module_at
from tftool.wheels.wheel import ZIP_ERRORS, Wheel

_NOT_SOURCE = re.compile(
    r"\..*|__pycache__|node_modules|site-packages|.*\.egg-info|bazel-.*|_skbuild"
)
_BUILD_OUTPUT = re.compile(r"(build|dist|out)/")
_NOT_FOR_RUN_TIME = re.compile(
    r"\.(c|cc|cpp|cxx|cu|h|hh|hpp|f|f90|m|mm|rs|go|s|pyx|pxd|pxi|pyc|o|so|pyd|in|tp|i|proto|po|pot"
    r"|md|rst|bzl|bazel|cmake|build|orig|swp|log)$|~$|/(BUILD|CMakeLists\.txt|Makefile|LICENSE.*|README.*)$",
    re.IGNORECASE,
)
_GENERATED = re.compile(r"(version|_pb2|_pb2_grpc|config|__about__)_*\.py$")


@dataclass(frozen=True)
class Difference:
    path: str
    """In the wheel, or where it would be there."""
    source: str
    is_missing: bool
    is_certain: bool


def compare_with_source(wheel: Wheel, project: Path) -> list[Difference] | None:
    """None if no package of the wheel can be traced to a source folder."""
    files = _source_files(project)
    packages = _trace_packages(wheel, project, files)
    if not packages:
        return None
    return [*_missing(wheel, files, packages), *_stale(wheel, project, packages)]


def _source_files(project: Path) -> list[str]:
    """Without what git ignores, which a clean checkout would not have."""
    ignored = set(
        _git(
            project, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        )
    )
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


def _git(project: Path, *arguments: str) -> list[str]:
    """The NUL-separated names that git prints; none outside a repository."""
    if not shutil.which("git"):
        return []
    with process.Child(["git", *arguments], cwd=project) as child:
        output = b"".join(child.output())
        return os.fsdecode(output).split("\0") if child.wait() == 0 else []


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


def _missing(wheel: Wheel, files: list[str], packages: dict[str, str]) -> Iterator[Difference]:
    absent = {}
    for file in files:
        folder = posixpath.dirname(file)
        while folder and folder not in packages:
            folder = posixpath.dirname(folder)
        path = packages[folder] + file.removeprefix(folder) if folder else ""
        if path and path not in wheel.installed_paths and not is_auxiliary_path(path):
            absent[path] = file
    data = [p for p in absent if not p.endswith(".py") and not _NOT_FOR_RUN_TIME.search(p)]
    quoted = _quoted_names(wheel) if data else set()
    for path in data:
        folder, name = posixpath.split(path)
        is_data_folder = f"{folder}/__init__.py" not in wheel.installed_paths
        is_named = name in quoted or (is_data_folder and posixpath.basename(folder) in quoted)
        is_needed = is_named or name == "py.typed"
        yield Difference(path, absent[path], True, is_needed)
    for path, file in absent.items():
        module = module_at(path) if path.endswith(".py") else None
        # A module that the wheel has under its name was compiled to an extension.
        if module and module.name not in wheel.modules and not is_auxiliary(module.name):
            yield Difference(path, file, True, True)


def _quoted_names(wheel: Wheel) -> set[str]:
    """The parts of every path-like string in the wheel's code."""
    names = set()
    with suppress(*ZIP_ERRORS), zipfile.ZipFile(wheel.path) as archive:
        for path, info in wheel.installed_paths.items():
            if path.endswith(".py"):
                text = archive.read(info).decode(errors="replace")
                for string in re.findall(r"""["']([\w./-]{1,200})["']""", text):
                    names.update(string.split("/"))
    return names


def _stale(wheel: Wheel, project: Path, packages: dict[str, str]) -> Iterator[Difference]:
    sources = {folder: source for source, folder in packages.items()}
    extra = {}
    for path in wheel.installed_paths:
        folder = posixpath.dirname(path)
        while folder and folder not in sources:
            folder = posixpath.dirname(folder)
        file = posixpath.join(sources[folder], path.removeprefix(f"{folder}/")) if folder else ""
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
