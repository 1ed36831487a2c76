"""The one scheduler. It runs jobs in threads, no more at once than `--jobs` allows.

A job needs a slot to run. While it waits for another job it gives its slot up, so waiting cannot
deadlock. A free slot goes to the job that would come first if all ran one after another.
"""

import itertools
import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, ParamSpec, Self, TypeVar

from tftool.interrupts import take_held_signals

Arguments = ParamSpec("Arguments")
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_Rank = tuple[int, ...]
"""A job's number, after the numbers of the jobs that led to it."""

_SLOTS_PER_CORE = 4  # many jobs only wait for the network
_numbers = itertools.count()
_thread = threading.local()


def cpu_count() -> int:
    """Return the number of cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class _Slots:
    """The slots of one run. The thread that makes them holds the first."""

    def __init__(self, limit: int | None) -> None:
        self.width = limit or cpu_count()
        self._free = (limit or cpu_count() * _SLOTS_PER_CORE) - 1
        self._queue: dict[_Rank, Callable[[], bool]] = {}
        self._changed = threading.Condition()

    def ask(self, rank: _Rank, is_ready: Callable[[], bool] = lambda: True) -> None:
        with self._changed:
            self._queue[rank] = is_ready

    def take(self, rank: _Rank) -> None:
        """Wait for the slot that was asked for. A cancelled job takes it at once, to clean up."""
        with self._changed:
            try:
                while self._free < 1 or self._next() != rank:
                    raise_if_cancelled()
                    self._changed.wait(0.1)
            finally:
                del self._queue[rank]
                self.add(-1)

    def add(self, count: int) -> None:
        """Change the number of free slots, and have the jobs that wait look again."""
        with self._changed:
            self._free += count
            self._changed.notify_all()

    def _next(self) -> _Rank | None:
        return min((rank for rank, is_ready in self._queue.items() if is_ready()), default=None)


@dataclass(frozen=True)
class _Place:
    """Where a thread's job stands in its run."""

    slots: _Slots
    rank: _Rank = ()
    cancellations: tuple[threading.Event, ...] = ()


def _place() -> _Place:
    place: _Place | None = getattr(_thread, "place", None)
    return place or _Place(_Slots(None))


@contextmanager
def limit_jobs(limit: int | None) -> Iterator[None]:
    """Run at most this many jobs at once, the caller included. An outer limit stays in force."""
    outer = getattr(_thread, "place", None)
    _thread.place = outer or _Place(_Slots(limit))
    try:
        yield
    finally:
        _thread.place = outer


def jobs_at_once() -> int:
    """Return how many jobs that keep a core busy should run side by side."""
    return _place().slots.width


def raise_if_cancelled() -> None:
    """Stop this thread's job if whoever started it has ended. Every long loop calls this."""
    place = getattr(_thread, "place", None)
    if place and any(each.is_set() for each in place.cancellations):
        raise CancelledError
    take_held_signals()


def _wait_for(*futures: Future[Any]) -> None:
    """Give up this job's slot until all the futures are done, or one of them has failed."""

    def is_over() -> bool:
        done = [each for each in futures if each.done()]
        return len(done) == len(futures) or any(each.exception() for each in done)

    if not is_over():
        place = _place()
        for future in futures:
            future.add_done_callback(lambda _: place.slots.add(0))
        place.slots.ask(place.rank, is_over)
        place.slots.add(1)
        place.slots.take(place.rank)


class Job(Generic[Value]):
    """Work that has been started."""

    def __init__(self) -> None:
        self.future = Future[Value]()

    def run(self, work: Callable[[], Value]) -> None:
        """Do the work in this thread, and keep its value or its error."""
        try:
            self.future.set_result(work())
        except BaseException as error:
            self.future.set_exception(error)

    def result(self) -> Value:
        """Wait for the work. Return its value, or raise its error."""
        _wait_for(self.future)
        return self.future.result()


class Jobs:
    """Starts jobs. Those still running when the block ends are cancelled, with all they started."""

    def __enter__(self) -> Self:
        self._cancelled, self._threads = threading.Event(), list[threading.Thread]()
        self._outer = getattr(_thread, "place", None)
        self._place = _thread.place = _place()
        return self

    def __exit__(self, *error: object) -> None:
        self._cancelled.set()
        self._place.slots.add(0)
        for thread in self._threads:
            thread.join()
        _thread.place = self._outer

    def start(
        self, work: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Job[Value]:
        """Call `work` in a thread, as soon as a slot is free."""
        slots, rank = self._place.slots, (*self._place.rank, next(_numbers))
        job = Job[Value]()

        def in_a_slot() -> Value:
            slots.take(rank)
            return work(*args, **kwargs)

        def run() -> None:
            _thread.place = _Place(slots, rank, (*self._place.cancellations, self._cancelled))
            job.run(in_a_slot)
            slots.add(1)

        slots.ask(rank)
        thread = threading.Thread(target=run)
        thread.start()
        self._threads.append(thread)
        return job


def results_of(jobs: Iterable[Job[Value]]) -> list[Value]:
    """Wait for all the jobs, and return their values. An error is raised as soon as it occurs."""
    futures = [job.future for job in jobs]
    _wait_for(*futures)
    return [each.result() for each in futures if each.done()]


def in_parallel(
    work: Callable[[Item], Value], items: Iterable[Item], most: int | None = None
) -> list[Value]:
    """Call `work` on each item, `most` at once, and return the values in the items' order."""
    planned = [(item, Job[Value]()) for item in items]
    pending = iter(planned)

    def take_items() -> None:
        for item, job in pending:
            job.run(partial(work, item))
            if job.future.exception():
                list(pending)  # so that nobody starts on the rest

    with Jobs() as jobs:
        for _ in range(min(most or jobs_at_once(), len(planned)) - 1):
            jobs.start(take_items)
        take_items()
        return results_of(job for _, job in planned)


class Memo(Generic[Key, Value]):
    """Values that are computed once each. A job that asks for one in the making waits."""

    def __init__(self) -> None:
        self._jobs: dict[Key, Job[Value]] = {}

    def get(self, key: Key, compute: Callable[[], Value]) -> Value:
        """Return the key's value, or raise what computing it raised."""
        mine = Job[Value]()
        job = self._jobs.setdefault(key, mine)
        if job is mine:
            mine.run(partial(self._compute, key, compute))
        try:
            return job.result()
        except CancelledError:
            if job is mine:
                raise
            raise_if_cancelled()
            return self.get(key, compute)  # only the job that began it was cancelled

    def _compute(self, key: Key, compute: Callable[[], Value]) -> Value:
        try:
            return compute()
        except CancelledError:
            del self._jobs[key]
            raise
