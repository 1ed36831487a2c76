"""The summary for a terminal. It ends, where the eye is, with the verdict and its basis."""

from rich.text import Text

from tftool.cli.formats import basis, overview, summary
from tftool.cli.formats.groups import FindingGroup, first_groups, group_findings
from tftool.results import Report, Result, Status
from tftool.text import last_lines, some

_STYLES = {
    "pass": "bold green",
    "skip": "dim",
    "excused": "bold blue",
    "waived": "bold blue",
    "warn": "bold yellow",
    "fail": "bold red",
}
_DETAIL_LINES, _MOST_GROUPS, _MOST_PASSES = 25, 10, 10


def render(report: Report, *, verbose: bool = False, with_passes: bool = False) -> Text:
    """Return the report as styled text. `with_passes` lists passes even without `verbose`."""
    text = Text()
    for artifact in report.artifacts:
        text.append(summary.describe(artifact) + "\n", "bold")
    if verbose:
        _add_stages(text, overview.stage_lines(report))
        _add_skips(text, report)
    if verbose or with_passes:
        _add_passes(text, report, verbose=verbose)

    groups = group_findings(report, one_by_one=verbose)
    shown, left_out = (groups, []) if verbose else first_groups(groups, _MOST_GROUPS)
    for label in _STYLES:
        for group in (each for each in shown if each.label == label):
            _add_group(text, group, verbose=verbose)
        for rest in (each for each in left_out if each.label == label):
            more = f"{len(rest.subjects):,} more (see --verbose): {some(rest.subjects, 5)}"
            text.append(f"\n{label.upper()}", _STYLES[label]).append(f" {rest.first.id}, {more}\n")
    for _, rows in summary.tables(report):
        _add_table(text, rows)

    text.append("\n" if text else "").append(f"{summary.verdict(report)}\n", _STYLES[report.status])
    for line in (*basis.sentences(report), *overview.baseline_lines(report)):
        text.append(f"{line}\n")
    gaps = list(overview.gaps(report))
    text.append("\nNot covered:\n" if gaps else "", "bold")
    for gap in gaps:
        text.append(f"  {gap.title}", "bold").append(f": {gap.text}\n" if gap.text else "\n")
    return text


def _add_stages(text: Text, lines: list[overview.StageLine]) -> None:
    width = max((len(line.name) for line in lines), default=0)
    status_width = max((len(line.status) for line in lines), default=0)
    for line in lines:
        text.append("\n" if line is lines[0] else "").append(f"{line.name:{width}}  ", "bold")
        text.append(f"{line.status:{status_width}}", _STYLES[line.status])
        text.append(f"  {line.text}\n", "dim" if line.status is Status.SKIP else "")


def _add_passes(text: Text, report: Report, *, verbose: bool) -> None:
    places, by_check = summary.places(report), dict[str, list[Result]]()
    for result in summary.with_status(report, Status.PASS):
        if not result.excused_by:
            by_check.setdefault(result.id, []).append(result)
    for id, results in by_check.items():
        shown = results if verbose else results[:_MOST_PASSES]
        for each in shown:
            _add_title(text, "pass", id, each.subject, places[each.artifact, each.python])
            text.append(f": {each.message}\n" if each.message else "\n")
            _add_detail(text, each.detail if summary.is_change(each) else "")
        if rest := [each.subject for each in results[len(shown) :]]:
            text.append("PASS", _STYLES["pass"])
            text.append(f" {id}, {len(rest):,} more (see --verbose): {some(rest, 5)}\n")


def _add_skips(text: Text, report: Report) -> None:
    places = summary.places(report)
    text.append("\n")
    for each in summary.with_status(report, Status.SKIP):
        _add_title(text, "skip", each.id, each.subject, places[each.artifact, each.python])
        _add_detail(text.append(f": {each.message}\n"), each.detail)


def _add_group(text: Text, group: FindingGroup, *, verbose: bool) -> None:
    _add_title(text.append("\n"), group.label, group.first.id, group.title, group.aside)
    text.append("\n" + "".join(f"  {line}\n" for line in group.lines if line))
    is_failure = group.first.status is Status.FAIL
    if group.detail and (verbose or is_failure):
        _add_detail(text, group.detail if verbose else last_lines(group.detail, _DETAIL_LINES))
    for label, remark in group.remarks:
        if verbose or is_failure or label != "Repeat":
            lines = remark.split("\n")
            shown = "".join(f"\n    {line}" for line in lines) if lines[1:] else f" {remark}"
            text.append(f"  {label}:", "cyan").append(shown + "\n")


def _add_title(text: Text, label: str, id: str, subject: str, aside: str) -> None:
    text.append(label.upper(), _STYLES[label]).append(f" {id} ", "dim").append(subject, "bold")
    text.append(f" ({aside})" if aside else "", "dim")


def _add_detail(text: Text, detail: str) -> None:
    # The bar also keeps a line from being read as a command to the CI service.
    for line in detail.split("\n") if detail else ():
        text.append(f"  | {line}".rstrip() + "\n", "dim")


def _add_table(text: Text, rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
    text.append("\n")
    for row in rows:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False))
        text.append(line.rstrip() + "\n", "bold" if row is rows[0] else "")
