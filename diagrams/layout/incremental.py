"""Fit new boxes and arrows into a page whose other cells must not move."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point, bounds, box_at, union
from tftool.diagrams.layout.dot import PADDING
from tftool.diagrams.layout.nearby import NearbyIndex
from tftool.diagrams.layout.routing import route_around, set_route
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
        self._box_index = NearbyIndex()
        self._route_index = NearbyIndex()
        for id, box in self.boxes.items():
            self._box_index.add(id, box)
        for id, route in self.routes.items():
            self._route_index.add_route(id, route)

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
                self._box_index.add(child.id, self.boxes[child.id])
        return spot is not None or not containers

    def is_blocked(self, edge: Cell) -> bool:
        """Return whether the edge runs through a box other than its own ends."""
        route = self.routes.get(edge.id, [])
        obstacles = self._obstacles(edge, self._box_index.near_route(route))
        return any(box.grown(-1).is_crossed_by(route) for box in obstacles)

    def route_edge(self, edge: Cell) -> None:
        """Give the edge the shortest route around the boxes and the titles of containers."""
        if edge.source not in self.boxes or edge.target not in self.boxes:
            return
        obstacles = [*self._obstacles(edge, self.boxes), *self._titles]
        route = route_around(self.boxes[edge.source], self.boxes[edge.target], obstacles)
        ends = [(self._page.cells[id], self.boxes[id]) for id in (edge.source, edge.target)]
        set_route(edge, route, ends)
        self.routes[edge.id] = route

    def _obstacles(self, edge: Cell, ids: Iterable[str]) -> list[Box]:
        """Return those of the boxes that the edge must avoid. It may cross containers."""
        ends = [self.boxes[id].centre for id in (edge.source, edge.target) if id in self.boxes]
        boxes = (self.boxes[id] for id in ids if id not in self._container_ids)
        return [box for box in boxes if box.width and not any(map(box.contains, ends))]

    @cached_property
    def _titles(self) -> list[Box]:
        """The box of each container's label, unless that is in the container's middle."""
        titles = []
        for id, box in self.boxes.items():
            cell = self._page.cells[id]
            label = place_label(cell, style_of(cell), box) if id in self._container_ids else None
            if label and not label.extent.grown(2).contains(box.centre):
                titles.append(label.extent)
        return titles

    def _find_spot(
        self, cell: Cell, children: Sequence[Cell], containers: list[Cell]
    ) -> Box | None:
        """Return the best free place for a box, or None if there is none."""
        assert cell.geometry
        size = box_at(Point(0, 0), cell.geometry.box.width, cell.geometry.box.height)
        label = place_label(cell, style_of(cell), size)
        room = union([size, label.extent] if label else [size]).grown(_CLEARANCE)
        area = self.boxes[containers[0].id] if containers else union(self.boxes.values())
        # Search around the ideal place, and then around the corner where the area can grow.
        centres = chain(
            _grid_around(self._ideal_centre(cell, children, area)), _grid_around(area.at(1, 1))
        )
        fallback = None
        for centre in centres:
            spot = size.moved(*centre)
            if not self._is_free(spot, room.moved(*centre), containers):
                continue
            if not self._is_on_a_route(spot):
                return spot
            # A place on an arrow will do, because the arrow can be led around it.
            fallback = fallback or spot
        return fallback

    def _ideal_centre(self, cell: Cell, children: Sequence[Cell], area: Box) -> Point:
        """Return the middle of the box's neighbours, or the nearest point inside its container."""
        own_ids = {cell.id, *(child.id for child in children)}
        neighbours = []
        for edge in self._page.cells.values():
            if edge.source in own_ids or edge.target in own_ids:
                ends = (edge.source, edge.target)
                neighbours += [self.boxes[id].centre for id in ends if id in self.boxes]
        x, y = area.clamp(bounds(neighbours).centre if neighbours else area.centre)
        return Point(round(x), round(y))

    def _is_free(self, spot: Box, room: Box, containers: list[Cell]) -> bool:
        """Return whether the box fits at this spot, and its containers can grow to hold it."""
        others = self._box_index.near(room).difference(container.id for container in containers)
        if any(room.overlaps(self.boxes[id]) for id in others):
            return False
        if containers:
            # A container grows only right and down. Moving its corner would move its children.
            parent = self.boxes[containers[0].id]
            if spot.x - PADDING < parent.x or spot.y - PADDING < parent.y:
                return False
        for container, grown in self._grown_containers(spot, containers):
            before = self.boxes[container.id]
            right = grown._replace(x=before.right, width=grown.right - before.right)
            below = grown._replace(y=before.bottom, height=grown.bottom - before.bottom)
            boxes = (
                self.boxes[id] for strip in (right, below) for id in self._box_index.near(strip)
            )
            if any(grown.overlaps(box) and not before.overlaps(box) for box in boxes):
                return False
        return True

    def _is_on_a_route(self, spot: Box) -> bool:
        room = spot.grown(6)
        return any(room.is_crossed_by(self.routes[id]) for id in self._route_index.near(room))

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
        self._box_index.add(cell.id, box)
        cell.geometry = replace(cell.geometry or Geometry(), box=box.moved(-parent.x, -parent.y))


def _grid_around(centre: Point) -> Iterator[Point]:
    return (centre.moved(x * _GRID_STEP, y * _GRID_STEP) for x, y in _grid_offsets())


@cache
def _grid_offsets() -> list[tuple[int, int]]:
    """Return the points of a grid, nearest first. Of two that are as near, the lower is first."""
    steps = range(-_GRID_RADIUS, _GRID_RADIUS + 1)
    offsets = [(x, y) for x in steps for y in steps]
    offsets.sort(key=lambda offset: (math.hypot(*offset), -offset[1]))
    return offsets
