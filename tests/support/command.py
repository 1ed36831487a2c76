"""Running the installed `tftool` as a user does."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from support.wheels import write_files
from tftool.system.layout import PROGRAM_SUFFIX, temporary_variables

TFTOOL = Path(sys.executable).with_name(f"tftool{PROGRAM_SUFFIX}")
PROJECT = Path(__file__).parents[2]
HANGS = '@test "hangs" { (sleep 999 &); py -c \'open("up", "w"); import time; time.sleep(999)\'; }'


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def results(self):
        assert self.code in (0, 1), self.stderr
        return json.loads(self.stdout)["results"]

    def having(self, status):
        return {(r["id"], r["subject"]): r for r in self.results if r["status"] == status}

    @property
    def failed(self):
        failed = self.having("fail")
        assert self.code == bool(failed)
        return failed

    @property
    def verdicts(self):
        """The status of each bats test, by title."""
        return {r["subject"]: r["status"] for r in self.results if r["id"] == "smoke.test"}

    def result(self, id, subject=None):
        [found] = [r for r in self.results if r["id"] == id and subject in (None, r["subject"])]
        return found


class Command:
    def __init__(self, folder, cache):
        self.folder, self.cache = folder, cache
        self.temp = folder / "tmp"
        self.temp.mkdir()

    def start(self, *arguments, env=None, program=(TFTOOL,), **options):
        ours = {"TFTOOL_CACHE_DIR": self.cache, **temporary_variables(self.temp)}
        merged = os.environ | ours | (env or {})
        return subprocess.Popen(
            [*program, *map(str, arguments)],
            cwd=self.folder,
            env={name: str(value) for name, value in merged.items() if value is not None},
            **{
                "stdout": subprocess.PIPE,
                "stderr": subprocess.PIPE,
                "encoding": "utf-8",
                "errors": "replace",
            }
            | options,
        )

    def __call__(self, *arguments, **options):
        return finish(self.start(*arguments, **options))

    def smoke(self, *arguments, **options):
        """Offline, with a JSON report."""
        return self("smoke", *arguments, "--no-index", "--format", "json", **options)

    def gate(self, *arguments, **options):
        """Offline and with a JSON report. It is quick, unless the arguments have `--no-quick`."""
        return self("gate", "--quick", *arguments, "--no-index", "--format", "json", **options)

    def bats(self, wheel, source, *arguments, **options):
        write_files(self.folder, {"suite/a.bats": source})
        return self.smoke(wheel, "--suite", "suite", *arguments, **options)

    def processes(self):
        """Those that run in a sandbox of this test's."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.cwd().startswith(str(self.temp)):
                    found.append(process.cmdline())
        return found


def finish(process):
    with process:
        try:
            stdout, stderr = process.communicate(timeout=300)
        finally:
            process.kill()
    assert "Traceback (most recent call last)" not in stderr, stderr
    return Run(process.returncode, stdout, stderr)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
