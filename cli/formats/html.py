"""One HTML file with no script, which needs no network."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from importlib import resources

from tftool.cli.formats import summary
from tftool.results import Report, Result, Status
from tftool.units import format_size

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_PICTURE = re.compile(r"data:image/(svg\+xml|png);base64,[A-Za-z0-9+/=]+")
_FINDINGS = (Status.FAIL, Status.WARN, Status.WAIVED)


def render(report: Report) -> str:
    """Return the report as one HTML page."""
    rest = summary.with_status(report, Status.SKIP, Status.PASS)
    sections = {
        "Findings": _results(report, summary.with_status(report, *_FINDINGS)),
        **{escape(title): _table(rows) for title, rows in summary.tables(report)},
        "Matrix": _matrix(report),
        "Timeline": _timeline(report),
        "What takes the space": _space(report),
        "Changes for users": _results(report, [r for r in rest if summary.is_change(r)]),
        "Release notes": _notes(report),
        "Diagrams": _diagrams(report),
        "Other results": _results(report, [r for r in rest if not summary.is_change(r)]),
        "To repeat it": _provenance(report),
    }
    bodies = {title: "\n".join(parts) for title, parts in sections.items()}
    filters = (
        f'<label class="{status}"><input type="checkbox" id="show-{status}" checked> '
        f"{count:,} {status}</label>"
        for status, count in report.counts.items()
    )
    verdict = escape(summary.verdict(report))
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>tftool: {verdict}</title>",
        f"<style>\n{(resources.files(__package__) / 'report.css').read_text()}</style>",
        f'<header class="{report.status}"><h1>{verdict}</h1>',
        *(f"<p>{escape(summary.describe(artifact))}</p>" for artifact in report.artifacts),
        f"</header>\n<nav>Show: {''.join(filters)}</nav>",
        *(
            f"<section><h2>{title}</h2>\n{body}\n</section>"
            for title, body in bodies.items()
            if body
        ),
    ]
    return "\n".join(lines) + "\n</html>\n"


def _results(report: Report, results: list[Result]) -> Iterator[str]:
    places = summary.places(report)
    are_findings = any(result.status in _FINDINGS for result in results)
    most = summary.MOST_FINDINGS if are_findings else summary.MOST_OTHERS
    results, left_out = summary.abridged(results, most)
    for result in results:
        is_finding = result.status in _FINDINGS
        line = (
            f'<span class="badge">{result.status}</span> <span '
            f'class="faint">{escape(result.id)}</span> '
            f"<b>{escape(result.subject)}</b> <span "
            f'class="faint">{escape(places[result.artifact, result.python])}</span> '
        )
        body = ""
        if is_finding:
            body += f"<p>{escape(result.message)}</p>"
        else:
            line += escape(result.message)
        if result.detail:
            body += f"<pre>{escape(result.detail)}</pre>"
        for label, text in summary.remarks(result):
            shown = f"<code>{escape(text)}</code>" if label == "Repeat" else escape(text)
            body += f"<p><b>{label}:</b> {shown}</p>"
        if body:
            state = " open" if is_finding else ""
            start = f'<details class="result {result.status}"{state}>'
            yield f"{start}<summary>{line}</summary>{body}</details>"
        else:
            yield f'<div class="result {result.status}">{line}</div>'
    yield from (f"<p>{escape(line)}</p>" for line in left_out)


def _table(rows: list[list[str]]) -> Iterator[str]:
    headings, *rest = rows
    yield "<table><tr>" + "".join(f"<th>{escape(cell)}" for cell in headings)
    yield from ("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in rest)
    yield "</table>"


def _matrix(report: Report) -> Iterator[str]:
    cells = defaultdict(list)
    for result in (r for r in report.results if r.artifact and r.python):
        cells[result.artifact, result.python].append(result)
    pythons = sorted({python or "" for _, python in cells}, key=lambda label: (len(label), label))
    if not pythons:
        return
    yield "<table><tr><th>Wheel" + "".join(f"<th>Python {escape(python)}" for python in pythons)
    for artifact in (each for each in report.artifacts if each.file.endswith(".whl")):
        yield f"<tr><th>{escape(artifact.file)}"
        for python in pythons:
            part = Report((), tuple(cells.get((artifact.file, python), ())), report.strict)
            yield (
                f'<td class="{part.status}">{escape(summary.verdict(part))}'
                if part.results
                else '<td class="skip">not run'
            )
    yield "</table>"


def _bar(label: str, figure: str, *, start: float, length: float, whole: float) -> str:
    place = f"margin-left:{start / (whole or 1):.2%};width:{length / (whole or 1):.2%}"
    return (
        f'<div class="bar"><span>{escape(label)}</span><div><i '
        f'style="{place}"></i></div><span>{figure}</span></div>'
    )


def _timeline(report: Report) -> Iterator[str]:
    whole = max((step.start + step.seconds for run in report.runs for step in run.steps), default=0)
    for run in report.runs:
        if len(report.runs) > 1:
            yield f"<h3>{escape(' on '.join(filter(None, [run.shard, run.platform])))}</h3>"
        yield from (
            _bar(
                each.title,
                f"{each.seconds:.1f} s",
                start=each.start,
                length=each.seconds,
                whole=whole,
            )
            for each in run.steps
        )


def _space(report: Report) -> Iterator[str]:
    for each in (each for each in report.attachments if each.kind == "space"):
        yield f"<h3>{escape(each.title)}</h3>"
        start, whole = 0, sum(each.sizes.values())
        for name, size in each.sizes.items():
            yield _bar(name, format_size(size), start=start, length=size, whole=whole)
            start += size


def _notes(report: Report) -> Iterator[str]:
    for each in (each for each in report.attachments if each.kind == "notes"):
        from markdown_it import MarkdownIt

        text = MarkdownIt("commonmark", {"html": False}).disable("image").render(each.text)
        yield f'<h3>{escape(each.title)}</h3>\n<div class="notes">{text}</div>'


def _diagrams(report: Report) -> Iterator[str]:
    for each in report.attachments:
        if each.kind == "diagram" and _PICTURE.fullmatch(each.text):
            title = escape(each.title)
            yield (
                f'<figure><img src="{each.text}" '
                f'alt="{title}"><figcaption>{title}</figcaption></figure>'
            )


def _provenance(report: Report) -> Iterator[str]:
    for run in report.runs:
        tools = ", ".join(f"{name} {version}" for name, version in run.tools.items())
        yield f"<p>{escape(f'{run.started} on {run.platform}, with {tools}.')}</p>"
        yield from (
            f"<p>Compared with {escape(summary.describe(each))}</p>" for each in run.previous
        )
        for each in run.environments:
            title = escape(
                f"What was installed with {each.artifact} on Python {each.python_version}"
            )
            pins = escape("\n".join(each.dependencies) or "Nothing else.")
            yield f"<details><summary>{title}</summary><pre>{pins}</pre></details>"
    yield from (
        f"<p><code>{escape(each.sha256)}</code> {escape(each.file)}</p>"
        for each in report.artifacts
    )
