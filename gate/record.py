"""What a gate records besides its results, so that a run can be understood and repeated."""

import datetime
import platform
import time
from collections import Counter
from importlib.metadata import version

from tftool.progress import Event, Progress
from tftool.results import Attachment, Step
from tftool.smoke.bats.install import VERSION as BATS_VERSION
from tftool.text import printable
from tftool.wheels.archive.wheel import Wheel

_MOST_PARTS = 12


class Timeline:
    """A `Progress` that records each step, and passes every event on."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._start = progress, time.monotonic()
        self.started = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self.steps: list[Step] = []

    def __call__(self, event: Event) -> None:
        if event.kind in ("end", "abort"):
            start = max(0, time.monotonic() - self._start - event.seconds)
            self.steps.append(
                Step(printable(event.title), round(start, 3), round(event.seconds, 3))
            )
        self._progress(event)


def tool_versions() -> dict[str, str]:
    """Return the versions of the tools that can change a verdict.

    For bats this is the version that tftool installs. One on PATH may differ.
    """
    names = ("tftool", "uv", "pip", "auditwheel", "ruff")
    found = {name: version(name) for name in names}
    return found | {"python": platform.python_version(), "pinned-bats": BATS_VERSION}


def space(wheel: Wheel) -> Attachment:
    """Return the packed sizes of a wheel's largest parts.

    A folder that takes over a quarter of the wheel is shown by its contents instead.
    """
    members = [(member.filename, member.compress_size) for member in wheel.members]
    total, opened = sum(size for _, size in members), {""}
    while True:
        parts = Counter[str]()
        for path, size in members:
            end = 0
            while path[:end] in opened and end < len(path):
                end = path.find("/", end) + 1 or len(path)
            parts[path[:end]] += size
        large = {name for name, size in parts.items() if name.endswith("/") and size * 4 > total}
        if not large - opened or len(opened) > 8:
            break
        opened |= large
    sizes = {printable(name): size for name, size in parts.most_common(_MOST_PARTS)}
    rest = {"the rest": total - sum(sizes.values())} if len(parts) > _MOST_PARTS else {}
    return Attachment("space", printable(wheel.path.name), sizes=sizes | rest)
