"""Resolving each extra from metadata alone, without installing it."""

import re
from collections.abc import Iterator

from tftool.checks import define
from tftool.process import Finished
from tftool.results import Result
from tftool.smoke.anywheel.context import SmokeContext
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.text import last_lines
from tftool.wheels.envs.arguments import requirement_for
from tftool.wheels.envs.complaints import installer_complaint
from tftool.wheels.envs.installers import run_uv

_EXTRA = define(
    "smoke.extra",
    """The requirements of each extra can be resolved.

    Nobody installs every extra before a release, so a misspelt or contradictory one goes unnoticed.
    An extra that has no solution fails.

    It only warns if a package has no wheel for this machine, must be built to be resolved, or is
    hidden by `--no-index`. It also only warns of a package at this release's own version, which
    may be yet to be published.

    Fix: Correct the extra's requirements.
    """,
)
_CONTRADICTION = re.compile(r"incompatible|∅")
_OTHER_MACHINE = re.compile(
    r"no wheels with a matching|does not satisfy Python|requires? Python|depends? on Python"
)


@any_wheel_test("Extras resolve", tags=["extras"], needs_import=False)
def check_extras(context: SmokeContext) -> Iterator[Result]:
    """Resolve the extras all together, and one by one only if that fails."""
    extras = tuple(dict.fromkeys(context.wheel.extras))
    # Wheels alone are tried first, since an sdist must be built to learn what it needs.
    if not extras or _resolve(extras, context, "--only-binary=:all:").ok:
        yield from map(_EXTRA.passed, extras)
        return
    for extra in extras:
        done = _resolve((extra,), context, "--only-binary=:all:")
        if not done.ok and not done.timed_out:
            done = _resolve((extra,), context, "--prerelease=allow")
        yield _EXTRA.passed(extra) if done.ok else _failure(extra, done, context)


def _resolve(extras: tuple[str, ...], context: SmokeContext, flag: str) -> Finished:
    sandbox = context.sandbox
    request = sandbox.new_folder() / "extras.in"
    request.write_text(requirement_for(context.wheel, extras), encoding="utf-8")
    command = ["pip", "compile", "--quiet", f"--python={sandbox.venv.python}", flag]
    with context.run.cache.lock("unpacked", exclusive=False):
        return run_uv([*command, request], context.run, timeout=sandbox.timeout)


def _failure(extra: str, done: Finished, context: SmokeContext) -> Result:
    complaint = installer_complaint(done.output)
    own_version = rf"depends on \S+[>=~]={re.escape(str(context.wheel.version))}(?![.\w])"
    if done.timed_out or "No solution found" not in done.output:
        cause = "it took too long" if done.timed_out else complaint
        message = f"It could not be resolved here: {cause}"
        hint = "One of its packages has to be built, or downloaded whole, to learn what it needs."
    elif re.search(own_version, complaint):
        message = f"It does not resolve yet: {complaint}"
        hint = "It names this release's own version: publish that package together with it."
    elif context.run.index.no_index and not _CONTRADICTION.search(done.output):
        message, hint = f"It does not resolve here: {complaint}", "Check it with an index."
    elif _OTHER_MACHINE.search(done.output):
        message, hint = f"It does not resolve here: {complaint}", "Add an environment marker."
    else:
        message = f"It cannot be installed: {complaint}"
        return _EXTRA.failed(extra, message, detail=last_lines(done.output))
    return _EXTRA.warned(extra, message, hint=hint, detail=last_lines(done.output))
