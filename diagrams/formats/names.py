"""What the text formats share: safe identifiers, and the order of nested groups."""

import re
from collections.abc import Iterator

from tftool.diagrams.graph import Graph, Group, Node


def identifiers(graph: Graph) -> dict[str, str]:
    """Readable, distinct, and with a prefix so that none is a keyword."""
    names: dict[str, str] = {}
    uses: dict[str, int] = {}
    for each in graph.boxes:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", each.id)[:80]
        uses[stem] = uses.get(stem, 0) + 1
        names[each.id] = f"n{uses[stem] if uses[stem] > 1 else ''}_{stem}"
    return names


def nested(graph: Graph) -> Iterator[tuple[int, Group | Node | None]]:
    """Each with its depth. None ends a group."""
    members: dict[str, list[Group | Node]] = {}
    for each in graph.boxes:
        members.setdefault(each.group, []).append(each)

    def walk(group: str, depth: int) -> Iterator[tuple[int, Group | Node | None]]:
        for each in members.get(group, ()):
            yield depth, each
            if isinstance(each, Group):
                yield from walk(each.id, depth + 1)
                yield depth, None

    return walk("", 0)
