"""Find the point on a shape's outline where an edge ends."""

import math
from dataclasses import dataclass
from itertools import pairwise

from tftool.diagrams.geometry import Box, Point, box_at
from tftool.diagrams.render.shapes import corners
from tftool.diagrams.render.style import Style
from tftool.diagrams.render.uml import lifeline_head

_QUARTER_TURNS = {"south": 90, "west": 180, "north": 270}


@dataclass(frozen=True)
class PlacedShape:
    """This is a vertex with its box on the page and its style."""

    box: Box
    style: Style

    @property
    def direction_angle(self) -> int:
        """Return the degrees by which the style's `direction` turns the shape within its box."""
        return _QUARTER_TURNS.get(self.style["direction"], 0)

    @property
    def unrotated_box(self) -> Box:
        """Return the shape's box as it is before `direction` turns it."""
        if self.direction_angle in (90, 270):
            return box_at(self.box.centre, width=self.box.height, height=self.box.width)
        return self.box

    def fixed_end(self, fraction: Point, offset: Point, *, is_on_outline: bool) -> Point:
        """Return the position of an end that is pinned at fractions of the width and height."""
        across = 1 - fraction.x if self.style.is_on("flipH") else fraction.x
        down = 1 - fraction.y if self.style.is_on("flipV") else fraction.y
        point = self.unrotated_box.at(across, down).moved(*offset)
        point = point.rotated(self.direction_angle, self.box.centre)
        if is_on_outline:
            point = self._outline_point(point, is_orthogonal=False, gap=0)
        return point.rotated(self.style.number("rotation"), self.box.centre)

    def floating_end(self, outside: Point, *, is_orthogonal: bool, gap: float) -> Point:
        """Return the position of an end that is not pinned, for an edge that goes to `outside`."""
        rotation = self.style.number("rotation")
        point = self._outline_point(
            outside.rotated(-rotation, self.box.centre),
            is_orthogonal=is_orthogonal and not rotation,
            gap=gap + self.style.number("perimeterSpacing"),
        )
        return point.rotated(rotation, self.box.centre)

    def _outline_point(self, outside: Point, *, is_orthogonal: bool, gap: float) -> Point:
        """Return where a line from inside the shape towards `outside` meets the outline."""
        box = self.box.grown(gap)
        inside = box.centre
        name = self.style["perimeter"].partition("Perimeter")[0]
        if box.width <= 0 or box.height <= 0 or name in ("none", "center"):
            return inside
        if name == "lifeline":
            below_head = lifeline_head(box, self.style).bottom
            return Point(inside.x, max(below_head, min(outside.y, box.bottom)))
        if name == "orthogonal" and not box.contains(outside):
            return box.clamp(outside)
        if is_orthogonal and box.x <= outside.x <= box.right and not box.contains(outside):
            inside = Point(outside.x, inside.y)
        elif is_orthogonal and box.y <= outside.y <= box.bottom:
            inside = Point(inside.x, outside.y)
        step = Point(outside.x - inside.x, outside.y - inside.y)
        if step == (0, 0):
            return inside

        if name == "ellipse":
            steps = _steps_to_ellipse(box, inside, step)
        else:
            steps = _steps_to_polygon(self._polygon(name, gap), inside, step)
        return inside.moved(step.x * steps, step.y * steps)

    def _polygon(self, name: str, gap: float) -> list[Point]:
        """Return the corners of the named outline on the page. An unknown outline is the box."""
        box = self.box.grown(gap)
        unrotated = self.unrotated_box.grown(gap)
        points = corners(name, unrotated.width, unrotated.height, self.style)
        if not points:
            return box.corners
        return [
            point.moved(unrotated.x, unrotated.y).rotated(self.direction_angle, box.centre)
            for point in points
        ]


def _steps_to_ellipse(box: Box, start: Point, step: Point) -> float:
    """Return how many steps lead from a point inside the box's ellipse to its outline."""
    # Scale the ellipse to the unit circle, and solve |start + t * step| = 1 for t.
    radius_x, radius_y = box.width / 2, box.height / 2
    x, y = (start.x - box.centre.x) / radius_x, (start.y - box.centre.y) / radius_y
    dx, dy = step.x / radius_x, step.y / radius_y
    a = dx * dx + dy * dy
    half_b = x * dx + y * dy
    c = x * x + y * y - 1
    return (math.sqrt(max(0, half_b**2 - a * c)) - half_b) / (a or 1)


def _steps_to_polygon(polygon: list[Point], start: Point, step: Point) -> float:
    """Return how many steps lead from a point inside a polygon to the last side that they cross."""
    steps = 0.0
    for first, second in pairwise([*polygon, polygon[0]]):
        side = second.moved(-first.x, -first.y)
        divisor = _cross_product(step, side)
        if abs(divisor) <= 1e-9:  # the side is parallel to the step
            continue
        to_side = first.moved(-start.x, -start.y)
        along_side = _cross_product(to_side, step) / divisor
        if -1e-6 <= along_side <= 1 + 1e-6:
            steps = max(steps, _cross_product(to_side, side) / divisor)
    return steps


def _cross_product(first: Point, second: Point) -> float:
    return first.x * second.y - first.y * second.x
