"""The name, the version and the requirements that a project's files declare."""

import ast
import configparser
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name, canonicalize_version

from tftool.config import read_settings, read_toml
from tftool.errors import UsageError
from tftool.wheels.archive.sdist import UnreadableSdistError, open_sdist
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.text import parse_module, read_source_file

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def declared_name(project: Path) -> str | None:
    """Return the normalised name in the `[project]` table of pyproject.toml, if there is one."""
    name = _lookup(read_toml(project / "pyproject.toml"), "project", "name")
    return canonicalize_name(name) if name else None


def declared_python(project: Path) -> str:
    """Return `requires-python` from pyproject.toml, or "" if it is not there."""
    return _lookup(read_toml(project / "pyproject.toml"), "project", "requires-python")


def build_requirements(source: Path) -> list[str]:
    """Return what a project folder or an sdist requires for its build."""
    pyproject = read_toml(source / "pyproject.toml")

    def read(path: str, blocks: Iterator[bytes]) -> None:
        if path == "pyproject.toml":
            pyproject.update(tomllib.loads(next(blocks, b"").decode("utf-8-sig", "replace")))

    if source.is_file():
        with suppress(UnreadableSdistError):  # the build reports that
            open_sdist(source, read)
    table = pyproject.get("build-system")
    requires = table.get("requires") if isinstance(table, dict) else None
    return list(map(str, requires)) if isinstance(requires, list) else []


def name_in_any_file(project: Path) -> str | None:
    """Return the project's normalised name, from wherever its build backend keeps it."""
    tools = read_toml(project / "pyproject.toml").get("tool")
    name = (
        declared_name(project)
        or _lookup(tools, "poetry", "name")
        or _lookup(tools, "flit", "metadata", "dist-name")
        or _lookup(tools, "flit", "metadata", "module")
        or _name_in_setup_py(project / "setup.py")
        or _name_in_setup_cfg(project / "setup.cfg")
    )
    return canonicalize_name(name) if name else None


def is_built_from(name: str, project: Path) -> bool:
    """Return whether a wheel of this name may be the project's own.

    A variant such as NAME-cpu counts. If the project does not state its name, any wheel counts.
    """
    own = name_in_any_file(project)
    return not own or name == own or name.startswith(f"{own}-")


def is_checkout_of(wheel: Wheel, project: Path) -> bool:
    """Return whether a folder states the wheel's very name, and does not state another version."""
    pyproject = read_toml(project / "pyproject.toml")
    stated = _lookup(pyproject, "project", "version")
    stated = stated or _lookup(pyproject, "tool", "poetry", "version")
    is_other = stated and canonicalize_version(stated) != canonicalize_version(wheel.version.public)
    return name_in_any_file(project) == wheel.name and not is_other


def _lookup(table: Any, *keys: str) -> str:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, str) else ""


def _name_in_setup_py(path: Path) -> str:
    """Return the name in `setup(name="...")`. A name that is computed cannot be read."""
    tree, names = parse_module(read_source_file(path)), set()
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name.endswith("setup"):
                given = (each.value for each in node.keywords if each.arg == "name")
                names |= {each.value for each in given if isinstance(each, ast.Constant)}
    return str(names.pop()) if len(names) == 1 else ""


def _name_in_setup_cfg(path: Path) -> str:
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error, UsageError):  # the build reports a malformed file
        parser.read_string(read_settings(path))
    return parser.get("metadata", "name", fallback="")
