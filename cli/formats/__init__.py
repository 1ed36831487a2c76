"""One module for each report format. Each is given a report that has been through `sanitize`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from tftool.cli.formats import html, json, junit, markdown, witnesses
from tftool.masking import masked
from tftool.results import Artifact, Report, Result
from tftool.text import without_controls

RENDERERS: dict[str, Callable[[Report], str]] = {
    "json": json.render,
    "junit": junit.render,
    "markdown": markdown.render,
    "html": html.render,
    "pytest": witnesses.render,
}

_OF_MANY_LINES = ("detail", "witness")
Record = TypeVar("Record", Artifact, Result)


def sanitize(report: Report, clean: Callable[[str], str] = without_controls) -> Report:
    """Remove secrets and control characters, and line breaks from the fields of one line."""
    artifacts = tuple(_sanitize(each, clean) for each in report.artifacts)
    results = tuple(_sanitize(each, clean) for each in report.results)
    return masked(replace(report, artifacts=artifacts, results=results))


def _sanitize(record: Record, clean: Callable[[str], str]) -> Record:
    texts = {name: clean(value) for name, value in vars(record).items() if type(value) is str}
    lines = {
        name: text.replace("\n", " ") for name, text in texts.items() if name not in _OF_MANY_LINES
    }
    return replace(record, **texts | lines)  # type: ignore[arg-type]
