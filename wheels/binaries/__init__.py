"""What native code needs in order to load, read from its headers on any host."""

import struct

from tftool.wheels.binaries import elf, macho, pe
from tftool.wheels.binaries.model import Binary, MalformedBinaryError, Source

__all__ = ["UNREADABLE_BINARY", "Binary", "MalformedBinaryError", "read_binaries"]

UNREADABLE_BINARY = (MalformedBinaryError, LookupError, OSError, OverflowError, struct.error)
"""All that the functions in `elf` raise for a damaged file. The audit reports such a file."""


def read_binaries(start: bytes, source: Source, *, symbols: bool) -> list[Binary]:
    """Return a binary for each architecture in a file, whose first four bytes are `start`."""
    for reader in (elf, macho, pe):
        if start.startswith(reader.MAGIC):
            try:
                return list(reader.read(source, symbols))
            except (struct.error, LookupError) as error:
                raise MalformedBinaryError("its headers point outside the file") from error
    return []
