"""Work out where everything on a page ends up: each vertex's box and each edge's points."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point, bounds, length
from tftool.diagrams.render import orthogonal
from tftool.diagrams.render.orthogonal import SIDES, EdgeEnd
from tftool.diagrams.render.perimeter import PlacedShape
from tftool.diagrams.render.style import Style, resolve_style

_ORTHOGONAL = (
    "orthogonalEdgeStyle",
    "segmentEdgeStyle",
    "elbowEdgeStyle",
    "entityRelationEdgeStyle",
)


class _KeyPrefixes(NamedTuple):
    """draw.io's style keys call one end of an edge by three different words."""

    point: str
    end: str
    arrow: str


_SOURCE_KEYS = _KeyPrefixes(point="exit", end="source", arrow="start")
_TARGET_KEYS = _KeyPrefixes(point="entry", end="target", arrow="end")


def style_of(cell: Cell) -> Style:
    """Return the cell's style, with draw.io's defaults for its kind."""
    return resolve_style(cell.style, is_edge=cell.kind == "edge")


class Scene:
    """A scene has the visible cells of a page, with their boxes and routes in page coordinates."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.cells = list(self._visible_cells())
        """The visible cells, in the order in which they are painted."""
        self.boxes: dict[str, Box] = {}
        self.routes: dict[str, list[Point]] = {}

        self._place_vertices()
        # An edge may end on another edge, so route the edges between boxes first.
        edges = [cell for cell in self.cells if cell.kind == "edge"]
        for edge in sorted(edges, key=self._has_unplaced_end):
            if route := self._route(edge):
                self.routes[edge.id] = route
        # The vertices that hang on edges can be placed only now.
        self._place_vertices()

    def origin(self, cell: Cell) -> Point:
        """Return the point from which the cell's own coordinates count."""
        box = self.boxes.get(cell.parent)
        return Point(box.x, box.y) if box else Point(0, 0)

    def label_point(self, edge: str, geometry: Geometry) -> Point:
        """Return the position of a label on the edge that has this id.

        The geometry's x runs from -1 at the edge's start to 1 at its end. Its y is the label's
        distance from the line.
        """
        route = self.routes[edge]
        remaining = length(route) * (max(-1, min(geometry.box.x, 1)) + 1) / 2
        for start, end in pairwise(route):
            segment = math.dist(start, end)
            if remaining <= segment + 1e-6:
                break
            remaining -= segment
        on_line = start.towards(end, remaining)
        aside = geometry.box.y / (segment or 1)
        point = on_line.moved((end.y - start.y) * aside, (start.x - end.x) * aside)
        return point.moved(*geometry.offset or (0, 0))

    def _visible_cells(self) -> Iterator[Cell]:
        """Yield each visible vertex and edge, followed by its children."""
        children: dict[str, list[Cell]] = {}
        for cell in self.page.cells.values():
            parent = cell.parent if cell.parent in self.page.cells else ""
            children.setdefault(parent, []).append(cell)
        stack = list(reversed(children.get("", [])))
        while stack:
            cell = stack.pop()
            if cell.attributes.get("visible") == "0":
                continue
            if cell.kind:
                yield cell
            if cell.attributes.get("collapsed") != "1":
                stack += reversed(children.get(cell.id, []))

    def _has_unplaced_end(self, edge: Cell) -> bool:
        return any(id and id not in self.boxes for id in (edge.source, edge.target))

    def _has_unplaced_parent(self, cell: Cell) -> bool:
        parent = self.page.cells.get(cell.parent)
        if not parent or not parent.kind:  # a layer needs no position
            return False
        return parent.id not in self.boxes and parent.id not in self.routes

    def _place_vertices(self) -> None:
        for cell in self.cells:
            geometry = cell.geometry
            if cell.kind != "vertex" or not geometry:
                continue
            if cell.id in self.boxes or self._has_unplaced_parent(cell):
                continue
            box = geometry.box
            if geometry.is_relative and cell.parent in self.routes:
                corner = self.label_point(cell.parent, geometry)
            elif geometry.is_relative and cell.parent in self.boxes:
                corner = self.boxes[cell.parent].at(box.x, box.y).moved(*geometry.offset or (0, 0))
            else:
                corner = self.origin(cell).moved(box.x, box.y)
            self.boxes[cell.id] = Box(*corner, max(0, box.width), max(0, box.height))

    def _end_shape(self, id: str) -> PlacedShape | None:
        """Return the shape that an edge to this cell ends on, or None if that is invisible.

        If a collapsed container hides the cell, the edge ends on the container.
        """
        if not (cell := self.page.cells.get(id)):
            return None
        if id in self.routes:
            return PlacedShape(Box(*bounds(self.routes[id]).centre), Style())
        for each in (cell, *self.page.ancestors(cell)):
            if each.attributes.get("visible") == "0":
                break
            if each.id in self.boxes:
                return PlacedShape(self.boxes[each.id], style_of(each))
        return None

    def _route(self, edge: Cell) -> list[Point] | None:
        """Return the points of an edge, or None if one of its ends is not visible."""
        style = style_of(edge)
        geometry = edge.geometry or Geometry()
        origin = self.origin(edge)
        source_shape = self._end_shape(edge.source)
        target_shape = self._end_shape(edge.target)
        ends = []
        for shape, id, loose_point, keys in (
            (source_shape, edge.source, geometry.source, _SOURCE_KEYS),
            (target_shape, edge.target, geometry.target, _TARGET_KEYS),
        ):
            if shape:
                ends.append(_attached_end(shape, style, keys))
            elif loose_point and id not in self.page.cells:
                point = loose_point.moved(*origin)
                ends.append(EdgeEnd(Box(*point), fixed=point))
            else:
                return None
        source, target = ends
        bends = _bends(source, target, [point.moved(*origin) for point in geometry.points], style)

        def tip(
            end: EdgeEnd, shape: PlacedShape | None, keys: _KeyPrefixes, towards: Point
        ) -> Point:
            if end.fixed or not shape:
                return end.point
            gap = style.number("perimeterSpacing") + style.number(f"{keys.end}PerimeterSpacing")
            return shape.floating_end(
                towards, is_orthogonal=style["edgeStyle"] in _ORTHOGONAL, gap=gap
            )

        last = tip(target, target_shape, _TARGET_KEYS, towards=bends[-1] if bends else source.point)
        first = tip(source, source_shape, _SOURCE_KEYS, towards=bends[0] if bends else last)
        return [first, *bends, last]


