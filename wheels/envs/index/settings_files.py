"""Finding and reading the files in which pip and uv keep their settings."""

import configparser
import os
from pathlib import Path
from typing import Any

from tftool.config import read_settings, read_toml
from tftool.errors import UsageError
from tftool.system.layout import pip_settings_files, uv_settings_folders
from tftool.wheels.projects.workspace import uv_settings, workspace_around


def read_pip_settings() -> dict[str, str]:
    """Return the settings that `pip install` would use, from its files and its variables."""
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = lambda optionstr: optionstr.lower().replace("_", "-")  # type: ignore[method-assign]
    for file in _pip_files():
        try:
            if os.access(file, os.R_OK):  # pip passes over the others too
                parser.read_string(read_settings(file))
        except configparser.Error as error:
            # The line is not quoted, since it may hold a password.
            raise UsageError(
                f"{file} is not a valid INI file.", "Run `pip config list`."
            ) from error
    found = {
        k: v for name in ("global", "install") if name in parser for k, v in parser[name].items()
    }
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            found[parser.optionxform(name.removeprefix("PIP_"))] = value
    return found


def read_uv_tables(home: Path) -> list[tuple[dict[str, Any], Path]]:
    """Return uv's settings, each table with its file's folder.

    The strongest is first: those of the project in `home`, of the current folder, of the user and
    of the system.
    """
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [(read_toml(Path(chosen)), Path(chosen).parent)]
    if is_true(os.environ.get("UV_NO_CONFIG")):
        return []
    nearest = dict.fromkeys(filter(None, map(_nearest_settings, [home, Path()])))
    return [(_settings_in(folder), folder) for folder in (*nearest, *uv_settings_folders())]


def _nearest_settings(project: Path) -> Path | None:
    """Like uv, start at the root of a workspace, and so pass over a member's own settings."""
    start = project.resolve()
    inside = next((f for f in (start, *start.parents) if (f / "pyproject.toml").exists()), None)
    if inside and (workspace := workspace_around(inside)):
        start = workspace.root.resolve()
    return next(filter(_settings_in, (start, *start.parents)), None)


def _settings_in(folder: Path) -> dict[str, Any]:
    return read_toml(folder / "uv.toml") or uv_settings(read_toml(folder / "pyproject.toml"))


def is_true(value: object) -> bool:
    """Return whether a setting's value means yes."""
    return str(value).lower() in ("1", "true", "yes", "on")


def _pip_files() -> list[Path]:
    """Return pip's configuration files. A later one overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    of_system, of_user, of_venv = pip_settings_files()
    files = [*of_system, *([] if chosen and os.path.exists(chosen) else of_user), of_venv]
    return [*files, Path(chosen)] if chosen else files
