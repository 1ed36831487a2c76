"""What the text formats, Mermaid and DOT, share: the names of the boxes, and a checksum.

The checksum is a file's last line, and shows whether a person has edited the rest.
"""

import re
import zlib
from collections.abc import Iterator

from tftool.diagrams.graph import Graph, Group, Node

_CHECKSUM_LINE = re.compile(r"(?m)^(?:%%|//) tftool's checksum: (\w+)\s*")


def identifiers(graph: Graph) -> dict[str, str]:
    """Return a readable, distinct name for each box. A prefix keeps it from being a keyword."""
    names: dict[str, str] = {}
    uses: dict[str, int] = {}
    for each in graph.boxes:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", each.id)[:80]
        uses[stem] = uses.get(stem, 0) + 1
        prefix = "n" if uses[stem] == 1 else f"n{uses[stem]}"
        names[each.id] = f"{prefix}_{stem}"
    return names


def nested(graph: Graph) -> Iterator[tuple[int, Group | Node | None]]:
    """Yield each box with its depth. A group is followed by its members, and then by None."""
    members: dict[str, list[Group | Node]] = {}
    for each in graph.boxes:
        members.setdefault(each.group, []).append(each)

    def walk(group: str, depth: int) -> Iterator[tuple[int, Group | Node | None]]:
        for each in members.get(group, ()):
            yield depth, each
            if isinstance(each, Group):
                yield from walk(each.id, depth + 1)
                yield depth, None

    return walk(group="", depth=0)


def full_label(node: Node) -> str:
    """Return the node's label, with its detail on a second line."""
    return "\n".join(line for line in (node.label, node.detail) if line)


def with_checksum(text: str, comment: str) -> str:
    """Return the text with its checksum in a last line, which starts with `comment`."""
    return f"{text}{comment} tftool's checksum: {checksum_of(text)}\n"


def split_checksum(content: bytes) -> tuple[str, str | None]:
    """Return a file's text without the checksum's line, and the checksum that it states."""
    text = content.decode("utf-8-sig", errors="replace")
    stated = _CHECKSUM_LINE.search(text)
    return _CHECKSUM_LINE.sub("", text), stated[1] if stated else None


def checksum_of(text: str) -> str:
    """Return a checksum that line ends, blank lines and spaces around a line do not change."""
    lines = filter(None, map(str.strip, text.splitlines()))
    return format(zlib.crc32("\n".join(lines).encode()), "08x")
