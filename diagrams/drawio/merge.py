"""Regenerating a file that a person has edited: three ways, from the baseline."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tftool.diagrams.drawio.baseline import (
    Baseline,
    baseline_of,
    edited_cells,
    new_baseline,
    place_of,
    record,
    store,
)
from tftool.diagrams.drawio.cells import Cell, Geometry, Page, format_style, parse_style
from tftool.diagrams.drawio.parallel import renumbered
from tftool.diagrams.geometry import Box, box_at, union
from tftool.diagrams.layout.fitting import Fitter
from tftool.diagrams.layout.margins import GAP, LAYER, LEGEND, NOTES, TITLE
from tftool.diagrams.render.scene import Scene
from tftool.text import some

_TAG = re.compile(r"(<[^<>]*>)")
_PINS = tuple(
    f"{end}{key}" for end in ("exit", "entry") for key in ("X", "Y", "Dx", "Dy", "Perimeter")
)


def merge_pages(
    old: Sequence[Page], new: Sequence[Page], inventories: Sequence[dict[str, str]]
) -> tuple[list[Page], list[str]]:
    """With warnings. A person's pages stay, and so does any of ours that they edited."""
    fresh = {page.id: (page, inventory) for page, inventory in zip(new, inventories, strict=True)}
    pages, warnings = [], []
    for page in old:
        baseline = baseline_of(page)
        if baseline and page.id in fresh:
            merged, problems = _merge_page(page, baseline, *fresh.pop(page.id))
            pages.append(merged)
            warnings += problems
        elif not baseline:
            pages.append(page)
        elif edited_cells(page, baseline):
            pages.append(page)
            warnings.append(f"The page {page.name!r} is kept for its edits, and not updated.")
    for page, inventory in fresh.values():
        store(page, new_baseline(page, inventory))
        pages.insert(0 if page is new[0] else len(pages), page)
    return pages, warnings


def _merge_page(
    old: Page, baseline: Baseline, new: Page, inventory: dict[str, str]
) -> tuple[Page, list[str]]:
    old, baseline = renumbered(old, baseline, new)
    edited = edited_cells(old, baseline)
    # A person's shape has a random id, so it goes by its label.
    names = {c.id: _plain(c.label) for c in _added(old, baseline)}
    anchors = {id: {cell.parent, cell.source, cell.target} for id, cell in old.cells.items()}
    merge = _Merge(old, baseline, new, inventory)
    page, warnings = merge.run(), merge.warnings
    gone = old.cells.keys() - page.cells.keys()
    if lost := [id for id in edited if id in gone]:
        warnings.append(f"No longer drawn, with the edits to them: {some(lost)}.")
    if loose := [names.get(id) or id for id in edited if id not in gone and anchors[id] & gone]:
        warnings.append(f"Left in place, though what they were on is gone: {some(loose)}.")
    return page, warnings


