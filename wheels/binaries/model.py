"""The facts that every binary format gives, and the reading that all of them share."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

MOST_ENTRIES = 65536
"""Of any table other than symbols. Real ones have at most hundreds."""


class MalformedBinaryError(Exception):
    pass


@dataclass(frozen=True)
class Binary:
    format: Literal["ELF", "Mach-O", "PE"]
    architecture: str
    """As wheel tags spell it on that platform."""
    is_library: bool
    needed: tuple[str, ...] = ()
    imports: frozenset[str] = frozenset()
    """Undefined symbols that are not weak. Empty unless they were asked for."""
    soname: str | None = None
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    versions: dict[str, list[str]] = field(default_factory=dict)
    """The symbol versions that it needs from each library."""
    loader: str = ""
    executable_stack: bool = False
    minimum_os: tuple[int, int] | None = None


class Source(Protocol):
    size: int

    def read(self, offset: int, size: int) -> bytes: ...


def unpack(source: Source, layout: str, offset: int) -> tuple[Any, ...]:
    return struct.unpack(layout, source.read(offset, struct.calcsize(layout)))


def table(source: Source, layout: str, offset: int, count: int) -> Iterator[tuple[Any, ...]]:
    size, batch = struct.calcsize(layout), 4096
    if offset + count * size > source.size:
        raise MalformedBinaryError("it is truncated")
    for first in range(0, count, batch):
        data = source.read(offset + first * size, min(batch, count - first) * size)
        yield from struct.iter_unpack(layout, data)


def string(source: Source, offset: int, limit: int = 65536) -> str:
    return source.read(offset, limit).partition(b"\0")[0].decode(errors="replace")


def symbol_names(source: Source, offsets: Iterable[int]) -> frozenset[str]:
    """Read in file order, which a compressed source needs. C names are short; the rest are cut."""
    return frozenset(string(source, offset, 100) for offset in sorted(offsets))
