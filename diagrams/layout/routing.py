"""Find an arrow's route around the boxes in its way, and store a route in the arrow's cell."""

import heapq
import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from tftool.diagrams.drawio.cells import Cell, Geometry, format_style, parse_style
from tftool.diagrams.geometry import Box, Point, bounds, length
from tftool.diagrams.render.perimeter import PlacedShape
from tftool.diagrams.render.style import resolve_style

_MOST_OBSTACLES = 60
_BEND_COST = 10
_HASTE = 1.05
"""A route may be this much longer than the shortest, which makes the search far quicker."""


def route_around(source: Box, target: Box, obstacles: Iterable[Box]) -> list[Point]:
    """Return a route from the border of `source` to the border of `target` around the obstacles."""
    if source == target:  # a small loop on the right side
        start, end = source.at(1, 0.3), source.at(1, 0.7)
        return [start, start.moved(12, 0), end.moved(12, 0), end]

    # Most obstacles are never in the way, so the search takes in only those that a route meets.
    others = list(obstacles)
    met: list[Box] = []
    route = [source.centre, target.centre]
    while len(met) < _MOST_OBSTACLES:
        reach = bounds(route).grown(2)
        near = (box for box in others if reach.overlaps(box) and box not in met)
        in_the_way = [box for box in near if box.grown(2).is_crossed_by(route)]
        if not in_the_way:
            break
        met += in_the_way[: _MOST_OBSTACLES - len(met)]
        route = _shortest_route(source.centre, target.centre, met)
    return [_border_point(source, route[1]), *route[1:-1], _border_point(target, route[-2])]


def _border_point(box: Box, towards: Point) -> Point:
    """Return the point where a line from the box's centre leaves the box."""
    dx, dy = towards.x - box.centre.x, towards.y - box.centre.y
    fraction = 1 / max(abs(dx) / (box.width / 2 or 1), abs(dy) / (box.height / 2 or 1), 1)
    return box.centre.moved(dx * fraction, dy * fraction)


def _shortest_route(start: Point, goal: Point, obstacles: list[Box]) -> list[Point]:
    """Search the corners of the obstacles with A*. Return a straight line if there is no route."""
    stops = {goal, *(corner for box in obstacles for corner in box.grown(6).corners)}
    walls = [box.grown(2) for box in obstacles]
    queue = [(0.0, 0.0, start, start)]  # the estimated total cost, the cost so far, and the step
    came_from: dict[Point, Point] = {}
    while queue:
        _, cost, before, here = heapq.heappop(queue)
        # A step is checked only when it is about to be taken, which saves most of the checks.
        if here in came_from or (here != start and _is_blocked(before, here, walls)):
            continue
        came_from[here] = before
        if here == goal:
            route = [before, goal]
            while route[0] != start:
                route.insert(0, came_from[route[0]])
            return route
        for stop in stops - came_from.keys():
            next_cost = cost + math.dist(here, stop) + _BEND_COST
            estimate = next_cost + _HASTE * math.dist(stop, goal)
            heapq.heappush(queue, (estimate, next_cost, here, stop))
    return [start, goal]


def _is_blocked(start: Point, end: Point, walls: list[Box]) -> bool:
    for index, wall in enumerate(walls):
        if wall.is_crossed(start, end):
            walls.insert(0, walls.pop(index))  # it is likely to block the next step too
            return True
    return False


def set_route(
    edge: Cell, route: Sequence[Point], ends: Sequence[tuple[Cell, Box]], label: Point | None = None
) -> None:
    """Set the edge's attachment points, waypoints and label position, to follow the route.

    `ends` are the source and the target, each with its box. The edge's parent must be a layer.
    """
    style = parse_style(edge.style)
    for name, tip, (cell, box) in zip(("exit", "entry"), (route[0], route[-1]), ends, strict=True):
        shape = PlacedShape(box, resolve_style(cell.style, is_edge=False))
        if shape.style["perimeter"]:  # its outline is not its box
            tip = shape.floating_end(tip, is_orthogonal=False, gap=0)
        style[f"{name}X"] = _fraction(tip.x - box.x, box.width)
        style[f"{name}Y"] = _fraction(tip.y - box.y, box.height)
        style[f"{name}Perimeter"] = "0"
    edge.style = format_style(style)

    # A label's position runs from -1 at the start of the edge to 1 at its end.
    position = _fraction_along(route, label) * 2 - 1 if label else 0
    edge.geometry = Geometry(
        Box(round(position, 4), 0), is_relative=True, points=tuple(route[1:-1])
    )


def _fraction(part: float, whole: float) -> str:
    return f"{round(part / (whole or 1), 4) + 0:g}"  # adding 0 turns -0.0 into 0.0


def _fraction_along(route: Sequence[Point], point: Point) -> float:
    """Return where the route comes nearest to the point, from 0 at its start to 1 at its end."""
    nearest = (math.inf, 0.0)  # the distance from the point, and the position along the route
    walked = 0.0
    for start, end in pairwise(route):
        segment = math.dist(start, end)
        dot = (point.x - start.x) * (end.x - start.x) + (point.y - start.y) * (end.y - start.y)
        step = max(0, min(segment, dot / (segment or 1)))
        nearest = min(nearest, (math.dist(start.towards(end, step), point), walked + step))
        walked += segment
    _, position = nearest
    return position / (length(route) or 1)
