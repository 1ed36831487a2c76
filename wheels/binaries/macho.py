"""Mach-O, thin or universal."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from tftool.wheels.binaries.model import (
    MOST_ENTRIES,
    Binary,
    Source,
    string,
    symbol_names,
    table,
    unpack,
)
from tftool.wheels.binaries.signature import signature_fault

_THIN = {b"\xcf\xfa\xed\xfe": 32, b"\xce\xfa\xed\xfe": 28}  # the size of the header
_UNIVERSAL = {b"\xca\xfe\xba\xbe": ">8xI8x", b"\xca\xfe\xba\xbf": ">8xQ16x"}  # a slice's entry
MAGIC = (*_THIN, *_UNIVERSAL)

_CPUS = {7: "i386", 0x1000007: "x86_64", 0x100000C: "arm64"}
_EXECUTABLE, _DYLIB, _BUNDLE = 2, 6, 8
_SYMTAB, _VERSION_MIN_MACOSX, _BUILD_VERSION = 0x2, 0x24, 0x32
_ID_DYLIB, _CODE_SIGNATURE, _RPATH = 0xD, 0x1D, 0x8000001C
_LOAD_DYLIB = (0xC, 0x8000001F, 0x80000023)  # plain, re-exported and upward
_LOAD_WEAK_DYLIB = 0x80000018
_MACOS, _UNDEFINED_EXTERNAL, _DEFINED, _VISIBILITY, _WEAK = 1, 0x01, 0x0E, 0x11, 0x40
_NAMES_LIBRARIES = 0x80  # without this flag, no symbol says which library it comes from
_NO_LIBRARY = {0, 0xFE}  # what linkers write in place of a library's number, if none has the symbol
_OLDEST_JAVA = 45


def read(source: Source, symbols: bool) -> Iterator[Binary]:
    """Yield a binary for each architecture in a Mach-O file."""
    starts = [0]
    if layout := _UNIVERSAL.get(source.read(0, 4)):
        # A Java class has the same magic, and its version where the count would be.
        [count] = unpack(source, ">I", 4)
        if count >= _OLDEST_JAVA:
            return
        starts = [row[0] for row in table(source, layout, 8, count)]
    slices = []
    for start in starts:
        magic, cpu, kind = unpack(source, "<4sI4xI", start)
        if magic in _THIN and cpu in _CPUS and kind in (_EXECUTABLE, _DYLIB, _BUNDLE):
            slices.append(_Slice(source, start, symbols))
    for each in slices:
        others = [other for other in slices if other is not each]
        lost = {name: origin for other in others for name, origin in each.lost_beside(other)}
        yield replace(each.binary, lost_symbols=lost)


class _Slice:
    def __init__(self, source: Source, start: int, symbols: bool) -> None:
        self._source, self._start = source, start
        magic, cpu, kind, commands, flags = unpack(source, "<4sI4xII4xI", start)
        self._names_libraries = bool(flags & _NAMES_LIBRARIES)
        self._symbol_layout = "<IBxH8x" if _THIN[magic] == 32 else "<IBxH4x"
        self._symbol_table: tuple[int, ...] = (0, 0, 0)
        self._linked: list[str] = []
        offset, version, sdk = start + _THIN[magic], 0, 0
        needed, rpath = list[str](), list[str]()
        install_name = signature = None
        for _ in range(min(commands, MOST_ENTRIES)):
            command, size = unpack(source, "<II", offset)
            if command == _VERSION_MIN_MACOSX:
                version, sdk = unpack(source, "<II", offset + 8)
            elif command == _BUILD_VERSION and unpack(source, "<I", offset + 8) == (_MACOS,):
                version, sdk = unpack(source, "<II", offset + 12)
            elif command in (*_LOAD_DYLIB, _LOAD_WEAK_DYLIB):
                self._linked.append(self._path_in(offset))
                needed += self._linked[-1:] if command in _LOAD_DYLIB else []
            elif command == _RPATH:
                rpath.append(self._path_in(offset))
            elif command == _ID_DYLIB:
                install_name = self._path_in(offset)
            elif command == _CODE_SIGNATURE:
                [signature] = unpack(source, "<I", offset + 8)
            elif command == _SYMTAB and symbols:
                self._symbol_table = unpack(source, "<III", offset + 8)
            offset += size
        listed = [f"LC_RPATH {path}" for path in rpath]
        listed += [f"LC_LOAD_DYLIB {path}" for path in self._linked]
        is_arm64 = _CPUS[cpu] == "arm64"
        self.binary = Binary(
            "Mach-O",
            _CPUS[cpu],
            is_library=kind != _EXECUTABLE,
            needed=tuple(needed),
            imports=self._imported_from(self._undefined.keys() - self._bundled.keys()),
            soname=install_name,
            rpath=tuple(rpath),
            minimum_os=(version >> 16, version >> 8 & 0xFF) if version else None,
            signature_fault=signature_fault(source, start, signature) if is_arm64 else "",
            sdk=sdk >> 16,
            repeated_commands=tuple(each for each, count in Counter(listed).items() if count > 1),
        )

    def lost_beside(self, other: "_Slice") -> Iterator[tuple[str, str]]:
        """Yield each symbol that only the other slice has a source for, with that source."""
        unbound = self._imported_from(_NO_LIBRARY) - other.binary.imports
        if not unbound or not self._names_libraries:
            return
        for number, library in other._bundled.items():
            yield from ((name, library) for name in unbound & other._imported_from({number}))
        defined = (at for at, kind, _ in other._symbols() if kind & ~_VISIBILITY == _DEFINED)
        yield from ((name, "") for name in unbound & symbol_names(self._source, defined))

    @cached_property
    def _bundled(self) -> dict[int, str]:
        """The linked libraries that are neither the system's nor Python, by their number."""
        linked = enumerate(self._linked, 1)
        return {n: path for n, path in linked if path[:1] == "@" and "python" not in path.lower()}

    @cached_property
    def _undefined(self) -> dict[int, list[int]]:
        """Where the names of the undefined symbols lie, by the number of their library."""
        undefined: dict[int, list[int]] = {}
        for at, kind, flags in self._symbols():
            if kind == _UNDEFINED_EXTERNAL and not flags & _WEAK:
                undefined.setdefault(flags >> 8, []).append(at)
        return undefined

    def _imported_from(self, libraries: set[int]) -> frozenset[str]:
        offsets = (at for number in libraries for at in self._undefined.get(number, ()))
        return symbol_names(self._source, offsets)

    def _symbols(self) -> Iterator[tuple[int, int, int]]:
        """Yield where each symbol's name lies, after its leading underscore, its kind and flags."""
        first, count, strings = self._symbol_table
        rows = table(self._source, self._symbol_layout, self._start + first, count)
        return ((self._start + strings + name + 1, kind, flags) for name, kind, flags in rows)

    def _path_in(self, command: int) -> str:
        return string(self._source, command + unpack(self._source, "<I", command + 8)[0], 1024)
