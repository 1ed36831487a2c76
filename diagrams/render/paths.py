"""Write the SVG paths that shapes are made of.

A shape is drawn in a box of width `w` and height `h`, whose top left corner is the origin.
"""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import NamedTuple

from tftool.diagrams.geometry import Box, Point, number
from tftool.diagrams.render.style import Style


class ShapePaths(NamedTuple):
    """These are the SVG paths of a shape."""

    body: str
    """The body is filled and outlined. A path inside another one is a hole."""
    front: str = ""
    """The parts that cover the body. They are filled and outlined too."""
    lines: str = ""
    dashed_lines: str = ""
    ground: str = ""
    """An area behind all the rest, which is filled and not outlined."""


DrawShape = Callable[[float, float, Style], ShapePaths]


def path(*parts: str | float) -> str:
    """Join SVG path commands and numbers, such as `path("M", 1, 2.5)`, with spaces."""
    return " ".join(part if isinstance(part, str) else number(part) for part in parts)


def scaled(w: float, h: float, outline: str) -> str:
    """Scale a path whose numbers are, in turn, percentages of the width and of the height."""
    sizes = cycle([w, h])
    return path(
        *(part if part.isalpha() else float(part) * next(sizes) / 100 for part in outline.split())
    )


def polygon(points: Sequence[Point]) -> str:
    """Return the closed path through these points."""
    return f"M {' L '.join(path(*point) for point in points)} Z"


def rectangle(box: Box, radius: float = 0) -> str:
    """Return the path of a rectangle, with its corners rounded by `radius`."""
    x, y, w, h = box
    r = max(0.0, min(radius, w / 2, h / 2))
    if not r:
        return path("M", x, y, "h", w, "v", h, "h", -w, "Z")
    arc = path("a", r, r, "0 0 1")
    top = path("h", w - 2 * r, arc, r, r)
    right = path("v", h - 2 * r, arc, -r, r)
    bottom = path("h", 2 * r - w, arc, -r, -r)
    left = path("v", 2 * r - h, arc, r, -r)
    return path("M", x + r, y, top, right, bottom, left, "Z")


def oval(x: float, y: float, w: float, h: float) -> str:
    """Return the path of the ellipse that fills this box."""
    arc = path("a", w / 2, h / 2, "0 1 1")
    return path("M", x, y + h / 2, arc, w, 0, arc, -w, 0, "Z")


def corner_radius(w: float, h: float, style: Style) -> float:
    """Return the radius of a rectangle's corners in this style."""
    if not style.is_on("rounded"):
        return 0
    if style.is_on("absoluteArcSize"):
        return style.number("arcSize", 20) / 2
    return min(w, h) * style.number("arcSize", 15) / 100


def from_paths(body: str, lines: str = "") -> DrawShape:
    """Return a function that draws these paths, whose numbers are percentages of the box."""
    return lambda w, h, style: ShapePaths(scaled(w, h, body), lines=scaled(w, h, lines))


def box_shape(w: float, h: float, style: Style) -> ShapePaths:
    """Draw a rectangle, which the style may round."""
    return ShapePaths(rectangle(Box(0, 0, w, h), radius=corner_radius(w, h, style)))


def ellipse(w: float, h: float, style: Style) -> ShapePaths:
    """Draw the ellipse that fills the box."""
    return ShapePaths(oval(0, 0, w, h))
