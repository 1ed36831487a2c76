"""Reading back a JSON report."""

from pathlib import Path

import msgspec

from tftool.errors import UsageError
from tftool.files import read_text
from tftool.migrations import with_gaps_marked
from tftool.results import Report

SCHEMA = 1
"""The version of the JSON format. It stays the same while fields are only added."""
MAX_SIZE = 512 * 1024**2


def load_report(path: Path) -> Report:
    """Read a JSON report. If `path` is a folder, read the `report.json` in it."""
    file = path / "report.json" if path.is_dir() else path
    try:
        document = msgspec.json.decode(read_text(file, MAX_SIZE).removeprefix("\ufeff"), type=dict)
        if document.get("schema") != SCHEMA:
            raise UsageError(
                f"{file} is not a report of schema {SCHEMA}.", "If it is newer, upgrade tftool."
            )
        return with_gaps_marked(msgspec.convert(document, Report))
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{file} is not a report of tftool's: {error}") from error
