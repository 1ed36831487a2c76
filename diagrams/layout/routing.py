"""Find the shortest route for an arrow around the boxes that are in its way."""

import heapq
import math
from collections.abc import Iterable

from tftool.diagrams.geometry import Box, Point, bounds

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
