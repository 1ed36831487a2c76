"""What is done with the raw command line, before it is parsed and can be refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from pathlib import Path

from tftool.errors import UsageError

REPORT_FILES = {
    "report.json": "json",
    "junit.xml": "junit",
    "report.md": "markdown",
    "report.html": "html",
}
_REPORT_MARK = re.compile(rb'^\{\s*"schema": |name="tftool"|^# (PASS|FAIL): |<title>tftool: ')
"""What each of those files has near its start, if tftool wrote it."""


def remove_old_reports(arguments: Sequence[str]) -> None:
    """Empty `--report-dir`, so that an earlier pass cannot be taken for this run's verdict."""
    options = list(takewhile(lambda word: word != "--", arguments))
    if {"-h", "--help"} & set(options):
        return
    words = [part for word in options for part in _split(word)]
    others = [word for before, word in pairwise(words) if before != "--report-dir"]
    inputs = [*others, *arguments[len(options) :]] if words[:1] == ["report"] else []
    for folder in (
        Path(word) for before, word in pairwise(words) if before == "--report-dir" and word
    ):
        # `tftool report DIR --report-dir DIR` must read the report before it replaces it.
        report = (folder / "report.json").resolve()
        if not any(report.is_relative_to(Path(each).resolve()) for each in inputs):
            with suppress(OSError):  # `Output` says what is wrong with the folder
                remove_reports_in(folder)


def remove_reports_in(folder: Path) -> None:
    """Delete a folder's reports. Raise `UsageError` if a file of such a name is the user's own."""
    paths = [folder / name for name in REPORT_FILES]
    kept = list(filter(_is_users_own, paths))
    for path in paths:
        if path not in kept:
            path.unlink(missing_ok=True)
    if kept:
        message = f"A report would replace {kept[0]}, which git tracks and tftool did not write."
        raise UsageError(message, "Give --report-dir another folder.")


def _is_users_own(path: Path) -> bool:
    if not path.is_file() or _REPORT_MARK.search(path.read_bytes()):
        return False
    from tftool.git import Git

    return bool(Git(path.parent).maybe("ls-files", "--", path.name))


def refuse_empty_values(arguments: Sequence[str]) -> None:
    """Raise `UsageError` for an empty argument, which mostly comes from an unset variable."""
    words = [part for word in arguments for part in _split(word)]
    for before, word in pairwise(["", *words]):
        if not word.strip():
            what = f"The value after {before}" if before.startswith("-") else "An argument"
            raise UsageError(f"{what} is empty.", "If it comes from a variable, is that set?")


def _split(word: str) -> Sequence[str]:
    """Turn `--option=value` into two words."""
    match = re.fullmatch(r"(--[\w-]+)=(.*)", word, re.DOTALL)
    return match.groups() if match else [word]
