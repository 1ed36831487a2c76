"""Record what tftool last put on a page, in the data of the page itself.

That record is the baseline. Whatever differs from it later is a person's edit.
"""

from dataclasses import dataclass

import msgspec

from tftool.diagrams.drawio.cells import Cell, Geometry, Page, format_style, parse_style
from tftool.diagrams.geometry import number
from tftool.errors import UsageError

FORMAT = 1

_KEY = "tftool"


class RecordedCell(msgspec.Struct, array_like=True):
    """This is a cell as tftool last wrote it. Files store the fields in this order."""

    label: str
    style: str
    place: str
    data: dict[str, str] = {}


class Baseline(msgspec.Struct):
    """A baseline is a page as tftool last wrote it. Files store the fields under these names."""

    format: int
    id: str
    name: str
    attributes: dict[str, str]
    inventory: dict[str, str]
    cells: dict[str, RecordedCell]


@dataclass(frozen=True)
class _Versioned:
    """This is the only part of a baseline that every format is sure to have."""

    format: int


def place_of(cell: Cell) -> str:
    """Return the cell's geometry and parent as a text that saving in draw.io does not change."""
    geometry = cell.geometry or Geometry()
    points = list(geometry.points)
    # The position of an edge's end counts only while that end is attached to nothing.
    if geometry.source and not cell.source:
        points.append(geometry.source)
    if geometry.target and not cell.target:
        points.append(geometry.target)
    if geometry.offset and geometry.offset != (0, 0):
        points.append(geometry.offset)
    values = [*geometry.box, *(value for point in points for value in point)]
    return " ".join([*map(number, values), cell.parent])


def _record(cell: Cell) -> RecordedCell:
    return RecordedCell(
        label=cell.label,
        style=format_style(parse_style(cell.style)),
        place=place_of(cell),
        data=dict(cell.data),
    )


def new_baseline(page: Page, inventory: dict[str, str]) -> Baseline:
    """Return the baseline of a page that tftool has just made."""
    return Baseline(
        format=FORMAT,
        id=page.id,
        name=page.name,
        attributes=dict(page.attributes),
        inventory=inventory,
        cells={id: _record(cell) for id, cell in page.cells.items() if cell.kind},
    )


def store_baseline(page: Page, baseline: Baseline) -> None:
    """Store the baseline in the data of the page's root cell."""
    root = next(cell for cell in page.cells.values() if not cell.parent)
    root.data[_KEY] = msgspec.json.encode(baseline).decode()


def baseline_of(page: Page) -> Baseline | None:
    """Return the page's baseline, or None if a person made the page or copied it from another."""
    root_and_layers = (cell for cell in page.cells.values() if not cell.kind)
    text = next((cell.data[_KEY] for cell in root_and_layers if _KEY in cell.data), None)
    if not text:
        return None
    try:
        if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
            raise UsageError(
                f"The page {page.name!r} was made by a newer tftool.", "Upgrade tftool."
            )
        baseline = msgspec.json.decode(text, type=Baseline)
    except msgspec.DecodeError as error:
        hint = "Restore the file, or start over with --fresh."
        raise UsageError(
            f"tftool's data on the page {page.name!r} is damaged: {error}", hint
        ) from error
    # A copy of a page has the original's baseline, but an id of its own.
    return baseline if baseline.id == page.id else None


def edited_cells(page: Page, baseline: Baseline) -> list[str]:
    """Return the ids of the cells that a person added or changed."""
    return [cell.id for cell in page.cells.values() if cell.kind and _is_edited(cell, baseline)]


def _is_edited(cell: Cell, baseline: Baseline) -> bool:
    if cell.id not in baseline.cells:
        return True
    before, now = baseline.cells[cell.id], _record(cell)
    return (
        now.label != before.label
        or now.place != before.place
        or now.data != before.data
        or parse_style(now.style) != parse_style(before.style)
    )
