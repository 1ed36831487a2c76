"""Positions for a graph's boxes, routes and labels."""

import math
from collections.abc import Sequence
from itertools import pairwise

from tftool.diagrams.geometry import Box, Point, bounds, length
from tftool.diagrams.graph import Direction, Graph, Group
from tftool.diagrams.layout.detours import detour
from tftool.diagrams.layout.dot import PADDING, Dot, Placement, is_large
from tftool.diagrams.layout.graphviz import run_dot
from tftool.diagrams.layout.measure import Size, title_width

_PAGE = Size(1000, 1300)
_MOST_CHECKED = 1000
_WAY_ROUND_TITLE = 40


def place(graphs: Sequence[Graph]) -> list[Placement]:
    trials = [[Dot(graph, each) for each in _directions(graph)] for graph in graphs]
    answers = iter(run_dot([dot.source() for trial in trials for dot in trial]))
    best = (min((dot.read(next(answers)) for dot in trial), key=_shrinkage) for trial in trials)
    return list(map(_untangled, graphs, best))


def _untangled(graph: Graph, placement: Placement) -> Placement:
    """Graphviz knows nothing of titles, and among containers it may draw an edge through a box."""
    boxes, titles = placement.boxes, placement.titles
    titles |= {group.id: _title(group, placement) for group in graph.groups}
    for index, edge in enumerate(graph.edges if len(graph.nodes) <= _MOST_CHECKED else ()):
        others = [boxes[n.id] for n in graph.nodes if n.id not in (edge.source, edge.target)]
        in_the_way = [] if titles.keys() & {edge.source, edge.target} else titles.values()
        label = placement.labels.get(index)
        stops = [boxes[edge.source], *([Box(*label)] if label else []), boxes[edge.target]]
        # A long way round a title confuses more than crossing it does.
        for obstacles, slack in (([*others, *in_the_way], _WAY_ROUND_TITLE), (others, math.inf)):
            if _crosses(route := placement.routes[index], obstacles):
                way = [point for pair in pairwise(stops) for point in detour(*pair, obstacles)]
                placement.routes[index] = way if length(way) <= length(route) + slack else route
    return placement


def _crosses(route: list[Point], boxes: list[Box]) -> bool:
    reach = bounds(route).grown(2)
    return any(box.overlaps(reach) and box.grown(1).is_crossed_by(route) for box in boxes)


def _title(group: Group, placement: Placement) -> Box:
    """The first place along the top that the fewest arrows cross."""
    box, width = placement.boxes[group.id], title_width(group)
    bar = Box(box.x, box.y + 4, box.width, PADDING - 8)
    routes = [route for route in placement.routes if bar.is_crossed_by(route)]
    indents = range(8, max(9, min(2000, int(box.width - width - 8))), 8)
    places = (Box(bar.x + indent - 2, bar.y, width + 8, bar.height) for indent in indents)
    return min(places, key=lambda title: sum(map(title.grown(1).is_crossed_by, routes)))


def _directions(graph: Graph) -> list[Direction]:
    if graph.direction or is_large(graph):
        return [graph.direction or "right"]
    return ["down", "right"]


def _shrinkage(placement: Placement) -> float:
    return max(1, placement.size.width / _PAGE.width, placement.size.height / _PAGE.height)
