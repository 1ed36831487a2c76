"""ELF, read as the dynamic loader reads it: by segments, since sections may be stripped."""

import math
import struct
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from tftool.wheels.binaries.model import (
    MOST_ENTRIES,
    Binary,
    MalformedBinaryError,
    Source,
    string,
    symbol_names,
    table,
    unpack,
)

MAGIC = b"\x7fELF"

_EXECUTABLE, _SHARED = 2, 3
_LOAD, _DYNAMIC, _INTERPRETER, _GNU_STACK = 1, 2, 3, 0x6474E551
_NEEDED, _HASH, _STRTAB, _SYMTAB, _SONAME, _RPATH, _RUNPATH = 1, 4, 5, 6, 14, 15, 29
_GNU_HASH, _FLAGS_1, _VERNEED, _VERNEEDNUM = 0x6FFFFEF5, 0x6FFFFFFB, 0x6FFFFFFE, 0x6FFFFFFF
_IS_PIE, _WEAK_VERSION, _GLOBAL, _FUNCTION = 0x8000000, 2, 1, 2
_IS_CODE = 1
_NOTE, _GNU_PROPERTY, _PROPERTY_NOTE, _X86_ISA_1_NEEDED = 4, 0x6474E553, 5, 0xC0008002
_MOST_SAMPLES = 200
_MACHINES = {
    3: "i686",
    21: "ppc64",
    22: "s390x",
    40: "armv7l",
    62: "x86_64",
    183: "aarch64",
    243: "riscv64",
    258: "loongarch64",
}


class _Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    size: int
    alignment: int


def read(source: Source, symbols: bool) -> Iterator[Binary]:
    """Yield the one binary in an ELF file. With `symbols`, also read what it imports."""
    file = _ElfFile(source)
    # Object files, and code for GPUs and other devices, are data to the loader.
    if file.kind not in (_EXECUTABLE, _SHARED) or file.machine not in _MACHINES:
        return
    segments = {segment.kind: segment for segment in file.segments}
    architecture = _MACHINES[file.machine]
    loader, stack = segments.get(_INTERPRETER), segments.get(_GNU_STACK)
    is_program = bool(file.tags.get(_FLAGS_1, 0) & _IS_PIE or (loader and _SONAME not in file.tags))
    yield Binary(
        "ELF",
        "ppc64le" if (architecture, file.order) == ("ppc64", "<") else architecture,
        is_library=file.kind == _SHARED and bool(file.tags) and not is_program,
        needed=file.strings(_NEEDED),
        imports=file.imports() if symbols else frozenset(),
        soname=next(iter(file.strings(_SONAME)), None),
        rpath=tuple(folder for path in file.strings(_RPATH) for folder in path.split(":")),
        runpath=tuple(folder for path in file.strings(_RUNPATH) for folder in path.split(":")),
        versions=dict(file.versions()),
        loader=string(source, loader.offset, loader.size % 4096) if loader else "",
        # On x86, a binary without a GNU_STACK header gets an executable stack.
        executable_stack=bool(stack.flags & 1) if stack else architecture in ("i686", "x86_64"),
        largest_page=file.largest_page(),
        isa_level=file.isa_level() if architecture == "x86_64" else 1,
    )


def some_exported_functions(source: Source) -> frozenset[str]:
    """Return a sample of the functions that an ELF library defines for others."""
    return _ElfFile(source).some_exports()


def defined_symbols(source: Source, names: Iterable[str]) -> set[str]:
    """Return those of the names that an ELF library defines for others."""
    return set(filter(_ElfFile(source).defines, names))


def code_ranges(source: Source) -> list[range]:
    """Return the offsets in an ELF file that hold machine code."""
    loaded = (each for each in _ElfFile(source).segments if each.kind == _LOAD)
    return [range(s.offset, s.offset + s.size) for s in loaded if s.flags & _IS_CODE]


