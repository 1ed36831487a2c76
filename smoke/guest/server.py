"""The fork server. Each request forks a monitor, which forks the worker and reports its end."""

from __future__ import annotations

import _thread
import os
import signal
import socket
import sys
from contextlib import suppress

from . import reaping, worker
from .preload import Preloaded
from .request import FRESH, Request, limits

# Read while a process starts, or by native libraries, whose reading we cannot observe.
_START_UP_VARIABLES = (
    *("PYTHON", "LD_", "GLIBC_", "MALLOC_", "LANG", "LC_", "TZ"),
    *("OMP_", "MKL_", "OPENBLAS_", "KMP_", "CUDA_", "NPY_", "TF_", "XLA_", "GRPC_"),
)
_SHELL_VARIABLES = ("BATS_", "BASH_FUNC_", "TFTOOL_FORK", "PWD", "OLDPWD", "SHLVL", "_")


def serve(preloaded: Preloaded) -> None:
    """Reply `ready`, then serve until a file named `stop` appears beside the socket."""
    if len(sys._current_frames()) > 1:
        os.write(1, b"reply: the import starts threads, which a fork would lose\n")
        os._exit(0)
    start_folder = os.getcwd()
    os.chdir(os.path.dirname(__file__))
    with socket.socket(socket.AF_UNIX) as listener:
        with suppress(FileNotFoundError):
            os.unlink("socket")
        listener.settimeout(None)  # the package may have set a default
        listener.bind("socket")
        listener.listen(128)
        os.chdir(start_folder)
        reaping.adopt_orphans()
        os.write(1, b"reply: ready\n")
        while not os.path.exists(os.path.join(os.path.dirname(__file__), "stop")):
            connection, _ = listener.accept()
            connection.settimeout(None)
            if os.fork() == 0:
                try:
                    listener.close()
                    _monitor(connection, preloaded)
                finally:
                    os._exit(0)
            connection.close()
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass


def _monitor(connection: socket.socket, preloaded: Preloaded) -> None:
    received = Request.receive(connection)
    if not received:
        return
    request, descriptors = received
    if not _can_fork(request, preloaded):
        connection.send(FRESH)
        return
    os.setsid()
    reaping.adopt_orphans()
    pid = os.fork()
    if pid == 0:
        connection.close()
        worker.run(request, descriptors, preloaded)
    for descriptor in descriptors:
        os.close(descriptor)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    marker = _mark(connection, pid)
    running = [pid]
    _thread.start_new_thread(_relay_signals, (connection, running))
    status = reaping.wait_for(pid)
    running.clear()
    with suppress(OSError):
        connection.send(b"%d" % status)
    with suppress(ChildProcessError):
        while True:
            os.wait()  # for what the worker left in the background
    os.unlink(marker)


def _mark(connection: socket.socket, worker_pid: int) -> str:
    """Leave a file that tells tftool which test this worker belongs to, and return its path."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    session = 0
    with suppress(ProcessLookupError):
        session = os.getsid(int.from_bytes(credentials[:4], sys.byteorder))
    marker = os.path.join(os.path.dirname(__file__), f"fork.{session}.{os.getpid()}.{worker_pid}")
    os.close(os.open(marker, os.O_CREAT))
    return marker


def _relay_signals(connection: socket.socket, running: list[int]) -> None:
    with suppress(OSError, IndexError):
        while signum := connection.recv(1):
            os.kill(running[0], signum[0])
    with suppress(OSError, IndexError):
        os.kill(running[0], signal.SIGKILL)  # `py` was killed outright


def _can_fork(request: Request, preloaded: Preloaded) -> bool:
    before, now = preloaded.environment, dict(request.environment)
    now["PATH"] = now.get("PATH", "").replace(now.get("BATS_LIBEXEC", "\0") + os.pathsep, "")
    changed = {name for name in {*before, *now} if before.get(name) != now.get(name)}
    matters = any(
        name.startswith(_START_UP_VARIABLES)
        or (name in preloaded.variables_read and not name.startswith(_SHELL_VARIABLES))
        for name in changed
    )
    return not matters and request.limits == limits() and worker.understands(request.arguments)