def _attached_end(shape: PlacedShape, style: Style, keys: _KeyPrefixes) -> EdgeEnd:
    """Return the end of an edge on a shape, as the edge's style describes it."""
    fixed = None
    if f"{keys.point}X" in style and f"{keys.point}Y" in style:
        fixed = shape.fixed_end(
            fraction=Point(style.number(f"{keys.point}X"), style.number(f"{keys.point}Y")),
            offset=Point(style.number(f"{keys.point}Dx"), style.number(f"{keys.point}Dy")),
            is_on_outline=style.is_on(f"{keys.point}Perimeter", default=True),
        )

    if style["jettySize"] == "auto":  # long enough for the arrowhead
        has_arrow = style[f"{keys.arrow}Arrow"] not in ("", "none")
        arrow_size = style.number(f"{keys.arrow}Size", 6) if has_arrow else 0
        jetty: float = max(20, 10 * math.ceil(arrow_size / 10 + 1))
    else:
        jetty = style.number("jettySize", 10)

    allowed = shape.style["portConstraint"] or style[f"{keys.end}PortConstraint"]
    sides = tuple(side for name, side in SIDES.items() if name in allowed)
    return EdgeEnd(shape.box, fixed=fixed, jetty=jetty, sides=sides or tuple(SIDES.values()))


def _bends(source: EdgeEnd, target: EdgeEnd, waypoints: list[Point], style: Style) -> list[Point]:
    """Return the points between an edge's two ends, as its `edgeStyle` routes them."""
    box = source.box
    is_loop = box == target.box and box.width > 0
    if is_loop and not waypoints and not source.fixed and not target.fixed:
        return [Point(box.right + 20, box.centre.y + dy) for dy in (-10, 10)]
    kind = style["edgeStyle"]
    if kind == "orthogonalEdgeStyle" and not waypoints:
        return orthogonal.automatic(source, target)
    if kind in ("orthogonalEdgeStyle", "segmentEdgeStyle"):
        return orthogonal.through_waypoints(source, target, waypoints)
    if kind == "elbowEdgeStyle":
        return orthogonal.elbow(source, target, waypoints, is_vertical=style["elbow"] == "vertical")
    if kind == "entityRelationEdgeStyle":
        return orthogonal.entity_relation(source, target)
    return waypoints
