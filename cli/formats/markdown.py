"""Markdown for a job summary or a pull request."""

import re
from collections.abc import Iterator

from tftool.cli.formats import summary
from tftool.results import Report, Status


def render(report: Report) -> str:
    """Return the report as Markdown."""
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    places = summary.places(report)
    yield f"# {summary.verdict(report)}"
    if report.artifacts:
        yield "\n".join(f"- {_escape(summary.describe(a))}" for a in report.artifacts)
    for title, (headings, *rows) in summary.tables(report):
        yield from (f"## {_escape(title)}", _table(headings, rows))
    findings = summary.with_status(report, Status.FAIL, Status.WARN, Status.WAIVED)
    findings, left_out = summary.abridged(findings, summary.MOST_FINDINGS)
    for result in findings:
        place = places[result.artifact, result.python]
        where = f" ({_escape(place)})" if place else ""
        yield f"## {result.status.upper()} {result.id}: {_escape(result.subject)}{where}"
        yield f"**Cause:** {_escape(result.message)}"
        if result.detail:
            yield _code_block(result.detail)
        for label, text in summary.remarks(result):
            is_code = label == "Repeat"
            yield (
                f"**{label}:**\n\n{_code_block(text)}"
                if is_code
                else f"**{label}:** {_escape(text)}"
            )
    yield from map(_escape, left_out)
    if rest := summary.with_status(report, Status.SKIP, Status.PASS):
        rest, left_out = summary.abridged(rest, summary.MOST_OTHERS)
        rows = [[r.status, r.id, r.subject, r.message, places[r.artifact, r.python]] for r in rest]
        yield "## Other results"
        yield _table(["Status", "Check", "Subject", "Note", "Where"], rows)
        yield from map(_escape, left_out)


def _table(headings: list[str], rows: list[list[str]]) -> str:
    first, *rest = (f"| {' | '.join(map(_escape, row))} |" for row in (headings, *rows))
    return "\n".join([first, "|---" * len(headings) + "|", *rest])


def _escape(text: str) -> str:
    """Escape Markdown, and what GitHub would turn into links, mentions, emoji or formulas."""
    return re.sub(r"[\\`*_\[\]<>&|~#!@$]|:(?=\S)|(?<=www)\.", r"\\\g<0>", text)


def _code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
