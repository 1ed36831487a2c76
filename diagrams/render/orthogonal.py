"""Find the bends of an edge that runs only horizontally and vertically, as draw.io does."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from tftool.diagrams.geometry import Box, Point, length, simplified, union

# A side of a box is the unit vector that points out of it.
NORTH, EAST, SOUTH, WEST = Point(0, -1), Point(1, 0), Point(0, 1), Point(-1, 0)
SIDES = {"north": NORTH, "east": EAST, "south": SOUTH, "west": WEST}


@dataclass(frozen=True)
class EdgeEnd:
    """This is one end of an edge, with the box that it is attached to."""

    box: Box
    """The box has no size if the end is attached to nothing."""
    fixed: Point | None
    """The point that the end is pinned to. With None, the end floats along the box's outline."""
    jetty: float = 20
    """How far the edge runs straight before its first bend. The word is draw.io's."""
    sides: tuple[Point, ...] = (NORTH, EAST, SOUTH, WEST)
    """The sides of the box that the edge may use."""

    @property
    def point(self) -> Point:
        return self.fixed or self.box.centre

    def reaches_horizontally(self, point: Point) -> bool:
        """Return whether a horizontal line from this end can reach the point."""
        if self.fixed:
            return abs(self.fixed.y - point.y) < 1
        return self.box.y <= point.y <= self.box.bottom

    def reaches_vertically(self, point: Point) -> bool:
        """Return whether a vertical line from this end can reach the point."""
        if self.fixed:
            return abs(self.fixed.x - point.x) < 1
        return self.box.x <= point.x <= self.box.right


def through_waypoints(source: EdgeEnd, target: EdgeEnd, waypoints: Sequence[Point]) -> list[Point]:
    """Return the bends of an edge that follows its waypoints.

    Horizontal and vertical segments alternate, and each waypoint gives one segment its y or its x.
    """
    if not waypoints:
        bends = _extra_bend(target, source.point, is_horizontal=True)
    else:
        points = list(waypoints)
        is_horizontal = _starts_horizontally(source, target, points)
        if len(points) > 1 and source.fixed and math.dist(source.fixed, points[0]) < 1:
            points.pop(0)
        bends = _extra_bend(source, points[0], is_horizontal)
        x, y = (source.point.x, points[0].y) if is_horizontal else (points[0].x, source.point.y)
        for point in points:
            is_horizontal = not is_horizontal
            if is_horizontal:
                y = point.y
            else:
                x = point.x
            bends.append(Point(x, y))
        bends += _extra_bend(target, points[-1], is_horizontal)

    # A floating end starts at the outline, so drop the bends inside its box.
    while bends and not source.fixed and source.box.contains(bends[0]):
        bends.pop(0)
    while bends and not target.fixed and target.box.contains(bends[-1]):
        bends.pop()
    return bends


def _starts_horizontally(source: EdgeEnd, target: EdgeEnd, waypoints: list[Point]) -> bool:
    horizontal = source.reaches_horizontally(waypoints[0])
    vertical = source.reaches_vertically(waypoints[0])
    if horizontal != vertical:
        return horizontal
    # The source leaves it open, so count back from the target.
    horizontal = target.reaches_horizontally(waypoints[-1])
    vertical = target.reaches_vertically(waypoints[-1])
    if horizontal or vertical:
        return vertical if len(waypoints) % 2 == 1 else horizontal
    return True


def _extra_bend(end: EdgeEnd, waypoint: Point, is_horizontal: bool) -> list[Point]:
    """Return the bend that an end needs if it is out of line with its segment, or no bend."""
    if is_horizontal:
        return [] if end.reaches_horizontally(waypoint) else [Point(end.point.x, waypoint.y)]
    return [] if end.reaches_vertically(waypoint) else [Point(waypoint.x, end.point.y)]


