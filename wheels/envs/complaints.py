"""What a failed installer is complaining of, and whose fault that is."""

import re
from collections.abc import Callable, Iterable

from tftool import process
from tftool.errors import MachineError, UsageError
from tftool.results import CheckFailedError
from tftool.text import last_lines, shorten
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.tools import Tools

_LACKING = re.compile(
    r"([\w.-]+) was not found in the package registry"
    r"|(?:no versions? of|Because only|No matching distribution found for) ([\w.-]+)"
)
# Best first, each with the end of the output from which to look for it.
_COMPLAINTS: tuple[tuple[str, Callable[[list[str]], Iterable[str]]], ...] = (
    (r"(Because .*)", iter),
    (r"^error: (Failed to build .*)", iter),
    (r"(?:cause|Caused by): (.*)", reversed),
    (r"(?i)^\W*error: (.*)", iter),
    (r"(\S.*)", reversed),
)


def raise_for_failure(done: process.Finished, wheel: Wheel, tools: Tools) -> None:
    if done.ok:
        return
    confirm_index(done, tools)
    if done.timed_out:
        raise MachineError(f"The installation did not end in {done.seconds:.0f} s.")
    if re.search(r"Couldn't parse requirement in|Unexpected '.*', expected '-c'", done.output):
        raise UsageError(f"A constraints file is malformed.\n{last_lines(done.output, 8)}")
    raise CheckFailedError(
        "install.wheel",
        wheel.name,
        f"It does not install: {installer_complaint(done.output)}",
        "The installer's output says what it objects to.",
        last_lines(done.output),
    )


def confirm_index(failed: process.Finished, tools: Tools) -> None:
    """Both installers take an index that refuses to answer for one that lacks the package."""
    if lacking := _LACKING.search(failed.output):
        from tftool.wheels.acquire.download import (
            raise_if_refused,  # slow to import, and seldom needed
        )

        raise_if_refused(next(filter(None, lacking.groups())), tools.index)


def installer_complaint(output: str) -> str:
    """The line of uv's or pip's output that says most."""
    output = re.sub(r"\{[^{}\n]*\}", "", output)  # uv repeats a requirement's markers in braces
    lines = output.strip().split("\n")
    for pattern, order in _COMPLAINTS:
        for line in order(lines):
            if found := re.search(pattern, line):
                return shorten(found[1].strip())
    return "the installer gave no reason."
