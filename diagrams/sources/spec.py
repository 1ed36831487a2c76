"""Make the graph of `diagram spec` from the nodes, groups and edges in a TOML file."""

from collections.abc import Collection
from itertools import islice
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import field

from tftool.config import read_toml
from tftool.diagrams.graph import (
    Appearance,
    Arrow,
    Colour,
    Direction,
    Edge,
    Graph,
    Group,
    Line,
    Node,
    groups_around,
)
from tftool.diagrams.inputs import DiagramRequest
from tftool.diagrams.theme import SHAPES
from tftool.errors import UsageError
from tftool.files import read_bytes
from tftool.text import suggest

MAX_SIZE = 16 * 1024**2
MAX_ENTRIES = 50_000
MAX_DEPTH = 20

_MOST_PROBLEMS_SHOWN = 20
_SPELLINGS = {
    "colour": "color",
    "gray": "grey",
    "nodes": "node",
    "edges": "edge",
    "groups": "group",
}


class _SpecGroup(msgspec.Struct):
    id: str
    label: str | None = None
    group: str = ""
    color: Colour = "grey"


class _SpecNode(msgspec.Struct):
    id: str
    label: str | None = None
    detail: str = ""
    shape: str = "box"
    color: Colour = "blue"
    line: Line = "solid"
    group: str = ""
    tooltip: str = ""
    legend: str = ""


class _SpecEdge(msgspec.Struct):
    source: str = field(name="from")
    target: str = field(name="to")
    label: str = ""
    color: Colour = "grey"
    line: Line = "solid"
    arrow: Arrow = "forward"
    tooltip: str = ""
    legend: str = ""


class _Spec(msgspec.Struct):
    title: str = ""
    direction: Direction | None = None
    note: str = ""
    group: list[Any] = []
    node: list[Any] = []
    edge: list[Any] = []


Entry = TypeVar("Entry", bound=msgspec.Struct)

_CHOICES: dict[str, Collection[str]] = {
    "shape": SHAPES,
    "color": get_args(Colour),
    "line": get_args(Line),
    "arrow": get_args(Arrow),
    "direction": get_args(Direction),
}


def graphs(request: DiagramRequest) -> list[Graph]:
    """Draw the TOML file that the settings name. One error reports all the mistakes in it."""
    path = request.input_file
    read_bytes(path, MAX_SIZE)  # this refuses a file that is too large
    reader = _SpecReader()
    spec = reader.read(read_toml(path), _Spec, where="top level") or _Spec()
    if len(spec.node) + len(spec.edge) + len(spec.group) > MAX_ENTRIES:
        raise UsageError(f"{path} has more than {MAX_ENTRIES:,} entries.")
    groups = reader.read_all(spec.group, _SpecGroup, noun="group")
    nodes = reader.read_all(spec.node, _SpecNode, noun="node")
    edges = reader.read_all(spec.edge, _SpecEdge, noun="edge")
    if not reader.problems:
        reader.check_references(groups, nodes, edges)
    if problems := list(dict.fromkeys(reader.problems)):
        lines = [f"{path} has mistakes:", *problems[:_MOST_PROBLEMS_SHOWN]]
        if len(problems) > _MOST_PROBLEMS_SHOWN:
            lines.append(f"and {len(problems) - _MOST_PROBLEMS_SHOWN} more")
        raise UsageError("\n  ".join(lines))

    outermost_first = sorted(groups.values(), key=lambda group: reader.depths[group.id])
    graph = Graph(
        id="spec",
        title=spec.title or path.stem,
        nodes=[_node(entry) for entry in nodes.values()],
        edges=[_edge(entry) for entry in edges.values()],
        groups=[_group(entry) for entry in outermost_first],
        notes=[spec.note] if spec.note else [],
        direction=spec.direction,
    )
    return [graph]


def _node(entry: _SpecNode) -> Node:
    return Node(
        id=entry.id,
        label=_label(entry),
        detail=entry.detail,
        look=_look(entry),
        shape=entry.shape,
        group=entry.group,
        tooltip=entry.tooltip,
    )


def _edge(entry: _SpecEdge) -> Edge:
    return Edge(
        source=entry.source,
        target=entry.target,
        label=entry.label,
        look=_look(entry),
        width=1.5,
        tooltip=entry.tooltip,
        arrow=entry.arrow,
    )


