"""Read and write the text chunks of a PNG file."""

import struct
import zlib
from collections.abc import Iterator

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_HEADER_END = len(SIGNATURE) + 25  # the signature and the IHDR chunk, which must come first


def text_chunks(png: bytes) -> Iterator[tuple[bytes, bytes, bool]]:
    """Yield each text chunk's key, its content, and whether the content is compressed."""
    position = len(SIGNATURE)
    while position + 8 <= len(png):
        # A chunk is its size, its kind, its data and a checksum. All but the data are 4 bytes.
        size, kind = struct.unpack_from(">I4s", png, position)
        if kind in (b"tEXt", b"zTXt"):
            key, _, content = png[position + 8 : position + 8 + size].partition(b"\0")
            is_compressed = kind == b"zTXt"
            if is_compressed:
                content = content[1:]  # the first byte names the compression method
            yield key, content, is_compressed
        position += size + 12


def with_text(png: bytes, key: str, text: str) -> bytes:
    """Return the PNG with one more text chunk. The key and the text must be ASCII."""
    body = f"tEXt{key}\0{text}".encode("ascii")
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return png[:_HEADER_END] + chunk + png[_HEADER_END:]
