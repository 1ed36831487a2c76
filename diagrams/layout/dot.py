"""A graph as a question for Graphviz, and its answer.

Graphviz gets sizes and no text. An edge's label is a node of its own, so nothing covers it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tftool.diagrams.geometry import Box, Point, box_at, simplified
from tftool.diagrams.graph import Direction, Graph
from tftool.diagrams.layout.measure import Size, node_size, text_size, title_width
from tftool.diagrams.theme import DETAIL_SIZE

PADDING = 26
"""Inside a container, which is room for its title."""

_LARGE = 300
_CLEARANCE = 4
"""Around a box, since Graphviz lets an edge graze one."""


@dataclass(frozen=True)
class Placement:
    size: Size
    boxes: dict[str, Box]
    """Of the nodes and the groups."""
    routes: list[list[Point]]
    labels: dict[int, Point]
    """The centre of an edge's label, by the edge's index."""
    titles: dict[str, Box] = field(default_factory=dict)
    """Where each group's is."""


def is_large(graph: Graph) -> bool:
    return len(graph.nodes) + len(graph.edges) > _LARGE


class Dot:
    def __init__(self, graph: Graph, direction: Direction) -> None:
        self._graph, self._direction = graph, direction
        self._parents = {each.id: each.group for each in graph.boxes}
        self._sizes = {node.id: node_size(node) for node in graph.nodes}
        self._names = {node.id: f"n{index}" for index, node in enumerate(graph.nodes)}
        self._clusters = {group.id: f"cluster{index}" for index, group in enumerate(graph.groups)}
        self._backward = _against_the_flow(graph)
        self._first: dict[str, str] = {}
        """A node in each group, which stands for it at the end of an edge."""
        for node in graph.nodes:
            for id in self._groups_of(node.id):
                self._first.setdefault(id, node.id)
        for group in graph.groups:  # which is as wide as its title only if something in it is
            size = self._sizes[self._first[group.id]]
            self._sizes[self._first[group.id]] = size._replace(
                width=max(size.width, title_width(group) // 2 * 2 - PADDING)
            )

    def source(self) -> str:
        graph = self._graph
        has_labels = any(edge.label for edge in graph.edges)
        is_across = self._direction == "right"
        gap = (18 if is_across else 11) if has_labels else (48 if is_across else 36)
        effort = "nslimit=0.2; nslimit1=0.2; mclimit=0.1;" if is_large(graph) else "mclimit=4;"
        content: dict[str, list[str]] = defaultdict(list)
        for node in graph.nodes:
            content[node.group].append(
                _node(self._names[node.id], self._sizes[node.id], _CLEARANCE)
            )
        edges = list(self._edges(content, 1 + has_labels))
        for group in reversed(graph.groups):
            inner = "\n".join(content[group.id])
            content[group.group].insert(
                0, f"subgraph {self._clusters[group.id]} {{ margin={PADDING};\n{inner} }}"
            )
        return "\n".join(
            [
                f"digraph {{ rankdir={'LR' if is_across else 'TB'};",
                "splines=polyline; compound=true;",
                f"nodesep={(8 if is_across else 24) / 72:.3f}; ranksep={gap / 72:.3f};",
                f"newrank=true; {effort}",
                'node [shape=box, fixedsize=true, label=""]; edge [dir=none];',
                *content[""],
                *edges,
                "}",
            ]
        )

    def _edges(self, content: dict[str, list[str]], span: int) -> Iterator[str]:
        for index, edge in enumerate(self._graph.edges):
            ends = (
                (edge.target, edge.source)
                if index in self._backward
                else (edge.source, edge.target)
            )
            tail, head = (self._names[self._first.get(end, end)] for end in ends)
            leave, enter = (
                f"{key}={self._clusters[end]}," if end in self._clusters else ""
                for key, end in zip(("ltail", "lhead"), ends, strict=True)
            )
            weight = f"weight={1 if index in self._backward else round(edge.width)}"
            if not edge.label:
                yield f"{tail} -> {head} [id=e{index}, {leave} {enter} minlen={span}, {weight}];"
                continue
            shared = [
                group for group in self._groups_of(ends[0]) if group in self._groups_of(ends[1])
            ]
            width, height = text_size(edge.label, DETAIL_SIZE)
            content[shared[0] if shared else ""].append(
                _node(f"l{index}", Size(width + 8, height + 2))
            )
            yield f"{tail} -> l{index} [id=e{index}, {leave} {weight}];"
            yield f"l{index} -> {head} [id=f{index}, {enter} {weight}];"

    def _groups_of(self, id: str) -> list[str]:
        """The innermost first."""
        groups = []
        while id := self._parents[id]:
            groups.append(id)
        return groups

    def read(self, answer: Any) -> Placement:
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
            left, low, right, high = map(float, objects[name]["bb"].split(","))
            boxes[id] = Box(
                round(left), round(height - high), round(right - left), round(high - low)
            )
        legs = {
            each["id"]: _polyline(list(map(point, each.get("pos", "").split())))
            for each in answer.get("edges", ())
        }
        routes, labels = [], {}
        for index, edge in enumerate(self._graph.edges):
            route = legs[f"e{index}"]
            if edge.label:
                labels[index] = point(objects[f"l{index}"]["pos"])
                route = [*route, labels[index], *legs[f"f{index}"]]
            if edge.label and edge.source == edge.target:
                route = _loop(route[0], labels[index])
            route = simplified(route, 0.15)[:: -1 if index in self._backward else 1]
            routes.append(
                route if route[1:] else [boxes[edge.source].centre, boxes[edge.target].centre]
            )
        return Placement(Size(math.ceil(width), math.ceil(height)), boxes, routes, labels)


def _node(name: str, size: Size, clearance: int = 0) -> str:
    width, height = ((each + 2 * clearance) / 72 for each in size)
    return f"{name} [width={width:.4f}, height={height:.4f}];"


def _loop(tip: Point, label: Point) -> list[Point]:
    """Out to the label and back, with room between the two ways."""
    dx, dy = (9, 0) if abs(tip.y - label.y) > abs(tip.x - label.x) else (0, 7)
    return [tip.moved(-dx, -dy), label.moved(-dx, -dy), label.moved(dx, dy), tip.moved(dx, dy)]


def _polyline(controls: list[Point]) -> list[Point]:
    """Graphviz gives Bézier curves. Most are straight, but those of loops are not."""
    points = controls[:1]
    for a, b, c, d in zip(*(controls[start::3] for start in range(4)), strict=False):
        for t in (0.25, 0.5, 0.75) if len(simplified([a, b, c, d], 1)) > 2 else ():
            weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3)
            x, y = (
                sum(w * p[axis] for w, p in zip(weights, (a, b, c, d), strict=True))
                for axis in (0, 1)
            )
            points.append(Point(round(x), round(y)))
        points.append(d)
    return points


def _against_the_flow(graph: Graph) -> set[int]:
    """The edges to turn round so that no cycle is left. Graphviz would turn half of one instead."""
    backward = {index for index, edge in enumerate(graph.edges) if edge.is_backward}
    leaving: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for index, edge in enumerate(graph.edges):
        leaving[edge.source] += [(index, edge.target)] * (index not in backward)
    seen: set[str] = set()
    for start in (each.id for each in graph.boxes if each.id not in seen):
        way = {start: iter(leaving[start])}
        seen.add(start)
        while way:
            index, target = next(way[next(reversed(way))], (0, None))
            if target is None:
                way.popitem()
            elif target in way:
                backward.add(index)
            elif target not in seen:
                seen.add(target)
                way[target] = iter(leaving[target])
    return backward
