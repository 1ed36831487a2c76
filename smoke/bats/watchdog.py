"""Keeping a bats run within its time, memory and disk, which bats cannot do for itself."""

import os
import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO, Self

import psutil

from tftool.process import OUTPUT_LIMIT, Child
from tftool.results import Status
from tftool.smoke.bats.transcript import Case, Transcript
from tftool.smoke.probes.causes import timed_out
from tftool.system.processes import KNOWS_PARENTS, pause_processes, stop_processes
from tftool.units import format_size

MAX_SHELL_MEMORY = 256 * 1024**2

_KEPT_BYTES = 8192
_PATIENCE_SECONDS = 0.2
# Listing the tests and starting a shell take time that a short timeout was not meant to cover.
_SHORTEST_HOOK_TIMEOUT = 5.0


class Watchdog:
    """Watches one bats process, and stops a test that hangs or floods its output."""

    def __init__(self, child: Child, transcript: Transcript, folder: Path, timeout: float) -> None:
        self._child, self._transcript, self._folder = child, transcript, folder
        self._timeout = timeout
        self._last_look = 0.0
        self._trimmed: dict[Path, BinaryIO] = {}
        self._files = ExitStack()

    def look(self) -> None:
        """Check on bats, at most five times a second, and stop what has passed a limit."""
        now = time.monotonic()
        quiet = now - self._transcript.last_event
        if min(quiet, now - self._last_look) < _PATIENCE_SECONDS:
            return
        self._last_look = now
        self._trim_logs()
        processes = {process: _program(process) for process in self._child.descendants()}
        running = self._transcript.running
        limit = self._timeout if running else max(self._timeout, _SHORTEST_HOOK_TIMEOUT)
        if quiet > limit:
            self._stop(processes, timed_out(limit))
        elif any(name and _memory(p) > MAX_SHELL_MEMORY for p, name in processes.items()):
            self._stop(processes, f"Captured more than {format_size(MAX_SHELL_MEMORY)} of output")
        elif not running and self._transcript.planned is not None and KNOWS_PARENTS:
            _release_stream(processes)

    def _stop(self, processes: dict[psutil.Process, str], message: str) -> None:
        transcript = self._transcript
        case = transcript.running
        shells = [p for p, name in processes.items() if name == "bats-exec-test" and _is_test(p)]
        if case and shells:
            # Only this test's processes, so the file's servers and remaining tests go on.
            victims = [p for p in processes if _birth(p) >= _birth(shells[0])]
        else:
            victims = list(processes)
        if not case:
            has_tests = any(test.file == transcript.file for test in transcript.tests.values())
            hook = "teardown_file" if has_tests else "setup_file"
            if not transcript.began:
                hook = "setup_suite" if transcript.planned else "loading"
            case = Case(hook, transcript.file)
            transcript.hooks.append(case)
        case.status, case.message = Status.FAIL, message
        case.seconds = time.monotonic() - transcript.last_event
        # Shells wait meanwhile. SIGABRT has Python print the stack at which it hangs.
        shells = [p for p in victims if processes[p]]
        pause_processes(shells)
        stop_processes([p for p in victims if not processes[p]], signal.SIGABRT)
        for log in self._logs():
            case.output.add(_empty(log))
        stop_processes(shells)  # bats runs `teardown` on the way out
        transcript.last_event = time.monotonic()

    def _logs(self) -> list[Path]:
        """Return the files in which bats gathers what tests and hooks print."""
        patterns = ("*.out", "file/*.out", "test/*.out")
        return [log for pattern in patterns for log in self._folder.glob(pattern)]

    def _trim_logs(self) -> None:
        """Cut large logs down to their ends. bats would take minutes to quote them."""
        for log in self._logs():
            with suppress(FileNotFoundError):
                if log.stat().st_size > 4 * OUTPUT_LIMIT:
                    if log not in self._trimmed:
                        self._trimmed[log] = self._files.enter_context(log.open("a+b", 0))
                    self._trimmed[log].write(_empty(log))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Add the true end of each trimmed log to its test's output."""
        with self._files:
            for log, file in self._trimmed.items():
                case = self._transcript.tests.get(int(log.stem)) if log.stem.isdigit() else None
                if case and (end := _end_of(file)):
                    case.output.add(b"\n[...]\n" + end)


def _release_stream(processes: dict[psutil.Process, str]) -> None:
    """After the last test, stop the background processes that bats would wait for."""
    pipeline = [p for p, name in processes.items() if name == "bats" or "-format-" in name]
    with suppress(psutil.Error):
        children = [child for process in pipeline for child in process.children()]
        if pipeline and not any(_program(child) == "bats-exec-suite" for child in children):
            stop_processes(set(processes) - {*pipeline, *children})


def _program(process: psutil.Process) -> str:
    """Return the name of the bats script that a process runs, or "" if it runs none."""
    with suppress(psutil.Error):
        for word in process.cmdline()[:3]:
            if "/bats-core/bats" in word:
                return os.path.basename(word)
    return ""


def _is_test(process: psutil.Process) -> bool:
    """Return whether this is a test's own shell, and not a subshell left by an earlier test."""
    with suppress(psutil.Error):
        parent = process.parent()
        return bool(parent and _program(parent) == "bats-exec-file")
    return False


def _birth(process: psutil.Process) -> tuple[float, int]:
    with suppress(psutil.Error):
        return process.create_time(), process.pid
    return 0, 0


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _end_of(file: BinaryIO) -> bytes:
    file.seek(max(0, os.fstat(file.fileno()).st_size - _KEPT_BYTES))
    return file.read(_KEPT_BYTES)


def _empty(log: Path) -> bytes:
    """Empty a log file, and return its last few kilobytes."""
    with suppress(FileNotFoundError), log.open("r+b") as file:
        end = _end_of(file)
        file.truncate(0)
        return end
    return b""
