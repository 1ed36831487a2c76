"""Write a graph as input for Graphviz, and read the positions from its answer.

Graphviz gets only sizes, and no text. An edge's label is a node of its own, so nothing covers it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tftool.diagrams.geometry import Box, Point, box_at, simplified
from tftool.diagrams.graph import Direction, Edge, Graph, groups_around
from tftool.diagrams.layout.measure import Size, node_size, text_size, title_width
from tftool.diagrams.theme import DETAIL_SIZE

PADDING = 26
"""The space between a container's border and its boxes. The title stands in it."""

_LARGE = 300
_POINTS_PER_INCH = 72
_CLEARANCE = 4
"""Extra space around each box, because Graphviz lets an edge graze a box."""


@dataclass(frozen=True)
class Placement:
    """A placement has the positions of everything in one graph."""

    size: Size
    boxes: dict[str, Box]
    """The box of each node and group, by its id."""
    routes: list[list[Point]]
    labels: dict[int, Point]
    """The centre of an edge's label, by the edge's index."""
    titles: dict[str, Box] = field(default_factory=dict)
    """The box of each group's title, by the group's id."""


def is_large(graph: Graph) -> bool:
    """Return whether the graph is so large that a quick layout matters more than a good one."""
    return len(graph.nodes) + len(graph.edges) > _LARGE


class DotLayout:
    """This is the layout of one graph in one direction: its input for Graphviz, and the result.

    In the DOT text, node 3 is `n3`, group 3 is `cluster3` and edge 3 is `e3`. If edge 3 has a
    label, `e3` leads to the label's node `l3`, and `f3` leads on from there.
    """

    def __init__(self, graph: Graph, direction: Direction) -> None:
        self._graph = graph
        self._direction = direction
        self._parents = {each.id: each.group for each in graph.boxes}
        self._sizes = {node.id: node_size(node) for node in graph.nodes}
        self._names = {node.id: f"n{index}" for index, node in enumerate(graph.nodes)}
        self._clusters = {group.id: f"cluster{index}" for index, group in enumerate(graph.groups)}
        self._reversed = _edges_to_reverse(graph)

        # An edge in DOT must end on a node, so a group's first node stands in for the group.
        self._first_nodes: dict[str, str] = {}
        for node in graph.nodes:
            for id in groups_around(node.id, self._parents):
                self._first_nodes.setdefault(id, node.id)

        # A group is only as wide as its content, so widen that node to make room for the title.
        for group in graph.groups:
            id = self._first_nodes[group.id]
            width, height = self._sizes[id]
            even_title_width = title_width(group) // 2 * 2
            self._sizes[id] = Size(max(width, even_title_width - PADDING), height)

    def source(self) -> str:
        """Return the DOT text to give to Graphviz."""
        graph = self._graph
        has_labels = any(edge.label for edge in graph.edges)

        # The statements inside each group, by the group's id. The top level has the empty id.
        statements: dict[str, list[str]] = defaultdict(list)
        for node in graph.nodes:
            statements[node.group].append(
                _node(self._names[node.id], self._sizes[node.id], _CLEARANCE)
            )
        for index, edge in enumerate(graph.edges):
            if edge.label:
                width, height = text_size(edge.label, DETAIL_SIZE)
                label_node = _node(f"l{index}", Size(width + 8, height + 2))
                statements[self._common_group(edge)].append(label_node)
        for group in reversed(graph.groups):  # inner groups first
            inner = "\n".join(statements[group.id])
            subgraph = f"subgraph {self._clusters[group.id]} {{ margin={PADDING};\n{inner} }}"
            statements[group.group].insert(0, subgraph)

        # A label takes a rank of its own, so then every edge spans two ranks.
        edges = self._edges(ranks=2 if has_labels else 1)
        return "\n".join([*self._header(has_labels), *statements[""], *edges, "}"])

    def _header(self, has_labels: bool) -> list[str]:
        if self._direction == "right":
            rankdir, node_gap = "LR", 8
            rank_gap = 18 if has_labels else 48
        else:
            rankdir, node_gap = "TB", 24
            rank_gap = 11 if has_labels else 36
        effort = (
            "nslimit=0.2; nslimit1=0.2; mclimit=0.1;" if is_large(self._graph) else "mclimit=4;"
        )
        return [
            f"digraph {{ rankdir={rankdir};",
            "splines=polyline; compound=true;",
            f"nodesep={node_gap / _POINTS_PER_INCH:.3f};",
            f"ranksep={rank_gap / _POINTS_PER_INCH:.3f};",
            f"newrank=true; {effort}",
            'node [shape=box, fixedsize=true, label=""]; edge [dir=none];',
        ]

    def _edges(self, ranks: int) -> Iterator[str]:
        for index, edge in enumerate(self._graph.edges):
            if index in self._reversed:
                source, target, weight = edge.target, edge.source, 1
            else:
                source, target, weight = edge.source, edge.target, round(edge.width)
            tail = self._names[self._first_nodes.get(source, source)]
            head = self._names[self._first_nodes.get(target, target)]
            ltail = f"ltail={self._clusters[source]}," if source in self._clusters else ""
            lhead = f"lhead={self._clusters[target]}," if target in self._clusters else ""
            if edge.label:
                yield f"{tail} -> l{index} [id=e{index}, {ltail} weight={weight}];"
                yield f"l{index} -> {head} [id=f{index}, {lhead} weight={weight}];"
            else:
                attributes = f"id=e{index}, {ltail} {lhead} minlen={ranks}, weight={weight}"
                yield f"{tail} -> {head} [{attributes}];"

    def _common_group(self, edge: Edge) -> str:
        """Return the innermost group that has both ends of the edge, or an empty id."""
        around_target = set(groups_around(edge.target, self._parents))
        around_source = groups_around(edge.source, self._parents)
        return next((id for id in around_source if id in around_target), "")

    def read(self, answer: Any) -> Placement:
        """Return the positions in Graphviz's JSON answer, in which y grows upwards."""
        _, _, width, height = map(float, answer["bb"].split(","))

        def point(text: str) -> Point:
            x, y = map(float, text.split(","))
            return Point(round(x), round(height - y))

        objects = {each["name"]: each for each in answer.get("objects", ())}
        boxes = {
            id: box_at(point(objects[name]["pos"]), *self._sizes[id])
            for id, name in self._names.items()
        }
        for id, name in self._clusters.items():
            left, bottom, right, top = map(float, objects[name]["bb"].split(","))
            boxes[id] = Box(
                round(left), round(height - top), round(right - left), round(top - bottom)
            )

        lines = {
            each["id"]: _polyline([point(text) for text in each.get("pos", "").split()])
            for each in answer.get("edges", ())
        }
        routes, labels = [], {}
        for index, edge in enumerate(self._graph.edges):
            route = lines[f"e{index}"]
            if edge.label:
                labels[index] = point(objects[f"l{index}"]["pos"])
                route = [*route, labels[index], *lines[f"f{index}"]]
                if edge.source == edge.target:
                    route = _loop(route[0], labels[index])
            route = simplified(route, tolerance=0.15)
            if index in self._reversed:
                route.reverse()
            if len(route) < 2:  # Graphviz found no route
                route = [boxes[edge.source].centre, boxes[edge.target].centre]
            routes.append(route)
        size = Size(math.ceil(width), math.ceil(height))
        return Placement(size=size, boxes=boxes, routes=routes, labels=labels)


