"""Starting a command so that all it starts can be ended, and reading what it prints."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

if sys.platform == "win32":
    from tftool.system.windows import JobObject as ProcessGroup
    from tftool.system.windows import read_pipe
else:
    from tftool.system.posix import Session as ProcessGroup
    from tftool.system.posix import read_pipe

__all__ = ["ProcessGroup", "read_pipe"]

GRACE_SECONDS = 1.0
KILLED = -9
"""The status of a process that the system killed, as it does when memory runs out."""

NEEDS_A_KEEPER = sys.platform != "win32"
"""Whether a process must stand by to end a command's tree when tftool is killed. A job does it."""
KNOWS_PARENTS = sys.platform != "win32"
"""Whether a shell's children can be listed. Git's bash replaces a process that calls `exec`."""

_NICENESS = 10
_ABORTED_ON_WINDOWS = 3
_EXCEPTIONS_ON_WINDOWS = {
    0xC0000005: signal.SIGSEGV,  # an access violation
    0xC00000FD: signal.SIGSEGV,  # a stack overflow
    0xC000001D: signal.SIGILL,
    0xC0000094: signal.SIGFPE,
    0xC0000409: signal.SIGABRT,
}


def as_posix_status(status: int, output: str) -> int:
    """Return a process's exit status, with a crash on Windows as a negative number too."""
    if sys.platform == "win32" and status == _ABORTED_ON_WINDOWS:
        if "Fatal Python error: Segmentation fault" in output:
            return -signal.SIGSEGV
        return -signal.SIGABRT if "Fatal Python error: " in output else status
    if status < 0x80000000:
        return status
    if status >= 0xFFFFFF00:  # as from `exit(-1)`
        return status & 0xFF
    return -_EXCEPTIONS_ON_WINDOWS.get(status, status)


def signal_name(number: int) -> str:
    """Return the name of what crashed a process, such as SIGSEGV."""
    if number in list(signal.Signals):
        return signal.Signals(number).name
    return f"signal {number}" if number < 256 else f"the exception 0x{number:X}"


def pause_processes(processes: Iterable[psutil.Process]) -> None:
    """Keep processes from running until `stop_processes` is called."""
    for process in processes:
        with suppress(psutil.Error):
            process.suspend()


def stop_processes(processes: Iterable[psutil.Process], first: int = signal.SIGTERM) -> None:
    """Send the signal `first`, wait a moment, then kill the processes that are left."""
    rounds: list[list[int]]
    if sys.platform == "win32":
        rounds = [[signal.SIGTERM]]  # Windows can only kill
    else:
        rounds = [[first, signal.SIGCONT], [signal.SIGKILL]]
    remaining = list(processes)
    for signals in rounds:
        for signum in signals:
            for process in remaining:
                with suppress(psutil.Error):
                    process.send_signal(signum)
        deadline = time.monotonic() + GRACE_SECONDS
        while (remaining := list(filter(_is_alive, remaining))) and time.monotonic() < deadline:
            time.sleep(0.01)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def wake_server(socket_file: Path) -> None:
    """Connect to the Unix socket of a fork server, if that still listens."""
    if sys.platform == "linux":
        folder = os.open(socket_file.parent, os.O_RDONLY)
        with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.connect(f"/proc/self/fd/{folder}/{socket_file.name}")  # a short path
        os.close(folder)


def lower_own_priority() -> None:
    """Leave the cores to other processes while they have work."""
    if sys.platform == "win32":
        psutil.Process().nice(subprocess.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
        with suppress(OSError):  # Linux may weigh whole sessions against each other
            Path("/proc/self/autogroup").write_text(str(_NICENESS))
