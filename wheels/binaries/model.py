"""The facts that every binary format gives, and the reading that all of them share."""

import os
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal, Protocol

from tftool.system.files import read_at

MOST_ENTRIES = 65536
"""The limit for any table other than symbols. Real tables have at most hundreds of entries."""


class MalformedBinaryError(Exception):
    """A file starts like a binary, but the loader would refuse it."""


@dataclass(frozen=True)
class Binary:
    """A program or a library for one architecture, and what it needs in order to load."""

    format: Literal["ELF", "Mach-O", "PE"]
    architecture: str
    """The processor, spelt as in wheel tags for that platform."""
    is_library: bool
    needed: tuple[str, ...] = ()
    imports: frozenset[str] = frozenset()
    """Undefined symbols that are not weak, and that Python or the system may have to supply.

    Empty unless they were asked for.
    """
    soname: str | None = None
    """The name by which it is known once it is loaded: a SONAME, or an install name."""
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    versions: dict[str, list[str]] = field(default_factory=dict)
    """The symbol versions that it needs from each library."""
    loader: str = ""
    executable_stack: bool = False
    minimum_os: tuple[int, int] | None = None
    largest_page: int | None = None
    """The largest page size at which an ELF file's segments can be mapped."""
    toolset: tuple[int, ...] = ()
    """The version of the linker that made a PE file."""
    isa_level: int = 1
    """The level of x86-64, from 1 to 4, that an ELF file is marked as needing."""
    signature_fault: str = ""
    """Why macOS would refuse an arm64 slice's signature."""
    sdk: int = 0
    """The major version of the SDK that a Mach-O slice was linked with, or 0 if it names none."""
    repeated_commands: tuple[str, ...] = ()
    """The search paths and the libraries that a Mach-O slice lists more than once."""
    lost_symbols: dict[str, str] = field(default_factory=dict)
    """What a Mach-O slice leaves undefined, although another slice has it.

    Each maps to the library from which the other slice takes it, or to "" if that one defines it.
    """


class Source(Protocol):
    """Bytes that can be read at any offset, such as a member of a zip archive."""

    size: int

    def read(self, offset: int, size: int) -> bytes:
        """Return `size` bytes from `offset`, or fewer at the end."""


class FileSource:
    """An open file as a `Source`."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, os.fstat(file.fileno()).st_size

    def read(self, offset: int, size: int) -> bytes:
        """Return `size` bytes from `offset`, or fewer at the end."""
        return read_at(self._file.fileno(), size, offset)


def unpack(source: Source, layout: str, offset: int) -> tuple[Any, ...]:
    """Read one `struct` layout at an offset."""
    return struct.unpack(layout, source.read(offset, struct.calcsize(layout)))


def table(source: Source, layout: str, offset: int, count: int) -> Iterator[tuple[Any, ...]]:
    """Yield `count` rows of a `struct` layout, starting at an offset."""
    size, batch = struct.calcsize(layout), 4096
    if offset + count * size > source.size:
        raise MalformedBinaryError("it is truncated")
    for first in range(0, count, batch):
        data = source.read(offset + first * size, min(batch, count - first) * size)
        yield from struct.iter_unpack(layout, data)


def string(source: Source, offset: int, limit: int = 65536) -> str:
    """Read the NUL-terminated string at an offset."""
    return source.read(offset, limit).partition(b"\0")[0].decode(errors="replace")


def symbol_names(source: Source, offsets: Iterable[int]) -> frozenset[str]:
    """Read the names at these offsets, cut to 100 characters, which any C name fits.

    They are read in file order, since a compressed source is slow to go backwards.
    """
    return frozenset(string(source, offset, 100) for offset in sorted(offsets))
