"""Reading one member of a zip archive as a stream, and afterwards at any offset.

A binary's tables lie anywhere in a member that may unpack to a gigabyte. The one pass that hashes
it also saves the decompressor's state now and then, so a later read restarts from close by.
"""

import struct
from collections.abc import Iterator
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipInfo

from zlib_ng import zlib_ng

from tftool.system.files import read_at
from tftool.tasks import raise_if_cancelled

_BLOCK = 1 << 20
_INPUT = 1 << 19  # each step needs the GIL, for which it may have to wait
_MOST_RESTARTS = 256
_MOST_CACHED_BLOCKS = 8
_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _SIZES_FOLLOW_DATA, _UTF8_NAME = 0x1, 0x8, 0x800
_ZIP64 = 0xFFFFFFFF


class Member:
    """One file in a zip archive. Its methods raise `BadZipFile` for any damage."""

    def __init__(self, descriptor: int, info: ZipInfo) -> None:
        self.size = info.file_size
        self._descriptor, self._info = descriptor, info
        self._start = _data_offset(descriptor, info)
        self.end = self._start + info.compress_size
        self._restarts: dict[int, tuple[int, Any]] = {}
        self._cache: dict[int, bytes] = {}

    def blocks(self) -> Iterator[bytes]:
        """Yield the whole content, and check it against the declared size and CRC."""
        size = crc = 0
        for block in self._blocks_from(0):
            size, crc = size + len(block), zlib_ng.crc32(block, crc)
            if size > self.size:
                raise BadZipFile("it unpacks to more than its declared size")
            if size == len(block):
                self._cache[0] = block
            yield block
        if (size, crc) != (self.size, self._info.CRC):
            raise BadZipFile("its content does not match its declared size and CRC")

    def read(self, offset: int, size: int) -> bytes:
        """Return `size` bytes from `offset`, or fewer at the end of the member."""
        end = min(offset + size, self.size)
        if not 0 <= offset < end:
            return b""
        numbers = range(offset // _BLOCK, (end - 1) // _BLOCK + 1)
        return b"".join(
            self._block(n)[max(0, offset - n * _BLOCK) : end - n * _BLOCK] for n in numbers
        )

    def _block(self, number: int) -> bytes:
        if number not in self._cache:
            if len(self._cache) >= _MOST_CACHED_BLOCKS:
                del self._cache[next(iter(self._cache))]
            self._cache[number] = next(self._blocks_from(number), b"")
        return self._cache[number]

    def _blocks_from(self, first: int) -> Iterator[bytes]:
        if self._info.compress_type == ZIP_STORED:
            for position in range(self._start + first * _BLOCK, self.end, _BLOCK):
                yield self._raw(position, _BLOCK)
            return
        number = max((n for n in self._restarts if n <= first), default=0)
        position, saved = self._restarts.get(number, (self._start, None))
        inflater: Any = saved.copy() if saved else zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
        while not inflater.eof:
            if number and number % (1 + self.size // _BLOCK // _MOST_RESTARTS) == 0:
                self._restarts.setdefault(number, (position, inflater.copy()))
            position, block = self._inflate_block(inflater, position)
            if number >= first:
                yield block
            number += 1

    def _inflate_block(self, inflater: Any, position: int) -> tuple[int, bytes]:
        parts, missing = [], _BLOCK
        while missing and not inflater.eof:
            data = self._raw(position, _INPUT)
            try:
                parts.append(inflater.decompress(data, missing))
            except zlib_ng.error as error:  # type: ignore[misc]
                raise BadZipFile(f"it does not decompress ({error})") from error
            if not (data or parts[-1] or inflater.eof):
                raise BadZipFile("its compressed data ends early")
            position += len(data) - len(inflater.unconsumed_tail)
            missing -= len(parts[-1])
        return position, b"".join(parts)

    def _raw(self, position: int, size: int) -> bytes:
        raise_if_cancelled()
        return read_at(self._descriptor, max(0, min(size, self.end - position)), position)


def _data_offset(descriptor: int, info: ZipInfo) -> int:
    """Return where a member's data starts, after checking that its two headers agree.

    Some installers read the local header and some the central one.
    """
    name = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF8_NAME else "cp437")
    header = read_at(descriptor, _LOCAL_HEADER.size + len(name), info.header_offset)
    if len(header) < _LOCAL_HEADER.size or not header.startswith(b"PK\3\4"):
        raise BadZipFile("its local header is missing")
    _, flags, method, crc, packed, size, name_size, extra_size = _LOCAL_HEADER.unpack_from(header)
    if (flags | info.flag_bits) & _ENCRYPTED:
        raise BadZipFile("it is encrypted")
    agree = (name_size, header[_LOCAL_HEADER.size :], method) == (
        len(name),
        name,
        info.compress_type,
    )
    if not flags & _SIZES_FOLLOW_DATA:
        agree &= crc == info.CRC
        agree &= packed in (info.compress_size, _ZIP64) and size in (info.file_size, _ZIP64)
    if not agree:
        raise BadZipFile("its local and central headers disagree")
    return int(info.header_offset + len(header) + extra_size)
