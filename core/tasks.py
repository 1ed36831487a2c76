"""Work in threads that stops promptly when its caller fails or is interrupted."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, TypeVar

from tftool.interrupts import take_held_signals

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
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


class Memo(Generic[Key, Value]):
    """Values that are computed once each. A thread that asks for one in the making waits."""

    def __init__(self) -> None:
        self._futures: dict[Key, Future[Value]] = {}

    def get(self, key: Key, compute: Callable[[], Value]) -> Value:
        """Return the key's value, or raise what computing it raised."""
        mine = Future[Value]()
        if self._futures.setdefault(key, mine) is mine:
            try:
                mine.set_result(compute())
            except BaseException as error:
                mine.set_exception(error)
        return self._futures[key].result()