def _plain(label: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", label)).split())


def _added(page: Page, baseline: Baseline) -> list[Cell]:
    return [cell for cell in page.cells.values() if cell.kind and cell.id not in baseline.cells]


def _three_way(
    base: Mapping[str, str], theirs: Mapping[str, str], ours: Mapping[str, str]
) -> dict[str, str]:
    chosen = {
        key: (ours if theirs.get(key) == base.get(key) else theirs).get(key)
        for key in {**ours, **theirs}
    }
    return {key: value for key, value in chosen.items() if value is not None}


def _is_margin(id: str) -> bool:
    return id in (TITLE, NOTES) or id.startswith(LEGEND)


class _Merge:
    """Once anyone has moved or added something, all stays where it is and the new is fitted in."""

    def __init__(self, old: Page, base: Baseline, new: Page, inventory: dict[str, str]) -> None:
        self._old, self._base, self._new = old, base, new
        self._next = new_baseline(new, inventory)
        self._moved = {
            id
            for id, made in base.cells.items()
            if id in old.cells and self._has_moved(old.cells[id])
        }
        self._is_arranged = bool(self._moved or _added(old, base))
        self._unplaced: list[str] = []
        self.warnings: list[str] = []

    def run(self) -> Page:
        old, base, new = self._old, self._base, self._new
        # The person's order, which is also what lies in front of what.
        order = [*old.cells, *new.cells] if self._is_arranged else [*new.cells, *old.cells]
        cells = {id: cell for id in order if (cell := self._cell(id))}
        self._detach_orphans(cells)
        name = new.name if old.name == base.name else old.name
        page = Page(
            old.id, name, cells, _three_way(base.attributes, old.attributes, new.attributes)
        )
        if self._is_arranged:
            self._fit(page)
        store(page, self._next)
        return page

    def _has_moved(self, cell: Cell) -> bool:
        made = self._base.cells[cell.id]
        was, now = parse_style(made.style), parse_style(cell.style)
        return place_of(cell) != made.place or any(
            was.get(key, "0") != now.get(key, "0") for key in _PINS
        )

    def _cell(self, id: str) -> Cell | None:
        theirs, ours, made = (
            self._old.cells.get(id),
            self._new.cells.get(id),
            self._base.cells.get(id),
        )
        if theirs and not made:
            return theirs
        if not ours:
            return None
        if not (theirs and made):
            was_deleted = made or (
                ours.parent in self._base.cells and ours.parent not in self._old.cells
            )
            if _is_margin(id) and was_deleted:
                return None  # a deleted box comes back, since the code still has it
            self._unplaced += [id] * (
                bool(ours.kind) and not _is_margin(id) and id not in self._unplaced
            )
            return ours
        style = _three_way(*map(parse_style, (made.style, theirs.style, ours.style)))
        cell = replace(
            ours,
            label=self._label(id, made.label, theirs.label, ours.label),
            style=format_style(style),
            attributes=theirs.attributes,
            data=_three_way(made.data, theirs.data, ours.data),
        )
        if id in self._moved or (self._is_arranged and not _is_margin(id)):
            self._keep_place(cell, theirs, ours)
        return cell

    def _label(self, id: str, made: str, theirs: str, ours: str) -> str:
        """Line by line: a person may have changed the name, and the source the detail below it."""
        if made in (theirs, ours) or theirs == ours:
            return theirs if made == ours else ours
        was, mine, now = (_TAG.split(each) for each in (made, theirs, ours))
        changes = {a: b for a, b in zip(was, now, strict=False) if a != b}
        if len(was) == len(now) and all(was.count(a) == mine.count(a) == 1 for a in changes):
            return "".join(changes.get(piece, piece) for piece in mine)
        text = _plain(ours)
        self.warnings.append(f"The edited label of {id} is kept, but its source now says {text!r}.")
        return theirs

    def _keep_place(self, cell: Cell, theirs: Cell, ours: Cell) -> None:
        made = self._base.cells[cell.id]
        is_rehomed = (
            cell.kind == "vertex"
            and made.place.endswith(f" {theirs.parent}")
            and theirs.parent != ours.parent
        )
        if (theirs.source, theirs.target) != (ours.source, ours.target) or (
            is_rehomed and cell.id not in self._moved
        ):
            self._unplaced += [cell.id] * (cell.id not in self._unplaced)
            return
        cell.parent, cell.geometry = theirs.parent, theirs.geometry
        cell.style = _with_pins(cell.style, theirs.style)
        is_leaf = cell.kind == "vertex" and "container=1" not in ours.style
        if is_leaf and cell.geometry and ours.geometry and cell.label != theirs.label:
            old, new = cell.geometry.box, ours.geometry.box  # a longer label must still fit
            old = box_at(old.centre, 0, 0) if "container=1" in made.style else old
            grown = box_at(old.centre, max(old.width, new.width), max(old.height, new.height))
            cell.geometry = replace(cell.geometry, box=grown)
        entry = self._next.cells[cell.id]
        entry.style = _with_pins(entry.style, made.style)
        entry.place = made.place if cell.id in self._moved else place_of(cell)

    def _detach_orphans(self, cells: dict[str, Cell]) -> None:
        """What hung on a cell that is gone stays where it was seen."""
        scene = Scene(self._old)
        for cell in cells.values():
            geometry, origin = cell.geometry or Geometry(), scene.origin(cell)
            if cell.kind == "edge" and (route := scene.routes.get(cell.id)):
                if cell.source not in cells:
                    cell.source, geometry = (
                        "",
                        replace(geometry, source=route[0].moved(-origin.x, -origin.y)),
                    )
                if cell.target not in cells:
                    cell.target, geometry = (
                        "",
                        replace(geometry, target=route[-1].moved(-origin.x, -origin.y)),
                    )
            if cell.parent and cell.parent not in cells:
                cell.parent = LAYER
                source, target = (
                    end and end.moved(*origin) for end in (geometry.source, geometry.target)
                )
                points = tuple(point.moved(*origin) for point in geometry.points)
                moved = Geometry(geometry.box, True, points, source, target, geometry.offset)
                geometry = (
                    moved
                    if cell.kind == "edge"
                    else Geometry(scene.boxes.get(cell.id, geometry.box))
                )
            if (
                cell.id in self._old.cells
                and cell.id not in self._unplaced
                and not _is_margin(cell.id)
            ):
                cell.geometry = geometry if cell.kind else None

    def _fit(self, page: Page) -> None:
        is_free = NOTES in page.cells and NOTES not in self._moved
        fitter = Fitter(page, {*self._unplaced, *[NOTES] * is_free})
        before = {id: place_of(cell) for id, cell in page.cells.items()}
        new = [page.cells[id] for id in self._unplaced]
        for cell in new:
            if cell.kind == "vertex" and cell.parent not in self._unplaced:
                children = [each for each in new if cell in page.ancestors(each)]
                if not fitter.put(cell, children):
                    self.warnings.append(f"There is no room for {cell.id}: move it into place.")
        for id in self._next.cells.keys() - self._moved - set(self._unplaced):
            if (edge := page.cells.get(id)) and edge.source and fitter.is_blocked(edge):
                new.append(edge)
        for cell in sorted(new, key=lambda each: each.id):
            if cell.kind == "edge":
                fitter.connect(cell)
                self._next.cells[cell.id].style = _with_pins(
                    self._next.cells[cell.id].style, cell.style
                )
        if is_free and (notes := page.cells[NOTES]).geometry:
            routes = (Box(*point) for route in fitter.routes.values() for point in route)
            bottom = union([*fitter.boxes.values(), *routes]).bottom
            notes.geometry = Geometry(notes.geometry.box._replace(y=round(bottom) + GAP))
        for id, cell in page.cells.items():
            if id in self._next.cells and id not in self._moved and place_of(cell) != before[id]:
                self._next.cells[id].place = record(cell).place


def _with_pins(style: str, other: str) -> str:
    """With the points at which the other attaches to its boxes."""
    own = {key: value for key, value in parse_style(style).items() if key not in _PINS}
    return format_style(
        own | {key: value for key, value in parse_style(other).items() if key in _PINS}
    )
