"""The last line of a Mermaid or DOT file, which shows whether a person has edited the rest."""

import re
import zlib

_LINE = re.compile(r"(?m)^(?:%%|//) tftool's checksum: (\w+)\s*")


def with_checksum(text: str, comment: str) -> str:
    """Return the text with its checksum in a last line, which starts with `comment`."""
    return f"{text}{comment} tftool's checksum: {checksum_of(text)}\n"


def split_checksum(content: bytes) -> tuple[str, str | None]:
    """Return a file's text without that line, and the checksum that it states."""
    text = content.decode("utf-8-sig", errors="replace")
    stated = _LINE.search(text)
    return _LINE.sub("", text), stated[1] if stated else None


def checksum_of(text: str) -> str:
    """Return a checksum that line ends, blank lines and spaces around a line do not change."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return format(zlib.crc32("\n".join(lines).encode()), "08x")