class _ElfFile:
    def __init__(self, source: Source) -> None:
        self.source = source
        width, order = unpack(source, "BB", 4)
        self.wide, self.order = width == 2, ">" if order == 2 else "<"
        header = "HH12xQ16xH" if self.wide else "HH8xI12xH"
        self.kind, self.machine, offset, count = unpack(source, self.order + header, 16)
        if self.wide:
            rows = table(source, self.order + "IIQQ8xQ8xQ", offset, count)
            self.segments = [_Segment(*row) for row in rows]
        else:
            rows = table(source, self.order + "III4xI4xII", offset, count)
            self.segments = [
                _Segment(row[0], row[4], row[1], row[2], row[3], row[5]) for row in rows
            ]

    @cached_property
    def tags(self) -> dict[int, int]:
        return dict(self.entries)

    @cached_property
    def entries(self) -> list[tuple[int, int]]:
        """The tags and values in the dynamic segment."""
        if any(
            s.kind == _LOAD and s.size and s.offset + s.size > self.source.size
            for s in self.segments
        ):
            raise MalformedBinaryError("it is truncated")
        layout, size = ("QQ", 16) if self.wide else ("II", 8)
        for segment in self.segments:
            if segment.kind == _DYNAMIC and segment.size:
                count = min(segment.size // size, MOST_ENTRIES)
                rows = table(self.source, self.order + layout, segment.offset, count)
                return [(tag, value) for tag, value in takewhile(lambda row: row[0], rows)]
        return []

    def largest_page(self) -> int:
        # A segment must also lie at the same place in a page of the file and a page of memory.
        loaded = (each for each in self.segments if each.kind == _LOAD)
        return math.gcd(*(math.gcd(s.alignment, s.address - s.offset) for s in loaded))

    def isa_level(self) -> int:
        """Return the highest level of x86-64 that the GNU properties ask for. Each has a bit."""
        for segment in self.segments:
            if segment.kind not in (_NOTE, _GNU_PROPERTY) or segment.alignment != 8:
                continue
            notes = self.source.read(segment.offset, min(segment.size, MOST_ENTRIES))
            note = notes.find(struct.pack("<I4s", _PROPERTY_NOTE, b"GNU"))
            _, found, value = notes[note:].partition(struct.pack("<II", _X86_ISA_1_NEEDED, 4))
            if found and value:
                return max(1, (value[0] & 0xF).bit_length())
        return 1

    def _hash_words(self, first: int, count: int) -> Iterator[int]:
        """Yield words of the old kind of hash table. On s390x alone they have 64 bits."""
        layout, size = ("Q", 8) if _MACHINES.get(self.machine) == "s390x" else ("I", 4)
        start = self._offset(_HASH) + first * size
        return (word for (word,) in table(self.source, self.order + layout, start, count))

    def _gnu_buckets(self) -> tuple[int, int]:
        """Return where the buckets of the GNU hash table start, and how many there are."""
        start = self._offset(_GNU_HASH)
        count, filter_words = unpack(self.source, self.order + "I4xI", start)
        return start + 16 + filter_words * (8 if self.wide else 4), count

    def _offset(self, tag: int) -> int:
        """Return the file offset of the table whose address a dynamic tag gives."""
        for segment in self.segments:
            if segment.kind == _LOAD and 0 <= self.tags[tag] - segment.address < segment.size:
                return self.tags[tag] - segment.address + segment.offset
        raise MalformedBinaryError("a table lies outside its segments")

    def _string(self, index: int) -> str:
        return string(self.source, self._offset(_STRTAB) + index)

    def strings(self, tag: int) -> tuple[str, ...]:
        return tuple(self._string(value) for kind, value in self.entries if kind == tag)

    def versions(self) -> Iterator[tuple[str, list[str]]]:
        if _VERNEED not in self.tags:
            return
        offset = self._offset(_VERNEED)
        for _ in range(min(self.tags[_VERNEEDNUM], len(self.entries))):
            count, library, first, following = unpack(self.source, self.order + "2xHIII", offset)
            names, item = [], offset + first
            for _ in range(min(count, 1024)):
                flags, name, step = unpack(self.source, self.order + "4xH2xII", item)
                if not flags & _WEAK_VERSION:
                    names.append(self._string(name))
                item += step
            yield self._string(library), names
            offset += following

    def imports(self) -> frozenset[str]:
        if _GNU_HASH in self.tags:  # the symbols that it does not cover come first
            [count] = unpack(self.source, self.order + "4xI", self._offset(_GNU_HASH))
        elif _HASH in self.tags:
            [count] = self._hash_words(1, 1)
        else:
            return frozenset()
        rows = self._symbols(0, count)
        names = [name for name, info, section in rows if not section and info >> 4 == _GLOBAL]
        strings = self._offset(_STRTAB)
        return symbol_names(self.source, (strings + name for name in names))

    def some_exports(self) -> frozenset[str]:
        # Each bucket of the hash table holds the index of a symbol, or 0.
        if _GNU_HASH in self.tags:
            start, count = self._gnu_buckets()
            rows = table(self.source, self.order + "I", start, min(count, _MOST_SAMPLES))
            buckets = [index for (index,) in rows]
        elif _HASH in self.tags:
            [count] = self._hash_words(0, 1)
            buckets = list(self._hash_words(2, min(count, _MOST_SAMPLES)))
        else:
            return frozenset()
        return frozenset(
            self._string(name)
            for index in buckets
            for name, info, section in self._symbols(index, 1)
            if section and info == _GLOBAL << 4 | _FUNCTION
        )

    def defines(self, name: str) -> bool:
        rows = self._symbols_that_may_be(name)
        return any(section and self._string(each) == name for each, _, section in rows)

    def _symbols_that_may_be(self, name: str) -> Iterator[tuple[int, ...]]:
        if _GNU_HASH not in self.tags:
            yield from self._symbols(0, *self._hash_words(1, 1)) if _HASH in self.tags else ()
            return
        start, count = self._gnu_buckets()
        [first_hashed] = unpack(self.source, self.order + "4xI", self._offset(_GNU_HASH))
        bucket = _gnu_hash(name) % max(count, 1)
        [first] = unpack(self.source, self.order + "I", start + 4 * bucket)
        for index in range(first, first + MOST_ENTRIES) if first else ():
            yield from self._symbols(index, 1)
            position = start + 4 * (count + index - first_hashed)
            if unpack(self.source, self.order + "I", position)[0] & 1:  # the last in its bucket
                return

    def _symbols(self, first: int, count: int) -> Iterator[tuple[int, ...]]:
        """Yield each symbol's offset in the strings, its binding and type, and its section."""
        layout, size = ("IBxH16x", 24) if self.wide else ("I8xBxH", 16)
        return table(self.source, self.order + layout, self._offset(_SYMTAB) + first * size, count)


def _gnu_hash(name: str) -> int:
    value = 5381
    for byte in name.encode():
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value
