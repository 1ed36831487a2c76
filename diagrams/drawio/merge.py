"""Regenerate a draw.io file without losing the edits that a person made in it.

This is a three-way merge of three versions of a page:

- The baseline is what tftool wrote last time.
- The old page is what the file holds now, with the person's edits.
- The new page is what tftool would write today into an empty file.
"""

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
    store_baseline,
)
from tftool.diagrams.drawio.cells import Cell, Geometry, Page, format_style, parse_style
from tftool.diagrams.drawio.parallel import renumbered
from tftool.diagrams.geometry import Box, Point, box_at, union
from tftool.diagrams.layout.compose import GAP, LAYER, NOTES, is_caption
from tftool.diagrams.layout.incremental import IncrementalLayout
from tftool.diagrams.render.scene import Scene
from tftool.text import some

_TAG = re.compile(r"(<[^<>]*>)")
_ATTACHMENT_KEYS = tuple(
    f"{end}{key}" for end in ("exit", "entry") for key in ("X", "Y", "Dx", "Dy", "Perimeter")
)
"""The style keys that say where an arrow attaches to its boxes."""


def merge_pages(
    old: Sequence[Page], new: Sequence[Page], inventories: Sequence[dict[str, str]]
) -> tuple[list[Page], list[str]]:
    """Return the pages to write, and warnings. `inventories` has one entry for each new page.

    A page that a person made is kept. A page that tftool no longer makes is kept only if edited.
    """
    pending = {page.id: (page, inventory) for page, inventory in zip(new, inventories, strict=True)}
    pages, warnings = [], []
    for page in old:
        baseline = baseline_of(page)
        if not baseline:
            pages.append(page)
        elif page.id in pending:
            new_page, inventory = pending.pop(page.id)
            merged, page_warnings = _merge_page(page, baseline, new_page, inventory)
            pages.append(merged)
            warnings += page_warnings
        elif edited_cells(page, baseline):
            pages.append(page)
            warnings.append(f"The page {page.name!r} is kept for its edits, and not updated.")

    # Add the pages that the file does not have yet.
    for page, inventory in pending.values():
        store_baseline(page, new_baseline(page, inventory))
        if page is new[0]:
            pages.insert(0, page)
        else:
            pages.append(page)
    return pages, warnings


def has_added_or_moved_box(page: Page) -> bool:
    """Tell whether a person added or moved a box, so that a merge will keep the page's layout."""
    baseline = baseline_of(page)
    return baseline is not None and any(
        cell.id not in baseline.cells or place_of(cell) != baseline.cells[cell.id].place
        for cell in page.cells.values()
        if cell.kind == "vertex"
    )


def _merge_page(
    old: Page, baseline: Baseline, new: Page, inventory: dict[str, str]
) -> tuple[Page, list[str]]:
    old, baseline = renumbered(old, baseline, new)

    # Note the edits first, because merging changes the old cells.
    edited = edited_cells(old, baseline)
    attached_to = {id: {cell.parent, cell.source, cell.target} for id, cell in old.cells.items()}
    # A person's shape has a random id, so a warning names it by its label.
    names = {cell.id: _plain_text(cell.label) for cell in _added_cells(old, baseline)}

    merge = _PageMerge(old, baseline, new, inventory)
    page = merge.run()

    warnings = merge.warnings
    gone = old.cells.keys() - page.cells.keys()
    if lost := [id for id in edited if id in gone]:
        warnings.append(f"No longer drawn, with the edits to them: {some(lost)}.")
    if orphans := [
        names.get(id) or id for id in edited if id not in gone and attached_to[id] & gone
    ]:
        warnings.append(f"Left in place, though what they were on is gone: {some(orphans)}.")
    return page, warnings


