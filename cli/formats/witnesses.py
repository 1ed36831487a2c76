"""The witnesses of the replay's findings, as a file that pytest runs."""

import re

from tftool.results import Report, Status

_START = '''"""Witnesses from tftool. Each passes on the previous release, and fails on this one."""

import subprocess
import sys


def run(program, folder):
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
'''


def render(report: Report) -> str:
    """Return the file, or "" if there is no witness."""
    found = (r for r in report.results if r.stage == "replay" and r.status is not Status.PASS)
    subjects = {each.witness: each.subject for each in found if each.witness}
    tests = []
    for number, (witness, subject) in enumerate(subjects.items(), 1):
        name = re.sub(r"[^A-Za-z0-9]+", "_", subject).strip("_")
        lines = "".join(f"        {line!r}\n" for line in witness.splitlines(keepends=True))
        tests.append(
            f"\n\ndef test_{number}_{name}(tmp_path):\n"
            f"    program = (\n{lines}    )\n    run(program, tmp_path)\n"
        )
    return _START + "".join(tests) if tests else ""
