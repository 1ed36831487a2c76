"""The summary for a terminal. Failures come last, next to the verdict, where the eye is."""

from collections import Counter
from dataclasses import replace

from rich.text import Text

from tftool.cli.formats import summary
from tftool.results import Report, Result, Status
from tftool.text import last_lines, plural, some

_STYLES = {
    Status.PASS: "bold green",
    Status.SKIP: "dim",
    Status.WAIVED: "bold blue",
    Status.WARN: "bold yellow",
    Status.FAIL: "bold red",
}
_DETAIL_LINES = 25
_MOST_SKIPS, _MOST_FINDINGS = 2, 10

_Groups = dict[tuple[str, str, str], list[Result]]
"""Results by their check, their reason for a skip, and their wheel and Python."""


def render(report: Report, *, verbose: bool = False, with_passes: bool = False) -> Text:
    """Return the report as styled text. `with_passes` lists passes even without `verbose`."""
    text, places = Text(), summary.places(report)
    for artifact in report.artifacts:
        text.append(summary.describe(artifact) + "\n", "bold")
    for status in _STYLES:
        if status is Status.PASS and not (verbose or with_passes):
            continue
        groups: _Groups = {}
        for result in summary.with_status(report, status):
            reason = result.message if status is Status.SKIP else ""
            place = places[result.artifact, result.python]
            groups.setdefault((result.id, reason, place), []).append(result)
        for (id, _, place), alike in _with_few_reasons(groups, verbose=verbose).items():
            if status is Status.SKIP and len(alike) > _MOST_SKIPS and not verbose:
                _add_line(text, alike[0], plural(len(alike), "test"), place)
                continue
            causes = [[each] for each in alike] if verbose else _by_cause(alike)
            shown = causes if verbose or status is Status.WAIVED else causes[:_MOST_FINDINGS]
            for first, *others in shown:
                _add_result(text, first, place, verbose=verbose)
                if others:
                    text.append(f"  Same cause, {len(others):,} more: ", "cyan")
                    text.append(some([each.subject for each in others]) + "\n")
            if rest := [result.subject for cause in causes[len(shown) :] for result in cause]:
                text.append("" if status is Status.PASS else "\n")
                text.append(status.upper(), _STYLES[status])
                text.append(f" {id}, {len(rest):,} more (see --verbose): {some(rest, 5)}\n")
    for _, rows in summary.tables(report):
        _add_table(text, rows)
    return text.append(f"\n{summary.verdict(report)}\n", _STYLES[report.status])


def _with_few_reasons(groups: _Groups, *, verbose: bool) -> _Groups:
    """Join the skips of a check that has very many reasons, as a large suite may."""
    reasons = Counter((id, place) for id, _, place in groups)
    joined: _Groups = {}
    for (id, reason, place), alike in groups.items():
        if reasons[id, place] > _MOST_FINDINGS and not verbose:
            skips = (replace(each, message="See --verbose for the reasons.") for each in alike)
            joined.setdefault((id, "", place), []).extend(skips)
        else:
            joined[id, reason, place] = alike
    return joined


def _by_cause(results: list[Result]) -> list[list[Result]]:
    causes: dict[str | int, list[Result]] = {}
    for position, result in enumerate(results):
        causes.setdefault(result.group or position, []).append(result)
    return list(causes.values())


def _add_table(text: Text, rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
    text.append("\n")
    for row in rows:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        text.append(line.rstrip() + "\n", "bold" if row is rows[0] else "")


def _add_line(text: Text, result: Result, subject: str, place: str) -> None:
    text.append(result.status.upper(), _STYLES[result.status])
    text.append(f" {result.id} ", "dim").append(subject, "bold")
    text.append(f" ({place})" if place else "", "dim")
    if result.message:
        is_brief = result.status in (Status.PASS, Status.SKIP)
        text.append(": " if is_brief else "\n  ").append(result.message)
    text.append("\n")


def _add_detail(text: Text, detail: str) -> None:
    # The bar also keeps a line from being read as a command to the CI service.
    for line in detail.split("\n") if detail else ():
        text.append(f"  | {line}".rstrip() + "\n", "dim")


def _add_result(text: Text, result: Result, place: str, *, verbose: bool) -> None:
    if result.status in (Status.PASS, Status.SKIP):
        _add_line(text, result, result.subject, place)
        if summary.is_change(result) or (verbose and result.status is Status.SKIP):
            _add_detail(text, result.detail)
        return
    _add_line(text.append("\n"), result, result.subject, place)
    if result.detail and (verbose or result.status is Status.FAIL):
        _add_detail(text, result.detail if verbose else last_lines(result.detail, _DETAIL_LINES))
    for label, remark in summary.remarks(result):
        if label == "Repeat" and result.status is not Status.FAIL and not verbose:
            continue
        text.append(f"  {label}: ", "cyan").append(remark + "\n")
