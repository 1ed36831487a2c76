"""Finding the release to compare with."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tftool.checks import define
from tftool.errors import NoSuchReleaseError
from tftool.results import Result
from tftool.wheels.acquire.download import already_published
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.targets import Release, Target, obtain, parse_target

AUTO = "auto"

VERSION = define(
    "diff.version",
    """The index does not already have other contents under the name of a wheel or the sdist.

    An index never replaces a file, so it would refuse the upload. This mostly means that the
    version was not raised. With `gate -o` this fails. With `--previous auto` it warns, and `tftool
    report --verify` then fails. For a wheel that is still tagged `linux_*`, any file of its version
    counts.

    Fix: Raise the version before you publish.
    """,
)


@dataclass(frozen=True)
class PreviousRelease:
    """The release to compare with, and what looking for it showed about the new one."""

    release: Release
    warnings: list[Result] = field(default_factory=list)


def fetch_previous(
    wanted: str, wheels: Sequence[Wheel], interpreter: Interpreter, context: RunContext
) -> PreviousRelease:
    """Get the release that `wanted` names: a target, or `auto` for the last one before `wheels`."""
    if wanted != AUTO:
        return PreviousRelease(obtain(parse_target(wanted), [interpreter], context))
    joined = Release(Target("requirement", AUTO))
    for name, version in dict.fromkeys((wheel.name, wheel.version.public) for wheel in wheels):
        with suppress(NoSuchReleaseError):
            found = obtain(Target("requirement", f"{name}<{version}"), [interpreter], context)
            joined.wheels += found.wheels
            joined.artifacts += found.artifacts
            joined.errors += found.errors
    taken = already_published([wheel.path for wheel in wheels], context)
    return PreviousRelease(joined, [_warn_published(each) for each in wheels if each.path in taken])


def _warn_published(wheel: Wheel) -> Result:
    message = (
        f"The index has {wheel.version} already, with other contents. It would refuse this "
        "file, and the comparison is with the release before."
    )
    return VERSION.warned(wheel.name, message, artifact=wheel.path.name)