class _PageMerge:
    """This merges the three versions of one page.

    If nobody has moved or added a cell, the page takes the new layout. Otherwise every cell keeps
    its position, and the new cells are fitted in between.
    """

    def __init__(self, old: Page, baseline: Baseline, new: Page, inventory: dict[str, str]) -> None:
        self._old = old
        self._baseline = baseline
        self._new = new
        self._next_baseline = new_baseline(new, inventory)
        self._moved = {
            id for id in baseline.cells if id in old.cells and self._has_moved(old.cells[id])
        }
        self._keeps_layout = bool(self._moved or _added_cells(old, baseline))
        self._unplaced: list[str] = []
        """The ids of the cells that need a position if the old layout is kept."""
        self.warnings: list[str] = []

    def run(self) -> Page:
        """Return the merged page, with its next baseline stored in it."""
        old, baseline, new = self._old, self._baseline, self._new
        # The order of the cells decides what lies in front, so it is part of the layout.
        order = old.cells | new.cells if self._keeps_layout else new.cells | old.cells
        cells = {id: cell for id in order if (cell := self._merge_cell(id))}
        self._detach_orphans(cells)
        page = Page(
            id=old.id,
            name=new.name if old.name == baseline.name else old.name,
            cells=cells,
            attributes=_merge_values(baseline.attributes, old.attributes, new.attributes),
        )
        if self._keeps_layout:
            self._place_new_cells(page)
        store_baseline(page, self._next_baseline)
        return page

    def _has_moved(self, cell: Cell) -> bool:
        recorded = self._baseline.cells[cell.id]
        if place_of(cell) != recorded.place:
            return True
        before, now = parse_style(recorded.style), parse_style(cell.style)
        return any(before.get(key, "0") != now.get(key, "0") for key in _ATTACHMENT_KEYS)

    def _merge_cell(self, id: str) -> Cell | None:
        """Return the merged cell, or None if the page should not have it."""
        recorded = self._baseline.cells.get(id)
        old = self._old.cells.get(id)
        new = self._new.cells.get(id)
        if old and not recorded:  # a person added it
            return old
        if not new:  # the source no longer has it
            return None
        if not old or not recorded:  # it is new, or a person deleted it
            if is_caption(id):
                return None if self._was_deleted(id) or self._was_deleted(new.parent) else new
            # A deleted box or arrow comes back, since the source still has it.
            if new.kind:
                self._unplaced.append(id)
            return new

        style = _merge_values(
            parse_style(recorded.style), parse_style(old.style), parse_style(new.style)
        )
        cell = replace(
            new,
            label=self._merge_label(id, recorded=recorded.label, old=old.label, new=new.label),
            style=format_style(style),
            attributes=old.attributes,
            data=_merge_values(recorded.data, old.data, new.data),
        )
        if id in self._moved or (self._keeps_layout and not is_caption(id)):
            self._keep_place(cell, old, new)
        return cell

    def _was_deleted(self, id: str) -> bool:
        return id in self._baseline.cells and id not in self._old.cells

    def _merge_label(self, id: str, *, recorded: str, old: str, new: str) -> str:
        """Return the merged label. In a conflict, keep the person's label and warn."""
        if new == recorded:
            return old
        if old in (recorded, new):
            return new

        # Both changed it. A person may have changed the name, and the source the detail below it,
        # so merge the pieces of text between the tags one by one.
        recorded_pieces, old_pieces, new_pieces = map(_TAG.split, (recorded, old, new))
        if len(recorded_pieces) == len(new_pieces):
            pairs = zip(recorded_pieces, new_pieces, strict=True)
            changes = {before: after for before, after in pairs if before != after}
            if all(
                recorded_pieces.count(piece) == old_pieces.count(piece) == 1 for piece in changes
            ):
                return "".join(changes.get(piece, piece) for piece in old_pieces)
        text = _plain_text(new)
        self.warnings.append(f"The edited label of {id} is kept, but its source now says {text!r}.")
        return old

    def _keep_place(self, cell: Cell, old: Cell, new: Cell) -> None:
        """Give the merged cell its old position, unless that position no longer makes sense."""
        recorded = self._baseline.cells[cell.id]
        was_moved = cell.id in self._moved
        has_other_ends = (old.source, old.target) != (new.source, new.target)
        source_changed_parent = (
            cell.kind == "vertex"
            and recorded.place.endswith(f" {old.parent}")
            and old.parent != new.parent
        )
        if has_other_ends or (source_changed_parent and not was_moved):
            self._unplaced.append(cell.id)
            return

        cell.parent = old.parent
        cell.geometry = old.geometry
        cell.style = _with_attachments(cell.style, copied_from=old.style)

        # Grow the box around its centre, so that a longer label still fits.
        is_plain_box = cell.kind == "vertex" and "container=1" not in new.style
        if is_plain_box and cell.geometry and new.geometry and cell.label != old.label:
            box, needed = cell.geometry.box, new.geometry.box
            if "container=1" in recorded.style:  # it no longer needs a container's size
                box = box_at(box.centre, width=0, height=0)
            grown = box_at(box.centre, max(box.width, needed.width), max(box.height, needed.height))
            cell.geometry = replace(cell.geometry, box=grown)

        # A person's move must still count as an edit next time, and nothing else may.
        next_record = self._next_baseline.cells[cell.id]
        next_record.style = _with_attachments(next_record.style, copied_from=recorded.style)
        next_record.place = recorded.place if was_moved else place_of(cell)

    def _detach_orphans(self, cells: dict[str, Cell]) -> None:
        """Detach the cells whose parent or end is gone, and keep them where they were seen."""
        scene = Scene(self._old)
        for cell in cells.values():
            geometry = cell.geometry or Geometry()
            origin = scene.origin(cell)
            if cell.kind == "edge" and (route := scene.routes.get(cell.id)):
                if cell.source not in cells:
                    cell.source = ""
                    geometry = replace(geometry, source=route[0].moved(-origin.x, -origin.y))
                if cell.target not in cells:
                    cell.target = ""
                    geometry = replace(geometry, target=route[-1].moved(-origin.x, -origin.y))
            if cell.parent and cell.parent not in cells:
                cell.parent = LAYER
                if cell.kind == "edge":
                    geometry = _in_page_coordinates(geometry, origin)
                else:
                    geometry = Geometry(scene.boxes.get(cell.id, geometry.box))
            has_old_place = cell.id in self._old.cells and cell.id not in self._unplaced
            if has_old_place and not is_caption(cell.id):
                cell.geometry = geometry if cell.kind else None

    def _place_new_cells(self, page: Page) -> None:
        """Fit the unplaced cells into the kept layout."""
        may_move_notes = NOTES in page.cells and NOTES not in self._moved
        unplaced = set(self._unplaced)
        if may_move_notes:
            unplaced.add(NOTES)
        layout = IncrementalLayout(page, unplaced)
        places_before = {id: place_of(cell) for id, cell in page.cells.items()}

        self._place_new_boxes(page, layout)
        self._route_arrows(page, layout)
        if may_move_notes:
            _move_below_everything(page.cells[NOTES], layout)

        # Record what tftool itself moved, so that it does not look like an edit next time.
        for id, cell in page.cells.items():
            is_placed_by_tftool = id in self._next_baseline.cells and id not in self._moved
            if is_placed_by_tftool and place_of(cell) != places_before[id]:
                self._next_baseline.cells[id].place = place_of(cell)

    def _place_new_boxes(self, page: Page, layout: IncrementalLayout) -> None:
        new_cells = [page.cells[id] for id in self._unplaced]
        inside: dict[str, list[Cell]] = {}
        for cell in new_cells:
            for ancestor in page.ancestors(cell):
                inside.setdefault(ancestor.id, []).append(cell)
        for cell in new_cells:
            # A box in a new container is placed together with that container.
            is_placed_alone = cell.kind == "vertex" and cell.parent not in self._unplaced
            if is_placed_alone and not layout.place_box(cell, inside.get(cell.id, [])):
                self.warnings.append(f"There is no room for {cell.id}: move it into place.")

    def _route_arrows(self, page: Page, layout: IncrementalLayout) -> None:
        """Route the new arrows, and the unmoved ones that now run through a box."""
        ids = set(self._unplaced)
        for id in self._next_baseline.cells.keys() - self._moved - ids:
            edge = page.cells.get(id)
            if edge and edge.source and layout.is_blocked(edge):
                ids.add(id)
        for id in sorted(ids):
            edge = page.cells[id]
            if edge.kind == "edge":
                layout.route_edge(edge)
                next_record = self._next_baseline.cells[id]
                next_record.style = _with_attachments(next_record.style, copied_from=edge.style)


