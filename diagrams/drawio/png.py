"""The text chunks of a PNG file."""

import struct
import zlib
from collections.abc import Iterator

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_HEADER_END = len(SIGNATURE) + 25


def text_chunks(png: bytes) -> Iterator[tuple[bytes, bytes, bool]]:
    """Each one's key and content, and whether that is compressed."""
    position = len(SIGNATURE)
    while position + 8 <= len(png):
        size, kind = struct.unpack_from(">I4s", png, position)
        if kind in (b"tEXt", b"zTXt"):
            key, _, content = png[position + 8 : position + 8 + size].partition(b"\0")
            yield key, content[kind == b"zTXt" :], kind == b"zTXt"
        position += size + 12


def with_text(png: bytes, key: str, text: str) -> bytes:
    """`text` must be ASCII."""
    body = f"tEXt{key}\0{text}".encode("ascii")
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return png[:_HEADER_END] + chunk + png[_HEADER_END:]
