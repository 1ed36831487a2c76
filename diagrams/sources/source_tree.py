"""The Python files that a project's folder seems to install, and whether that is certain."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from tftool.config import read_toml
from tftool.git import Git
from tftool.system.paths import relative_path
from tftool.wheels.projects.declared import build_requirements, name_in_any_file

# What lies at the top of a project's folder without being installed.
_NOT_INSTALLED = re.compile(
    r"_.*|build|dist|scripts|tools|venv|env|node_modules|noxfile|tasks|setup|conftest"
    r"|tests?|docs|examples|benchmarks|vendor(ed)?|third_party|extern(als?)?"
)
_PURE_BACKEND = re.compile(r"(setuptools|hatch|flit|poetry|pdm|uv)(ling|-core|-backend|-build)?")
"""The backends that compile nothing unless they are told to. The group names their settings."""
_CHOOSES_FILES = re.compile(
    r"packages|(in|ex)cludes?$|module|source|hooks|cmdclass|write.to|script$"
)


def python_files(folder: Path) -> dict[str, Path]:
    """Return the folder's Python files, by the paths that they seem to get in a wheel."""
    return {path: file for prefix, root in _roots(folder) for path, file in _files(root, prefix)}


def ships_just(files: dict[str, Path], folder: Path) -> bool:
    """Return whether a project's wheel has these modules and no others, so no build need tell."""
    requirements = (re.split(r"[^\w.-]", each)[0] for each in build_requirements(folder))
    tools = " ".join({canonicalize_name(each) for each in requirements} - {"wheel"})
    backend = _PURE_BACKEND.fullmatch(tools or "setuptools")  # a plug-in may add files
    pyproject = read_toml(folder / "pyproject.toml")
    has_setup_file = any((folder / name).exists() for name in ("setup.py", "setup.cfg"))
    if not backend or has_setup_file or "backend-path" in _table(pyproject, "build-system"):
        return False

    # Settings may only name what was found. Without any, a backend looks for the project's name.
    settings = _table(pyproject, "tool", backend[1])
    wheel_settings = _table(settings, "build", "targets", "wheel") or settings
    if not isinstance(listed := wheel_settings.get("packages"), list):
        in_src = (
            each.name
            for each in folder.glob("src/*")
            if each.name.removesuffix(".py").isidentifier()
        )
        names = {*(path.partition("/")[0] for path in files), *in_src} - {"__pycache__"}
        top_level = {canonicalize_name(name.removesuffix(".py")) for name in names}
        is_as_found = top_level == {name_in_any_file(folder)}
    else:
        del wheel_settings["packages"]
        if backend[1] == "setuptools":  # it lists every package, by its name
            found = {path.rpartition("/")[0].replace("/", ".") for path in files}
        else:  # hatch lists the topmost, by their folders
            found = {relative_path(root, folder) for _, root in _roots(folder)}
        is_as_found = found == set(map(str, listed))
    if not is_as_found or any(map(_CHOOSES_FILES.search, _keys_in(settings))):
        return False
    # Some backends leave out what git ignores.
    ignored = Git(folder).maybe("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    places = {place for file in files.values() for place in (file, file.parent)}
    return not any(folder / name in places for name in ignored.split("\0") if name)


def _table(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table[key] if isinstance(table.get(key), dict) else {}
    return table


def _keys_in(table: dict[str, Any]) -> Iterator[str]:
    """Yield the name of each setting in a table, however deep, except those of the sdist."""
    for key, value in table.items():
        yield key
        yield from _keys_in(value) if isinstance(value, dict) and key != "sdist" else ()


def _roots(folder: Path) -> list[tuple[str, Path]]:
    """Return each file or folder of code, with the path that it has once it is installed."""
    if (folder / "__init__.py").is_file():
        return [(folder.resolve().name, folder)]
    mapping = _table(read_toml(folder / "pyproject.toml"), "tool", "setuptools", "package-dir")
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
        inside = Path(prefix, Path(folder).relative_to(root)).as_posix()
        yield from (
            (f"{inside}/{name}", Path(folder, name)) for name in names if name.endswith(".py")
        )
