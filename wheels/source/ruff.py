"""Running ruff on a folder of sources. Unlike `ast`, it knows Pythons newer than this one."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ruff.__main__ import find_ruff_bin

from tftool import process
from tftool.system.paths import relative_path
from tftool.text import last_lines


class Complaint(NamedTuple):
    """One thing that ruff reports."""

    file: str
    """The path below the folder."""
    line: int
    message: str


class RuffFailedError(Exception):
    """ruff itself gave up. The message is the end of its output."""


def run_ruff(folder: Path, options: Sequence[str]) -> list[Complaint]:
    """Check every file in a folder, without anybody's settings."""
    report = folder / "report"
    flags = [
        "--isolated",
        "--no-cache",
        "--exit-zero",
        "--no-respect-gitignore",
        "--config=exclude=[]",
    ]
    output = ["--output-format=json-lines", "--output-file", str(report)]
    command = [find_ruff_bin(), "check", *flags, *options, *output, "."]
    if not (done := process.run(command, cwd=folder, timeout=600)).ok:
        raise RuffFailedError(last_lines(done.output, 10))
    with report.open(encoding="utf-8") as lines:
        return [
            Complaint(
                relative_path(e["filename"], folder.resolve()), e["location"]["row"], e["message"]
            )
            for e in map(json.loads, lines)
        ]
