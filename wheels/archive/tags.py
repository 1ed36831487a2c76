"""The parts of a wheel's tags: the platform, and the version of Python."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from packaging.tags import Tag

_OLD_NAMES = {
    "manylinux1": "manylinux_2_5",
    "manylinux2010": "manylinux_2_12",
    "manylinux2014": "manylinux_2_17",
}
_MAC_PROCESSORS = {"universal2": ("x86_64", "arm64"), "intel": ("x86_64",)}
_PLATFORM = re.compile(r"(?P<system>[a-z]+)(?P<version>(?:_\d{1,9}){0,2})(?:_(?P<machine>.+))?")


@dataclass(frozen=True)
class Platform:
    """A platform tag, such as `manylinux_2_17_x86_64`, in its three parts."""

    system: str
    """Such as `any`, `linux`, `manylinux`, `musllinux`, `macosx` or `win`."""
    version: tuple[int, ...] = ()
    """The oldest version of the system, or of its C library, that the tag promises."""
    machine: str = ""

    @property
    def is_linux(self) -> bool:
        return self.system in ("linux", "manylinux", "musllinux")

    @property
    def needs_repair(self) -> bool:
        """Whether this is a plain `linux` tag, which auditwheel has yet to replace."""
        return self.system == "linux"

    @property
    def processors(self) -> tuple[str, ...]:
        """The processors that the tag promises. A macOS tag may stand for two."""
        return _MAC_PROCESSORS.get(self.machine, (self.machine,))

    def covers(self, other: "Platform") -> bool:
        """Return whether a wheel with this tag installs wherever one with the other tag does."""
        if self.system == "any":
            return True
        has_machine = other.machine in (self.machine, *self.processors)
        return self.system == other.system and has_machine and self.version <= other.version


@cache
def parse_platform(tag: str) -> Platform:
    """Split a platform tag. A tag of an unknown form becomes a system of that name."""
    if tag == "win32":
        return Platform("win", machine="32")
    prefix, separator, rest = tag.partition("_")
    match = _PLATFORM.fullmatch(_OLD_NAMES.get(prefix, prefix) + separator + rest)
    if not match:
        return Platform(tag)
    version = tuple(map(int, match["version"].split("_")[1:]))
    return Platform(match["system"], version, match["machine"] or "")


def platforms_of(tags: Iterable[Tag]) -> set[Platform]:
    """Return the platforms that some tags name."""
    return {parse_platform(tag.platform) for tag in tags}


def python_version(tag: Tag) -> tuple[int, ...]:
    """Return the version that a tag names: (3, 11) for `cp311`, and (3,) for `py3`."""
    match = re.fullmatch(r"[a-z]+(\d)(\d{0,2})", tag.interpreter)
    return tuple(int(number) for number in match.groups() if number) if match else ()


def is_free_threaded(tag: Tag) -> bool:
    """Return whether a tag is for a CPython without the GIL, as `cp313t` and `abi3t` are."""
    return bool(re.fullmatch(r"cp\d+td?|abi3t", tag.abi))


def is_stable_abi(tag: Tag) -> bool:
    """Return whether a tag is for its Python and every later one, as `abi3` and `abi3t` are."""
    return tag.abi in ("abi3", "abi3t")
