"""Where everything on a page ends up: each vertex's box and each edge's points."""

import math
from collections.abc import Iterator
from itertools import pairwise

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point, bounds, length
from tftool.diagrams.render import orthogonal
from tftool.diagrams.render.orthogonal import SIDES, End
from tftool.diagrams.render.perimeter import Figure
from tftool.diagrams.render.style import Style, resolve_style

_ORTHOGONAL = (
    "orthogonalEdgeStyle",
    "segmentEdgeStyle",
    "elbowEdgeStyle",
    "entityRelationEdgeStyle",
)


def style_of(cell: Cell) -> Style:
    return resolve_style(cell.style, cell.kind == "edge")


class Scene:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.cells = list(self._visible())
        """In the order in which they are painted."""
        self.boxes: dict[str, Box] = {}
        self.routes: dict[str, list[Point]] = {}
        edges = [cell for cell in self.cells if cell.kind == "edge"]
        self._place_vertices()
        # An edge may end on another edge, or on a label of one.
        for cell in sorted(
            edges, key=lambda e: not self.boxes.keys() >= {e.source, e.target} - {""}
        ):
            if route := self._route(cell):
                self.routes[cell.id] = route
        self._place_vertices()

    def origin(self, cell: Cell) -> Point:
        """The point from which the cell's own coordinates count."""
        box = self.boxes.get(cell.parent)
        return Point(box.x, box.y) if box else Point(0, 0)

    def label_point(self, edge: str, geometry: Geometry) -> Point:
        """`x` runs from -1 at the edge's start to 1 at its end, and `y` is a distance from it."""
        route = self.routes[edge]
        left = length(route) * (max(-1, min(geometry.box.x, 1)) + 1) / 2
        for start, end in pairwise(route):
            if left <= (leg := math.dist(start, end)) + 1e-6:
                break
            left -= leg
        aside = geometry.box.y / (leg or 1)
        point = start.towards(end, left).moved((end.y - start.y) * aside, (start.x - end.x) * aside)
        return point.moved(*geometry.offset or (0, 0))

    def _visible(self) -> Iterator[Cell]:
        children: dict[str, list[Cell]] = {}
        for cell in self.page.cells.values():
            children.setdefault(cell.parent if cell.parent in self.page.cells else "", []).append(
                cell
            )
        pending = children.get("", [])[::-1]
        while pending:
            cell = pending.pop()
            if cell.attributes.get("visible") != "0":
                yield from [cell] * bool(cell.kind)
                if cell.attributes.get("collapsed") != "1":
                    pending += children.get(cell.id, [])[::-1]

    def _place_vertices(self) -> None:
        for cell in self.cells:
            geometry, parent = cell.geometry, self.page.cells.get(cell.parent)
            is_ready = (
                not (parent and parent.kind) or parent.id in self.boxes or parent.id in self.routes
            )
            if cell.kind != "vertex" or cell.id in self.boxes or not (geometry and is_ready):
                continue
            box = geometry.box
            if geometry.is_relative and cell.parent in self.routes:
                corner = self.label_point(cell.parent, geometry)
            elif geometry.is_relative and cell.parent in self.boxes:
                corner = self.boxes[cell.parent].at(box.x, box.y).moved(*geometry.offset or (0, 0))
            else:
                corner = self.origin(cell).moved(box.x, box.y)
            self.boxes[cell.id] = Box(*corner, max(0, box.width), max(0, box.height))

    def _figure(self, id: str) -> Figure | None:
        """An edge to what a collapsed container hides ends on the container."""
        if not (cell := self.page.cells.get(id)):
            return None
        if id in self.routes:
            return Figure(Box(*bounds(self.routes[id]).centre), Style())
        for each in (cell, *self.page.ancestors(cell)):
            if each.attributes.get("visible") == "0":
                break
            if each.id in self.boxes:
                return Figure(self.boxes[each.id], style_of(each))
        return None

    def _route(self, cell: Cell) -> list[Point] | None:
        style, geometry, origin = style_of(cell), cell.geometry or Geometry(), self.origin(cell)
        figures = self._figure(cell.source), self._figure(cell.target)
        ends = []
        for figure, id, loose, names in (
            (figures[0], cell.source, geometry.source, ("exit", "source", "start")),
            (figures[1], cell.target, geometry.target, ("entry", "target", "end")),
        ):
            if figure:
                ends.append(_end(figure, style, *names))
            elif loose and id not in self.page.cells:
                ends.append(End(Box(*loose.moved(*origin)), loose.moved(*origin)))
            else:
                return None
        source, target = ends
        bends = _bends(source, target, [point.moved(*origin) for point in geometry.points], style)
        is_orthogonal = style["edgeStyle"] in _ORTHOGONAL

        def tip(end: End, figure: Figure | None, towards: Point, side: str) -> Point:
            gap = style.number("perimeterSpacing") + style.number(f"{side}PerimeterSpacing")
            return (
                figure.facing_point(towards, is_orthogonal, gap)
                if figure and not end.fixed
                else end.point
            )

        last = tip(target, figures[1], bends[-1] if bends else source.point, "target")
        return [tip(source, figures[0], bends[0] if bends else last, "source"), *bends, last]


def _end(figure: Figure, style: Style, pin: str, side: str, arrow: str) -> End:
    fixed = None
    if f"{pin}X" in style and f"{pin}Y" in style:
        share, shift = (
            Point(style.number(f"{pin}{x}"), style.number(f"{pin}{y}"))
            for x, y in ("XY", ("Dx", "Dy"))
        )
        fixed = figure.pin(share, shift, style.is_on(f"{pin}Perimeter", True))
    has_arrow = style[f"{arrow}Arrow"] not in ("", "none")
    jetty = max(20, 10 * math.ceil(has_arrow * style.number(f"{arrow}Size", 6) / 10 + 1))
    jetty_size = style.number("jettySize", jetty if style["jettySize"] == "auto" else 10)
    allowed = figure.style["portConstraint"] or style[f"{side}PortConstraint"]
    sides = tuple(side for name, side in SIDES.items() if name in allowed)
    return End(figure.box, fixed, jetty_size, sides or tuple(SIDES.values()))


def _bends(source: End, target: End, waypoints: list[Point], style: Style) -> list[Point]:
    kind, box = style["edgeStyle"], source.box
    if box == target.box and box.width and not waypoints and not (source.fixed or target.fixed):
        return [Point(box.right + 20, box.centre.y + dy) for dy in (-10, 10)]
    if kind == "orthogonalEdgeStyle" and not waypoints:
        return orthogonal.automatic(source, target)
    if kind in ("orthogonalEdgeStyle", "segmentEdgeStyle"):
        return orthogonal.through_waypoints(source, target, waypoints)
    if kind == "elbowEdgeStyle":
        return orthogonal.elbow(source, target, waypoints, style["elbow"] == "vertical")
    return (
        orthogonal.entity_relation(source, target)
        if kind == "entityRelationEdgeStyle"
        else waypoints
    )
