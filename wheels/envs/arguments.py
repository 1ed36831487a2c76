"""The arguments that tell an installer what to install."""

import os
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tftool.config import SmokeConfig
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import Interpreter


def needed_from_index(
    wheel: Wheel, interpreter: Interpreter, config: SmokeConfig
) -> list[Requirement]:
    """Return the wheel's requirements that an index has to meet."""
    needed = [r for r in wheel.requirements if interpreter.needs(r, config.extras)]
    return [r for r in needed if canonicalize_name(r.name) != wheel.name and not r.url]


def install_arguments(wheel: Wheel, config: SmokeConfig) -> list[str]:
    """Return the arguments that tell either installer what to install."""
    wanted = [requirement_for(wheel, config.extras), *map(located, config.with_)]
    return wanted + constraint_arguments(config)


def requirement_for(wheel: Wheel, extras: tuple[str, ...]) -> str:
    """Return the requirement that names this very file, with these extras."""
    wanted = f"[{','.join(extras)}]" if extras else ""
    return f"{wheel.name}{wanted} @ {wheel.path.absolute().as_uri()}"


def constraint_arguments(config: SmokeConfig) -> list[str]:
    """Return the arguments that name the constraints files."""
    # uv splits this option's value at spaces, so it gets URLs; pip reads a BOM only from a path.
    as_is = config.installer == "pip"
    files = [f if as_is or "://" in f else Path(f).absolute().as_uri() for f in config.constraints]
    return [f"--constraint={file}" for file in files]


def located(requirement: str) -> str:
    """Return a value of `--with`, as an absolute path if it is a path."""
    is_path = ("/" in requirement or requirement.endswith(".whl")) and os.path.exists(requirement)
    return os.path.abspath(requirement) if is_path else requirement


def lowest_direct_arguments(
    wheel: Wheel, interpreter: Interpreter, config: SmokeConfig
) -> list[list[str]]:
    """Return two sets of arguments for uv to try: the oldest wheels, then the oldest sdists too.

    A release with no wheel for this Python mostly cannot be built for it either.
    """
    needed = needed_from_index(wheel, interpreter, config)
    # uv counts only its own arguments as direct, so the wheel's requirements are repeated here.
    direct = ["--resolution=lowest-direct", *(f"{r.name}{r.specifier}" for r in needed)]
    return [[*direct, *(f"--only-binary={r.name}" for r in needed)], direct]
