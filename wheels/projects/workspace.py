"""uv workspaces: several projects in one repository, listed under `[tool.uv.workspace]`."""

import glob
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from tftool.config import read_toml
from tftool.errors import UsageError
from tftool.system.paths import relative_path
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.projects.declared import declared_name, is_checkout_of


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
    table = uv_settings(read_toml(root / "pyproject.toml")).get("workspace")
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
            if found := workspace_at(Path(relative_path(parent))):
                is_member = any(each.resolve() == folder for each in found.members.values())
                return found if is_member else None
    return None


def checkout_of(wheels: Sequence[Wheel], folder: Path) -> Path | None:
    """Return the folder if it, or a member of its workspace, is the project of a wheel."""
    workspace = workspace_at(folder)
    projects = [folder, *(workspace.members.values() if workspace else ())]
    return folder if any(is_checkout_of(w, each) for w in wheels for each in projects) else None


def _matching(root: Path, patterns: list[str]) -> set[Path]:
    found = (root / each for p in patterns for each in glob.glob(p, root_dir=root, recursive=True))
    return {Path(os.path.normpath(each)) for each in found if each.is_dir()}


def uv_settings(pyproject: dict[str, Any]) -> dict[str, Any]:
    """Return the table `[tool.uv]`, which may be empty."""
    tools = pyproject.get("tool")
    settings = tools.get("uv") if isinstance(tools, dict) else None
    return settings if isinstance(settings, dict) else {}


def _is_package(folder: Path) -> bool:
    pyproject = read_toml(folder / "pyproject.toml")
    has_a_build = "build-system" in pyproject or (folder / "setup.py").exists()
    return bool(uv_settings(pyproject).get("package", has_a_build))
