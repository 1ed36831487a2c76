"""Resolving each extra from metadata alone, without installing it."""

import re
from collections.abc import Iterator

from tftool.checks import define
from tftool.policy import WARN, Condition, holding
from tftool.process import Finished
from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.context import SmokeContext
from tftool.text import last_lines
from tftool.wheels.envs.complaints import installer_complaint
from tftool.wheels.envs.installers import run_uv
from tftool.wheels.envs.spec import WithExtras

_NOT_HERE = (
    "a package has no wheel for this machine, must be built to be resolved, or is hidden by "
    "`--no-index`"
)
_NOT_YET = "it needs a package at this release's own version, which may be yet to be published"
_EXTRA = define(
    "smoke.extra",
    """The requirements of each extra can be resolved.

    Nobody installs every extra before a release, so a misspelt or contradictory one goes unnoticed.

    Fix: Correct the extra's requirements.
    """,
    {_NOT_HERE: WARN, _NOT_YET: WARN},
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
    request.write_text(WithExtras(context.wheel, extras).requirement, encoding="utf-8")
    command = ["pip", "compile", "--quiet", f"--python={sandbox.venv.python}", flag]
    with context.run.cache.lock("unpacked", exclusive=False):
        return run_uv([*command, request], context.run, timeout=sandbox.timeout)


def _failure(extra: str, done: Finished, context: SmokeContext) -> Result:
    complaint = installer_complaint(done.output)
    own_version = rf"depends on \S+[>=~]={re.escape(str(context.wheel.version))}(?![.\w])"
    doubt: Condition | None = _NOT_HERE
    if done.timed_out or "No solution found" not in done.output:
        cause = "it took too long" if done.timed_out else complaint
        message = f"It could not be resolved here: {cause}"
        hint = "One of its packages has to be built, or downloaded whole, to learn what it needs."
    elif re.search(own_version, complaint):
        message, doubt = f"It does not resolve yet: {complaint}", _NOT_YET
        hint = "It names this release's own version: publish that package together with it."
    elif context.run.index.no_index and not _CONTRADICTION.search(done.output):
        message, hint = f"It does not resolve here: {complaint}", "Check it with an index."
    elif _OTHER_MACHINE.search(done.output):
        message, hint = f"It does not resolve here: {complaint}", "Add an environment marker."
    else:
        message, hint, doubt = f"It cannot be installed: {complaint}", "", None
    return _EXTRA.found(extra, message, holding(doubt), hint=hint, detail=last_lines(done.output))
