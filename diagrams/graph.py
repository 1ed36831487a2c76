"""What every source gives, and every format is made from. All its text is plain text."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Literal

Direction = Literal["down", "right"]
Colour = Literal["blue", "grey", "green", "amber", "red", "purple", "teal", "white"]
Arrow = Literal["forward", "both", "none"]
Line = Literal["solid", "dashed", "dotted"]
Kept = Mapping[str, Set[str]]
"""By page, the ids of boxes and arrows that must not be folded away, since they were edited."""


@dataclass(frozen=True)
class Look:
    colour: Colour = "blue"
    line: Line = "solid"
    meaning: str = ""
    """What the legend says of it."""


PLAIN_ARROW = Look("grey")


@dataclass(frozen=True)
class Node:
    id: str
    label: str
    detail: str = ""
    """A second line, in smaller letters."""
    look: Look = Look()
    shape: str = "box"
    group: str = ""
    tooltip: str = ""
    page: str = ""
    """The id of the graph that shows its inside."""


@dataclass(frozen=True)
class Group:
    id: str
    label: str
    group: str = ""
    colour: Colour = "grey"


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    label: str = ""
    look: Look = PLAIN_ARROW
    width: float = 1.25
    tooltip: str = ""
    arrow: Arrow = "forward"
    is_backward: bool = False
    """Laid out against the flow, as an import that closes a cycle is."""


@dataclass
class Graph:
    """One page."""

    id: str
    title: str
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    """Each after the one that holds it."""
    notes: list[str] = field(default_factory=list)
    direction: Direction | None = None
    """None takes whichever fits a page better."""
    has_figures: bool = False
    """Whether the details are counts, sizes or versions, whose drift does not make it stale."""

    @property
    def boxes(self) -> list[Group | Node]:
        return [*self.groups, *self.nodes]

    def edge_ids(self) -> list[str]:
        """Stable from one release to the next. Parallel edges are numbered."""
        seen: dict[str, int] = {}
        ids = []
        for edge in self.edges:
            name = f"{edge.source} → {edge.target}"
            seen[name] = seen.get(name, 0) + 1
            ids.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return ids

    def inventory(self) -> dict[str, str]:
        """What `--check` compares: each box and arrow by its name, with what it says."""

        def joined(*parts: str) -> str:
            return ", ".join(filter(None, parts))

        found = {
            f"box {group.id}": joined(group.label, group.group and f"in {group.group}")
            for group in self.groups
        }
        found["title"] = joined(self.title, *([] if self.has_figures else self.notes))
        for node in self.nodes:
            exact = [] if self.has_figures else [node.detail, node.shape, node.look.colour]
            found[f"box {node.id}"] = joined(
                node.label, *exact, node.look.meaning, node.group and f"in {node.group}"
            )
        for id, edge in zip(self.edge_ids(), self.edges, strict=True):
            exact = [] if self.has_figures else [edge.arrow, edge.look.line, edge.look.colour]
            found[f"arrow {id}"] = joined(edge.label, *exact, edge.look.meaning)
        return found
