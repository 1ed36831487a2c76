"""A Mach-O slice's code signature. Only the hashes of its pages are checked, not who signed it."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from tftool.wheels.binaries.model import Source, table, unpack

_SIGNATURE, _CODE_DIRECTORY = b"\xfa\xde\x0c\xc0", b"\xfa\xde\x0c\x02"
_ALGORITHMS = {1: hashlib.sha1, 2: hashlib.sha256, 3: hashlib.sha256, 4: hashlib.sha384}
_MOST_BLOBS = 64
_BLOCK_BITS = 20


class _Directory(NamedTuple):
    """The list of a slice's page hashes. A signature may hold one for each algorithm."""

    hashes_offset: int
    pages: int
    signed_size: int
    hash_size: int
    algorithm: int
    page_bits: int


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
    digest, page_size = _ALGORITHMS[directory.algorithm], 2**directory.page_bits
    end = min(start + directory.signed_size, source.size)
    for position in range(start, end, 2**_BLOCK_BITS):
        block = memoryview(source.read(position, min(2**_BLOCK_BITS, end - position)))
        pages = (block[at : at + page_size] for at in range(0, len(block), page_size))
        yield b"".join(digest(page).digest()[: directory.hash_size] for page in pages)
