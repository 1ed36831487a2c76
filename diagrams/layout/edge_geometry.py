"""Store a route in an edge's cell, so that draw.io draws the same line as tftool does."""

import math
from collections.abc import Sequence
from itertools import pairwise

from tftool.diagrams.drawio.cells import Cell, Geometry, format_style, parse_style
from tftool.diagrams.geometry import Box, Point, length
from tftool.diagrams.render.perimeter import PlacedShape
from tftool.diagrams.render.style import resolve_style


def set_route(
    edge: Cell, route: Sequence[Point], ends: Sequence[tuple[Cell, Box]], label: Point | None = None
) -> None:
    """Set the edge's attachment points, waypoints and label position.

    `ends` are the source and the target, each with its box. The edge's parent must be a layer.
    """
    style = parse_style(edge.style)
    for name, tip, (cell, box) in zip(("exit", "entry"), (route[0], route[-1]), ends, strict=True):
        shape = PlacedShape(box, resolve_style(cell.style, is_edge=False))
        if shape.style["perimeter"]:  # its outline is not its box
            tip = shape.floating_end(tip, is_orthogonal=False, gap=0)
        style[f"{name}X"] = _fraction(tip.x - box.x, box.width)
        style[f"{name}Y"] = _fraction(tip.y - box.y, box.height)
        style[f"{name}Perimeter"] = "0"
    edge.style = format_style(style)

    # A label's position runs from -1 at the start of the edge to 1 at its end.
    position = _fraction_along(route, label) * 2 - 1 if label else 0
    edge.geometry = Geometry(
        Box(round(position, 4), 0), is_relative=True, points=tuple(route[1:-1])
    )


def _fraction(part: float, whole: float) -> str:
    return f"{round(part / (whole or 1), 4) + 0:g}"  # adding 0 turns -0.0 into 0.0


def _fraction_along(route: Sequence[Point], point: Point) -> float:
    """Return where the route comes nearest to the point, from 0 at its start to 1 at its end."""
    nearest = (math.inf, 0.0)  # the distance from the point, and the position along the route
    walked = 0.0
    for start, end in pairwise(route):
        segment = math.dist(start, end)
        dot = (point.x - start.x) * (end.x - start.x) + (point.y - start.y) * (end.y - start.y)
        step = max(0, min(segment, dot / (segment or 1)))
        nearest = min(nearest, (math.dist(start.towards(end, step), point), walked + step))
        walked += segment
    _, position = nearest
    return position / (length(route) or 1)
