"""Making an edge's cell follow a route exactly, in draw.io as here."""

import math
from collections.abc import Sequence
from itertools import pairwise

from tftool.diagrams.drawio.cells import Cell, Geometry, format_style, parse_style
from tftool.diagrams.geometry import Box, Point, length
from tftool.diagrams.render.perimeter import Figure
from tftool.diagrams.render.style import resolve_style


def wire(
    edge: Cell, route: Sequence[Point], ends: Sequence[tuple[Cell, Box]], label: Point | None = None
) -> None:
    """`ends` are the source and the target with their boxes. The edge's parent is a layer."""
    style = parse_style(edge.style)
    for name, tip, (cell, box) in zip(("exit", "entry"), (route[0], route[-1]), ends, strict=True):
        figure = Figure(box, resolve_style(cell.style, False))
        x, y = figure.facing_point(tip, False, 0) if figure.style["perimeter"] else tip
        style[f"{name}X"] = f"{round((x - box.x) / (box.width or 1), 4) + 0:g}"
        style[f"{name}Y"] = f"{round((y - box.y) / (box.height or 1), 4) + 0:g}"
        style[f"{name}Perimeter"] = "0"
    edge.style = format_style(style)
    along = _share_of(route, label) * 2 - 1 if label else 0
    edge.geometry = Geometry(Box(round(along, 4), 0), True, tuple(route[1:-1]))


def _share_of(route: Sequence[Point], point: Point) -> float:
    """How far along the route it comes nearest to the point."""
    best, walked = (math.inf, 0.0), 0.0
    for start, end in pairwise(route):
        leg = math.dist(start, end)
        dot = (point.x - start.x) * (end.x - start.x) + (point.y - start.y) * (end.y - start.y)
        step = max(0, min(leg, dot / (leg or 1)))
        best = min(best, (math.dist(start.towards(end, step), point), walked + step))
        walked += leg
    return best[1] / (length(route) or 1)
