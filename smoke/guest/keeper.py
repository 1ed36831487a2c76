"""Runs one command in the sandbox, and sees to it that nothing it starts outlives it or tftool."""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` is slow to import
import _thread
import os
import resource
import sys

from . import network, reaping
from .ending import exit_like


def main() -> None:
    """Join the sandbox's namespaces, run the command, and then kill all that it left behind."""
    namespaces, *command = sys.argv[1:]
    if namespaces != "none":  # only Linux has either
        network.join([int(descriptor) for descriptor in namespaces.split()])
        reaping.adopt_orphans()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGTERM, lambda *_: _abandon())
    try:
        pid = os.posix_spawnp(
            command[0],
            command,
            os.environ,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
            setsigdef=[
                signal.SIGINT,
                signal.SIGQUIT,
                signal.SIGHUP,
                signal.SIGPIPE,
                signal.SIGXFSZ,
            ],
        )
    except OSError as error:
        print(f"Cannot run {os.path.basename(command[0])}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
    _thread.start_new_thread(_watch_tftool, (_thread.get_ident(),))
    status = reaping.wait_for(pid)
    reaping.kill_descendants()
    exit_like(status)


def _watch_tftool(main_thread: int) -> None:
    """Stop when tftool ends, even by `kill -9`: that closes our standard input."""
    os.read(0, 1)
    signal.pthread_kill(main_thread, signal.SIGTERM)


def _abandon() -> None:
    reaping.kill_descendants()
    os.killpg(0, signal.SIGKILL)
