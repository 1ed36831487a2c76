"""Choose the positions of a graph's boxes, arrows and labels."""

import math
from collections.abc import Container, Sequence
from itertools import pairwise

from tftool.diagrams.geometry import Box, Point, bounds, length
from tftool.diagrams.graph import Direction, Graph, Group
from tftool.diagrams.layout.dot import PADDING, DotLayout, Placement, is_large
from tftool.diagrams.layout.graphviz import run_dot
from tftool.diagrams.layout.measure import Size, title_width
from tftool.diagrams.layout.routing import route_around

_PAGE = Size(1000, 1300)
_MOST_NODES_TO_REROUTE = 1000
_LONGEST_WAY_ROUND_TITLE = 40
"""A route may grow by this much to avoid a title. More would confuse more than crossing it does."""


def place(graphs: Sequence[Graph], kept: Container[str] = ()) -> list[Placement]:
    """Return a placement for each graph. One run of Graphviz lays out all of them.

    `kept` has the ids of the pages that keep their old layout, whose routes need no polishing.
    """
    candidates = [
        [DotLayout(graph, direction) for direction in _directions(graph)] for graph in graphs
    ]
    answers = iter(run_dot([layout.source() for layouts in candidates for layout in layouts]))
    placements = []
    for graph, layouts in zip(graphs, candidates, strict=True):
        placement = min((layout.read(next(answers)) for layout in layouts), key=_shrinkage)
        for group in graph.groups:
            placement.titles[group.id] = _title_box(group, placement)
        if len(graph.nodes) <= _MOST_NODES_TO_REROUTE and graph.id not in kept:
            _reroute_blocked_edges(graph, placement)
        placements.append(placement)
    return placements


def _reroute_blocked_edges(graph: Graph, placement: Placement) -> None:
    """Lead each edge around the boxes and titles that it crosses.

    Graphviz knows nothing of the titles, and among containers it may draw an edge through a box.
    """
    boxes = placement.boxes
    for index, edge in enumerate(graph.edges):
        ends = (edge.source, edge.target)
        other_boxes = [boxes[node.id] for node in graph.nodes if node.id not in ends]
        ends_on_group = any(end in placement.titles for end in ends)
        titles = [] if ends_on_group else list(placement.titles.values())

        stops = [boxes[edge.source], boxes[edge.target]]
        if label := placement.labels.get(index):
            stops.insert(1, Box(*label))

        route = placement.routes[index]
        route = _avoid(route, stops, other_boxes + titles, most_extra=_LONGEST_WAY_ROUND_TITLE)
        placement.routes[index] = _avoid(route, stops, other_boxes, most_extra=math.inf)


def _avoid(
    route: list[Point], stops: list[Box], obstacles: list[Box], most_extra: float
) -> list[Point]:
    """Return a route around the obstacles. If the detour is too long, keep the given route."""
    if not _crosses(route, obstacles):
        return route
    around = [
        point for start, end in pairwise(stops) for point in route_around(start, end, obstacles)
    ]
    return around if length(around) <= length(route) + most_extra else route


def _crosses(route: list[Point], boxes: list[Box]) -> bool:
    reach = bounds(route).grown(2)
    return any(box.overlaps(reach) and box.grown(1).is_crossed_by(route) for box in boxes)


def _title_box(group: Group, placement: Placement) -> Box:
    """Return the place for a group's title: where the fewest arrows cross its top edge."""
    box = placement.boxes[group.id]
    width = title_width(group)
    bar = Box(box.x, box.y + 4, box.width, PADDING - 8)
    routes = [route for route in placement.routes if bar.is_crossed_by(route)]

    def crossings(title: Box) -> int:
        padded = title.grown(1)
        return sum(1 for route in routes if padded.is_crossed_by(route))

    indent_limit = max(9, min(2000, int(box.width - width - 8)))
    places = (
        Box(bar.x + indent - 2, bar.y, width + 8, bar.height)
        for indent in range(8, indent_limit, 8)
    )
    return min(places, key=crossings)


def _directions(graph: Graph) -> list[Direction]:
    """Return the directions to try. A large graph takes too long to lay out twice."""
    if graph.direction:
        return [graph.direction]
    return ["right"] if is_large(graph) else ["down", "right"]


def _shrinkage(placement: Placement) -> float:
    """Return the factor by which the diagram must shrink to fit on a page."""
    return max(1, placement.size.width / _PAGE.width, placement.size.height / _PAGE.height)
