"""Draw an edge's line and arrowheads as SVG."""

import math
from collections.abc import Sequence
from itertools import pairwise

from tftool.diagrams.geometry import Point
from tftool.diagrams.render.paths import oval, path
from tftool.diagrams.render.style import Style

# A point of an arrowhead is (back from the tip, aside from the line), as fractions of its size.
# Each closed head has its outline, and how far back from the tip the edge's line stops.
_CLOSED_HEADS: dict[str, tuple[list[tuple[float, float]], float]] = {
    "classic": ([(0, 0), (1, 0.5), (0.75, 0), (1, -0.5)], 0.75),
    "block": ([(0, 0), (1, 0.5), (1, -0.5)], 1),
    "async": ([(0, 0), (1, 0.5), (1, 0)], 1),
    "diamond": ([(0, 0), (0.5, 0.5), (1, 0), (0.5, -0.5)], 1),
    "box": ([(0, 0.5), (1, 0.5), (1, -0.5), (0, -0.5)], 1),
}
_BAR = [(1.0, 0.6), (1.0, -0.6)]
_CROWS_FOOT = [(0, 0.6), (1.2, 0), (0, -0.6)]
# Each open head is a list of strokes.
_OPEN_HEADS: dict[str, list[list[tuple[float, float]]]] = {
    "open": [[(1, 0.5), (0, 0), (1, -0.5)]],
    "openAsync": [[(1, 0.5), (0, 0)]],
    "dash": [[(0.5, 0.5), (1.5, -0.5)]],
    "cross": [[(0.5, 0.5), (1.5, -0.5)], [(0.5, -0.5), (1.5, 0.5)]],
    **{name: [_BAR] for name in ("ERone", "ERzeroToOne")},
    "ERmandOne": [_BAR, [(0.5, 0.6), (0.5, -0.6)]],
    **{name: [_CROWS_FOOT] for name in ("ERmany", "ERzeroToMany")},
    "ERoneToMany": [_CROWS_FOOT, [(1.3, 0.6), (1.3, -0.6)]],
}
_HOLLOW_HEADS = (*_OPEN_HEADS, "circle", "circlePlus", "halfCircle")


def draw_edge(route: Sequence[Point], style: Style) -> str:
    """Return the SVG of an edge that follows the route."""
    points = list(route[:1])
    # A step of under a pixel is an error of rounding, and would turn the arrowhead.
    points += [point for before, point in pairwise(route) if math.dist(before, point) >= 1]
    if len(points) < 2:
        return ""
    points[0], tail = _arrowhead(points[0], points[1], style, end="start")
    points[-1], head = _arrowhead(points[-1], points[-2], style, end="end")
    return f'<path d="{_line(points, style)}" fill="none" {style.stroke()}/>{tail}{head}'


def _line(points: list[Point], style: Style) -> str:
    parts = [path("M", *points[0])]
    radius = style.number("arcSize", 20) / 2
    for before, bend, after in zip(points, points[1:], points[2:], strict=False):
        half_before = math.dist(before, bend) / 2
        half_after = math.dist(bend, after) / 2
        if style.is_on("curved"):
            end = after if after is points[-1] else bend.towards(after, half_after)
            parts.append(path("Q", *bend, *end))
        elif style.is_on("rounded"):
            start = bend.towards(before, min(radius, half_before))
            end = bend.towards(after, min(radius, half_after))
            parts.append(path("L", *start, "Q", *bend, *end))
        else:
            parts.append(path("L", *bend))
    return " ".join([*parts, path("L", *points[-1])])


def _arrowhead(tip: Point, previous: Point, style: Style, end: str) -> tuple[Point, str]:
    """Return the point where the edge's line must stop, and the SVG of the arrowhead there."""
    name = style[f"{end}Arrow"]
    if name in ("", "none"):
        return tip, ""
    size = style.number(f"{end}Size", 6) + style.stroke_width
    width = size * (2 / 3 if name.endswith("Thin") else 1)
    name = name.removesuffix("Thin")
    backwards = Point(0, 0).towards(previous.moved(-tip.x, -tip.y), distance=1)
    tip = tip.towards(previous, style.stroke_width * 1.118)  # the mitre of the tip adds that much

    def polyline(fractions: list[tuple[float, float]]) -> str:
        points = []
        for back, aside in fractions:
            dx = backwards.x * back * size - backwards.y * aside * width
            dy = backwards.y * back * size + backwards.x * aside * width
            points.append(path(*tip.moved(dx, dy)))
        return "M " + " L ".join(points)

    def circle(back: float) -> str:
        centre = tip.moved(backwards.x * back * size, backwards.y * back * size)
        return oval(*centre.moved(-size / 2, -size / 2), size, size)

    if name in _OPEN_HEADS:
        shape = " ".join(map(polyline, _OPEN_HEADS[name]))
        stop = 0.0
        if name.startswith("ERzero"):
            shape += f" {circle(back=1.8)} {polyline([(0, 0), (1.3, 0)])}"
            stop = 2.3
    elif name == "halfCircle":  # the socket of a required interface
        arc = path("A", size, size, "0 0 0")
        shape = polyline([(0, 1), (0, -1)]).replace("L", arc)
        stop = 1
    elif name in ("oval", "circle", "circlePlus"):
        shape = circle(back=0.5)
        if name == "circlePlus":
            shape += f" {polyline([(0, 0), (1, 0)])} {polyline([(0.5, 0.5), (0.5, -0.5)])}"
        stop = 1
    else:
        outline, stop = _CLOSED_HEADS.get(name, _CLOSED_HEADS["classic"])
        shape = polyline(outline) + " Z"

    is_filled = style.is_on(f"{end}Fill", default=True) and name not in _HOLLOW_HEADS
    fill = style.colour("strokeColor", "#000") if is_filled else "none"
    line_end = tip.moved(backwards.x * stop * size, backwards.y * stop * size)
    return line_end, f'<path d="{shape}" fill="{fill}" {style.stroke(is_solid=True)}/>'
