"""`diagram spec`: nodes, groups and edges from a short TOML file."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import field

from tftool.config import read_toml
from tftool.diagrams.graph import Arrow, Colour, Direction, Edge, Graph, Group, Line, Look, Node
from tftool.diagrams.inputs import DiagramRequest
from tftool.diagrams.theme import SHAPES
from tftool.errors import UsageError
from tftool.files import read_bytes
from tftool.text import suggest

MAX_SIZE = 16 * 1024**2
MAX_ENTRIES, MAX_DEPTH = 50_000, 20

_SPELLINGS = {
    "colour": "color",
    "gray": "grey",
    "nodes": "node",
    "edges": "edge",
    "groups": "group",
}


class _Group(msgspec.Struct):
    id: str
    label: str | None = None
    group: str = ""
    color: Colour = "grey"


class _Node(msgspec.Struct):
    id: str
    label: str | None = None
    detail: str = ""
    shape: str = "box"
    color: Colour = "blue"
    line: Line = "solid"
    group: str = ""
    tooltip: str = ""
    legend: str = ""


class _Edge(msgspec.Struct):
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
    """Draw the TOML file that the settings name."""
    return [spec_graph(request.input_file)]


def spec_graph(path: Path) -> Graph:
    """All that is wrong is reported at once."""
    read_bytes(path, MAX_SIZE)
    reader = _Reader()
    spec = reader.read(read_toml(path), _Spec, "top level") or _Spec()
    if len(spec.node) + len(spec.edge) + len(spec.group) > MAX_ENTRIES:
        raise UsageError(f"{path} has more than {MAX_ENTRIES:,} entries.")
    groups, nodes = (
        reader.read_all(spec.group, _Group, "group"),
        reader.read_all(spec.node, _Node, "node"),
    )
    edges = reader.read_all(spec.edge, _Edge, "edge")
    if not reader.problems:
        reader.check_references(groups, nodes, edges)
    if problems := list(dict.fromkeys(reader.problems)):
        more = [f"and {len(problems) - 20} more"] * (len(problems) > 20)
        raise UsageError("\n  ".join([f"{path} has mistakes:", *problems[:20], *more]))
    ordered = sorted(groups.values(), key=lambda group: reader.depths[group.id])
    return Graph(
        "spec",
        spec.title or path.stem,
        [
            Node(
                n.id,
                n.id if n.label is None else n.label,
                n.detail,
                _look(n),
                n.shape,
                n.group,
                n.tooltip,
            )
            for n in nodes.values()
        ],
        [
            Edge(e.source, e.target, e.label, _look(e), 1.5, e.tooltip, e.arrow)
            for e in edges.values()
        ],
        [Group(g.id, g.id if g.label is None else g.label, g.group, g.color) for g in ordered],
        [spec.note] * bool(spec.note),
        spec.direction,
    )


def _look(entry: _Node | _Edge) -> Look:
    return Look(entry.color, entry.line, entry.legend)


class _Reader:
    def __init__(self) -> None:
        self.problems: list[str] = []
        self.depths: dict[str, int] = {}

    def read_all(self, tables: list[Any], kind: type[Entry], noun: str) -> dict[str, Entry]:
        """By the words that name each in a message."""
        entries = {}
        for number, table in enumerate(tables, 1):
            keys = (
                [table.get(key) for key in ("id", "from", "to")] if isinstance(table, dict) else []
            )
            where = f"{noun} {number} ({' → '.join(map(str, filter(None, keys)))})".removesuffix(
                " ()"
            )
            if entry := self.read(table, kind, where):
                entries[where] = entry
        return entries

    def read(self, table: Any, kind: type[Entry], where: str) -> Entry | None:
        if not isinstance(table, dict):
            self.problems.append(f'{where}: it must be a table, such as {{ id = "web" }}.')
            return None
        known, values = kind.__struct_encode_fields__, {}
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
            hint = " Write each as [[node]], [[edge]] or [[group]]." * (
                "`array`, got" in str(error)
            )
            self.problems.append(f"{where}: {str(error).replace('`$.', '`')}.{hint}")
            return None

    def check_references(
        self, groups: dict[str, _Group], nodes: dict[str, _Node], edges: dict[str, _Edge]
    ) -> None:
        parents: dict[str, str] = {}
        boxes: dict[str, _Group | _Node] = {**groups, **nodes}
        group_ids = {group.id for group in groups.values()}
        for where, each in boxes.items():
            if each.id in parents or not each.id.strip() or not each.id.isprintable():
                self.problems.append(f"{where}: its id is empty, or is already taken.")
            if each.group and each.group not in group_ids:
                self._unknown(where, "group", each.group, group_ids)
            parents[each.id] = each.group
        lineages = {id: _lineage(id, parents) for id in parents}
        self.depths = {id: len(lineage) for id, lineage in lineages.items()}
        filled = {group for node in nodes.values() for group in lineages[node.id]}
        for where, group in groups.items():
            if self.depths[group.id] >= MAX_DEPTH:
                self.problems.append(f"{where}: it is inside itself, or {MAX_DEPTH} other groups.")
            elif group.id not in filled:
                self.problems.append(f'{where}: no node is in it. Give one group = "{group.id}".')
        for where, edge in edges.items():
            for end, other in ((edge.source, edge.target), (edge.target, edge.source)):
                if end not in parents:
                    self._unknown(where, "node or group", end, parents)
                elif end in group_ids and end in (other, *lineages.get(other, ())):
                    self.problems.append(f"{where}: it joins the group {end!r} to its own inside.")
        if not nodes:
            self.problems.append('it has no node. Add one: [[node]], and under it id = "web".')

    def _unknown(self, where: str, noun: str, name: str, known: Collection[str]) -> None:
        hint = suggest(name, known)[:200] if len(self.problems) < 20 else ""
        self.problems.append(f"{where}: there is no {noun} {name!r}. {hint}")


def _lineage(id: str, parents: dict[str, str]) -> list[str]:
    groups: list[str] = []
    while (id := parents.get(id, "")) and len(groups) < MAX_DEPTH:
        groups.append(id)
    return groups
