"""Keeping hold of a process tree, daemons included, so that all of it can be ended."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36


@lru_cache(None)
def c_library() -> Any:
    """Return the C library, or None on a Python that was built without ctypes."""
    try:
        import ctypes
    except ImportError:
        return None
    return ctypes.CDLL(None)


def adopt_orphans() -> None:
    """Make descendants whose parent ends our children, instead of init's."""
    if sys.platform == "linux" and c_library():
        c_library().prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def wait_for(pid: int) -> int:
    """Wait for a child, and return its exit status, or minus the signal that killed it."""
    while True:
        ended, status = os.wait()
        if ended == pid:
            return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def kill_descendants() -> None:
    """Kill every process that descends from this one."""
    # Each round makes the next generation our own children.
    while children := _children():
        for pid in children:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for pid in children:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found
