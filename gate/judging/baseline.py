"""The baseline: findings that a project had when it adopted the gate, and that do not block."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

import msgspec

from tftool.checks import define
from tftool.config import Config
from tftool.errors import UsageError
from tftool.files import read_text, write_atomically
from tftool.results import IN_BASELINE, Artifact, Report, Result, Status
from tftool.smoke.probes.causes import Cause
from tftool.text import plural, printable
from tftool.wheels.projects.workspace import workspace_around

DEFAULT_NAME = "tftool-baseline.json"

_KNOWN = define(
    "baseline.known",
    """The report counts the findings that the baseline covers.

    `tftool gate --write-baseline` records today's findings, so that only new ones block. This check
    fails if a baseline is to be written for a wheel that does not build, install or import, since
    most checks then cannot run.

    Fix: Make the main package import, and write the baseline again.
    """,
)
GONE = define(
    "baseline.gone",
    """The report lists the baseline's findings that no longer occur.

    While such a finding is in the baseline, it could come back without blocking. This check never
    fails.

    Fix: Run `tftool gate --write-baseline`, or delete its line.
    """,
)
_FORMAT, _MAX_SIZE = 1, 64 * 1024**2
_SAYS_NOTHING_RAN = ("smoke.ran", "smoke.untested", "install.wheel", "install.compatible")
_ABOUT_ONE_RELEASE = re.compile(r"diff\.(?!size)|notes\.|audit\.tag|tests\.previous")
_SINCE_THE_PREVIOUS = re.compile(r"diff\.(?!size|version)|tests\.previous")
_OF_TESTS = ("tests.own", "downstream.test", "smoke.test")
# Whether a finding is new or old changes from one release to the next, and its cause does not.
_HISTORY = re.compile(
    r"(?<=\. )(?=[A-Z])[^.]*(previous release|in this release|run again|budget ended)[^.]*\.$"
)
_AMOUNT = re.compile(r"\b\d[\d,.]*( ?([kMG]i?)?B\b|%| (of|tests?|files?)\b)|(?<=\.py:)\d+")


class KnownFinding(msgspec.Struct, frozen=True, order=True, omit_defaults=True):
    """One line of the baseline."""

    project: str
    id: str
    subject: str
    status: Status
    message: str = ""
    parts: tuple[str, ...] = ()
    since: str = ""
    """For a change, the version that it is a change from."""

    @property
    def place(self) -> tuple[str, str, str]:
        return self.project, self.id, self.subject

    def is_same_as(self, other: Self) -> bool:
        """Return whether another finding in the same place adds no module and no cause."""
        if self.since and self.since != other.since:
            return False
        if self.parts and other.parts:
            return set(map(Cause.of, other.parts)) <= set(map(Cause.of, self.parts))
        return self._cause == other._cause

    @property
    def _cause(self) -> str | Cause:
        if _ABOUT_ONE_RELEASE.match(self.id):
            return self.message
        message = _HISTORY.sub("", self.message)
        return Cause.of(message if self.id in _OF_TESTS else _AMOUNT.sub("…", message))


class _File(msgspec.Struct):
    format: int
    findings: list[KnownFinding]


class BaselineFile:
    """A project's baseline. Making it reads the file, so that a mistake shows before the work."""

    def __init__(self, home: Path, config: Config, *, is_to_be_written: bool) -> None:
        self._path = Path(config.baseline) if config.baseline else _default_path(home)
        self.is_to_be_written = is_to_be_written
        is_expected = bool(config.baseline) and not is_to_be_written
        self._known = _read(self._path) if is_expected or self._path.exists() else None

    def apply(
        self, report: Report, checks_that_ran: Collection[str], previous: Iterable[Artifact] = ()
    ) -> Report:
        """Write the file if that was asked for. Return the report, with what is known waived."""
        today = dict(_findings(report, {each.name: each.version for each in previous}))
        # An earlier release may have written a secret into the file.
        self._known = self._known and list(map(_without_secrets, self._known))
        found, looked_at = _by_place(today.values()), _stages_by_project(report)
        absent = [e for e in self._known or () if not any(map(e.is_same_as, found[e.place]))]
        gone = [
            each
            for each in absent
            if self.is_to_be_written or not found[each.place]  # or else it has only changed
            if each.id in checks_that_ran and (each.project, each.id.partition(".")[0]) in looked_at
        ]
        if self.is_to_be_written:
            if _has_unusable_wheel(report):
                message = "It was not written, because a wheel does not build, install or import."
                return _with(report, _KNOWN.found(self._path.name, message))
            self._known, gone = sorted({*today.values(), *absent} - set(gone)), []
            _write(self._path, self._known)
        if self._known is None:
            return report

        accepted = _by_place(self._known)
        known = {
            result
            for result, now in today.items()
            for each in accepted[now.place]
            # What was a warning and is now a failure has got worse.
            if each.is_same_as(now) and now.status in (each.status, Status.WARN)
        }
        results = (_as_known(each) if each in known else each for each in report.results)
        verb = "Wrote" if self.is_to_be_written else "It covers"
        count = len(self._known) if self.is_to_be_written else len(known)
        return _with(
            replace(report, results=tuple(results)),
            _KNOWN.passed(self._path.name, f"{verb} {plural(count, 'finding')}."),
            *(GONE.passed(f"{e.id} {e.subject}", "It is gone.", hint=GONE.fix) for e in gone),
        )


