"""Laying the flags of a command over the configuration file."""

from msgspec.structs import replace

from tftool.config import Config, load_config
from tftool.errors import UsageError
from tftool.wheels.targets import Target


def configure(target: Target, strict: bool | None, **flags: object) -> Config:
    """`flags` are fields of `SmokeConfig`; one that is None was not given."""
    config = load_config(target.home)
    given = {k: tuple(v) if isinstance(v, list) else v for k, v in flags.items() if v is not None}
    if isinstance(variables := given.get("env"), dict):
        given["env"] = config.smoke.env | variables
    return replace(
        config,
        strict=config.strict if strict is None else strict,
        smoke=replace(config.smoke, **given),
    )


def parse_variables(assignments: list[str]) -> dict[str, str]:
    for assignment in assignments:
        if "=" not in assignment:
            raise UsageError(f"--env {assignment} has no value.", "Write it as NAME=VALUE.")
    return dict(assignment.split("=", 1) for assignment in assignments)
