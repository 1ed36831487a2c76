"""How the library tells its caller what it is doing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Event:
    """News of one step, which its title identifies. An event of kind `note` belongs to no step."""

    kind: Literal["start", "advance", "end", "abort", "note"]
    title: str
    completed: int = 0
    total: int | None = None
    seconds: float = 0.0


Progress = Callable[[Event], None]
"""Receives events, from any thread."""

Advance = Callable[[int, int | None], None]
"""Takes how much of a step is done, and of what total."""


def silent(event: Event) -> None:
    """Ignore an event. This is the default `Progress`."""


@contextmanager
def step(progress: Progress, title: str) -> Iterator[Advance]:
    """Report the start and the end of a block as one step of the work."""
    start = time.monotonic()
    progress(Event("start", title))
    try:
        yield lambda completed, total: progress(Event("advance", title, completed, total))
    except BaseException:
        progress(Event("abort", title, seconds=time.monotonic() - start))
        raise
    progress(Event("end", title, seconds=time.monotonic() - start))
