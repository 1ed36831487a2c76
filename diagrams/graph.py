"""This module has the graph that every source returns and every format is made from.

All text in a graph is plain text, never markup.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Literal

Direction = Literal["down", "right"]
Colour = Literal["blue", "grey", "green", "amber", "red", "purple", "teal", "white"]
Arrow = Literal["forward", "both", "none"]
Line = Literal["solid", "dashed", "dotted"]
EditedIds = Mapping[str, Set[str]]
"""The ids of the boxes and arrows that a person edited, by page id. A source must not hide them."""


@dataclass(frozen=True)
class Appearance:
    """A look is the colour and line style of a box or an arrow, with its text in the legend."""

    colour: Colour = "blue"
    line: Line = "solid"
    meaning: str = ""
    """The text in the legend. A look with no meaning is not listed there."""


PLAIN_ARROW = Appearance("grey")


@dataclass(frozen=True)
class Node:
    """A node is one box of a diagram."""

    id: str
    label: str
    detail: str = ""
    """A second line, in smaller letters."""
    look: Appearance = Appearance()
    shape: str = "box"
    group: str = ""
    tooltip: str = ""
    page: str = ""
    """The id of the graph that shows what is inside this node. The box links to that page."""


@dataclass(frozen=True)
class Group:
    """A group is a titled frame around nodes and other groups."""

    id: str
    label: str
    group: str = ""
    colour: Colour = "grey"


@dataclass(frozen=True)
class Edge:
    """An edge is an arrow. Each of its ends is the id of a node or a group."""

    source: str
    target: str
    label: str = ""
    look: Appearance = PLAIN_ARROW
    width: float = 1.25
    tooltip: str = ""
    arrow: Arrow = "forward"
    is_backward: bool = False
    """Whether the arrow points against the layout's direction, like an import in a cycle."""


@dataclass
class Graph:
    """A graph is one page of a diagram, before it is laid out."""

    id: str
    title: str
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    """A group must come after the group that contains it."""
    notes: list[str] = field(default_factory=list)
    direction: Direction | None = None
    """With None, the layout takes the direction that fits a page better."""
    details_may_drift: bool = False
    """Whether the details and notes are counts, sizes or versions. `--check` then ignores them."""

    @property
    def boxes(self) -> list[Group | Node]:
        return [*self.groups, *self.nodes]

    def edge_ids(self) -> list[str]:
        """Return an id for each edge, such as `a → b`. A second edge from a to b is `a → b (2)`.

        The ids are stored in users' files, so they must stay the same from one release to the next.
        """
        seen: dict[str, int] = {}
        ids = []
        for edge in self.edges:
            name = f"{edge.source} → {edge.target}"
            seen[name] = seen.get(name, 0) + 1
            ids.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return ids

    def inventory(self) -> dict[str, str]:
        """Return a description of the title and of each box and arrow, by cell id.

        The inventory is stored in the diagram's file, and `--check` compares it with a new one.
        """
        inventory = {}
        for group in self.groups:
            inventory[f"box {group.id}"] = _join(group.label, _membership(group))
        notes = [] if self.details_may_drift else self.notes
        inventory["title"] = _join(self.title, *notes)
        for node in self.nodes:
            details = [] if self.details_may_drift else [node.detail, node.shape, node.look.colour]
            inventory[f"box {node.id}"] = _join(
                node.label, *details, node.look.meaning, _membership(node)
            )
        for id, edge in zip(self.edge_ids(), self.edges, strict=True):
            details = (
                [] if self.details_may_drift else [edge.arrow, edge.look.line, edge.look.colour]
            )
            inventory[f"arrow {id}"] = _join(edge.label, *details, edge.look.meaning)
        return inventory


def groups_around(id: str, parents: Mapping[str, str]) -> Iterator[str]:
    """Yield the groups that a box is in, innermost first. `parents` has each box's own group."""
    while id := parents.get(id, ""):
        yield id


def reachable(starts: Iterable[str], successors: Callable[[str], Iterable[str]]) -> set[str]:
    """Return the starts, and all that a chain of successors leads to from them."""
    found: set[str] = set()
    pending = list(starts)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += successors(name)
    return found


def _membership(box: Group | Node) -> str:
    return f"in {box.group}" if box.group else ""


def _join(*parts: str) -> str:
    return ", ".join(part for part in parts if part)
