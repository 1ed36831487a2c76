"""The shortest way from one box to another around those between."""

import heapq
import math
from collections.abc import Iterable

from tftool.diagrams.geometry import Box, Point, union

_MOST_OBSTACLES = 60


def detour(source: Box, target: Box, obstacles: Iterable[Box]) -> list[Point]:
    if source == target:
        out = [source.at(1, 0.3), source.at(1, 0.7)]
        return [out[0], *(point.moved(12, 0) for point in out), out[1]]
    middle = union([source, target]).centre
    near = sorted(obstacles, key=lambda box: math.dist(box.centre, middle))
    route = _shortest_way(source.centre, target.centre, near[:_MOST_OBSTACLES])
    return [_exit(source, route[1]), *route[1:-1], _exit(target, route[-2])]


def _exit(box: Box, towards: Point) -> Point:
    dx, dy = towards.x - box.centre.x, towards.y - box.centre.y
    reach = 1 / max(abs(dx) / (box.width / 2 or 1), abs(dy) / (box.height / 2 or 1), 1)
    return box.centre.moved(dx * reach, dy * reach)


def _shortest_way(start: Point, goal: Point, obstacles: list[Box]) -> list[Point]:
    corners = [goal, *(corner for box in obstacles for corner in box.grown(6).corners)]
    walls = [box.grown(2) for box in obstacles]
    queue, seen = [(0.0, 0.0, [start])], set()
    while queue:
        _, walked, way = heapq.heappop(queue)
        # Only a step that is about to be taken is checked, which saves most of the checks.
        if way[-1] in seen or any(wall.is_crossed_by(way[-2:]) for wall in walls):
            continue
        if way[-1] == goal and way[1:]:
            return way
        seen.add(way[-1])
        for corner in corners:
            further = walked + math.dist(way[-1], corner) + 10  # a bend has its price
            heapq.heappush(queue, (further + math.dist(corner, goal), further, [*way, corner]))
    return [start, goal]
