"""Windows executables and DLLs."""

from collections.abc import Callable, Iterator

from tftool.wheels.binaries.model import MOST_ENTRIES, Binary, Source, string, table, unpack

MAGIC = b"MZ"

_MACHINES = {0x14C: "win32", 0x8664: "amd64", 0xAA64: "arm64"}
_IS_DLL, _PE32_PLUS = 0x2000, 0x20B
_IMPORTS, _DOT_NET = 1, 14


def read(source: Source, symbols: bool) -> Iterator[Binary]:
    """Yield the one binary in a PE file. With `symbols`, also read what it imports from Python."""
    header = int.from_bytes(source.read(0x3C, 4), "little")
    if source.read(header, 4) != b"PE\0\0":
        return  # many other files start with `MZ`
    machine, section_count, optional_size, flags, magic = unpack(source, "<4xHH12xHHH", header)
    wide = magic == _PE32_PLUS
    [count] = unpack(source, "<I", header + (132 if wide else 116))
    rows = table(source, "<I4x", header + (136 if wide else 120), min(count, 16))
    directories = {number: address for number, (address,) in enumerate(rows) if address}
    if machine not in _MACHINES or _DOT_NET in directories:  # an assembly runs on any processor
        return
    sections = list(table(source, "<12xIII16x", header + 24 + optional_size, section_count))

    def offset(address: int) -> int:
        for start, size, position in sections:
            if start <= address < start + size:
                return int(position + address - start)
        raise LookupError(address)

    libraries = (
        dict(_libraries(source, offset, directories[_IMPORTS])) if _IMPORTS in directories else {}
    )
    imports = [
        name
        for library, names in libraries.items()
        if symbols and library.lower().startswith("python")
        for name in _imports(source, offset, names, "<Q" if wide else "<I")
    ]
    yield Binary(
        "PE",
        _MACHINES[machine],
        is_library=bool(flags & _IS_DLL),
        needed=tuple(libraries),
        imports=frozenset(imports),
        toolset=unpack(source, "BB", header + 26),
    )


def _libraries(
    source: Source, offset: Callable[[int], int], start: int
) -> Iterator[tuple[str, int]]:
    """Yield each imported DLL, with the address of its list of names."""
    for index in range(1024):
        names, library, addresses = unpack(source, "<I8xII", offset(start) + 20 * index)
        if not library:
            return
        yield string(source, offset(library), 260), names or addresses


def _imports(
    source: Source, offset: Callable[[int], int], start: int, layout: str
) -> Iterator[str]:
    size = 8 if layout == "<Q" else 4
    for index in range(MOST_ENTRIES):
        [address] = unpack(source, layout, offset(start) + size * index)
        if not address:
            return
        if not address >> (8 * size - 1):  # the top bit marks an import by number
            yield string(source, offset(address) + 2, 100)