def automatic(source: EdgeEnd, target: EdgeEnd) -> list[Point]:
    """Return the bends of an edge that has no waypoints.

    The best route has the fewest bends of those that meet both boxes squarely and cross neither.
    """
    if (
        source.fixed
        and target.fixed
        and math.dist(source.fixed, target.fixed) < source.jetty + target.jetty
    ):
        return through_waypoints(source, target, waypoints=[])
    source_side, target_side = _choose_sides(source, target)
    middle = _middle(source.box, target.box)

    def penalty(route: list[Point]) -> int:
        return 10 * _wrong_turns(route, source_side, target_side) + _crossings(
            route, source, target
        )

    def cost(route: list[Point]) -> tuple[int, int, int, int]:
        centred = [point for point in route if point.x == middle.x or point.y == middle.y]
        return penalty(route), len(route), round(length(route)), -len(centred)

    candidates = _candidate_routes(source, target, source_side, target_side)
    routes = (simplified(route, tolerance=1e-6) for route in candidates)
    best = next(routes)
    if penalty(best) > 0:
        best = min([best, *routes], key=cost)
    if bends := best[1:-1]:
        return bends
    # A straight edge still needs one point for its floating ends to face.
    start, stop = _port(source, source_side), _port(target, target_side)
    return [start.towards(stop, math.dist(start, stop) / 2)]


def _candidate_routes(
    source: EdgeEnd, target: EdgeEnd, source_side: Point, target_side: Point
) -> Iterator[list[Point]]:
    """Yield routes between these two sides, with the simplest first."""
    start = _port(source, source_side)
    stop = _port(target, target_side)
    middle = _middle(source.box, target.box)
    leaves_horizontally = source_side in (EAST, WEST)

    # Sides that face each other get two bends, however close they are.
    if source_side == _opposite(target_side):
        if leaves_horizontally:
            yield [start, Point(middle.x, start.y), Point(middle.x, stop.y), stop]
        else:
            yield [start, Point(start.x, middle.y), Point(stop.x, middle.y), stop]

    corner = Point(stop.x, start.y) if leaves_horizontally else Point(start.x, stop.y)
    yield [start, corner, stop]

    # The rest run from one jetty's end to the other's, between the boxes or around them.
    first = start.moved(source_side.x * source.jetty, source_side.y * source.jetty)
    last = stop.moved(target_side.x * target.jetty, target_side.y * target.jetty)
    around = union([source.box.grown(source.jetty), target.box.grown(target.jetty)])
    xs = (middle.x, first.x, last.x, around.x, around.right)
    ys = (middle.y, first.y, last.y, around.y, around.bottom)
    for x, y in product(xs, ys):
        yield [start, first, Point(x, first.y), Point(x, y), Point(last.x, y), last, stop]
        yield [start, first, Point(first.x, y), Point(x, y), Point(x, last.y), last, stop]


def _wrong_turns(route: list[Point], source_side: Point, target_side: Point) -> int:
    """Count the U-turns of a route, and the ends that do not meet their side squarely."""
    headings = [_heading(start, end) for start, end in pairwise(route)]
    count = sum(1 for before, after in pairwise(headings) if before == _opposite(after))
    if headings[0] != source_side:
        count += 1
    if headings[-1] != _opposite(target_side):
        count += 1
    return count


def _crossings(route: list[Point], source: EdgeEnd, target: EdgeEnd) -> int:
    """Count how many of its own two boxes a route runs through."""
    boxes = [end.box.grown(-1) for end in (source, target) if end.box.width > 2]
    return sum(1 for box in boxes if box.is_crossed_by(route))


def _opposite(side: Point) -> Point:
    return Point(-side.x, -side.y)


def _heading(start: Point, end: Point) -> Point:
    return Point(_sign(round(end.x - start.x, 3)), _sign(round(end.y - start.y, 3)))


def _sign(value: float) -> int:
    if value == 0:
        return 0
    return 1 if value > 0 else -1


def _port(end: EdgeEnd, side: Point) -> Point:
    """Return the point where the edge meets this side of the box."""
    return end.fixed or end.box.at(0.5 + side.x / 2, 0.5 + side.y / 2)


def _middle(first: Box, second: Box) -> Point:
    """Return the middle of the gap between two boxes, or of their overlap."""
    x = (max(first.x, second.x) + min(first.right, second.right)) / 2
    y = (max(first.y, second.y) + min(first.bottom, second.bottom)) / 2
    return Point(x, y)


