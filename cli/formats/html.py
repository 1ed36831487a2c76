"""One HTML file that needs no network."""

from html import escape

from tftool.cli.formats import summary
from tftool.results import Report, Result, Status

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tftool report</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
details { border-top: 1px solid #8884; padding: .3rem 0 }
pre { overflow-x: auto; background: #8882; padding: .6rem }
.fail { color: #d73a49 } .warn { color: #b08800 } .pass { color: #28a745 }
.skip, .waived { color: #6a8caf }
</style>"""


def render(report: Report) -> str:
    places = summary.places(report)
    parts = [
        _HEAD,
        f'<h1 class="{report.status}">{escape(summary.verdict(report))}</h1>',
        *(f"<p>{escape(summary.describe(artifact))}</p>" for artifact in report.artifacts),
        *(_result(r, places[r.artifact, r.python]) for r in summary.with_status(report, *Status)),
    ]
    return "\n".join(parts) + "\n</html>\n"


def _result(result: Result, place: str) -> str:
    parts = [
        "<details>" if result.status is Status.PASS else "<details open>",
        f'<summary><b class="{result.status}">{result.status.upper()}</b> {escape(result.id)}',
        f" <b>{escape(result.subject)}</b> {escape(place)}</summary>",
        f"<p>{escape(result.message)}</p>" if result.message else "",
        f"<pre>{escape(result.detail)}</pre>" if result.detail else "",
        *(f"<p><b>{label}:</b> {escape(text)}</p>" for label, text in summary.remarks(result)),
    ]
    return "".join(parts) + "</details>"
