"""The one list of results from which every report format and the exit code derive."""

from collections import Counter
from dataclasses import dataclass, field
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


def skipped_stage(stage: str, reason: str) -> Result:
    return Result(f"{stage}.stage", stage, Status.SKIP, reason)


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
class Step:
    title: str
    start: float
    """In seconds since the run began."""
    seconds: float


@dataclass(frozen=True)
class Environment:
    """A venv in which a wheel was tested."""

    artifact: str
    python: str
    python_version: str
    dependencies: tuple[str, ...]
    """As the lines of a constraints file."""


@dataclass(frozen=True)
class Run:
    """One run of the gate, on one machine."""

    started: str
    platform: str
    tools: dict[str, str]
    stages: tuple[str, ...]
    shard: str = ""
    plan: str = ""
    """The same for all shards of one division of the work."""
    previous: tuple[Artifact, ...] = ()
    environments: tuple[Environment, ...] = ()
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Attachment:
    """For people to look at. No verdict depends on it."""

    kind: str
    """`space` has sizes; `notes` has Markdown and `diagram` a data URL as its text."""
    title: str
    text: str = ""
    sizes: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    artifacts: tuple[Artifact, ...]
    results: tuple[Result, ...]
    strict: bool = False
    runs: tuple[Run, ...] = ()
    attachments: tuple[Attachment, ...] = ()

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