def _choose_sides(source: EdgeEnd, target: EdgeEnd) -> tuple[Point, Point]:
    """Return the side by which the edge leaves its source, and the one by which it enters."""
    gap_east = target.box.x - source.box.right
    gap_west = source.box.x - target.box.right
    gap_south = target.box.y - source.box.bottom
    gap_north = source.box.y - target.box.bottom
    # These are the source's two sides that face the target.
    horizontal = EAST if gap_east > gap_west else WEST
    vertical = SOUTH if gap_south > gap_north else NORTH
    has_horizontal_gap = max(gap_east, gap_west) > 0
    has_vertical_gap = max(gap_south, gap_north) > 0

    source_sides = [horizontal, vertical] if has_horizontal_gap else [vertical, horizontal]
    if has_horizontal_gap and not has_vertical_gap:
        target_sides = [_opposite(horizontal), _opposite(vertical)]
    else:
        target_sides = [_opposite(vertical), _opposite(horizontal)]
    return _best_side(source, preferred=source_sides), _best_side(target, preferred=target_sides)


def _best_side(end: EdgeEnd, preferred: list[Point]) -> Point:
    allowed = [side for side in preferred if side in end.sides] or end.sides
    return _pinned_side(end) or allowed[0]


def _pinned_side(end: EdgeEnd) -> Point | None:
    """Return the side that a fixed end lies on, or None if it lies on no side."""
    if not end.fixed or not (end.box.width or end.box.height):
        return None
    box, (x, y) = end.box, end.fixed
    distances = {NORTH: y - box.y, SOUTH: box.bottom - y, WEST: x - box.x, EAST: box.right - x}
    return next((side for side, distance in distances.items() if abs(distance) <= 1), None)


def elbow(
    source: EdgeEnd, target: EdgeEnd, waypoints: Sequence[Point], *, is_vertical: bool
) -> list[Point]:
    """Return the two bends of an elbow edge, which lie on one line between its ends."""
    first, second = (Box(*end.fixed) if end.fixed else end.box for end in (source, target))
    waypoint = waypoints[0] if waypoints else None
    if source.box.width and target.box.width:  # with a loose end, the style alone decides
        is_vertical = _is_vertical_elbow(source.box, target.box, waypoint, default=is_vertical)

    middle = waypoint or _middle(first, second)
    bends = []
    for box in (first, second):
        # The edge leaves a box in line with the waypoint if it can, and else at the centre.
        x = waypoint.x if waypoint and box.x <= waypoint.x <= box.right else box.centre.x
        y = waypoint.y if waypoint and box.y <= waypoint.y <= box.bottom else box.centre.y
        bends.append(Point(x, middle.y) if is_vertical else Point(middle.x, y))

    def outside(points: list[Point]) -> list[Point]:
        return [point for point in points if not (first.contains(point) or second.contains(point))]

    # Between boxes that face each other, the edge runs straight through the middle.
    return outside(bends) or (outside([middle]) if waypoint else [middle])


def _is_vertical_elbow(first: Box, second: Box, waypoint: Point | None, *, default: bool) -> bool:
    both = union([first, second])
    if waypoint:
        return default if both.contains(waypoint) else both.x <= waypoint.x <= both.right
    if max(first.x, second.x) == min(first.right, second.right):
        return True
    return default and max(first.y, second.y) != min(first.bottom, second.bottom)


def entity_relation(source: EdgeEnd, target: EdgeEnd) -> list[Point]:
    """Return the bends of an edge that uses only left and right sides, as between table rows."""
    source_side = WEST if target.box.right < source.box.x else EAST
    target_side = WEST if source.box.right < target.box.x else EAST
    first = _port(source, source_side).moved(30 * source_side.x, 0)
    last = _port(target, target_side).moved(30 * target_side.x, 0)
    if source_side == target_side:
        x = max(first.x, last.x)
        return [Point(x, first.y), Point(x, last.y)]
    return [first, last]
