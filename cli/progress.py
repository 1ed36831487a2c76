"""Progress on standard error: live bars on a terminal, plain lines anywhere else."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tftool.cli.github import defuse
from tftool.progress import Event, Progress
from tftool.text import printable


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Give a `Progress` that writes to standard error until the block ends."""
    if sys.stderr.isatty():
        with _live_progress() as progress:
            yield progress
    else:
        yield _plain_progress


def _line(event: Event) -> str:
    endings = {
        "start": " ...",
        "end": f": {event.seconds:.1f} s",
        "abort": f": stopped after {event.seconds:.1f} s",
    }
    return defuse(printable(event.title + endings.get(event.kind, "")))


def _plain_progress(event: Event) -> None:
    if event.kind != "advance":
        sys.stderr.write(_line(event) + "\n")


@contextmanager
def _live_progress() -> Iterator[Progress]:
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
                display.console.print(Text(_line(event), style="dim"), soft_wrap=True)

    with display:
        yield show
