"""How a report opens: a line for each stage, and what was not covered."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tftool.cli.formats import summary
from tftool.outcome import is_skipped_stage
from tftool.results import Report, Result, Status
from tftool.text import plural, some

_ORDER = ("build", "audit", "smoke", "claims", "tests", "downstream", "diff", "notes", "diagram")
_MOST_SKIPS, _MOST_REASONS, _MOST_GONE = 3, 5, 10


@dataclass(frozen=True)
class StageLine:
    """How one stage ended."""

    name: str
    status: Status
    text: str


@dataclass(frozen=True)
class Gap:
    """Something that a stage skipped, or several things that it skipped for one reason."""

    id: str
    subject: str
    reason: str
    place: str


def stage_lines(report: Report) -> list[StageLine]:
    """Return a line for each stage. A command that is just one stage gets none."""
    by_stage: dict[str, list[Result]] = {}
    for result in report.results:
        by_stage.setdefault(result.stage, []).append(result)
    names = sorted(by_stage, key=lambda name: (*_ORDER, name).index(name))
    lines = [_line(name, by_stage[name], report) for name in names]
    return lines if len(lines) > 1 or report.runs else []


def _line(name: str, results: list[Result], report: Report) -> StageLine:
    if name == "baseline" and all(each.status is Status.PASS for each in results):
        return StageLine(name, Status.PASS, _of_the_baseline(results))
    statuses = {each.status for each in results}
    if statuses == {Status.SKIP} and (skip := next(filter(is_skipped_stage, results), None)):
        return StageLine(name, Status.SKIP, skip.message)
    if any(map(report.blocks, results)):
        status = Status.FAIL
    else:
        status = next(
            each
            for each in (Status.WARN, Status.PASS, Status.WAIVED, Status.SKIP)
            if each in statuses
        )
    return StageLine(name, status, summary.counted(results))


def _of_the_baseline(results: list[Result]) -> str:
    text = " ".join(each.message for each in results if each.id == "baseline.known")
    if gone := [each.subject for each in results if each.id == "baseline.gone"]:
        listed = some(gone, _MOST_GONE)
        text += f" Gone since it was written: {listed}. Run --write-baseline to drop those."
    return text


def gaps(report: Report) -> Iterator[Gap]:
    """Yield what was skipped, other than the stages that have a line saying so."""
    places = summary.places(report)
    skipped = {line.name for line in stage_lines(report) if line.status is Status.SKIP}
    skips = [
        each
        for each in summary.with_status(report, Status.SKIP)
        if not (is_skipped_stage(each) and each.subject in skipped)
    ]
    reasons = Counter(id for id, _ in {(each.id, each.message) for each in skips})
    alike: dict[tuple[str, str], list[Result]] = {}
    for each in skips:
        reason = (
            each.message if reasons[each.id] <= _MOST_REASONS else "See --verbose for the reasons."
        )
        alike.setdefault((each.id, reason), []).append(each)
    for (id, reason), results in alike.items():
        subjects = list(dict.fromkeys(each.subject for each in results))
        noun = "test" if id.endswith((".test", ".own", ".previous", ".suite")) else "item"
        subject = (
            ", ".join(subjects) if len(subjects) <= _MOST_SKIPS else plural(len(subjects), noun)
        )
        where = dict.fromkeys(places[each.artifact, each.python] for each in results)
        yield Gap(id, subject, reason, some(list(filter(None, where))))
