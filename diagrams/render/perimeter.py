"""Where on a shape's outline an edge ends."""

import math
from dataclasses import dataclass
from itertools import pairwise

from tftool.diagrams.geometry import Box, Point, box_at
from tftool.diagrams.render.shapes import corners
from tftool.diagrams.render.style import Style

_QUARTER_TURNS = {"south": 90, "west": 180, "north": 270}


@dataclass(frozen=True)
class Figure:
    """A vertex on the page."""

    box: Box
    style: Style

    @property
    def facing(self) -> int:
        """The degrees by which `direction` turns the shape within its box."""
        return _QUARTER_TURNS.get(self.style["direction"], 0)

    @property
    def upright(self) -> Box:
        """The box of the shape before that."""
        box = self.box
        return box_at(box.centre, box.height, box.width) if self.facing % 180 else box

    def pin(self, share: Point, shift: Point, is_on_outline: bool) -> Point:
        """A fixed end, given as shares of the width and the height."""
        across = 1 - share.x if self.style.is_on("flipH") else share.x
        down = 1 - share.y if self.style.is_on("flipV") else share.y
        point = self.upright.at(across, down).moved(*shift).turned(self.facing, self.box.centre)
        point = self._meet(point, False, 0) if is_on_outline else point
        return point.turned(self.style.number("rotation"), self.box.centre)

    def facing_point(self, outside: Point, is_orthogonal: bool, gap: float) -> Point:
        """A floating end, for an edge that goes on to `outside`."""
        turn, centre = self.style.number("rotation"), self.box.centre
        gap += self.style.number("perimeterSpacing")
        return self._meet(outside.turned(-turn, centre), is_orthogonal and not turn, gap).turned(
            turn, centre
        )

    def _meet(self, outside: Point, is_orthogonal: bool, gap: float) -> Point:
        box = self.box.grown(gap)
        inside = box.centre
        if box.width <= 0 or box.height <= 0 or self.style["perimeter"] == "none":
            return inside
        if is_orthogonal and box.x <= outside.x <= box.right and not box.holds(outside):
            inside = Point(outside.x, inside.y)
        elif is_orthogonal and box.y <= outside.y <= box.bottom:
            inside = Point(inside.x, outside.y)
        dx, dy = outside.x - inside.x, outside.y - inside.y
        if not (dx or dy):
            return inside
        reach = self._reach(box, inside, dx, dy, gap)
        return inside.moved(dx * reach, dy * reach)

    def _reach(self, box: Box, start: Point, dx: float, dy: float, gap: float) -> float:
        """How many steps of (dx, dy) lead from a point inside to the outline."""
        name = self.style["perimeter"].partition("Perimeter")[0]
        if name == "ellipse":
            a, b = box.width / 2, box.height / 2
            x, y, u, v = (start.x - box.centre.x) / a, (start.y - box.centre.y) / b, dx / a, dy / b
            along, speed = x * u + y * v, u * u + v * v
            return (math.sqrt(max(0, along**2 - speed * (x * x + y * y - 1))) - along) / (
                speed or 1
            )
        upright = self.upright.grown(gap)
        own = corners(name, upright.width, upright.height, self.style)
        outline = (
            [p.moved(upright.x, upright.y).turned(self.facing, box.centre) for p in own]
            if own
            else box.corners
        )
        reaches = [0.0]
        for first, second in pairwise([*outline, outline[0]]):
            ex, ey = second.x - first.x, second.y - first.y
            if abs(cross := dx * ey - dy * ex) > 1e-9:
                fx, fy = first.x - start.x, first.y - start.y
                if -1e-6 <= (fx * dy - fy * dx) / cross <= 1 + 1e-6:
                    reaches.append((fx * ey - fy * ex) / cross)
        return max(reaches)
