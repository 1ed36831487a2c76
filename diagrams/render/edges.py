"""An edge's line and arrowheads as SVG."""

import math
from collections.abc import Sequence

from tftool.diagrams.geometry import Point
from tftool.diagrams.render.shapes import oval, path
from tftool.diagrams.render.style import Style

# Each outline is in lengths back from the tip and widths aside; the line stops at the last number.
_HEADS: dict[str, tuple[list[tuple[float, float]], float]] = {
    "classic": ([(0, 0), (1, 0.5), (0.75, 0), (1, -0.5)], 0.75),
    "block": ([(0, 0), (1, 0.5), (1, -0.5)], 1),
    "async": ([(0, 0), (1, 0.5), (1, 0)], 1),
    "diamond": ([(0, 0), (0.5, 0.5), (1, 0), (0.5, -0.5)], 1),
    "box": ([(0, 0.5), (1, 0.5), (1, -0.5), (0, -0.5)], 1),
}
_BAR, _FOOT = [(1.0, 0.6), (1.0, -0.6)], [(0, 0.6), (1.2, 0), (0, -0.6)]
_STROKES: dict[str, list[list[tuple[float, float]]]] = {
    "open": [[(1, 0.5), (0, 0), (1, -0.5)]],
    "openAsync": [[(1, 0.5), (0, 0)]],
    "dash": [[(0.5, 0.5), (1.5, -0.5)]],
    "cross": [[(0.5, 0.5), (1.5, -0.5)], [(0.5, -0.5), (1.5, 0.5)]],
    **{name: [_BAR] for name in ("ERone", "ERmandOne", "ERzeroToOne")},
    **{name: [_FOOT] for name in ("ERmany", "ERzeroToMany")},
    "ERoneToMany": [_FOOT, [(1.3, 0.6), (1.3, -0.6)]],
}


def draw_edge(route: Sequence[Point], style: Style) -> str:
    points = [
        p
        for p, before in zip(route, [None, *route], strict=False)
        if not before or math.dist(p, before) > 0.01
    ]
    if len(points) < 2:
        return ""
    points[0], tail = _head(points[0], points[1], style, "start")
    points[-1], head = _head(points[-1], points[-2], style, "end")
    return f'<path d="{_line(points, style)}" fill="none" {style.stroke()}/>{tail}{head}'


def _line(points: list[Point], style: Style) -> str:
    parts = [path("M", *points[0])]
    radius = style.number("arcSize", 20) / 2
    for before, bend, after in zip(points, points[1:], points[2:], strict=False):
        back, on = math.dist(before, bend) / 2, math.dist(bend, after) / 2
        if style.is_on("curved"):
            parts.append(
                path("Q", *bend, *(after if after is points[-1] else bend.towards(after, on)))
            )
        elif style.is_on("rounded"):
            start, end = (
                bend.towards(before, min(radius, back)),
                bend.towards(after, min(radius, on)),
            )
            parts.append(path("L", *start, "Q", *bend, *end))
        else:
            parts.append(path("L", *bend))
    return " ".join([*parts, path("L", *points[-1])])


def _head(tip: Point, previous: Point, style: Style, end: str) -> tuple[Point, str]:
    """Where the line now ends, and the head's SVG."""
    name = style[f"{end}Arrow"]
    if name in ("", "none"):
        return tip, ""
    size = style.number(f"{end}Size", 6) + style.stroke_width
    width = size * (2 / 3 if name.endswith("Thin") else 1)
    back = Point(0, 0).towards(previous.moved(-tip.x, -tip.y), 1)
    tip = tip.towards(previous, style.stroke_width * 1.118)  # the mitre adds that much

    def outline(shares: list[tuple[float, float]]) -> str:
        points = (
            tip.moved(
                back.x * a * size - back.y * b * width, back.y * a * size + back.x * b * width
            )
            for a, b in shares
        )
        return "M " + " L ".join(path(*point) for point in points)

    name = name.removesuffix("Thin")
    is_filled = style.is_on(f"{end}Fill", True) and name not in (*_STROKES, "circle")
    if name in _STROKES:
        shape, stop = " ".join(map(outline, _STROKES[name])), 0.0
    elif name in ("oval", "circle"):
        shape, stop = (
            oval(*tip.towards(previous, size / 2).moved(-size / 2, -size / 2), size, size),
            1,
        )
    else:
        shares, stop = _HEADS.get(name, _HEADS["classic"])
        shape = outline(shares) + " Z"
    fill = style.colour("strokeColor", "#000") if is_filled else "none"
    return tip.moved(
        back.x * stop * size, back.y * stop * size
    ), f'<path d="{shape}" fill="{fill}" {style.stroke(is_solid=True)}/>'
