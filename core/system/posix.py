"""Processes and locks on Linux and macOS. `windows.py` has the same for Windows."""

import sys

if sys.platform != "win32":
    import fcntl
    import os
    import select
    import signal
    import subprocess
    from collections.abc import Sequence
    from contextlib import suppress
    from pathlib import Path
    from typing import Any

    import psutil

    class Session:
        """A command in a session of its own, with all that it starts."""

        def __init__(self, command: Sequence[str | Path], **options: Any) -> None:
            self.leader = subprocess.Popen(command, start_new_session=True, **options)

        def members(self) -> set[psutil.Process]:
            """Return the processes that the command started, orphans included."""
            found, leader = set(), self.leader.pid
            with suppress(psutil.Error):
                found.update(psutil.Process(leader).children(recursive=True))
            for pid in psutil.pids():
                with suppress(OSError, psutil.Error):
                    if pid != leader and os.getsid(pid) == leader:
                        found.add(psutil.Process(pid))
            return found

        def kill(self) -> None:
            """Kill what is left."""
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.leader.pid, signal.SIGKILL)

    def read_pipe(pipe: int, size: int, timeout: float) -> bytes | None:
        """Return what a pipe holds, b"" if it is closed, or None if it stays empty that long."""
        return os.read(pipe, size) if select.select([pipe], [], [], timeout)[0] else None

    def try_lock(descriptor: int, *, exclusive: bool) -> bool:
        """Lock a file until it is closed, or return False if another holder is in the way."""
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
