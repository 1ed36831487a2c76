"""Finding and reading the files in which pip and uv keep their settings."""

import configparser
import os
import sys
from pathlib import Path
from typing import Any

from tftool.config import read_toml
from tftool.errors import UsageError


def read_pip_settings() -> dict[str, str]:
    """Return the settings that `pip install` would use, from its files and its variables."""
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = lambda optionstr: optionstr.lower().replace("_", "-")  # type: ignore[method-assign]
    for file in _pip_files():
        try:
            parser.read(file, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError) as error:
            raise UsageError(f"Cannot read {file}: {error}") from error
    found = {
        k: v for name in ("global", "install") if name in parser for k, v in parser[name].items()
    }
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            found[parser.optionxform(name.removeprefix("PIP_"))] = value
    return found


def read_uv_tables() -> list[tuple[dict[str, Any], Path]]:
    """Return uv's settings, each table with its file's folder.

    The strongest is first: the nearest project's, then the user's, then the system's.
    """
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [(read_toml(Path(chosen)), Path(chosen).parent)]
    if is_true(os.environ.get("UV_NO_CONFIG")):
        return []
    others = [folder / "uv" for folder in (*_config_folders(), Path("/etc"))]
    tables = [(read_toml(folder / "uv.toml"), folder) for folder in others]
    for folder in (Path.cwd(), *Path.cwd().parents):
        own = read_toml(folder / "uv.toml")
        if table := own or read_toml(folder / "pyproject.toml").get("tool", {}).get("uv"):
            return [(table, folder), *tables]
    return tables


def _config_folders() -> list[Path]:
    """Return the folders for settings: the user's, then the system's."""
    system = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    user = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return [Path(user), *map(Path, system.split(":"))]


def is_true(value: object) -> bool:
    """Return whether a setting's value means yes."""
    return str(value).lower() in ("1", "true", "yes", "on")


def _pip_files() -> list[Path]:
    """Return pip's configuration files. A later one overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    user, *system = _config_folders()
    if sys.platform == "darwin":
        system.append(Path("/Library/Application Support"))
    files = [*(folder / "pip/pip.conf" for folder in system), Path("/etc/pip.conf")]
    if not (chosen and os.path.exists(chosen)):
        files += [
            Path.home() / ".pip/pip.conf",
            user / "pip/pip.conf",
            Path.home() / "Library/Application Support/pip/pip.conf",
        ]
    files.append(Path(os.environ.get("VIRTUAL_ENV", sys.prefix), "pip.conf"))
    return [*files, Path(chosen)] if chosen else files
