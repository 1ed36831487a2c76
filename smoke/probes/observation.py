"""What a probe saw: which parts worked, and how the others failed. Nothing here has a status."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tftool.smoke.probes.causes import Cause
from tftool.wheels.archive.modules import parents
from tftool.wheels.archive.wheel import Wheel

# A frame as Python prints it, and then as pytest does.
_FRAME = re.compile(r'(?m)^ *File "([^"]+)", line \d+(?:,? in (\S+))?|^(\S+\.py):\d+: in (\S+)')


@dataclass(frozen=True)
class Failure:
    """How one part failed."""

    message: str
    detail: str = ""
    place: str = ""
    """Where in the wheel it happened, if that is known."""

    @property
    def cause(self) -> Cause:
        return Cause.of(self.message, self.place)


AnyFailure = TypeVar("AnyFailure", bound=Failure, covariant=True)


@dataclass(frozen=True)
class Observation(Generic[AnyFailure]):
    """How each part fared, by its name. A part is a module, a script, a test or the like.

    One that was not tried is in neither field.
    """

    passed: frozenset[str] = frozenset()
    failures: Mapping[str, AnyFailure] = field(default_factory=dict)

    def works(self, part: str) -> bool:
        """Return whether a part was tried, and passed."""
        return part in self.passed

    def failure_of(self, part: str) -> AnyFailure | None:
        """Return a part's failure. A module fails with the package that holds it."""
        return next(filter(None, map(self.failures.get, [part, *parents(part)])), None)


def place_in(wheel: Wheel, traceback: str, *, without: Container[str] = ()) -> str:
    """Return the wheel's last function in a scrubbed traceback, or its file if it is in none.

    A function is known by its name alone, so that it may move to another file. The files in
    `without` are tests, which do not count even if the wheel ships them.
    """
    for frame in reversed(_FRAME.findall(traceback)):
        file, function = frame[0] or frame[2], frame[1] or frame[3]
        path = file.rpartition("site-packages/")[2].removeprefix("src/")
        if path in wheel.installed_paths and file not in without:
            return str(function if function.isidentifier() else path)
    return ""
