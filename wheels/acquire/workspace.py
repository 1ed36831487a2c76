"""uv workspaces: several projects in one repository, listed under `[tool.uv.workspace]`."""

import glob
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tftool.config import read_toml
from tftool.errors import UsageError
from tftool.wheels.acquire.project import declared_name


class _WorkspaceTable(msgspec.Struct):
    members: list[str] = []
    exclude: list[str] = []


@dataclass(frozen=True)
class Workspace:
    """A workspace's root, and the folder of each project in it."""

    root: Path
    members: dict[str, Path]
    """The folders by the projects' names. The root is among them if it is a project too."""

    @property
    def packages(self) -> dict[str, Path]:
        """The members that uv builds. The others only list dependencies."""
        return {name: path for name, path in self.members.items() if _is_package(path)}


def workspace_at(root: Path) -> Workspace | None:
    """Return the workspace whose root this folder is, if it is one."""
    table = _uv_settings(read_toml(root / "pyproject.toml")).get("workspace")
    if table is None:
        return None
    try:
        patterns = msgspec.convert(table, _WorkspaceTable)
    except msgspec.ValidationError as error:
        raise UsageError(f"{root / 'pyproject.toml'}: [tool.uv.workspace]: {error}") from error
    folders = sorted(_matching(root, patterns.members) - _matching(root, patterns.exclude))
    members = {name: each for each in (root, *folders) if (name := declared_name(each))}
    return Workspace(root, members)


def workspace_around(project: Path) -> Workspace | None:
    """Return the workspace of which a project is a member, if there is one."""
    folder = project.resolve()
    with suppress(UsageError):  # a damaged file further up need not be this project's concern
        for parent in (folder, *folder.parents):
            if found := workspace_at(Path(os.path.relpath(parent))):
                is_member = any(each.resolve() == folder for each in found.members.values())
                return found if is_member else None
    return None


def _matching(root: Path, patterns: list[str]) -> set[Path]:
    found = (root / each for p in patterns for each in glob.glob(p, root_dir=root, recursive=True))
    return {Path(os.path.normpath(each)) for each in found if each.is_dir()}


def _uv_settings(pyproject: dict[str, Any]) -> dict[str, Any]:
    tools = pyproject.get("tool")
    settings = tools.get("uv") if isinstance(tools, dict) else None
    return settings if isinstance(settings, dict) else {}


def _is_package(folder: Path) -> bool:
    pyproject = read_toml(folder / "pyproject.toml")
    has_a_build = "build-system" in pyproject or (folder / "setup.py").exists()
    return bool(_uv_settings(pyproject).get("package", has_a_build))
