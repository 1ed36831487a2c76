"""Progress on standard error: live bars on a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat

from tftool.cli.github import defuse
from tftool.progress import Event, Progress
from tftool.text import printable, some

_PAUSES = (5.0, 10.0, 15.0, 30.0)
"""The seconds between the lines in a log. The last one repeats."""


@contextmanager
def show_progress(*, verbose: bool = False) -> Iterator[Progress]:
    """Give a `Progress` that writes to standard error. `verbose` gives each step its lines."""
    show = _live_progress if sys.stderr.isatty() else _logged_progress
    with show(verbose=verbose) as progress:
        yield progress


def _line(event: Event) -> str:
    endings = {
        "start": " ...",
        "end": f": {event.seconds:.1f} s",
        "abort": f": stopped after {event.seconds:.1f} s",
    }
    return defuse(printable(event.title + endings.get(event.kind, "")))


@contextmanager
def _logged_progress(*, verbose: bool) -> Iterator[Progress]:
    """Say now and then what is running. So short work prints nothing, and long work little."""
    running: list[str] = []
    start, is_over = time.monotonic(), threading.Event()

    def show(event: Event) -> None:
        if event.kind == "start":
            running.append(event.title)
        elif event.kind in ("end", "abort"):
            running.remove(event.title)
        if event.kind == "note" or (verbose and event.kind != "advance"):
            sys.stderr.write(_line(event) + "\n")

    def keep_telling() -> None:
        for pause in chain(_PAUSES, repeat(_PAUSES[-1])):
            if is_over.wait(pause):
                return
            titles = some(list(dict.fromkeys(running.copy())), 2) or "Still working"
            show(Event("note", f"[{time.monotonic() - start:.0f} s] {titles} ..."))

    teller = threading.Thread(target=keep_telling, daemon=True)
    teller.start()
    try:
        yield show
    finally:
        is_over.set()
        teller.join()


@contextmanager
def _live_progress(*, verbose: bool) -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console
    from rich.text import Text

    display = bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
    )
    tasks: dict[str, list[bars.TaskID]] = {}
    lock = threading.Lock()

    def show(event: Event) -> None:
        with lock:
            same_title = tasks.setdefault(event.title, [])
            if event.kind == "start":
                same_title.append(display.add_task(printable(event.title), total=None))
            elif event.kind == "advance":
                display.update(same_title[0], completed=event.completed, total=event.total)
            else:
                if event.kind != "note":
                    display.remove_task(same_title.pop())
                if verbose or event.kind == "note":
                    display.console.print(Text(_line(event), style="dim"), soft_wrap=True)

    with display:
        yield show
