"""The one list of results from which every report format and the exit code derive."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    FAIL = "fail"
    WARN = "warn"
    WAIVED = "waived"
    SKIP = "skip"
    PASS = "pass"


@dataclass(frozen=True)
class Result:
    """What one check found. `id` and `subject` identify a finding across releases."""

    id: str
    subject: str
    status: Status
    message: str = ""
    hint: str = ""
    detail: str = ""
    artifact: str | None = None
    python: str | None = None
    seconds: float = 0.0
    command: str = ""
    waiver: str = ""


class CheckFailedError(Exception):
    """A failed check that leaves its stage nothing to go on with, such as a failed build."""

    def __init__(
        self, id: str, subject: str, message: str, hint: str = "", detail: str = ""
    ) -> None:
        super().__init__(message)
        self.result = Result(id, subject, Status.FAIL, message, hint, detail)


@dataclass(frozen=True)
class Artifact:
    """A file that was judged."""

    file: str
    name: str
    version: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Report:
    artifacts: tuple[Artifact, ...]
    results: tuple[Result, ...]
    strict: bool = False

    def blocks(self, result: Result) -> bool:
        return result.status is Status.FAIL or (self.strict and result.status is Status.WARN)

    @property
    def status(self) -> Status:
        return Status.FAIL if any(map(self.blocks, self.results)) else Status.PASS

    @property
    def counts(self) -> dict[Status, int]:
        """How many results have each status that occurs, the gravest first."""
        counts = Counter(result.status for result in self.results)
        return {status: counts[status] for status in Status if counts[status]}
