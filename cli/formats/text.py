"""The summary for a terminal. Failures come last, next to the verdict, where the eye is."""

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


def render(report: Report, *, verbose: bool = False, with_passes: bool = False) -> Text:
    """Return the report as styled text. `with_passes` lists passes even without `verbose`."""
    text, places = Text(), summary.places(report)
    for artifact in report.artifacts:
        text.append(summary.describe(artifact) + "\n", "bold")
    for status in _STYLES:
        if status is Status.PASS and not (verbose or with_passes):
            continue
        groups: dict[tuple[str, str, str], list[Result]] = {}
        for result in summary.with_status(report, status):
            reason = result.message if status is Status.SKIP else ""
            place = places[result.artifact, result.python]
            groups.setdefault((result.id, reason, place), []).append(result)
        for (id, _, place), alike in groups.items():
            if status is Status.SKIP and len(alike) > _MOST_SKIPS and not verbose:
                _add_line(text, alike[0], plural(len(alike), "test"), place)
                continue
            shown = alike if verbose or status is Status.WAIVED else alike[:_MOST_FINDINGS]
            for result in shown:
                _add_result(text, result, place, verbose=verbose)
            if rest := [result.subject for result in alike[len(shown) :]]:
                text.append("" if status is Status.PASS else "\n")
                text.append(status.upper(), _STYLES[status])
                text.append(f" {id}, {len(rest):,} more (see --verbose): {some(rest, 5)}\n")
    return text.append(f"\n{summary.verdict(report)}\n", _STYLES[report.status])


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
