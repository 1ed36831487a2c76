"""One HTML file with no script, which needs no network. `report.html.jinja` lays it out."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import accumulate
from typing import TYPE_CHECKING

from tftool.cli.formats import basis, overview, summary
from tftool.cli.formats.groups import first_groups, group_findings, source_of
from tftool.results import Attachment, Report
from tftool.units import format_size

if TYPE_CHECKING:
    from jinja2 import Template

_PICTURE = re.compile(r"data:image/(svg\+xml|png);base64,[A-Za-z0-9+/=]+")


@dataclass(frozen=True)
class Bar:
    """One row of a chart. `start` and `length` are shares of its width."""

    label: str
    figure: str
    start: float
    length: float


def render(report: Report) -> str:
    """Return the report as one HTML page."""
    groups, left_out = first_groups(group_findings(report), summary.MOST_FINDINGS)
    rest = summary.without_a_group(report)
    attached = defaultdict(list)
    for each in report.attachments:
        attached[each.kind].append(each)
    return _template().render(
        report=report,
        summary=summary,
        source_of=source_of,
        style=(resources.files(__package__) / "report.css").read_text(encoding="utf-8"),
        places=summary.places(report),
        stages=overview.stage_lines(report),
        gaps=list(overview.gaps(report)),
        groups=groups,
        groups_left_out=left_out,
        matrix=basis.matrix(report),
        basis=[*basis.sentences(report), *overview.baseline_lines(report)],
        timelines=_timelines(report),
        sizes=[(each.title, _sizes(each)) for each in attached["space"]],
        changes=[each for each in rest if summary.is_change(each)],
        notes=[(each.title, _as_html(each.text)) for each in attached["notes"]],
        pictures=[each for each in attached["diagram"] if _PICTURE.fullmatch(each.text)],
        others=[each for each in rest if not summary.is_change(each)],
    )


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined

    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    file = resources.files(__package__) / "report.html.jinja"
    return jinja.from_string(file.read_text(encoding="utf-8"))


def _timelines(report: Report) -> list[tuple[str, list[Bar]]]:
    ends = (step.start + step.seconds for run in report.runs for step in run.steps)
    whole = max(ends, default=0) or 1
    return [
        (
            " on ".join(filter(None, [run.shard, run.platform])) if report.runs[1:] else "",
            [
                Bar(s.title, f"{s.seconds:.1f} s", s.start / whole, s.seconds / whole)
                for s in run.steps
            ],
        )
        for run in report.runs
        if run.steps
    ]


def _sizes(space: Attachment) -> list[Bar]:
    whole, starts = sum(space.sizes.values()) or 1, accumulate(space.sizes.values(), initial=0)
    return [
        Bar(name, format_size(size), start / whole, size / whole)
        for (name, size), start in zip(space.sizes.items(), starts, strict=False)
    ]


def _as_html(markdown: str) -> str:
    from markdown_it import MarkdownIt

    return str(MarkdownIt("commonmark", {"html": False}).disable("image").render(markdown))
