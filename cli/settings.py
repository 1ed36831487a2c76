"""Laying the flags of a command over the configuration file."""

from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from tftool.config import Config, load_config
from tftool.errors import UsageError

if TYPE_CHECKING:
    from tftool.wheels.targets import Target

Table = TypeVar("Table", bound=Struct)


def override(table: Table, **flags: object) -> Table:
    """A flag that is None was not given."""
    given = {k: tuple(v) if isinstance(v, list) else v for k, v in flags.items() if v is not None}
    return replace(table, **given)


def configure(target: "Target", strict: bool | None, **flags: object) -> Config:
    """`flags` are fields of `SmokeConfig`."""
    config = load_config(target.home)
    if isinstance(variables := flags.get("env"), dict):
        flags["env"] = config.smoke.env | variables
    return override(config, strict=strict, smoke=override(config.smoke, **flags))


def parse_variables(assignments: list[str]) -> dict[str, str]:
    for assignment in assignments:
        if "=" not in assignment:
            raise UsageError(f"--env {assignment} has no value.", "Write it as NAME=VALUE.")
    return dict(assignment.split("=", 1) for assignment in assignments)