def _node(name: str, size: Size, clearance: int = 0) -> str:
    width, height = ((each + 2 * clearance) / _POINTS_PER_INCH for each in size)
    return f"{name} [width={width:.4f}, height={height:.4f}];"


def _loop(tip: Point, label: Point) -> list[Point]:
    """Return a route from a box out to a label and back, with room between the two lines."""
    dx, dy = (9, 0) if abs(tip.y - label.y) > abs(tip.x - label.x) else (0, 7)
    return [tip.moved(-dx, -dy), label.moved(-dx, -dy), label.moved(dx, dy), tip.moved(dx, dy)]


def _polyline(controls: list[Point]) -> list[Point]:
    """Turn Graphviz's Bézier curves into straight segments. Only those of loops really bend."""
    points = controls[:1]
    for start in range(0, len(controls) - 3, 3):
        curve = controls[start : start + 4]
        if len(simplified(curve, tolerance=1)) > 2:
            points += [_point_on_curve(curve, t) for t in (0.25, 0.5, 0.75)]
        points.append(curve[-1])
    return points


def _point_on_curve(curve: list[Point], t: float) -> Point:
    weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3)
    x = sum(weight * point.x for weight, point in zip(weights, curve, strict=True))
    y = sum(weight * point.y for weight, point in zip(weights, curve, strict=True))
    return Point(round(x), round(y))


def _edges_to_reverse(graph: Graph) -> set[int]:
    """Return the indexes of the edges to turn round so that no cycle is left.

    Left to itself, Graphviz would turn round only one half of a labelled edge.
    """
    backward = set()
    outgoing: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for index, edge in enumerate(graph.edges):
        if edge.is_backward:
            backward.add(index)
        else:
            outgoing[edge.source].append((index, edge.target))

    # Search depth first. An edge to a box on the current path closes a cycle.
    seen: set[str] = set()
    for start in graph.boxes:
        if start.id in seen:
            continue
        seen.add(start.id)
        path = {start.id: iter(outgoing[start.id])}  # each box with the edges still to follow
        while path:
            last = next(reversed(path))
            step = next(path[last], None)
            if step is None:
                del path[last]
                continue
            index, target = step
            if target in path:
                backward.add(index)
            elif target not in seen:
                seen.add(target)
                path[target] = iter(outgoing[target])
    return backward
