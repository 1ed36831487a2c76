"""Fitting new boxes and arrows into a page whose other cells must not move."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse, tee

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point, bounds, box_at, union
from tftool.diagrams.layout.detours import detour
from tftool.diagrams.layout.dot import PADDING
from tftool.diagrams.layout.wiring import wire
from tftool.diagrams.render.labels import place_label
from tftool.diagrams.render.scene import Scene, style_of

_CLEARANCE, _STEP, _RINGS = 18, 24, 40


class Fitter:
    def __init__(self, page: Page, unplaced: Collection[str]) -> None:
        """`unplaced` are the cells whose geometry means nothing yet."""
        self._page = page
        scene = Scene(page)
        self.boxes = {id: box for id, box in scene.boxes.items() if id not in unplaced}
        self.routes = {id: route for id, route in scene.routes.items() if id not in unplaced}
        self._parents = {cell.parent for cell in page.cells.values()}

    def put(self, cell: Cell, children: Sequence[Cell]) -> bool:
        """Near what it is joined to. Its containers grow. False if they have no room to."""
        assert cell.geometry
        size = cell.geometry.box
        containers = [each for each in self._page.ancestors(cell) if each.id in self.boxes]
        everything = union(self.boxes.values())
        home = self.boxes[containers[0].id] if containers else everything
        points = [*_rings(self._wish(cell, children)), *_rings(home.at(1, 1))]
        spots = [box_at(point, size.width, size.height) for point in points]
        free, anywhere = tee(spot for spot in spots if self._is_free(cell, spot, containers))
        # An arrow in the way is a lesser evil, since it can be led around.
        spot = next(filterfalse(self._is_on_a_route, free), None) or next(anywhere, None)
        for container, box in self._grown(spot, containers) if spot else ():
            self._set_box(container, box)
        self._set_box(
            cell, spot or size._replace(x=everything.right + 3 * _CLEARANCE, y=everything.y)
        )
        for child in children:
            if child.geometry and child.parent in self.boxes:
                self.boxes[child.id] = child.geometry.box.moved(*self.boxes[child.parent][:2])
        return bool(spot) or not containers

    def is_blocked(self, edge: Cell) -> bool:
        route = self.routes.get(edge.id, [])
        return any(box.grown(-1).is_crossed_by(route) for box in self._obstacles(edge))

    def connect(self, edge: Cell) -> None:
        """By the shortest way around the boxes."""
        if edge.source not in self.boxes or edge.target not in self.boxes:
            return
        obstacles = [*self._obstacles(edge), *self._titles()]
        route = detour(self.boxes[edge.source], self.boxes[edge.target], obstacles)
        wire(
            edge,
            route,
            [(self._page.cells[id], self.boxes[id]) for id in (edge.source, edge.target)],
        )
        self.routes[edge.id] = route

    def _obstacles(self, edge: Cell) -> list[Box]:
        ends = [self.boxes[id].centre for id in (edge.source, edge.target) if id in self.boxes]
        return [
            box
            for id, box in self.boxes.items()
            if id not in self._parents and box.width and not any(map(box.holds, ends))
        ]

    def _titles(self) -> Iterator[Box]:
        for id, box in self.boxes.items():
            cell = self._page.cells[id]
            label = place_label(cell, style_of(cell), box) if id in self._parents else None
            if label and not label.extent.grown(2).holds(box.centre):
                yield label.extent

    def _wish(self, cell: Cell, children: Sequence[Cell]) -> Point:
        own = {cell.id, *(child.id for child in children)}
        edges = [
            each for each in self._page.cells.values() if each.source in own or each.target in own
        ]
        others = [
            self.boxes[id].centre for e in edges for id in (e.source, e.target) if id in self.boxes
        ]
        home = self.boxes.get(cell.parent) or union(self.boxes.values())
        x, y = bounds(others).centre if others else home.centre
        return Point(
            round(max(home.x, min(x, home.right))), round(max(home.y, min(y, home.bottom)))
        )

    def _is_free(self, cell: Cell, spot: Box, containers: list[Cell]) -> bool:
        label = place_label(cell, style_of(cell), spot)
        room = union([spot, label.extent] if label else [spot]).grown(_CLEARANCE)
        homes = {container.id for container in containers}
        if any(room.overlaps(box) for id, box in self.boxes.items() if id not in homes):
            return False
        if containers and (
            spot.x - PADDING < self.boxes[containers[0].id].x
            or spot.y - PADDING < self.boxes[containers[0].id].y
        ):
            return False  # it would have to move its corner, and so its other children
        for container, grown in self._grown(spot, containers):
            before = self.boxes[container.id]
            if any(grown.overlaps(box) and not before.overlaps(box) for box in self.boxes.values()):
                return False
        return True

    def _is_on_a_route(self, spot: Box) -> bool:
        return any(map(spot.grown(6).is_crossed_by, self.routes.values()))

    def _grown(self, box: Box, containers: list[Cell]) -> Iterator[tuple[Cell, Box]]:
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


def _rings(centre: Point) -> list[Point]:
    steps = range(-_RINGS, _RINGS + 1)
    offsets = sorted(
        ((x, y) for x in steps for y in steps), key=lambda each: (math.hypot(*each), -each[1])
    )
    return [centre.moved(x * _STEP, y * _STEP) for x, y in offsets]
