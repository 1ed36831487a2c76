"""Two releases, and one difference between them."""

from collections.abc import Sequence
from dataclasses import dataclass

from tftool.results import Result, Status
from tftool.wheels.archive.wheel import Wheel

RESTORE = "Restore it, or tell users in the release notes."


@dataclass(frozen=True)
class Side:
    """The old release or the new one."""

    wheels: Sequence[Wheel]
    is_whole: bool = False
    """Whether these are all its wheels, as in a folder."""


@dataclass(frozen=True)
class Change:
    result: Result
    names: tuple[str, ...] = ()
    """What release notes may call it: its aliases, and removed parents."""
    note: str = ""
    """For a break, a draft of its release note, in Markdown."""
    parameters: tuple[str, ...] = ()
    """Those at fault, where a call breaks."""


def broken(id: str, subject: str, message: str, hint: str, note: str, *names: str) -> Change:
    return Change(Result(id, subject, Status.FAIL, message, hint), names or (subject,), note)


def harmless(id: str, subject: str, message: str, detail: str = "") -> Change:
    return Change(Result(id, subject, Status.PASS, message, detail=detail))