def _group(entry: _SpecGroup) -> Group:
    return Group(id=entry.id, label=_label(entry), group=entry.group, colour=entry.color)


def _label(entry: _SpecNode | _SpecGroup) -> str:
    return entry.id if entry.label is None else entry.label


def _look(entry: _SpecNode | _SpecEdge) -> Appearance:
    return Appearance(colour=entry.color, line=entry.line, meaning=entry.legend)


class _SpecReader:
    """This converts the tables of a spec, and collects their mistakes instead of raising."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.depths: dict[str, int] = {}

    def read_all(self, tables: list[Any], kind: type[Entry], noun: str) -> dict[str, Entry]:
        """Return the valid entries by their names in messages, such as `node 2 (db)`."""
        entries = {}
        for number, table in enumerate(tables, start=1):
            where = f"{noun} {number}"
            if isinstance(table, dict):
                names = [str(table[key]) for key in ("id", "from", "to") if table.get(key)]
                if names:
                    where += f" ({' → '.join(names)})"
            if entry := self.read(table, kind, where):
                entries[where] = entry
        return entries

    def read(self, table: Any, kind: type[Entry], where: str) -> Entry | None:
        """Return the table as an entry of this kind, or None if it cannot be converted."""
        if not isinstance(table, dict):
            self.problems.append(f'{where}: it must be a table, such as {{ id = "web" }}.')
            return None
        known = kind.__struct_encode_fields__
        values = {}
        for key, value in table.items():
            key = _SPELLINGS.get(key.lower(), key.lower())
            if key not in known:
                self.problems.append(f"{where}: there is no key {key!r}. {suggest(key, known)}")
            elif key in _CHOICES and isinstance(value, str):
                values[key] = _SPELLINGS.get(value.lower(), value.lower())
                if values[key] not in _CHOICES[key]:
                    self.problems.append(
                        f"{where}: there is no {key} {value!r}. {suggest(value, _CHOICES[key])}"
                    )
                    del values[key]
            else:
                values[key] = value
        try:
            return msgspec.convert(values, kind)
        except msgspec.ValidationError as error:
            problem = f"{where}: {str(error).replace('`$.', '`')}."
            if "`array`, got" in str(error):
                problem += " Write each as [[node]], [[edge]] or [[group]]."
            self.problems.append(problem)
            return None

    def check_references(
        self,
        groups: dict[str, _SpecGroup],
        nodes: dict[str, _SpecNode],
        edges: dict[str, _SpecEdge],
    ) -> None:
        """Check that the ids are distinct and that each reference leads somewhere. Set `depths`."""
        parents: dict[str, str] = {}
        boxes: dict[str, _SpecGroup | _SpecNode] = {**groups, **nodes}
        group_ids = {group.id for group in groups.values()}
        for where, each in boxes.items():
            if each.id in parents or not each.id.strip() or not each.id.isprintable():
                self.problems.append(f"{where}: its id is empty, or is already taken.")
            if each.group and each.group not in group_ids:
                self._report_unknown(where, "group", each.group, group_ids)
            parents[each.id] = each.group
        ancestors = {id: list(islice(groups_around(id, parents), MAX_DEPTH)) for id in parents}
        self.depths = {id: len(around) for id, around in ancestors.items()}
        groups_with_nodes = {group for node in nodes.values() for group in ancestors[node.id]}
        for where, group in groups.items():
            if self.depths[group.id] >= MAX_DEPTH:
                self.problems.append(f"{where}: it is inside itself, or {MAX_DEPTH} other groups.")
            elif group.id not in groups_with_nodes:
                self.problems.append(f'{where}: no node is in it. Give one group = "{group.id}".')
        for where, edge in edges.items():
            for end, other in ((edge.source, edge.target), (edge.target, edge.source)):
                if end not in parents:
                    self._report_unknown(where, "node or group", end, parents)
                elif end in group_ids and end in (other, *ancestors.get(other, ())):
                    self.problems.append(f"{where}: it joins the group {end!r} to its own inside.")
        if not nodes:
            self.problems.append('it has no node. Add one: [[node]], and under it id = "web".')

    def _report_unknown(self, where: str, noun: str, name: str, known: Collection[str]) -> None:
        # A suggestion is slow to find, so make one only for a problem that will be shown.
        hint = suggest(name, known)[:200] if len(self.problems) < _MOST_PROBLEMS_SHOWN else ""
        self.problems.append(f"{where}: there is no {noun} {name!r}. {hint}")
