"""Fit new boxes and arrows into a page whose other cells must not move."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point, bounds, box_at, union
from tftool.diagrams.layout.dot import PADDING
from tftool.diagrams.layout.edge_geometry import set_route
from tftool.diagrams.layout.routing import route_around
from tftool.diagrams.render.labels import place_label
from tftool.diagrams.render.scene import Scene, style_of

_CLEARANCE = 18
"""The space to leave around a new box."""
_GRID_STEP = 24
_GRID_RADIUS = 40
"""How many steps in each direction to search for free space."""


class IncrementalLayout:
    """This places cells one at a time, in the space that the placed cells leave free."""

    def __init__(self, page: Page, unplaced: Collection[str]) -> None:
        """Start from the cells of the page, except those whose ids are in `unplaced`."""
        self._page = page
        scene = Scene(page)
        self.boxes = {id: box for id, box in scene.boxes.items() if id not in unplaced}
        self.routes = {id: route for id, route in scene.routes.items() if id not in unplaced}
        self._container_ids = {cell.parent for cell in page.cells.values()}

    def place_box(self, cell: Cell, children: Sequence[Cell]) -> bool:
        """Put a box and its children near the boxes that they are joined to.

        The containers around the box grow as needed. If they cannot, the box is put to the right of
        everything, and the result is False.
        """
        assert cell.geometry
        containers = [each for each in self._page.ancestors(cell) if each.id in self.boxes]
        spot = self._find_spot(cell, children, containers)
        if spot:
            for container, box in self._grown_containers(spot, containers):
                self._set_box(container, box)
            self._set_box(cell, spot)
        else:
            everything = union(self.boxes.values())
            beside = cell.geometry.box._replace(x=everything.right + 3 * _CLEARANCE, y=everything.y)
            self._set_box(cell, beside)
        for child in children:
            if child.geometry and (parent := self.boxes.get(child.parent)):
                self.boxes[child.id] = child.geometry.box.moved(parent.x, parent.y)
        return spot is not None or not containers

    def is_blocked(self, edge: Cell) -> bool:
        """Return whether the edge runs through a box other than its own ends."""
        route = self.routes.get(edge.id, [])
        return any(box.grown(-1).is_crossed_by(route) for box in self._obstacles(edge))

    def route_edge(self, edge: Cell) -> None:
        """Give the edge the shortest route around the boxes and the titles of containers."""
        if edge.source not in self.boxes or edge.target not in self.boxes:
            return
        obstacles = [*self._obstacles(edge), *self._titles()]
        route = route_around(self.boxes[edge.source], self.boxes[edge.target], obstacles)
        ends = [(self._page.cells[id], self.boxes[id]) for id in (edge.source, edge.target)]
        set_route(edge, route, ends)
        self.routes[edge.id] = route

    def _obstacles(self, edge: Cell) -> list[Box]:
        """Return the boxes that the edge must avoid. It may cross containers."""
        ends = [self.boxes[id].centre for id in (edge.source, edge.target) if id in self.boxes]
        return [
            box
            for id, box in self.boxes.items()
            if id not in self._container_ids and box.width and not any(map(box.contains, ends))
        ]

    def _titles(self) -> Iterator[Box]:
        """Yield the box of each container's label, unless that is in the container's middle."""
        for id, box in self.boxes.items():
            cell = self._page.cells[id]
            label = place_label(cell, style_of(cell), box) if id in self._container_ids else None
            if label and not label.extent.grown(2).contains(box.centre):
                yield label.extent

    def _find_spot(
        self, cell: Cell, children: Sequence[Cell], containers: list[Cell]
    ) -> Box | None:
        """Return the best free place for a box, or None if there is none."""
        assert cell.geometry
        size = cell.geometry.box
        area = self.boxes[containers[0].id] if containers else union(self.boxes.values())
        # Search around the ideal place, and then around the corner where the area can grow.
        centres = [*_grid_around(self._ideal_centre(cell, children)), *_grid_around(area.at(1, 1))]
        fallback = None
        for centre in centres:
            spot = box_at(centre, size.width, size.height)
            if not self._is_free(cell, spot, containers):
                continue
            if not self._is_on_a_route(spot):
                return spot
            # A place on an arrow will do, because the arrow can be led around it.
            fallback = fallback or spot
        return fallback

    def _ideal_centre(self, cell: Cell, children: Sequence[Cell]) -> Point:
        """Return the middle of the box's neighbours, or the nearest point inside its container."""
        own_ids = {cell.id, *(child.id for child in children)}
        neighbours = []
        for edge in self._page.cells.values():
            if edge.source in own_ids or edge.target in own_ids:
                ends = (edge.source, edge.target)
                neighbours += [self.boxes[id].centre for id in ends if id in self.boxes]
        area = self.boxes.get(cell.parent) or union(self.boxes.values())
        x, y = area.clamp(bounds(neighbours).centre if neighbours else area.centre)
        return Point(round(x), round(y))

    def _is_free(self, cell: Cell, spot: Box, containers: list[Cell]) -> bool:
        """Return whether the box fits at this spot, and its containers can grow to hold it."""
        label = place_label(cell, style_of(cell), spot)
        room = union([spot, label.extent] if label else [spot]).grown(_CLEARANCE)
        own_containers = {container.id for container in containers}
        if any(room.overlaps(box) for id, box in self.boxes.items() if id not in own_containers):
            return False
        if containers:
            # A container grows only right and down. Moving its corner would move its children.
            parent = self.boxes[containers[0].id]
            if spot.x - PADDING < parent.x or spot.y - PADDING < parent.y:
                return False
        for container, grown in self._grown_containers(spot, containers):
            before = self.boxes[container.id]
            if any(grown.overlaps(box) and not before.overlaps(box) for box in self.boxes.values()):
                return False
        return True

    def _is_on_a_route(self, spot: Box) -> bool:
        return any(map(spot.grown(6).is_crossed_by, self.routes.values()))

    def _grown_containers(self, box: Box, containers: list[Cell]) -> Iterator[tuple[Cell, Box]]:
        """Yield each container that must grow to hold the box, with its new box."""
        for container in containers:
            before = self.boxes[container.id]
            width, height = box.right + PADDING - before.x, box.bottom + PADDING - before.y
            box = before._replace(width=max(before.width, width), height=max(before.height, height))
            if box != before:
                yield container, box

    def _set_box(self, cell: Cell, box: Box) -> None:
        parent = self.boxes.get(cell.parent, Box(0, 0))
        self.boxes[cell.id] = box
        cell.geometry = replace(cell.geometry or Geometry(), box=box.moved(-parent.x, -parent.y))


def _grid_around(centre: Point) -> list[Point]:
    """Return the points of a grid, nearest first. Of two that are as near, the lower is first."""
    steps = range(-_GRID_RADIUS, _GRID_RADIUS + 1)
    offsets = [(x, y) for x in steps for y in steps]
    offsets.sort(key=lambda offset: (math.hypot(*offset), -offset[1]))
    return [centre.moved(x * _GRID_STEP, y * _GRID_STEP) for x, y in offsets]
