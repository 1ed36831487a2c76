"""Name and order the boxes of a graph for the text formats, Mermaid and DOT."""

import re
from collections.abc import Iterator

from tftool.diagrams.graph import Graph, Group, Node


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
