"""The one subprocess runner: bounded output, a timeout, and no process left behind."""

import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from tftool.interrupts import uninterrupted
from tftool.system.processes import (
    GRACE_SECONDS,
    ProcessGroup,
    as_posix_status,
    read_pipe,
    stop_processes,
)
from tftool.tasks import raise_if_cancelled

Command = Sequence[str | Path]

OUTPUT_LIMIT = 64 * 1024
_TICK_SECONDS = 0.1


class Tail:
    """Keeps the last 64 KiB of a stream of any length."""

    def __init__(self) -> None:
        self._kept = bytearray()

    def add(self, chunk: bytes) -> None:
        """Append a chunk, and drop what no longer fits."""
        self._kept += chunk
        del self._kept[:-OUTPUT_LIMIT]

    def __str__(self) -> str:
        return self._kept.decode(errors="replace").replace("\r\n", "\n")


@dataclass(frozen=True)
class Finished:
    """How a command ended. A negative status is the signal that killed it."""

    status: int
    output: str
    seconds: float
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out


class Child:
    """A running command and all that it starts, by default with all its output in one pipe."""

    def __init__(
        self,
        command: Command,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        stdin: int = subprocess.DEVNULL,
        stderr: int = subprocess.STDOUT,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._started = time.monotonic()
        self._group = ProcessGroup(
            command,
            env=env,
            cwd=cwd,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=pass_fds,
        )
        self._popen = self._group.leader
        self.pid = self._popen.pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with uninterrupted(), self._popen:
            self.stop()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def wait(self) -> int:
        """Wait for the command to end, and return its status."""
        return self._popen.wait()

    def output(self) -> Iterator[bytes]:
        """Yield the output until the command ends, and an empty chunk after each 0.1 s of silence.

        This does not wait for the pipe to close, since a background process may hold it open for
        ever.
        """
        assert self._popen.stdout
        pipe = self._popen.stdout.fileno()
        while self._popen.poll() is None:
            raise_if_cancelled()
            chunk = read_pipe(pipe, OUTPUT_LIMIT, _TICK_SECONDS)
            if chunk == b"":
                with suppress(subprocess.TimeoutExpired):
                    self._popen.wait(_TICK_SECONDS)
            yield chunk or b""
        yield read_pipe(pipe, 16 * OUTPUT_LIMIT, 0) or b""  # all that a pipe can hold

    def reply(self, timeout: float, give_up: Callable[[], bool] = lambda: False) -> str | None:
        """Wait for a line with `reply: ` in it, and return the rest of that line.

        Return None if the command ends, the time runs out or `give_up` says so first.
        """
        tail = Tail()
        for chunk in self.output():
            tail.add(chunk)
            if found := re.search(r"reply: (.*)\n", str(tail)):
                return found[1]
            if self.seconds > timeout or give_up():
                break
        return None

    def finish(
        self,
        timeout: float,
        *,
        stop_with: int = signal.SIGTERM,
        give_up: Callable[[], bool] = lambda: False,
    ) -> Finished:
        """Wait for the command to end, and stop it after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        tail, timed_out = Tail(), False
        for chunk in self.output():
            tail.add(chunk)
            is_over = time.monotonic() > deadline or give_up()
            if is_over and not timed_out and self._popen.poll() is None:
                timed_out = True
                self.stop(stop_with)
        output = str(tail)
        return Finished(as_posix_status(self.wait(), output), output, self.seconds, timed_out)

    def descendants(self) -> list[psutil.Process]:
        """Return the processes that the command started, orphans included."""
        return list(self._group.members())

    def stop(self, first: int = signal.SIGTERM) -> None:
        """End the command and every process that it started."""
        if self._popen.poll() is None:
            stop_processes(self.descendants(), first)
            self._popen.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(GRACE_SECONDS)
        self._group.kill()


def run(
    command: Command,
    *,
    timeout: float,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Finished:
    """Run a command to its end or its timeout, and return how it ended."""
    with uninterrupted(), Child(command, env=env, cwd=cwd) as child:
        return child.finish(timeout)


def answer(command: Command, *, timeout: float, input: str = "") -> str:
    """Return what a command prints, without its warnings on standard error, or "" if it fails."""
    with tempfile.TemporaryFile() as stdin:
        stdin.write(input.encode())
        stdin.seek(0)
        with (
            uninterrupted(),
            Child(command, stdin=stdin.fileno(), stderr=subprocess.DEVNULL) as child,
        ):
            done = child.finish(timeout)
    return done.output.strip() if done.ok else ""
