"""The `py` command: has the fork server do what `python` would, and stands in for the process."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys

from .ending import exit_like
from .request import FORWARDED, FRESH, MAX_DESCRIPTORS, Request


def main() -> None:
    """Send this process's command line to the fork server, and end as its worker does."""
    request = Request.of_this_process()
    try:
        connection = _send(request)
    except OSError:
        reply = FRESH
    else:
        reply = _await_reply(connection, request)
    if reply == FRESH:
        os.execv(sys.executable, [sys.executable, *request.arguments])
    exit_like(int(reply) if reply else -_signal.SIGKILL)


def _send(request: Request) -> _socket.socket:
    if request.descriptors[:3] != [0, 1, 2] or max(request.descriptors) >= MAX_DESCRIPTORS:
        raise OSError("these descriptors cannot be passed on")
    folder = os.open(".", os.O_RDONLY)
    connection = _socket.socket(_socket.AF_UNIX)
    # By a relative name, because a socket's path is limited to about 100 bytes.
    os.chdir(os.path.dirname(__file__))
    try:
        connection.connect("socket")
    finally:
        os.fchdir(folder)
    request.send(connection, folder)
    return connection


def _await_reply(connection: _socket.socket, request: Request) -> bytes:
    def forward(signum: int, frame: object) -> None:
        try:
            connection.send(bytes([signum]))
        except OSError:
            return  # the worker has ended, and its status is on the way

    for signum in FORWARDED:
        if signum not in request.ignored_signals:
            _signal.signal(signum, forward)
    try:
        return connection.recv(16)
    except ConnectionError:
        return b""
