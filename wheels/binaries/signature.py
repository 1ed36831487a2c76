"""A Mach-O slice's code signature. Only the hashes of its pages are checked, not who signed it."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from tftool.wheels.binaries.model import Source, table, unpack

_SIGNATURE, _CODE_DIRECTORY = b"\xfa\xde\x0c\xc0", b"\xfa\xde\x0c\x02"
_ALGORITHMS = {1: hashlib.sha1, 2: hashlib.sha256, 3: hashlib.sha256, 4: hashlib.sha384}
_MOST_BLOBS = 64
_BLOCK_BITS = 20
_THIN_ARM64 = b"\xcf\xfa\xed\xfe\x0c\0\0\x01"
_USUAL_KIND = (32, 2, 12)  # whole SHA-256 hashes of pages of 4 KiB


class _Directory(NamedTuple):
    """The list of a slice's page hashes. A signature may hold one for each algorithm."""

    hashes_offset: int
    pages: int
    signed_size: int
    hash_size: int
    algorithm: int
    page_bits: int


class PageHashingSource:
    """A source that is shown its blocks as they are first read, and hashes its pages then.

    That saves inflating a large library twice. It serves only the usual kind of signature.
    """

    def __init__(self, source: Source) -> None:
        self._source, self.size = source, source.size
        self.block_hashes: list[bytes] = []
        self._is_arm64 = False

    def read(self, offset: int, size: int) -> bytes:
        """Return `size` bytes from `offset`, or fewer at the end."""
        return self._source.read(offset, size)

    def feed(self, block: bytes) -> None:
        """Take the next block. All but the last must have one mebibyte."""
        if not self.block_hashes:
            self._is_arm64 = block.startswith(_THIN_ARM64)
        self.block_hashes.append(_hash_pages(block, *_USUAL_KIND) if self._is_arm64 else b"")


def signature_fault(source: Source, start: int, signature: int | None) -> str:
    """Say what is wrong with the signature of the slice at `start`, or return ""."""
    if signature is None:
        return "it has no code signature"
    directories = list(_directories(source, start + signature))
    if not directories:
        return "its code signature is damaged"
    directory = max(directories, key=lambda each: each.hash_size)
    signed = source.read(directory.hashes_offset, directory.pages * directory.hash_size)
    if b"".join(_page_hashes(source, start, directory)) != signed:
        return "it was changed after its code signature was made"
    return ""


def _directories(source: Source, signature: int) -> Iterator[_Directory]:
    if source.read(signature, 4) != _SIGNATURE:
        return
    [count] = unpack(source, ">8xI", signature)
    for (offset,) in table(source, ">4xI", signature + 12, min(count, _MOST_BLOBS)):
        blob = signature + offset
        if source.read(blob, 4) == _CODE_DIRECTORY:
            hashes, *fields = unpack(source, ">16xI8xIIBBxB", blob)
            found = _Directory(blob + hashes, *fields)
            if found.algorithm in _ALGORITHMS and 12 <= found.page_bits <= _BLOCK_BITS:
                yield found


def _page_hashes(source: Source, start: int, directory: _Directory) -> Iterator[bytes]:
    """Yield the hashes that the pages have now, joined for each block that is read."""
    kind = directory.hash_size, directory.algorithm, directory.page_bits
    known = source.block_hashes if isinstance(source, PageHashingSource) else []
    end, block_size = min(start + directory.signed_size, source.size), 2**_BLOCK_BITS
    for number, position in enumerate(range(start, end, block_size)):
        size = min(block_size, end - position)
        if (start, size, kind) == (0, block_size, _USUAL_KIND) and known and known[number]:
            yield known[number]
        else:
            yield _hash_pages(source.read(position, size), *kind)


def _hash_pages(block: bytes, hash_size: int, algorithm: int, page_bits: int) -> bytes:
    view, page_size = memoryview(block), 2**page_bits
    pages = (view[at : at + page_size] for at in range(0, len(block), page_size))
    return b"".join(_ALGORITHMS[algorithm](page).digest()[:hash_size] for page in pages)
