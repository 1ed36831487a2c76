"""Find the shortest route for an arrow around the boxes that are in its way."""

import heapq
import math
from collections.abc import Iterable

from tftool.diagrams.geometry import Box, Point, bounds

_MOST_OBSTACLES = 60
_BEND_COST = 10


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
    queue = [(0.0, 0.0, [start])]  # the estimated total cost, the cost so far, and the route
    seen = set()
    while queue:
        _, cost, route = heapq.heappop(queue)
        here = route[-1]
        # A step is checked only when it is about to be taken, which saves most of the checks.
        if here in seen or any(wall.is_crossed_by(route[-2:]) for wall in walls):
            continue
        if here == goal and len(route) > 1:
            return route
        seen.add(here)
        for stop in stops - seen:
            next_cost = cost + math.dist(here, stop) + _BEND_COST
            heapq.heappush(queue, (next_cost + math.dist(stop, goal), next_cost, [*route, stop]))
    return [start, goal]
