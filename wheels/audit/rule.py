"""What a rule is: an id, a function that yields findings, and a docstring that explains it."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from tftool.results import Result, Status

Input = TypeVar("Input")


@dataclass(frozen=True)
class Finding:
    subject: str
    message: str
    status: Status = Status.FAIL
    detail: str = ""


def fail_if(is_certain: bool) -> Status:
    return Status.FAIL if is_certain else Status.WARN


@dataclass(frozen=True)
class Rule(Generic[Input]):
    id: str
    check: Callable[[Input], Iterable[Finding]]

    @property
    def paragraphs(self) -> list[str]:
        """What must hold, why it matters, and last the fix."""
        return [" ".join(part.split()) for part in (inspect.getdoc(self.check) or "").split("\n\n")]

    def results(self, judged: Input, name: str) -> list[Result]:
        fix = self.paragraphs[-1].removeprefix("Fix: ")
        found = [
            Result(self.id, f.subject, f.status, f.message, fix * (f.status in _NEED_FIX), f.detail)
            for f in self.check(judged)
        ]
        return found or [Result(self.id, name, Status.PASS)]


_NEED_FIX = (Status.FAIL, Status.WARN)


def rule(id: str) -> Callable[[Callable[[Input], Iterable[Finding]]], Rule[Input]]:
    return lambda check: Rule(id, check)
