"""Finding the release to compare with."""

from contextlib import suppress
from dataclasses import dataclass, field

from tftool.errors import NoSuchReleaseError
from tftool.results import Result
from tftool.wheels.acquire.published import refused_uploads
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.targets import Release, Target, obtain, parse_target

AUTO, NONE = "auto", "none"
NOT_GIVEN = "No previous release was given. Pass --previous auto, or name its wheel."


@dataclass(frozen=True)
class PreviousRelease:
    """The release to compare with, and what looking for it showed about the new one."""

    release: Release
    warnings: list[Result] = field(default_factory=list)
    why_none: str = "There is no earlier release."
    """What to say if the release has no wheels."""


def fetch_previous(
    wanted: str, new: Release, interpreter: Interpreter, context: RunContext
) -> PreviousRelease:
    """Get the release that `wanted` names: a target, or `auto` for the last one before `new`."""
    if wanted != AUTO:
        return PreviousRelease(obtain(parse_target(wanted), [interpreter], context))
    joined = Release(Target("requirement", AUTO))
    for name, version in dict.fromkeys((wheel.name, wheel.version.public) for wheel in new.wheels):
        with suppress(NoSuchReleaseError):
            found = obtain(Target("requirement", f"{name}<{version}"), [interpreter], context)
            joined.wheels += found.wheels
            joined.artifacts += found.artifacts
            joined.errors += found.errors
    to_upload = [] if new.published_files else [wheel.path for wheel in new.wheels]
    return PreviousRelease(joined, list(refused_uploads(to_upload, context, delivers=False)))
