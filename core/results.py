"""The one list of results from which every report format and the exit code derive."""

from collections import Counter
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, is_dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Any


class Status(StrEnum):
    """How a check ended. The members are listed from the gravest to the mildest."""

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
    _: KW_ONLY
    hint: str = ""
    detail: str = ""
    artifact: str | None = None
    python: str | None = None
    seconds: float = 0.0
    command: str = ""
    waiver: str = ""
    other_id: str = ""
    """The id that another command gives to the same finding. A waiver may name either id."""
    group: str = ""
    """Findings of one check that have the same text here share a cause."""
    parts: tuple[str, ...] = ()
    """If one finding stands for several modules or scripts, each of them as `name: error`."""
    reason: str = ""
    """Why the gate let a break block, or did not."""
    witness: str = ""
    """One line of Python that runs on the previous release and fails on this one."""
    excused_by: str = ""
    """The entry of the release notes that announces this break."""
    is_new: bool | None = None
    """Whether the previous release was free of this finding. None if that is not known."""
    file: str = ""
    line: int | None = None
    cause: str = ""
    """Findings of different checks that have the same text here show one fault."""
    no_gap: bool = False
    """Whether a skip leaves nothing unchecked, as when there is no dependency to try."""
    count: int | None = None
    """How many things a summing-up result found to work, such as modules."""
    total: int | None = None
    """How many of those things there are, if the check knows."""

    @property
    def stage(self) -> str:
        """The stage of the gate that gives this result."""
        prefix = self.id.partition(".")[0]
        return "smoke" if prefix == "install" else prefix


IN_BASELINE = "It is in the baseline."
"""The `waiver` of a finding that the baseline covers."""


class CheckFailedError(Exception):
    """A failed check after which its stage cannot go on, such as a failed build."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.message)
        self.result = result


@dataclass(frozen=True)
class Artifact:
    """A file that was judged."""

    file: str
    name: str
    version: str
    size: int
    sha256: str


@dataclass(frozen=True, kw_only=True)
class FileRecord:
    """What one stage really did with one file. No waiver changes it."""

    file: str
    sha256: str
    stage: str
    """The stage's name. The other fields are for the stages that run tests, on each Python."""
    python: str | None = None
    imports: bool = False
    """Whether the wheel was installed and its main package was then imported."""
    planned: tuple[str, ...] = ()
    """The tests that were chosen for the wheel, including those left to other shards."""
    ran: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """One timed piece of work, for the report's timeline."""

    title: str
    start: float
    """Seconds since the run began."""
    seconds: float


@dataclass(frozen=True)
class Environment:
    """A venv in which a wheel was tested."""

    artifact: str
    python: str
    python_version: str
    dependencies: tuple[str, ...]
    """The other installed packages, as the lines of a constraints file."""


@dataclass(frozen=True)
class Run:
    """One run of the gate, on one machine."""

    started: str
    platform: str
    tools: dict[str, str]
    stages: tuple[str, ...]
    shard: str = ""
    plan: str = ""
    """A fingerprint of the jobs. Shards that divided the same jobs have the same one."""
    previous: tuple[Artifact, ...] = ()
    environments: tuple[Environment, ...] = ()
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Attachment:
    """Something for people to look at in a report. No verdict depends on it."""

    kind: str
    """`space` fills `sizes`, and `table` fills `rows`. `notes` and `diagram` fill `text`."""
    title: str
    text: str = ""
    """Markdown for `notes`, and a data URL for `diagram`."""
    sizes: dict[str, int] = field(default_factory=dict)
    rows: tuple[tuple[str, ...], ...] = ()
    """The first row holds the headings."""


@dataclass(frozen=True)
class Report:
    """Everything that a command found."""

    artifacts: tuple[Artifact, ...]
    results: tuple[Result, ...]
    strict: bool = False
    runs: tuple[Run, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    records: tuple[FileRecord, ...] | None = None
    """It is None in a report of release 0.1.0, which had no records."""

    def blocks(self, result: Result) -> bool:
        """Return whether this result makes the run fail."""
        return result.status is Status.FAIL or (self.strict and result.status is Status.WARN)

    @property
    def status(self) -> Status:
        return Status.FAIL if any(map(self.blocks, self.results)) else Status.PASS

    @property
    def counts(self) -> dict[Status, int]:
        """How many results have each status that occurs, the gravest first."""
        counts = Counter(result.status for result in self.results)
        return {status: counts[status] for status in Status if counts[status]}


_IDENTITIES = ("id", "other_id", "artifact", "file", "name", "version", "sha256", "stage", "python")


def rewrite_texts(report: Report, change: Callable[[str], str]) -> Report:
    """Apply `change` to every text in a report, except those that identify a check or a file."""
    change = cache(change)  # hints and messages repeat

    def rewritten(value: Any) -> Any:
        if type(value) is str:
            return value and (value if value.startswith("data:image/") else change(value))
        if isinstance(value, tuple):
            return tuple(map(rewritten, value))
        if is_dataclass(value) and not isinstance(value, type):
            texts = {k: rewritten(v) for k, v in vars(value).items() if k not in _IDENTITIES}
            return replace(value, **texts)
        return value

    result: Report = rewritten(report)
    return result
