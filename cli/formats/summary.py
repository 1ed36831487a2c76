"""What the formats for people share: their order and their wording."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tftool.results import IN_BASELINE, Artifact, Report, Result, Status
from tftool.text import printable
from tftool.units import format_size

MOST_FINDINGS, MOST_OTHERS = 300, 2000
"""How many results of one check a page lists."""

_COUNTED = {
    Status.FAIL: "failed",
    Status.WARN: "warned",
    Status.WAIVED: "waived",
    Status.SKIP: "skipped",
    Status.PASS: "passed",
}


def verdict(report: Report) -> str:
    """Return the verdict with its counts, such as "FAIL: 1 failed, 30 passed"."""
    counts = counted(report.results)
    is_strictness = report.status is Status.FAIL and Status.FAIL not in report.counts
    strict = " (strict: a warning fails)" if is_strictness else ""
    return f"{report.status.upper()}: {counts or 'nothing to check'}{strict}"


def counted(results: Iterable[Result]) -> str:
    """Count results by their status, as in "1 failed, 2 known, 30 passed"."""
    words = Counter(_word_for(each) for each in results if not each.no_gap)
    order = ("failed", "warned", "waived", "known", "excused", "skipped", "passed")
    return ", ".join(f"{words[word]} {word}" for word in order if words[word])


def _word_for(result: Result) -> str:
    if result.waiver == IN_BASELINE:
        return "known"
    return "excused" if result.excused_by else _COUNTED[result.status]


def describe(artifact: Artifact) -> str:
    """Return a file's name, its size and the start of its hash."""
    return f"{artifact.file}  {format_size(artifact.size)}  sha256 {artifact.sha256[:12]}"


def with_status(report: Report, *statuses: Status) -> list[Result]:
    """Return the results that have one of these statuses, in the order of the statuses."""
    return [result for status in statuses for result in report.results if result.status is status]


def places(report: Report) -> dict[tuple[str | None, str | None], str]:
    """Return the words for each wheel and Python. What all results share is left out."""
    keys = {(result.artifact, result.python) for result in report.results}
    # The stage `claims` always adds Pythons, and that is no reason to name the main one.
    main = {r.python for r in report.results if r.python and not r.id.startswith("claims.")}
    wheels = {artifact for artifact, _ in keys if artifact and artifact.lower().endswith(".whl")}
    names = {}
    for artifact, python in keys:
        parts = [
            None if wheels == {artifact} else artifact,
            f"Python {python}" if python and main != {python} else None,
        ]
        names[artifact, python] = ", ".join(filter(None, parts))
    return names


def abridged(results: list[Result], most: int) -> tuple[list[Result], list[str]]:
    """Return the first results of each check and status, and a line that counts each remainder."""
    alike: dict[tuple[str, Status], list[Result]] = {}
    kept = []
    for result in results:
        alike.setdefault((result.id, result.status), []).append(result)
        if len(alike[result.id, result.status]) <= most:
            kept.append(result)
    return kept, [more_of(each[0], len(each) - most) for each in alike.values() if len(each) > most]


def more_of(example: Result, count: int) -> str:
    """Return the line that stands for results which a page leaves out."""
    word = _COUNTED[example.status]
    return f"{count:,} more of {example.id} {word}. The JSON and JUnit reports list them."


def without_a_group(report: Report) -> list[Result]:
    """Return what a page lists after the findings: what is known, skipped or passed."""
    known = [each for each in report.results if each.waiver == IN_BASELINE]
    rest = with_status(report, Status.SKIP, Status.PASS)
    return known + [each for each in rest if not each.excused_by]


def tables(report: Report) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield the title and the rows of each table that is attached to the report."""
    for each in report.attachments:
        if each.rows:
            rows = [[_one_line(cell) for cell in row] for row in each.rows]
            yield _one_line(each.title), rows


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def is_change(result: Result) -> bool:
    """Return whether a result lists a harmless change, whose detail is worth showing."""
    return result.status is Status.PASS and result.stage == "diff" and not result.excused_by


def remarks(result: Result) -> list[tuple[str, str]]:
    """Return the labelled lines to show under a finding."""
    if result.waiver:
        return [("Waived", result.waiver)]
    labelled = [
        ("Why", result.reason),
        ("Witness", result.witness),
        ("Hint", result.hint),
        ("Repeat", result.command),
    ]
    return [(label, text) for label, text in labelled if text]
