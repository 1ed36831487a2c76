"""What `py` sends to the fork server: all that a new process would have inherited from it."""

from __future__ import annotations

import array
import marshal
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

FRESH = b"fresh"
"""The reply when a fork would not behave like `python`. Otherwise the reply is the exit status."""

MAX_DESCRIPTORS = 64
FORWARDED = [
    getattr(signal, f"SIG{name}")
    for name in ("HUP", "INT", "QUIT", "ABRT", "SEGV", "BUS", "USR1", "USR2", "ALRM", "TERM")
]


class Request:
    def __init__(
        self,
        arguments: list[str],
        environment: dict[str, str],
        umask: int,
        limits: list[tuple[int, ...]],
        ignored_signals: list[int],
        descriptors: list[int],
    ) -> None:
        self.arguments = arguments
        self.environment = environment
        self.umask = umask
        self.limits = limits
        self.ignored_signals = ignored_signals
        self.descriptors = descriptors

    @classmethod
    def of_this_process(cls) -> Request:
        os.umask(umask := os.umask(0))
        ignored = [int(s) for s in FORWARDED if signal.getsignal(s) == signal.SIG_IGN]
        return cls(sys.argv[1:], dict(os.environ), umask, limits(), ignored, open_descriptors())

    def send(self, connection: socket.socket, folder: int) -> None:
        body = marshal.dumps(vars(self))
        rights = array.array("i", [folder, *self.descriptors])
        header = len(body).to_bytes(8, "big")
        connection.sendmsg([header], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, rights)])
        connection.sendall(body)

    @classmethod
    def receive(cls, connection: socket.socket) -> tuple[Request, list[int]] | None:
        """The request, and our copies of its working folder and then of its descriptors."""
        header, rights, _, _ = connection.recvmsg(8, socket.CMSG_SPACE(4 * (MAX_DESCRIPTORS + 1)))
        if not rights:
            return None
        body = connection.recv(int.from_bytes(header, "big"), socket.MSG_WAITALL)
        return cls(**marshal.loads(body)), list(array.array("i", rights[0][2]))


def limits() -> list[tuple[int, ...]]:
    """What `ulimit`, `nice` and `taskset` set."""
    found = [resource.getrlimit(getattr(resource, n)) for n in dir(resource) if "RLIMIT_" in n]
    return [*found, (os.nice(0), *sorted(os.sched_getaffinity(0)))]


def open_descriptors() -> list[int]:
    found = []
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # the listing's own, now closed
            os.fstat(descriptor)
            found.append(descriptor)
    return found
