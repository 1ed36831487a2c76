"""The command that repeats a failure."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, structs

from tftool.config import Config, SmokeConfig, load_config
from tftool.smoke.built_in import built_in_names
from tftool.system.paths import for_the_shell, relative_path
from tftool.wheels.targets import Target

# Every other flag is spelt as its key in the configuration is.
_FLAGS = {"extras": "extra", "constraints": "constraint", "suites": "suite"}
_FOR_EVERY_TEST = ("with_", "extras", "constraints", "resolution", "timeout", "network")


def repeat_command(
    target: Target, config: Config, *, python: str | None, titles: Sequence[str] = ()
) -> str:
    """Return the command that runs the tests with these titles again, or else the whole run."""
    smoke = structs.replace(
        config.smoke,
        python=(python,) if python else (),
        suites=tuple(_from_here(suite, target) for suite in config.smoke.suites),
        env=_not_in_the_file(config.smoke.env, target),
        jobs=None,
        keep=False,
    )
    if titles:
        smoke = structs.replace(smoke, filter=title_pattern(titles), audit=False)
    # Some failures only warn unless there is a release to compare with.
    if config.previous:
        words = ["gate", target.text, "--only", "smoke", "--previous", config.previous]
    else:
        words = ["smoke", target.text]
    return " ".join([for_the_shell("tftool", *words), *_flags(config.index), *_flags(smoke)])


def repeat_tests_command(target: Target, config: Config, *, python: str | None) -> str:
    """Return the `tftool test` command with this run's settings. It names no test or dependent."""
    previous = ["--previous", config.previous] if config.previous else []
    return _with_shared_flags(["test", target.text, *previous], target, config, python)


def claims_command(target: Target, config: Config) -> str:
    """Return the command that runs the stage `claims` again."""
    previous = ["--previous", config.previous] if config.previous else []
    pythons = [word for each in config.smoke.python for word in ("--python", each)]
    words = ["gate", target.text, "--only", "claims", *previous, *pythons]
    return _with_shared_flags(words, target, config, None)


def bounds_command(target: Target, config: Config, *, python: str | None) -> str:
    """Return the `tftool bounds` command with this run's settings."""
    config = structs.replace(config, smoke=structs.replace(config.smoke, resolution="highest"))
    return _with_shared_flags(["bounds", target.text], target, config, python)


def title_pattern(titles: Sequence[str]) -> str:
    """Return the `--filter` that chooses exactly these titles."""
    escaped = [re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", title) for title in titles]
    return f"^{escaped[0]}$" if len(escaped) == 1 else f"^({'|'.join(escaped)})$"


def _with_shared_flags(words: list[str], target: Target, config: Config, python: str | None) -> str:
    shared = {name: getattr(config.smoke, name) for name in _FOR_EVERY_TEST}
    shared["env"] = _not_in_the_file(config.smoke.env, target)
    smoke = SmokeConfig(python=(python,) if python else (), **shared)
    return " ".join([for_the_shell("tftool", *words), *_flags(config.index), *_flags(smoke)])


def _not_in_the_file(env: dict[str, str], target: Target) -> dict[str, str]:
    """Return the variables that came from `--env`. The repeated run reads the others again."""
    configured = load_config(target.home).smoke.env if env else {}
    return {name: value for name, value in env.items() if configured.get(name) != value}


def _from_here(suite: str, target: Target) -> str:
    return suite if suite in built_in_names() else relative_path(target.home / suite)


def _flags(table: Struct) -> Iterator[str]:
    """Yield a flag, ready for the shell, for each setting that differs from its default."""
    defaults = type(table)()
    for field in structs.fields(table):
        value, name = getattr(table, field.name), _FLAGS.get(field.name, field.encode_name)
        if value == getattr(defaults, field.name):
            continue
        if isinstance(value, bool):
            yield f"--{name}" if value else f"--no-{name}"
        elif isinstance(value, dict):
            # Any value may be a secret, so the shell fills it in.
            yield from (f'--{name} {key}="${key}"' for key in value)
        elif isinstance(value, tuple):
            yield from (f"--{name} {for_the_shell(each)}" for each in value if each)
        elif isinstance(value, float):
            yield f"--{name} {value:g}"
        elif value != "":
            yield f"--{name} {for_the_shell(str(value))}"
