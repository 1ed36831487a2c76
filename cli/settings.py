"""Laying the flags of a command over the configuration file."""

from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from tftool.cli.options import IndexFlags
from tftool.config import Config, load_config
from tftool.errors import UsageError

Table = TypeVar("Table", bound=Struct)


def override(table: Table, **flags: object) -> Table:
    """Return the table with the flags that were given. A flag that is None was not given."""
    given = {k: tuple(v) if isinstance(v, list) else v for k, v in flags.items() if v is not None}
    return replace(table, **given)


def configure(home: Path, index: IndexFlags, *, strict: bool | None = None) -> Config:
    """Read a project's settings, and apply the flags that every command shares."""
    config = load_config(home)
    return override(config, strict=strict, index=override(config.index, **vars(index)))


def parse_variables(assignments: list[str]) -> dict[str, str]:
    """Parse the values of `--env`."""
    for assignment in assignments:
        if "=" not in assignment:
            # It is not shown, since it may be a secret whose name was left out.
            raise UsageError("A value of --env has no `=`.", "Write it as NAME=VALUE.")
    return dict(assignment.split("=", 1) for assignment in assignments)
