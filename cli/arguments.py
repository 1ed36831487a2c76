"""What is done with the raw command line, before it is parsed and can be refused."""

import os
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
    "test_tftool_witnesses.py": "pytest",
}
# How each of those files starts, if any release of tftool wrote it.
_REPORT_STARTS = {
    "json": rb'\{\s*"schema": ?\d+,\s*"status": ?"(pass|fail)",\s*"strict"',
    "junit": rb'<\?xml [^>]*>\s*<testsuites (name="tftool" tests=|tests=[^>]* name="tftool")',
    "markdown": rb"# (PASS|FAIL): (nothing to check|[\d,]+ (fail|warn|waiv|skip|pass|known|excus))",
    "html": rb"(?is)\s*<!doctype html>.*<title>tftool: (PASS|FAIL): ",
    "pytest": rb'"""Witnesses from tftool\.',
}


def remove_old_reports(arguments: Sequence[str]) -> None:
    """Remove earlier reports, so that a pass in one cannot be taken for this run's verdict."""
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
    """Delete the reports that tftool wrote in a folder."""
    for name in REPORT_FILES:
        if not _is_users_own(folder / name):
            (folder / name).unlink(missing_ok=True)


def refuse_other_files_in(folder: Path) -> None:
    """Raise `UsageError` if a report would replace a file that tftool did not write."""
    for path in filter(_is_users_own, (folder / name for name in REPORT_FILES)):
        message = f"A report would replace {path}, which tftool did not write."
        raise UsageError(message, "Give --report-dir a folder of its own.")


def _is_users_own(path: Path) -> bool:
    try:
        if not path.is_file():
            return os.path.lexists(path)
        with path.open("rb") as file:
            start = file.read(2000)
    except OSError:
        return True
    return bool(start) and not re.match(_REPORT_STARTS[REPORT_FILES[path.name]], start)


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
