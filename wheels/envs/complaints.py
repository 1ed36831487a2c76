"""What a failed installer is complaining of, and whose fault that is."""

import re
from collections.abc import Callable, Iterable

from tftool import process
from tftool.errors import MachineError, UsageError
from tftool.text import last_lines, shorten
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.checks import INSTALL
from tftool.wheels.envs.index import Index
from tftool.wheels.envs.installers import connect_to_index

_LACKING = re.compile(
    r"([\w.-]+) was not found in the package registry"
    r"|(?:no versions? of|Because only|No matching distribution found for) ([\w.-]+)"
)
# The most telling pattern is first. `reversed` makes the search start from the last line.
_COMPLAINTS: tuple[tuple[str, Callable[[list[str]], Iterable[str]]], ...] = (
    (r"(Because .*)", iter),
    (r"^error: (Failed to build .*)", iter),
    (r"(?:cause|Caused by): (.*)", reversed),
    (r"(?i)^\W*error: (.*)", iter),
    (r"(\S.*)", reversed),
)


def raise_for_failure(done: process.Finished, wheel: Wheel, index: Index) -> None:
    """If an install failed, raise the error that says whose fault it was."""
    if done.ok:
        return
    confirm_index(done, index)
    if done.timed_out:
        raise MachineError(f"The installation did not end in {done.seconds:.0f} s.")
    if re.search(r"Couldn't parse requirement in|Unexpected '.*', expected '-c'", done.output):
        raise UsageError(f"A constraints file is malformed.\n{last_lines(done.output, 8)}")
    raise INSTALL.error(
        wheel.name,
        f"It does not install: {installer_complaint(done.output)}",
        detail=last_lines(done.output),
    )


def confirm_index(failed: process.Finished, index: Index) -> None:
    """Raise `MachineError` if a package that an installer did not find was in fact refused.

    Both installers take an index that refuses to answer for one that lacks the package.
    """
    if lacking := _LACKING.search(failed.output):
        raise_if_index_refuses(next(filter(None, lacking.groups())), index)


def raise_if_index_refuses(project: str, index: Index) -> None:
    """Ask the index for a project, and raise `MachineError` if it answers with an error."""
    with connect_to_index(index) as client:
        client.raise_if_refused(found=bool(client.all_files(project)))


def installer_complaint(output: str) -> str:
    """Return the line of uv's or pip's output that best explains a failure."""
    output = re.sub(r"\{[^{}\n]*\}", "", output)  # uv repeats a requirement's markers in braces
    lines = output.strip().split("\n")
    for pattern, order in _COMPLAINTS:
        for line in order(lines):
            if found := re.search(pattern, line):
                return shorten(found[1].strip())
    return "the installer gave no reason."
