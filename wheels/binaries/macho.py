"""Mach-O, thin or universal."""

from collections.abc import Iterator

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
_MACOS, _UNDEFINED_EXTERNAL, _WEAK = 1, 0x01, 0x40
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
    for start in starts:
        magic, cpu, kind = unpack(source, "<4sI4xI", start)
        if magic in _THIN and cpu in _CPUS and kind in (_EXECUTABLE, _DYLIB, _BUNDLE):
            yield _read_slice(source, start, symbols)


def _read_slice(source: Source, start: int, symbols: bool) -> Binary:
    magic, cpu, kind, commands = unpack(source, "<4sI4xII", start)
    header = _THIN[magic]
    offset, version, undefined = start + header, 0, dict[int, int]()
    linked, needed, rpath = list[str](), list[str](), list[str]()
    install_name = signature = None

    def path_in(command: int) -> str:
        return string(source, command + unpack(source, "<I", command + 8)[0], 1024)

    for _ in range(min(commands, MOST_ENTRIES)):
        command, size = unpack(source, "<II", offset)
        if command == _VERSION_MIN_MACOSX:
            [version] = unpack(source, "<I", offset + 8)
        elif command == _BUILD_VERSION and unpack(source, "<I", offset + 8) == (_MACOS,):
            [version] = unpack(source, "<I", offset + 12)
        elif command in (*_LOAD_DYLIB, _LOAD_WEAK_DYLIB):
            linked.append(path_in(offset))
            needed += linked[-1:] if command in _LOAD_DYLIB else []
        elif command == _RPATH:
            rpath.append(path_in(offset))
        elif command == _ID_DYLIB:
            install_name = path_in(offset)
        elif command == _CODE_SIGNATURE:
            [signature] = unpack(source, "<I", offset + 8)
        elif command == _SYMTAB and symbols:
            first, count, strings = unpack(source, "<III", offset + 8)
            rows = table(source, "<IBxH8x" if header == 32 else "<IBxH4x", start + first, count)
            # Each C name has a leading underscore. The flags end in the number of its library.
            undefined = {
                start + strings + name + 1: flags >> 8
                for name, type_, flags in rows
                if type_ == _UNDEFINED_EXTERNAL and not flags & _WEAK
            }
            symbols = False
        offset += size
    bundled = {
        n for n, path in enumerate(linked, 1) if path[:1] == "@" and "python" not in path.lower()
    }
    imports = symbol_names(
        source, (at for at, number in undefined.items() if number not in bundled)
    )
    minimum = (version >> 16, version >> 8 & 0xFF) if version else None
    return Binary(
        "Mach-O",
        _CPUS[cpu],
        is_library=kind != _EXECUTABLE,
        needed=tuple(needed),
        imports=imports,
        soname=install_name,
        rpath=tuple(rpath),
        minimum_os=minimum,
        signature_fault=signature_fault(source, start, signature) if _CPUS[cpu] == "arm64" else "",
    )
