"""Points and boxes. As on a page, y grows downwards."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float

    def moved(self, dx: float, dy: float) -> "Point":
        return Point(self.x + dx, self.y + dy)

    def towards(self, other: "Point", distance: float) -> "Point":
        share = distance / (math.dist(self, other) or 1)
        return self.moved((other.x - self.x) * share, (other.y - self.y) * share)

    def turned(self, degrees: float, centre: "Point") -> "Point":
        if not degrees:
            return self
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        dx, dy = self.x - centre.x, self.y - centre.y
        return centre.moved(dx * cos - dy * sin, dx * sin + dy * cos)


class Box(NamedTuple):
    x: float
    y: float
    width: float = 0
    height: float = 0

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.at(0.5, 0.5)

    @property
    def corners(self) -> list[Point]:
        return [self.at(0, 0), self.at(1, 0), self.at(1, 1), self.at(0, 1)]

    def at(self, across: float, down: float) -> Point:
        return Point(self.x + self.width * across, self.y + self.height * down)

    def moved(self, dx: float, dy: float) -> "Box":
        return Box(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, by: float) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def holds(self, point: Point) -> bool:
        return self.x <= point.x <= self.right and self.y <= point.y <= self.bottom

    def overlaps(self, other: "Box") -> bool:
        return (
            self.x < other.right
            and other.x < self.right
            and self.y < other.bottom
            and other.y < self.bottom
        )

    def is_crossed_by(self, path: Sequence[Point]) -> bool:
        return any(self._is_crossed(start, end) for start, end in pairwise(path))

    def _is_crossed(self, start: Point, end: Point) -> bool:
        enter, leave = 0.0, 1.0
        for first, last, low, high in (
            (start.x, end.x, self.x, self.right),
            (start.y, end.y, self.y, self.bottom),
        ):
            if first == last:
                if not low < first < high:
                    return False
                continue
            near, far = sorted([(low - first) / (last - first), (high - first) / (last - first)])
            enter, leave = max(enter, near), min(leave, far)
        return enter < leave


def box_at(centre: Point, width: float, height: float) -> Box:
    return Box(centre.x - width / 2, centre.y - height / 2, width, height)


def bounds(points: Iterable[Point]) -> Box:
    xs, ys = zip(*(list(points) or [Point(0, 0)]), strict=True)
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def union(boxes: Iterable[Box]) -> Box:
    return bounds(corner for box in boxes for corner in (box.at(0, 0), box.at(1, 1)))


def length(path: Sequence[Point]) -> float:
    return sum(math.dist(start, end) for start, end in pairwise(path))


def simplified(path: Sequence[Point], tolerance: float = 0.01) -> list[Point]:
    """Without the points that lie on the way between their neighbours."""
    kept = list(path[:1])
    for point, after in pairwise(path[1:]):
        if length([kept[-1], point, after]) - math.dist(kept[-1], after) > tolerance:
            kept.append(point)
    return kept + list(path[1:][-1:])


def number(value: float) -> str:
    """As files get it: short, and the same on every machine."""
    return f"{round(value, 2) + 0:.12g}"
