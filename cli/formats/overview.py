"""What stands beside the verdict: what was not covered, and a line for each stage."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tftool.cli.formats import basis, summary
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

    title: str
    """The check and what it skipped, or the stages that did not run."""
    text: str
    """The reason and the remedy."""


def stage_lines(report: Report) -> list[StageLine]:
    """Return a line for each stage. A command that is just one stage gets none."""
    by_stage: dict[str, list[Result]] = {}
    for result in report.results:
        by_stage.setdefault(result.stage, []).append(result)
    names = sorted(by_stage, key=lambda name: (*_ORDER, name).index(name))
    lines = [_line(name, by_stage[name], report) for name in names]
    return lines if len(lines) > 1 or report.runs else []


def _line(name: str, results: list[Result], report: Report) -> StageLine:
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
    return StageLine(name, status, summary.counted(results) or "nothing to check")


def baseline_lines(report: Report) -> Iterator[str]:
    """Say how much the baseline excuses, since those findings are not shown one by one."""
    passes = summary.with_status(report, Status.PASS)
    yield from (f"Baseline {r.subject}: {r.message}" for r in passes if r.id == "baseline.known")
    if gone := [each.subject for each in passes if each.id == "baseline.gone"]:
        listed = some(gone, _MOST_GONE)
        yield f"Gone since it was written: {listed}. Run --write-baseline to drop those."


def gaps(report: Report) -> Iterator[Gap]:
    """Yield what was left unchecked. What was skipped for one reason is one gap."""
    skips = [each for each in summary.with_status(report, Status.SKIP) if not each.no_gap]
    # Another machine of a merged report may have had a Python that this one lacked.
    tried = {("claims.python", c.wheel, c.python) for c in basis.matrix(report) if c.imports}
    skips = [each for each in skips if (each.id, each.artifact, each.subject) not in tried]
    reasons = Counter(id for id, _ in {(each.id, each.message) for each in skips})
    alike: dict[tuple[str, str], list[Result]] = {}
    for each in skips:
        text = f"{each.message} {each.hint}".strip()
        if reasons[each.id] > _MOST_REASONS:
            text = "See --verbose for the reasons."
        elif each.id == "tests.own":
            text = f"The suite skips this: {text}"
        alike.setdefault(("" if is_skipped_stage(each) else each.id, text), []).append(each)

    places = summary.places(report)
    for (id, text), results in alike.items():
        subjects = list(dict.fromkeys(each.subject for each in results))
        title = f"{id} {some(subjects, _MOST_SKIPS)}" if id else ", ".join(subjects)
        if len(subjects) > 1 and all("::" in each for each in subjects):  # too long to list
            title = f"{id}, {plural(len(subjects), 'test')}"
        where = some(
            list(filter(None, dict.fromkeys(places[r.artifact, r.python] for r in results)))
        )
        yield Gap(f"{title} ({where})" if where else title, text)
