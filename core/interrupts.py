"""Holding Ctrl-C back where it would leave a process or a folder behind."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from tftool.system.signals import STOP_SIGNALS

_held: list[Callable[[], object]] = []


class _Holder:
    def __init__(self, handler: Callable[..., object]) -> None:
        self._handler = handler

    def __call__(self, *arguments: object) -> None:
        _held.append(partial(self._handler, *arguments))


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Delay Ctrl-C until `take_held_signals` is called or the block ends."""
    with ExitStack() as undo:
        for signum in STOP_SIGNALS if _is_main_thread() else ():
            handler = signal.getsignal(signum)
            if callable(handler) and not isinstance(handler, _Holder):
                undo.callback(take_held_signals)
                undo.callback(signal.signal, signum, handler)
                signal.signal(signum, _Holder(handler))
        yield


def take_held_signals() -> None:
    """Act now on any signal that `uninterrupted` has delayed."""
    while _held and _is_main_thread():
        _held.pop()()


def _is_main_thread() -> bool:
    """Python handles signals only in the main thread."""
    return threading.current_thread() is threading.main_thread()
