"""This module has points, boxes and paths. As on a page, y grows downwards."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple


class Point(NamedTuple):
    """A point is a position on the page."""

    x: float
    y: float

    def moved(self, dx: float, dy: float) -> "Point":
        """Return this point, shifted right by `dx` and down by `dy`."""
        return Point(self.x + dx, self.y + dy)

    def towards(self, other: "Point", distance: float) -> "Point":
        """Return the point that lies `distance` from this one, in the direction of `other`."""
        share = distance / (math.dist(self, other) or 1)
        return self.moved((other.x - self.x) * share, (other.y - self.y) * share)

    def rotated(self, degrees: float, centre: "Point") -> "Point":
        """Return this point, rotated clockwise around `centre`."""
        if not degrees:
            return self
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        dx, dy = self.x - centre.x, self.y - centre.y
        return centre.moved(dx * cos - dy * sin, dx * sin + dy * cos)


class Box(NamedTuple):
    """A box is a rectangle, given by its top left corner and its size."""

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
        """Return the point at these fractions of the width and height. (0, 0) is the top left."""
        return Point(self.x + self.width * across, self.y + self.height * down)

    def moved(self, dx: float, dy: float) -> "Box":
        """Return this box, shifted right by `dx` and down by `dy`."""
        return Box(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, by: float) -> "Box":
        """Return this box with each side moved outwards. A negative distance shrinks it."""
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def contains(self, point: Point) -> bool:
        """Return whether the point is inside the box or on its border."""
        return self.x <= point.x <= self.right and self.y <= point.y <= self.bottom

    def clamp(self, point: Point) -> Point:
        """Return the point of this box that is nearest to the given one."""
        return Point(max(self.x, min(point.x, self.right)), max(self.y, min(point.y, self.bottom)))

    def overlaps(self, other: "Box") -> bool:
        """Return whether the two boxes share any area. Boxes that only touch do not."""
        return (
            self.x < other.right
            and other.x < self.right
            and self.y < other.bottom
            and other.y < self.bottom
        )

    def is_crossed_by(self, path: Sequence[Point]) -> bool:
        """Return whether any segment of the path runs through the inside of the box."""
        return any(map(self.is_crossed, path, path[1:]))

    def is_crossed(self, start: Point, end: Point) -> bool:
        """Return whether the segment runs through the inside of the box."""
        # Most segments lie wholly to one side, which is quicker to see.
        if max(start.x, end.x) <= self.x or min(start.x, end.x) >= self.x + self.width:
            return False
        if max(start.y, end.y) <= self.y or min(start.y, end.y) >= self.y + self.height:
            return False
        # Clip the segment to the box on each axis, and see whether any of it is left.
        enter, leave = 0.0, 1.0
        for first, last, low, high in (
            (start.x, end.x, self.x, self.right),
            (start.y, end.y, self.y, self.bottom),
        ):
            if first == last:
                continue
            near, far = sorted([(low - first) / (last - first), (high - first) / (last - first)])
            enter, leave = max(enter, near), min(leave, far)
        return enter < leave


def box_at(centre: Point, width: float, height: float) -> Box:
    """Return a box of this size around the centre."""
    return Box(centre.x - width / 2, centre.y - height / 2, width, height)


def bounds(points: Iterable[Point]) -> Box:
    """Return the smallest box that contains all the points."""
    xs, ys = zip(*(list(points) or [Point(0, 0)]), strict=True)
    return Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))


def union(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that contains all the boxes."""
    boxes = list(boxes) or [Box(0, 0)]
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.right for box in boxes), max(box.bottom for box in boxes)
    return Box(left, top, right - left, bottom - top)


def length(path: Sequence[Point]) -> float:
    """Return the total length of the path's segments."""
    return sum(math.dist(start, end) for start, end in pairwise(path))


def simplified(path: Sequence[Point], tolerance: float = 0.01) -> list[Point]:
    """Return the path without the points that lie on a straight line between their neighbours."""
    if len(path) < 2:
        return list(path)
    kept = [path[0]]
    for point, after in pairwise(path[1:]):
        extra_length = length([kept[-1], point, after]) - math.dist(kept[-1], after)
        if extra_length > tolerance:
            kept.append(point)
    return [*kept, path[-1]]


def number(value: float) -> str:
    """Format a number for a file, with at most two decimals and the same text on every machine."""
    return f"{round(value, 2) + 0:.12g}"  # adding 0 turns -0.0 into 0.0
