"""What a build's log shows to have gone wrong, although the build succeeded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tftool.results import CheckFailedError, Result, Status
from tftool.text import last_lines, shorten
from tftool.wheels.wheel import open_wheel

_ATTEMPT = re.compile(r"^building '([\w.]+)' extension$", re.MULTILINE)
_COMPILER_ERROR = re.compile(r"^\S+:\d+:(?:\d+:)? (?:fatal )?error: .*", re.MULTILINE)
_SYSTEM_HEADER = re.compile(r"\b(Python|std\w+)\.h\b")


def lost_extensions(log: str, wheel: Path) -> Iterator[Result]:
    """Many a setup.py falls back to pure Python when the compiler fails."""
    if not (attempts := list(_ATTEMPT.finditer(log))):
        return
    with suppress(CheckFailedError):  # whoever opens the wheel next reports that
        modules = open_wheel(wheel).modules.values()
        built = {module.name.rpartition(".")[2] for module in modules if module.is_extension}
        for attempt in attempts:
            if attempt[1].rpartition(".")[2] in built:
                continue
            if error := _COMPILER_ERROR.search(log, attempt.end()):
                # Without the system's headers, it is this machine that is at fault.
                status = Status.WARN if _SYSTEM_HEADER.search(error[0]) else Status.FAIL
                cause, lines = shorten(error[0]), log[error.start() :].split("\n")[:20]
            elif failure := re.compile(r"command '.*' failed.*").search(log, attempt.end()):
                status, cause, lines = Status.WARN, shorten(failure[0]), []
            else:
                continue
            yield Result(
                "build.extension",
                attempt[1],
                status,
                f"It did not compile, and the build went on without it: {cause}",
                "Correct the error. If a file is missing, add it to the sdist.",
                last_lines("\n".join(lines)),
            )
