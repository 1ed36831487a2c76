"""One difference between two releases."""

from dataclasses import dataclass

from tftool.results import Result, Status


@dataclass(frozen=True)
class Change:
    result: Result
    names: tuple[str, ...] = ()
    """What release notes may call it: its aliases, and removed parents."""
    note: str = ""
    """For a break, a draft of its release note, in Markdown."""


def broken(id: str, subject: str, message: str, hint: str, note: str, *names: str) -> Change:
    return Change(Result(id, subject, Status.FAIL, message, hint), names or (subject,), note)


def harmless(id: str, subject: str, message: str, detail: str = "") -> Change:
    return Change(Result(id, subject, Status.PASS, message, detail=detail))
