"""The bends of an edge that runs only across and down, where draw.io puts them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from tftool.diagrams.geometry import Box, Point, length, simplified, union

NORTH, EAST, SOUTH, WEST = Point(0, -1), Point(1, 0), Point(0, 1), Point(-1, 0)
SIDES = {"north": NORTH, "east": EAST, "south": SOUTH, "west": WEST}


@dataclass(frozen=True)
class End:
    box: Box
    """Of no size for a loose end."""
    fixed: Point | None
    jetty: float = 20
    """How far the edge runs straight before its first bend."""
    sides: tuple[Point, ...] = (NORTH, EAST, SOUTH, WEST)

    @property
    def point(self) -> Point:
        return self.fixed or self.box.centre

    def is_level_with(self, point: Point) -> bool:
        """Whether a horizontal line from here can reach the point."""
        return (
            abs(self.fixed.y - point.y) < 1
            if self.fixed
            else self.box.y <= point.y <= self.box.bottom
        )

    def is_plumb_with(self, point: Point) -> bool:
        return (
            abs(self.fixed.x - point.x) < 1
            if self.fixed
            else self.box.x <= point.x <= self.box.right
        )


def through_waypoints(source: End, target: End, waypoints: Sequence[Point]) -> list[Point]:
    """The legs alternate, and each waypoint fixes the one coordinate of its leg."""
    hints = list(waypoints) or [source.point]
    is_across = _starts_across(source, target, hints) if waypoints else True
    if waypoints and source.fixed and math.dist(source.fixed, hints[0]) < 1 and hints[1:]:
        hints.pop(0)
    bends = _step_aside(source, hints[0], is_across)
    x, y = (source.point.x, hints[0].y) if is_across else (hints[0].x, source.point.y)
    for hint in hints if waypoints else ():
        is_across = not is_across
        x, y = (x, hint.y) if is_across else (hint.x, y)
        bends.append(Point(x, y))
    bends += _step_aside(target, hints[-1], is_across)
    while bends and not source.fixed and source.box.holds(bends[0]):
        bends.pop(0)
    while bends and not target.fixed and target.box.holds(bends[-1]):
        bends.pop()
    return bends


def _starts_across(source: End, target: End, hints: list[Point]) -> bool:
    is_level, is_plumb = source.is_level_with(hints[0]), source.is_plumb_with(hints[0])
    if is_level != is_plumb:
        return is_level
    is_level, is_plumb = target.is_level_with(hints[-1]), target.is_plumb_with(hints[-1])
    if is_level or is_plumb:
        return is_plumb if len(hints) % 2 else is_level
    return True


def _step_aside(end: End, hint: Point, is_across: bool) -> list[Point]:
    """The extra bend for an end that is out of line with its leg."""
    if is_across:
        return [] if end.is_level_with(hint) else [Point(end.point.x, hint.y)]
    return [] if end.is_plumb_with(hint) else [Point(hint.x, end.point.y)]


def automatic(source: End, target: End) -> list[Point]:
    """The route with the fewest bends that leaves each box by its side and crosses neither."""
    if (
        source.fixed
        and target.fixed
        and math.dist(source.fixed, target.fixed) < source.jetty + target.jetty
    ):
        return through_waypoints(source, target, [])
    leave, enter = _choose_sides(source, target)
    start, stop = _port(source, leave), _port(target, enter)
    out = start.moved(leave.x * source.jetty, leave.y * source.jetty)
    back = stop.moved(enter.x * target.jetty, enter.y * target.jetty)
    middle = _middle(source.box, target.box)
    around = union([source.box.grown(source.jetty), target.box.grown(target.jetty)])
    xs, ys = (
        (middle.x, out.x, back.x, around.x, around.right),
        (middle.y, out.y, back.y, around.y, around.bottom),
    )

    def candidates() -> Iterator[list[Point]]:
        if leave.x == -enter.x and leave.y == -enter.y:  # face to face, however close
            pair = (
                [Point(middle.x, start.y), Point(middle.x, stop.y)]
                if leave.x
                else [Point(start.x, middle.y), Point(stop.x, middle.y)]
            )
            yield [start, *pair, stop]
        yield [start, Point(stop.x, start.y) if leave.x else Point(start.x, stop.y), stop]
        for x, y in product(xs, ys):
            yield [start, out, Point(x, out.y), Point(x, y), Point(back.x, y), back, stop]
            yield [start, out, Point(out.x, y), Point(x, y), Point(x, back.y), back, stop]

    def cost(route: list[Point]) -> tuple[int, int, int, int]:
        legs = [_heading(a, b) for a, b in pairwise(route)]
        faults = sum(a.x == -b.x and a.y == -b.y for a, b in pairwise(legs))
        faults += (legs[0] != leave) + (legs[-1] != (-enter.x, -enter.y))
        crossings = sum(
            end.box.grown(-1).is_crossed_by(route) for end in (source, target) if end.box.width > 2
        )
        return (
            faults * 10 + crossings,
            len(route),
            round(length(route)),
            -sum(p.x == middle.x or p.y == middle.y for p in route),
        )

    routes = (simplified(each, 1e-6) for each in candidates())
    first = next(routes)
    return (first if not cost(first)[0] else min([first, *routes], key=cost))[1:-1] or _halfway(
        start, stop
    )


def _halfway(start: Point, stop: Point) -> list[Point]:
    """A straight edge still needs a point for its floating ends to face."""
    return [start.towards(stop, math.dist(start, stop) / 2)]


def _heading(start: Point, end: Point) -> Point:
    dx, dy = round(end.x - start.x, 3), round(end.y - start.y, 3)
    return Point((dx > 0) - (dx < 0), (dy > 0) - (dy < 0))


def _port(end: End, side: Point) -> Point:
    return end.fixed or end.box.at(0.5 + side.x / 2, 0.5 + side.y / 2)


def _middle(first: Box, second: Box) -> Point:
    """Of the gap between them, or of their overlap."""
    x = max(first.x, second.x) + min(first.right, second.right)
    return Point(x / 2, (max(first.y, second.y) + min(first.bottom, second.bottom)) / 2)


def _choose_sides(source: End, target: End) -> tuple[Point, Point]:
    a, b = source.box, target.box
    gap_across, across = max((b.x - a.right, 0, EAST), (a.x - b.right, 1, WEST))[::2]
    gap_down, down = max((b.y - a.bottom, 0, SOUTH), (a.y - b.bottom, 1, NORTH))[::2]
    back, up = Point(-across.x, 0), Point(0, -down.y)
    if gap_across > 0 and gap_down > 0:
        wishes = [across, down], [up, back]
    elif gap_across > 0:
        wishes = [across, down], [back, up]
    else:
        wishes = [down, across], [up, back]
    leave, enter = (
        _pinned_side(end) or next(side for side in (*wished, *end.sides) if side in end.sides)
        for end, wished in zip((source, target), wishes, strict=True)
    )
    return leave, enter


def _pinned_side(end: End) -> Point | None:
    if not end.fixed or not (end.box.width or end.box.height):
        return None
    box, (x, y) = end.box, end.fixed
    distances = {NORTH: y - box.y, SOUTH: box.bottom - y, WEST: x - box.x, EAST: box.right - x}
    return next((side for side, distance in distances.items() if abs(distance) <= 1), None)


def elbow(source: End, target: End, waypoints: Sequence[Point], is_vertical: bool) -> list[Point]:
    """Two bends, on one line between the ends."""
    a, b = (Box(*end.fixed) if end.fixed else end.box for end in (source, target))
    hint = waypoints[0] if waypoints else None
    both = union([a, b])
    if hint and not both.holds(hint):
        is_vertical = both.x <= hint.x <= both.right
    elif not hint and max(a.x, b.x) == min(a.right, b.right):
        is_vertical = True
    line = hint or _middle(a, b)
    if is_vertical:
        bends = [
            Point(hint.x if hint and box.x <= hint.x <= box.right else box.centre.x, line.y)
            for box in (a, b)
        ]
    else:
        bends = [
            Point(line.x, hint.y if hint and box.y <= hint.y <= box.bottom else box.centre.y)
            for box in (a, b)
        ]
    return [bend for bend in bends if not (a.holds(bend) or b.holds(bend))]


def entity_relation(source: End, target: End) -> list[Point]:
    """Out of one side and into another, as between the rows of two tables."""
    leave = WEST if target.box.right < source.box.x else EAST
    enter = WEST if source.box.right < target.box.x else EAST
    out, back = (
        _port(source, leave).moved(30 * leave.x, 0),
        _port(target, enter).moved(30 * enter.x, 0),
    )
    if leave == enter:
        return [Point(max(out.x, back.x), point.y) for point in (out, back)]
    return [out, back]
