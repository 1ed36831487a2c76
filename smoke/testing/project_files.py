"""Reading the settings files of a source tree. One that is malformed counts as empty."""

import configparser
import tomllib
from contextlib import suppress
from typing import Any

from tftool.smoke.testing.tree import SourceTree


def toml_table(tree: SourceTree, file: str, *keys: str) -> dict[str, Any]:
    """Return the table at these keys of a TOML file."""
    with suppress(tomllib.TOMLDecodeError):
        return table_at(tomllib.loads(tree.read(file)), *keys)
    return {}


def table_at(table: object, *keys: str) -> dict[str, Any]:
    """Return the table at these keys of another table."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def ini_sections(text: str) -> dict[str, dict[str, str]]:
    """Return the sections of an INI file."""
    parser = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def strings_in(value: object) -> list[str]:
    """Return the strings of a TOML list, or the lines of a string."""
    if isinstance(value, str):
        return [line.strip() for line in value.splitlines() if line.strip()]
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def pytest_settings(tree: SourceTree) -> dict[str, str]:
    """Return pytest's settings, with each list as one line.

    They only show whether to install pytest, and with what. It then reads them for itself.
    """
    tables: list[dict[str, Any]] = [
        *(toml_table(tree, file, "pytest") for file in ("pytest.toml", ".pytest.toml")),
        *(ini_sections(tree.read(f)).get("pytest", {}) for f in ("pytest.ini", ".pytest.ini")),
        toml_table(tree, "pyproject.toml", "tool", "pytest", "ini_options"),
        toml_table(tree, "pyproject.toml", "tool", "pytest"),
        ini_sections(tree.read("tox.ini")).get("pytest", {}),
        ini_sections(tree.read("setup.cfg")).get("tool:pytest", {}),
    ]
    table = next(filter(None, tables), {})
    return {key: " ".join(strings_in(value)) for key, value in table.items()}
