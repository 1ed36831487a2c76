"""Work in threads that stops promptly when its caller fails or is interrupted."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from tftool.interrupts import take_held_signals

Item = TypeVar("Item")
Value = TypeVar("Value")

_thread = threading.local()


def cpu_count() -> int:
    """Return the number of cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def raise_if_cancelled() -> None:
    """Stop this thread's work if its pool has ended. Every long loop calls this."""
    if any(flag.is_set() for flag in getattr(_thread, "flags", ())):
        raise CancelledError
    take_held_signals()


@contextmanager
def thread_pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Open a pool whose work, and that of pools inside it, is cancelled when the block ends."""
    cancelled = threading.Event()
    flags = (*getattr(_thread, "flags", ()), cancelled)
    pool = ThreadPoolExecutor(workers, initializer=lambda: setattr(_thread, "flags", flags))
    try:
        yield pool
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


def in_parallel(work: Callable[[Item], Value], items: Iterable[Item], workers: int) -> list[Value]:
    """Call `work` on each item in threads, and return the values in the items' order."""
    with thread_pool(workers) as pool:
        return list(pool.map(work, items))
