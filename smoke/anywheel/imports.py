"""Importing the wheel's modules."""

from collections.abc import Iterator

from tftool.results import Result, Status
from tftool.smoke.anywheel.context import Context
from tftool.smoke.causes import cause_of
from tftool.text import last_lines

_ID = "smoke.import"
_IMPORTED = "-- imported --"


def check_top_level(context: Context) -> Iterator[Result]:
    if not context.top_level:
        yield Result(_ID, context.wheel.name, Status.SKIP, "The wheel has no Python modules.")
    for name in context.top_level:
        fresh = [] if [name] == context.preloaded[:1] else ["--fresh"]
        done = context.sandbox.py(*fresh, "-c", f"import {name}; print({_IMPORTED!r}, flush=True)")
        if done.ok and _IMPORTED in done.output:
            yield Result(_ID, name, Status.PASS, seconds=done.seconds)
            continue
        cause = cause_of(done, context.sandbox.timeout)
        when = (
            "Python's exit fails after the import" if _IMPORTED in done.output else "Import fails"
        )
        detail = last_lines(done.output.replace(_IMPORTED + "\n", ""))
        yield Result(_ID, name, Status.FAIL, f"{when}: {cause}", "", detail, seconds=done.seconds)