def _by_place(findings: Iterable[KnownFinding]) -> dict[tuple[str, str, str], list[KnownFinding]]:
    found = defaultdict(list)
    for each in findings:
        found[each.place].append(each)
    return found


def _default_path(home: Path) -> Path:
    """A member of a workspace that has no baseline of its own shares the root's."""
    workspace = None if (home / DEFAULT_NAME).exists() else workspace_around(home)
    shared = workspace.root / DEFAULT_NAME if workspace else None
    return shared if shared and shared.exists() else home / DEFAULT_NAME


def _with(report: Report, *results: Result) -> Report:
    return replace(report, results=(*report.results, *results))


def _as_known(result: Result) -> Result:
    return replace(result, status=Status.WAIVED, waiver=IN_BASELINE)


def _projects(report: Report) -> dict[str | None, str]:
    return {each.file: each.name for each in report.artifacts}


def _stages_by_project(report: Report) -> set[tuple[str, str]]:
    """Return each project with each start of an id for which something was checked."""
    projects = _projects(report)
    checked = (each for each in report.results if each.status is not Status.SKIP)
    return {(projects.get(each.artifact, ""), each.id.partition(".")[0]) for each in checked}


def _findings(report: Report, previous: dict[str, str]) -> Iterator[tuple[Result, KnownFinding]]:
    """Yield the findings that a baseline may cover."""
    projects = _projects(report)
    not_importing = {r.file for r in report.records or () if r.stage == "smoke" and not r.imports}
    for each in report.results:
        is_fatal = _stops_everything(each) or (
            each.stage == "smoke" and each.artifact in not_importing
        )
        is_a_secret = each.id == "audit.stray-files" and each.status is Status.FAIL
        if each.status in (Status.FAIL, Status.WARN) and not (is_fatal or is_a_secret):
            project = projects.get(each.artifact, "")
            since = previous.get(project, "") if _SINCE_THE_PREVIOUS.match(each.id) else ""
            finding = KnownFinding(
                project, each.id, each.subject, each.status, each.message, each.parts, since
            )
            yield each, _without_secrets(finding)


def _without_secrets(finding: KnownFinding) -> KnownFinding:
    subject, message = printable(finding.subject), printable(finding.message)
    parts = tuple(map(printable, finding.parts))
    return msgspec.structs.replace(finding, subject=subject, message=message, parts=parts)


def _stops_everything(result: Result) -> bool:
    is_of_the_build = result.stage == "build" or result.id == "audit.archive"
    return result.status is Status.FAIL and (is_of_the_build or result.id in _SAYS_NOTHING_RAN)


def _has_unusable_wheel(report: Report) -> bool:
    smoked = (each for each in report.records or () if each.stage == "smoke")
    return any(map(_stops_everything, report.results)) or not all(each.imports for each in smoked)


def _read(path: Path) -> list[KnownFinding]:
    hint = "Correct it, or delete it and run `tftool gate --write-baseline`."
    try:
        file = msgspec.json.decode(read_text(path, _MAX_SIZE).removeprefix("\ufeff"), type=_File)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is not a baseline: {error}", hint) from error
    if file.format != _FORMAT:
        raise UsageError(f"{path} has the format {file.format}.", "If it is newer, upgrade tftool.")
    return file.findings


def _write(path: Path, findings: list[KnownFinding]) -> None:
    """One line for each finding makes a change easy to review."""
    lines = (json.dumps(msgspec.to_builtins(each), ensure_ascii=False) for each in findings)
    body = ",".join(f"\n  {line}" for line in lines)
    write_atomically(path, f'{{"format": {_FORMAT}, "findings": [{body}\n]}}\n'.encode())
