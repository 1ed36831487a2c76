"""Machines that had a wheel and have none now."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.tags import Tag

from tftool.results import Result, Status
from tftool.text import some
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.change import Change, broken, harmless
from tftool.wheels.compare.metadata import admitted_pythons

_OLD_NAMES = {"manylinux1": "2_5", "manylinux2010": "2_12", "manylinux2014": "2_17"}
_WORDS = {
    "manylinux": ("manylinux", "glibc"),
    "musllinux": ("musllinux", "musl", "Alpine"),
    "macosx": ("macOS",),
    "win": ("Windows", "win32"),
}


@dataclass(frozen=True)
class _Platform:
    system: str
    floor: tuple[int, ...]
    machine: str

    def serves(self, other: "_Platform") -> bool:
        is_fat = self.machine == "universal2" and other.machine in ("x86_64", "arm64")
        is_same = self.system == other.system and (self.machine == other.machine or is_fat)
        return self.system == "any" or (is_same and self.floor <= other.floor)


def _platform(name: str) -> _Platform:
    name = re.sub(r"^manylinux\d+", lambda old: f"manylinux_{_OLD_NAMES.get(old[0])}", name)
    if match := re.fullmatch(r"([a-z]+)_(\d+)_(\d+)_(.+)", name):
        return _Platform(match[1], (int(match[2]), int(match[3])), match[4])
    system, _, machine = name.replace("win32", "win_32").partition("_")
    return _Platform(system, (), machine)


def _python(tag: Tag) -> str:
    """`3.11` for cp311, `3` for py3."""
    digits = re.sub(r"\D", "", tag.interpreter)
    return ".".join(filter(None, [digits[:1], digits[1:]]))


def _serves_python(new: Tag, old: Tag) -> bool:
    if (new.interpreter, new.abi) == (old.interpreter, old.abi) or new.abi == "none":
        return True
    is_stable = new.abi == "abi3" and old.interpreter.startswith("cp") and old.abi[-1] != "t"
    return is_stable and (len(new.interpreter), new.interpreter) <= (
        len(old.interpreter),
        old.interpreter,
    )


def compare_platforms(
    old: Sequence[Wheel], new: Sequence[Wheel], are_whole: bool
) -> Iterator[Change]:
    """Unless both are whole releases, a wheel for the missing machine may be elsewhere."""
    was, now = ({tag for wheel in wheels for tag in wheel.tags} for wheels in (old, new))
    # Dropping a Python is reported once, as a change of Requires-Python.
    pythons = {"3", *(python for wheel in new for python in admitted_pythons(wheel))}
    lost: dict[_Platform, list[Tag]] = {}
    for tag in sorted(was, key=str):
        platform = _platform(tag.platform)
        is_served = any(
            _serves_python(t, tag) and _platform(t.platform).serves(platform) for t in now
        )
        if not is_served and (_python(tag) in pythons or tag.abi == "abi3"):
            lost.setdefault(platform, []).append(tag)
    for platform, tags in lost.items():
        yield from _loss(platform, tags, now, pythons, are_whole)
    for name in sorted({tag.platform for tag in now} - {tag.platform for tag in was}):
        yield harmless("diff.platform", name, "A new platform tag.")


def _loss(
    platform: _Platform, tags: list[Tag], now: set[Tag], pythons: set[str], are_whole: bool
) -> Iterator[Change]:
    subject = tags[-1].platform
    offered = {_platform(tag.platform) for tag in now}
    if any(each.serves(platform) for each in offered):
        lost = sorted({tag.interpreter for tag in tags if _python(tag) in pythons})
        names = sorted({_python(tag) for tag in tags})
        message = f"There is no wheel for {some(lost)} any more."
        if not lost:
            return
    else:
        names = [subject, *_WORDS.get(platform.system, ()), platform.machine or "compiled"]
        current = some(sorted({tag.platform for tag in now}))
        message = f"No wheel installs there any more. The tags are now {current}."
    has_risen = any((p.system, p.machine) == (platform.system, platform.machine) for p in offered)
    if are_whole or (has_risen and not any(each.serves(platform) for each in offered)):
        hint = "Build that wheel again, or tell users in the release notes."
        yield broken("diff.platform", subject, message, hint, f"`{subject}`: {message}", *names)
    elif not any(each.system == "linux" for each in offered):  # not yet through auditwheel
        hint = "To decide it, compare the folders that hold all the wheels of each release."
        yield Change(Result("diff.platform", subject, Status.WARN, message, hint))
