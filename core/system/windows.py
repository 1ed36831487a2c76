"""Processes and locks on Windows. `posix.py` has the same for Linux and macOS."""

import sys

if sys.platform == "win32":
    import msvcrt
    import os
    import subprocess
    import time
    from collections.abc import Sequence
    from contextlib import suppress
    from pathlib import Path
    from typing import Any

    import psutil
    import pywintypes
    import win32api
    import win32con
    import win32file
    import win32job
    import win32pipe
    import winerror

    _POLL_SECONDS, _SECONDS_TO_DIE = 0.005, 5
    # A crash must not open a dialog and wait for a click.
    _LIMITS = (
        win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        | win32job.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
    )

    class JobObject:
        """A command in a job object, with all that it starts. They die when tftool does."""

        def __init__(self, command: Sequence[str | Path], **options: Any) -> None:
            self._job = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] = _LIMITS
            win32job.SetInformationJobObject(self._job, kind, limits)
            # It starts nothing until it is in the job. Ctrl-C does not reach its own group.
            flags = win32con.CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
            self.leader = subprocess.Popen(command, creationflags=flags, **options)
            try:
                handle = win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, self.leader.pid)
                win32job.AssignProcessToJobObject(self._job, handle)
                psutil.Process(self.leader.pid).resume()
            except (pywintypes.error, psutil.Error) as error:
                self.leader.kill()
                raise OSError(f"Cannot start {command[0]} in a job object: {error}") from error

        def members(self) -> set[psutil.Process]:
            """Return the processes that the command started, orphans included."""
            found = set()
            for pid in set(self._pids()) - {self.leader.pid}:
                with suppress(psutil.Error):
                    found.add(psutil.Process(pid))
            return found

        def kill(self) -> None:
            """Kill what is left, and wait, since its files cannot be removed until it is gone."""
            win32job.TerminateJobObject(self._job, 1)
            deadline = time.monotonic() + _SECONDS_TO_DIE
            while self._pids() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)

        def _pids(self) -> Sequence[int]:
            kind = win32job.JobObjectBasicProcessIdList
            return tuple(win32job.QueryInformationJobObject(self._job, kind))

    def read_pipe(pipe: int, size: int, timeout: float) -> bytes | None:
        """Return what a pipe holds, b"" if it is closed, or None if it stays empty that long."""
        handle, deadline = msvcrt.get_osfhandle(pipe), time.monotonic() + timeout
        try:
            while not win32pipe.PeekNamedPipe(handle, 0)[1]:
                if time.monotonic() >= deadline:
                    return None
                time.sleep(_POLL_SECONDS)
        except pywintypes.error:
            return b""
        return os.read(pipe, size)

    def try_lock(descriptor: int, *, exclusive: bool) -> bool:
        """Lock a file until it is closed, or return False if another holder is in the way."""
        flags = win32con.LOCKFILE_FAIL_IMMEDIATELY
        flags |= win32con.LOCKFILE_EXCLUSIVE_LOCK if exclusive else 0
        handle = msvcrt.get_osfhandle(descriptor)
        try:
            win32file.LockFileEx(handle, flags, 1, 0, pywintypes.OVERLAPPED())
        except pywintypes.error as error:
            if error.winerror != winerror.ERROR_LOCK_VIOLATION:
                raise OSError(None, error.strerror) from error
            return False
        return True
