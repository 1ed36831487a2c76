"""All that is particular to GitHub Actions."""

import os
import re
from collections.abc import Iterator, Sequence

from tftool.results import Report, Result, Status
from tftool.system.paths import relative_path
from tftool.text import shorten

_MOST_ANNOTATIONS = 50
_LARGEST_SUMMARY = 900_000
_COMMAND = re.compile(r"(?m)^([^\S\n]*:)(?=:)|(##)(?=\[)")


def is_active() -> bool:
    """Return whether this runs under GitHub Actions."""
    return os.environ.get("GITHUB_ACTIONS") == "true"


def defuse(text: str) -> str:
    """Break up text that the runner would obey: `::` at the start of a line, and `##[`."""
    return _COMMAND.sub(r"\1\2 ", text) if is_active() else text


def folded(title: str, text: str) -> str:
    """Return text as a group that is folded in the job's log."""
    return f"::group::{title}\n{defuse(text)}\n::endgroup::\n"


def annotations(report: Report, findings: Sequence[Result]) -> Iterator[str]:
    """Yield a workflow command for each of these findings that fails or warns, up to a limit."""
    for status in (Status.FAIL, Status.WARN):
        # Several Pythons may have found the same.
        found = {(r.id, r.subject, r.message): r for r in findings if r.status is status}
        for result in list(found.values())[:_MOST_ANNOTATIONS]:
            title = shorten(f"{result.id} {result.subject}", 200)
            properties = {"title": title, **_place(result)}
            listed = ",".join(f"{key}={_escape_property(text)}" for key, text in properties.items())
            lines = [result.message, result.reason, result.witness, result.hint]
            message = _escape("\n".join(filter(None, lines)))
            yield f"::{'error' if report.blocks(result) else 'warning'} {listed}::{message}\n"


def _place(result: Result) -> dict[str, str]:
    """GitHub wants a path from the repository's root, and the job may run further down."""
    if not os.path.isfile(result.file):
        return {}
    file = relative_path(result.file, os.environ.get("GITHUB_WORKSPACE") or ".")
    return {"file": file, "line": str(result.line)} if result.line else {"file": file}


def add_summary(markdown: str) -> None:
    """Append Markdown to the job's summary page."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "ab") as file:
            file.write(markdown.encode()[:_LARGEST_SUMMARY].rpartition(b"\n")[0] + b"\n")


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")
