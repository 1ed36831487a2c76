"""Keeping hold of a process tree, daemons included, so that all of it can be ended.

Every command in the sandbox waits for the imports here, so `signal` and `contextlib` are not used.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys

try:
    import ctypes

    C_LIBRARY: ctypes.CDLL | None = ctypes.CDLL(None)
except ImportError:  # the Python under test was built without it
    C_LIBRARY = None

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Make descendants whose parent ends our children, instead of init's."""
    if sys.platform == "linux" and C_LIBRARY:
        C_LIBRARY.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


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
            os.kill(pid, _signal.SIGKILL)  # a child's id stays valid until it is waited for
        for pid in children:
            os.waitpid(pid, 0)


def _children() -> list[int]:
    every = filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ())
    return [int(pid) for pid in every if _parent_of(pid) == os.getpid()]


def _parent_of(pid: str) -> int | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            return int(stat.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None
