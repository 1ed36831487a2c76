"""What a venv is to hold, and the arguments that say so to an installer."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.config import MAX_SETTINGS_SIZE, SmokeConfig
from tftool.errors import UsageError
from tftool.files import refuse_oversize
from tftool.text import suggest
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import Interpreter


@dataclass(frozen=True)
class WithExtras:
    """A wheel to install. Any of the extras that it does not have is ignored."""

    wheel: Wheel
    extras: tuple[str, ...] = ()

    @property
    def requirement(self) -> str:
        """The requirement that names this very file."""
        extras = sorted({*map(canonicalize_name, self.extras)}.intersection(self.wheel.extras))
        wanted = f"[{','.join(extras)}]" if extras else ""
        return f"{self.wheel.name}{wanted} @ {self.wheel.path.absolute().as_uri()}"


@dataclass(frozen=True)
class VenvSpec:
    """What to install, besides the run's `--with` and `--constraint`."""

    wheels: Sequence[WithExtras]
    """The first is the wheel under test."""
    interpreter: Interpreter
    requirements: Sequence[str] = ()
    pins: Sequence[str] = ()
    """These only limit versions."""
    is_forced: bool = False
    """Whether to install these very wheels, whatever other packages ask for. Users cannot."""

    @property
    def wheel(self) -> Wheel:
        return self.wheels[0].wheel


def as_for_users(wheel: Wheel, interpreter: Interpreter, config: SmokeConfig) -> VenvSpec:
    """Return the venv of someone who installs the wheel, with the extras that were chosen."""
    return VenvSpec([WithExtras(wheel, config.extras)], interpreter)


def check_install_options(config: SmokeConfig) -> None:
    """Refuse mistakes that the installer would report as if they were the wheel's."""
    for file in config.constraints:
        if "://" not in file:
            if not os.path.isfile(file):
                raise UsageError(f"The constraints file {file} does not exist.")
            refuse_oversize(Path(file), MAX_SETTINGS_SIZE)
    for requirement in config.with_:
        if not project_in(requirement) and not os.path.exists(requirement):
            raise UsageError(f"--with {requirement!r} is neither a requirement nor a path.")
    if config.installer == "pip" and config.resolution != "highest":
        raise UsageError(f"pip cannot resolve {config.resolution}.", "Leave out --installer pip.")


def refuse_unknown_extras(wheel: Wheel, config: SmokeConfig) -> None:
    """Raise `UsageError` for an extra that the wheel does not have."""
    for extra in config.extras:
        if canonicalize_name(extra) not in wheel.extras:
            raise UsageError(f"{wheel.name} has no extra {extra!r}.", suggest(extra, wheel.extras))


def project_in(requirement: str) -> str:
    """Return the project that a value of `--with` names, or "" if it is no requirement."""
    try:
        return canonicalize_name(Requirement(requirement).name)
    except InvalidRequirement:
        return ""


def located(requirement: str) -> str:
    """Return a value of `--with`, as an absolute path if it is a path."""
    is_path = os.path.exists(requirement) and (
        os.path.dirname(requirement) or requirement.endswith(".whl")
    )
    return os.path.abspath(requirement) if is_path else requirement


def needed_from_index(
    wheel: Wheel, interpreter: Interpreter, config: SmokeConfig
) -> list[Requirement]:
    """Return the wheel's requirements that an index has to meet."""
    needed = [r for r in wheel.requirements if interpreter.needs(r, config.extras)]
    return [r for r in needed if canonicalize_name(r.name) != wheel.name and not r.url]


def constraint_arguments(files: Iterable[str | Path], installer: str = "uv") -> list[str]:
    """Return the arguments that name constraints files."""
    # uv splits this option's value at spaces, so it gets URLs; pip reads a BOM only from a path.
    return [
        f"--constraint={f if installer == 'pip' or '://' in f else Path(f).absolute().as_uri()}"
        for f in map(str, files)
    ]
