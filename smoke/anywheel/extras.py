"""Resolving each extra from metadata alone, without installing it."""

import re
from collections.abc import Iterator

from tftool.process import Finished
from tftool.results import Result, Status
from tftool.smoke.anywheel.context import Context
from tftool.text import last_lines
from tftool.wheels.envs.complaints import confirm_index, installer_complaint
from tftool.wheels.envs.install import requirement_for

_ID = "smoke.extra"
_CONTRADICTION = re.compile(r"incompatible|∅")
_OTHER_MACHINE = re.compile(
    r"no wheels with a matching|does not satisfy Python|requires? Python|depends? on Python"
)


def check_extras(context: Context) -> Iterator[Result]:
    extras = tuple(dict.fromkeys(context.wheel.extras))
    # If they resolve together, and without building an sdist to learn its needs, one run will do.
    all_resolve = not extras or _resolve(extras, context, "--only-binary=:all:").ok
    for extra in extras:
        done = None if all_resolve else _resolve((extra,), context, "--only-binary=:all:")
        if done and not done.ok and not done.timed_out:
            done = _resolve((extra,), context, "--prerelease=allow")
        yield (
            Result(_ID, extra, Status.PASS)
            if not done or done.ok
            else _failure(extra, done, context)
        )


def _resolve(extras: tuple[str, ...], context: Context, flag: str) -> Finished:
    sandbox = context.sandbox
    request = sandbox.new_folder() / "extras.in"
    request.write_text(requirement_for(context.wheel, extras), encoding="utf-8")
    command = ["pip", "compile", "--quiet", f"--python={sandbox.venv.python}", flag]
    with context.tools.cache.lock("unpacked", exclusive=False):
        return context.tools.uv(*command, request, timeout=sandbox.timeout)


def _failure(extra: str, done: Finished, context: Context) -> Result:
    complaint, detail = installer_complaint(done.output), last_lines(done.output)
    confirm_index(done, context.tools)
    if done.timed_out or "No solution found" not in done.output:
        cause = "it took too long" if done.timed_out else complaint
        hint = "One of its packages has to be built, or downloaded whole, to learn what it needs."
        return Result(
            _ID, extra, Status.WARN, f"It could not be resolved here: {cause}", hint, detail
        )
    if re.search(
        rf"depends on \S+[>=~]={re.escape(str(context.wheel.version))}(?![.\w])", complaint
    ):
        hint = "It names this release's own version: publish that package together with it."
        return Result(
            _ID, extra, Status.WARN, f"It does not resolve yet: {complaint}", hint, detail
        )
    # Without an index, only a contradiction says anything about the wheel.
    is_offline = context.tools.index.no_index and not _CONTRADICTION.search(done.output)
    if is_offline or _OTHER_MACHINE.search(done.output):
        hint = "Check it with an index." if is_offline else "Add an environment marker."
        return Result(
            _ID, extra, Status.WARN, f"It does not resolve here: {complaint}", hint, detail
        )
    hint = "Correct the extra's requirements."
    return Result(_ID, extra, Status.FAIL, f"It cannot be installed: {complaint}", hint, detail)
