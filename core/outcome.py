"""What a stage hands back: its results, and the facts that later steps need besides."""

from dataclasses import dataclass, fields
from typing import Self

from tftool.checks import define
from tftool.results import Artifact, Attachment, Environment, FileRecord, Result, Status

_STAGE = define(
    "STAGE.stage",
    """A stage of the gate ran.

    This result appears only for a stage that was skipped, and gives the reason. The stage may not
    have been chosen, may have had nothing to check, or may have been stopped by this machine.

    Fix: If the stage should run, supply what the reason names, such as `--previous`.
    """,
)


@dataclass(frozen=True)
class Outcome:
    """What one stage found. Adding two outcomes joins them field by field."""

    results: tuple[Result, ...] = ()
    silent_checks: tuple[str, ...] = ()
    """The ids of checks that ran, and that give no result when they find nothing."""
    artifacts: tuple[Artifact, ...] = ()
    environments: tuple[Environment, ...] = ()
    """One for each venv in which a wheel was installed."""
    attachments: tuple[Attachment, ...] = ()
    records: tuple[FileRecord, ...] = ()
    cured_by_extras: tuple[tuple[str, str], ...] = ()
    """Each subject of a smoke test's warning that went away with an extra, and that extra."""
    matched_selections: tuple[str, ...] = ()
    """The values of `--select` for which some suite has a test."""

    def __add__(self, other: Self) -> "Outcome":
        names = [field.name for field in fields(self)]
        return Outcome(**{name: getattr(self, name) + getattr(other, name) for name in names})

    @property
    def ran(self) -> set[str]:
        """The ids of the checks that ran."""
        reported = {result.id for result in self.results if result.status is not Status.SKIP}
        return reported | set(self.silent_checks)


def skipped_stage(stage: str, reason: str, *, no_gap: bool = False) -> Outcome:
    """Return the outcome of a stage that did not run. With `no_gap`, it had nothing to check."""
    return Outcome((_STAGE.for_stage(stage).skipped(stage, reason, no_gap=no_gap),))


def is_skipped_stage(result: Result) -> bool:
    """Return whether `skipped_stage` made this result."""
    return result.id == _STAGE.for_stage(result.subject).id and result.status is Status.SKIP
