"""What a build's log shows to have gone wrong, although the build succeeded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from tftool.checks import define
from tftool.policy import WARN
from tftool.results import CheckFailedError, Result
from tftool.text import shorten
from tftool.wheels.archive.wheel import open_wheel

_MACHINE = "this machine may lack a compiler, a library or the system's headers"

_EXTENSION = define(
    "build.extension",
    """Every extension that setuptools tried to compile is in the wheel.

    Many projects fall back to pure Python when the compiler fails, and users then get slow code.

    Fix: Correct the error. If a file is missing, add it to the sdist.
    """,
    {_MACHINE: WARN},
)
_ATTEMPT = re.compile(r"^building '([\w.]+)' extension$", re.MULTILINE)
_COMPILER_ERROR = re.compile(r"^(?:\S+:\d+|cc1\w*|clang\S*): (?:fatal )?error: .*", re.MULTILINE)
_OTHER_ERROR = re.compile(r"\bld: .*|command '.*' failed.*")
_MACHINES_FAULT = re.compile(r"\b(Python|std\w+)\.h\b|linker command|unrecognized|unsupported")


def lost_extensions(log: str, wheel: Path) -> Iterator[Result]:
    """Report each extension that the log shows being built, and that the wheel lacks."""
    with suppress(CheckFailedError):  # whoever opens the wheel next reports that
        attempts = {match[1]: match.end() for match in _ATTEMPT.finditer(log)}
        paths = map(PurePosixPath, open_wheel(wheel).installed_paths if attempts else ())
        built = {path.name.partition(".")[0] for path in paths if path.suffix in (".so", ".pyd")}
        for name, start in attempts.items():
            if name.rpartition(".")[2] not in built:
                yield _lost(name, log[start:])


def _lost(name: str, log: str) -> Result:
    error = _COMPILER_ERROR.search(log)
    cause = error or _OTHER_ERROR.search(log)
    return _EXTENSION.found(
        name,
        "The build went on without it" + (f": {shorten(cause[0])}" if cause else "."),
        {_MACHINE: not error or _MACHINES_FAULT.search(error[0])},
        hint="" if cause and "No such file" in cause[0] else "Correct the error.",
        detail="\n".join(log.partition("\nrunning ")[0].strip().split("\n")[:25]),
    )
