"""What a gate records besides its results, so that a run can be understood and repeated."""

import datetime
import platform
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.metadata import version

from tftool.progress import Event, Progress
from tftool.results import Attachment, Environment, Result, Status, Step
from tftool.smoke.bats.install import VERSION as BATS_VERSION
from tftool.text import printable
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import Interpreter

_MOST_PARTS = 12


class Timeline:
    """A `Progress` that notes each step, and passes the news on."""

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
    """Those that can change a verdict. A bats on PATH may be another than the pinned one."""
    names = ("tftool", "uv", "pip", "auditwheel", "ruff")
    found = {name: version(name) for name in names}
    return found | {"python": platform.python_version(), "pinned-bats": BATS_VERSION}


def environments(
    results: Iterable[Result], interpreters: Sequence[Interpreter]
) -> tuple[Environment, ...]:
    full = {each.label: each.markers["python_full_version"] for each in interpreters}
    return tuple(
        Environment(
            each.artifact or "",
            each.python or "",
            full[each.python or ""],
            tuple(each.detail.split()),
        )
        for each in results
        if each.id == "install.wheel" and each.status is Status.PASS
    )


def space(wheel: Wheel) -> Attachment:
    """The packed size of its largest parts. A folder is opened while it is over a quarter."""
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