def _plain_text(label: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", label)).split())


def _added_cells(page: Page, baseline: Baseline) -> list[Cell]:
    return [cell for cell in page.cells.values() if cell.kind and cell.id not in baseline.cells]


def _merge_values(
    recorded: Mapping[str, str], old: Mapping[str, str], new: Mapping[str, str]
) -> dict[str, str]:
    """Return the new values, except for the keys that a person changed, added or removed."""
    merged = {}
    for key in {**new, **old}:
        is_edited = old.get(key) != recorded.get(key)
        winner = old if is_edited else new
        if key in winner:
            merged[key] = winner[key]
    return merged


def _with_attachments(style: str, *, copied_from: str) -> str:
    """Return an arrow's style with the attachment points of another style."""
    own = {key: value for key, value in parse_style(style).items() if key not in _ATTACHMENT_KEYS}
    copied = {
        key: value for key, value in parse_style(copied_from).items() if key in _ATTACHMENT_KEYS
    }
    return format_style(own | copied)


def _in_page_coordinates(geometry: Geometry, origin: Point) -> Geometry:
    """Return an edge's geometry counted from the page's corner instead of from `origin`."""
    return Geometry(
        box=geometry.box,
        is_relative=True,
        points=tuple(point.moved(*origin) for point in geometry.points),
        source=geometry.source.moved(*origin) if geometry.source else None,
        target=geometry.target.moved(*origin) if geometry.target else None,
        offset=geometry.offset,
    )


def _move_below_everything(cell: Cell, layout: IncrementalLayout) -> None:
    if cell.geometry:
        route_points = [Box(*point) for route in layout.routes.values() for point in route]
        bottom = union([*layout.boxes.values(), *route_points]).bottom
        cell.geometry = Geometry(cell.geometry.box._replace(y=round(bottom) + GAP))
