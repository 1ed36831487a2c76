"""What `py` sends to the fork server: all that a new process would have inherited from it.

Every `py` imports this, so it uses the C modules behind `socket` and `signal`: with their wrappers
and `typing`, a call takes three times as long to start.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import resource
import sys

FRESH = b"fresh"
"""The reply when a fork would not behave like `python`. Otherwise the reply is the exit status."""

MAX_DESCRIPTORS = 64
FORWARDED = [
    getattr(_signal, f"SIG{name}")
    for name in ("HUP", "INT", "QUIT", "ABRT", "SEGV", "BUS", "USR1", "USR2", "ALRM", "TERM")
]


class Request:
    """The command line and the inherited state of one call of `py`."""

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
        """Describe the running process."""
        os.umask(umask := os.umask(0))
        ignored = [signum for signum in FORWARDED if _signal.getsignal(signum) == _signal.SIG_IGN]
        return cls(
            arguments=sys.argv[1:],
            environment=dict(os.environ),
            umask=umask,
            limits=limits(),
            ignored_signals=ignored,
            descriptors=open_descriptors(),
        )

    def send(self, connection: _socket.socket, folder: int) -> None:
        """Send the request, and pass on the working folder and the open descriptors."""
        body = marshal.dumps(vars(self))
        rights = b"".join(n.to_bytes(4, sys.byteorder) for n in (folder, *self.descriptors))
        header = len(body).to_bytes(8, "big")
        connection.sendmsg([header], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
        connection.sendall(body)

    @classmethod
    def receive(cls, connection: _socket.socket) -> tuple[Request, list[int]] | None:
        """Read a request. Return it with our copies of its folder and its descriptors."""
        header, rights, _, _ = connection.recvmsg(8, _socket.CMSG_SPACE(4 * (MAX_DESCRIPTORS + 1)))
        if not rights:
            return None
        body = connection.recv(int.from_bytes(header, "big"), _socket.MSG_WAITALL)
        return cls(**marshal.loads(body)), list(memoryview(rights[0][2]).cast("i"))


def limits() -> list[tuple[int, ...]]:
    """Return what `ulimit`, `nice` and `taskset` have set for this process."""
    found = [resource.getrlimit(getattr(resource, n)) for n in dir(resource) if "RLIMIT_" in n]
    return [*found, (os.nice(0), *sorted(os.sched_getaffinity(0)))]


def open_descriptors() -> list[int]:
    """Return the numbers of this process's open file descriptors."""
    # One of those listed is the listing's own, and is closed by now.
    return [int(name) for name in os.listdir("/dev/fd") if os.path.lexists(f"/dev/fd/{name}")]
