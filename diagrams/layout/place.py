"""Positions for a graph's boxes, routes and labels."""

from collections.abc import Sequence
from itertools import pairwise

from tftool.diagrams.geometry import Box, bounds
from tftool.diagrams.graph import Direction, Graph
from tftool.diagrams.layout.detours import detour
from tftool.diagrams.layout.dot import Dot, Placement, is_large
from tftool.diagrams.layout.graphviz import run_dot
from tftool.diagrams.layout.measure import Size

_PAGE = Size(1000, 1300)
_MOST_CHECKED = 1000


def place(graphs: Sequence[Graph]) -> list[Placement]:
    trials = [[Dot(graph, each) for each in _directions(graph)] for graph in graphs]
    answers = iter(run_dot([dot.source() for trial in trials for dot in trial]))
    best = (min((dot.read(next(answers)) for dot in trial), key=_shrinkage) for trial in trials)
    return list(map(_untangled, graphs, best))


def _untangled(graph: Graph, placement: Placement) -> Placement:
    """Among containers, Graphviz now and then gives up on an edge and draws it through a box."""
    boxes = placement.boxes
    for index, edge in enumerate(graph.edges if len(graph.nodes) <= _MOST_CHECKED else ()):
        route = placement.routes[index]
        others = [boxes[n.id] for n in graph.nodes if n.id not in (edge.source, edge.target)]
        reach = bounds(route).grown(2)
        if any(box.overlaps(reach) and box.grown(1).is_crossed_by(route) for box in others):
            label = placement.labels.get(index)
            stops = [boxes[edge.source], *([Box(*label)] if label else []), boxes[edge.target]]
            placement.routes[index] = [
                point for pair in pairwise(stops) for point in detour(*pair, others)
            ]
    return placement


def _directions(graph: Graph) -> list[Direction]:
    if graph.direction or is_large(graph):
        return [graph.direction or "right"]
    return ["down", "right"]


def _shrinkage(placement: Placement) -> float:
    return max(1, placement.size.width / _PAGE.width, placement.size.height / _PAGE.height)
