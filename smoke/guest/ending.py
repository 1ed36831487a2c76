"""Exiting with the status of another process. Every `py` imports this, so it imports little."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def exit_like(status: int) -> NoReturn:
    """Exit with this status. If the status is negative, die from that signal instead."""
    if status < 0:
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status if status >= 0 else 128 - status)
