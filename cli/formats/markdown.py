"""Markdown for a job summary or a pull request."""

import re
from collections.abc import Iterator

from tftool.cli.formats import basis, overview, summary
from tftool.cli.formats.groups import FindingGroup, first_groups, group_findings
from tftool.results import Report


def render(report: Report) -> str:
    """Return the report as Markdown."""
    return "\n\n".join(_blocks(report)) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    places = summary.places(report)
    yield f"# {summary.verdict(report)}"
    yield from map(_escape, (*basis.sentences(report), *overview.baseline_lines(report)))
    if gaps := list(overview.gaps(report)):
        yield "**Not covered:**"
        yield "\n".join(f"- {_escape(f'{gap.title}: {gap.text}')}" for gap in gaps)
    for title, (headings, *rows) in summary.tables(report):
        yield from (f"## {_escape(title)}", _table(headings, rows))

    groups, left_out = first_groups(group_findings(report), summary.MOST_FINDINGS)
    for group in groups:
        yield from _group(group)
    yield from (_escape(summary.more_of(g.first, len(g.results))) for g in left_out)
    if report.artifacts:
        yield "## Files"
        yield "\n".join(f"- {_escape(summary.describe(a))}" for a in report.artifacts)
    if stages := overview.stage_lines(report):
        yield _table(["Stage", "Status", "Results"], [[s.name, s.status, s.text] for s in stages])
    in_groups = [each for group in groups if len(group.subjects) > 1 for each in group.results]
    in_groups += [each for group in groups for each in group.echoes]
    lists = {
        "Every finding of the groups": in_groups,
        "Other results": summary.without_a_group(report),
    }
    for title, results in lists.items():
        shown, remainders = summary.abridged(results, summary.MOST_OTHERS)
        rows = [[r.status, r.id, r.subject, r.message, places[r.artifact, r.python]] for r in shown]
        if rows:
            yield from (
                f"## {title}",
                _table(["Status", "Check", "Subject", "Note", "Where"], rows),
            )
        yield from map(_escape, remainders)


def _group(group: FindingGroup) -> Iterator[str]:
    aside = f" ({_escape(group.aside)})" if group.aside else ""
    yield f"## {group.label.upper()} {group.first.id}: {_escape(group.title)}{aside}"
    first, *more = map(_escape, group.lines)
    yield "\n".join(f"- {line}" for line in (first, *more)) if more else f"**Cause:** {first}"
    if group.detail:
        yield _code_block(group.detail)
    for label, text in group.remarks:
        is_code = label in ("Repeat", "Witness") or "\n" in text
        yield f"**{label}:**\n\n{_code_block(text)}" if is_code else f"**{label}:** {_escape(text)}"


def _table(headings: list[str], rows: list[list[str]]) -> str:
    first, *rest = (f"| {' | '.join(map(_escape, row))} |" for row in (headings, *rows))
    return "\n".join([first, "|---" * len(headings) + "|", *rest])


def _escape(text: str) -> str:
    """Escape Markdown, and what GitHub would turn into links, mentions, emoji or formulas."""
    return re.sub(r"[\\`*_\[\]<>&|~#!@$]|:(?=\S)|(?<=www)\.", r"\\\g<0>", text)


def _code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
