"""What tftool last put on a page, kept in the page's data. Any difference is a person's edit."""

from dataclasses import dataclass

import msgspec

from tftool.diagrams.drawio.cells import Cell, Geometry, Page, format_style, parse_style
from tftool.diagrams.geometry import number
from tftool.errors import UsageError

FORMAT = 1

_KEY = "tftool"


class Made(msgspec.Struct, array_like=True):
    label: str
    style: str
    place: str
    data: dict[str, str] = {}


class Baseline(msgspec.Struct):
    format: int
    id: str
    name: str
    attributes: dict[str, str]
    inventory: dict[str, str]
    cells: dict[str, Made]


@dataclass(frozen=True)
class _Versioned:
    format: int


def place_of(cell: Cell) -> str:
    """Its parent and geometry, in a form that saving in draw.io leaves alone."""
    geometry = cell.geometry or Geometry()
    loose = [
        None if id else end
        for id, end in ((cell.source, geometry.source), (cell.target, geometry.target))
    ]
    points = [
        *geometry.points,
        *filter(None, loose),
        *([geometry.offset] if geometry.offset and any(geometry.offset) else []),
    ]
    return " ".join(
        [
            *map(number, geometry.box),
            *(number(value) for point in points for value in point),
            cell.parent,
        ]
    )


def record(cell: Cell) -> Made:
    return Made(cell.label, format_style(parse_style(cell.style)), place_of(cell), dict(cell.data))


def new_baseline(page: Page, inventory: dict[str, str]) -> Baseline:
    cells = {id: record(cell) for id, cell in page.cells.items() if cell.kind}
    return Baseline(FORMAT, page.id, page.name, dict(page.attributes), inventory, cells)


def store(page: Page, baseline: Baseline) -> None:
    root = next(cell for cell in page.cells.values() if not cell.parent)
    root.data[_KEY] = msgspec.json.encode(baseline).decode()


def baseline_of(page: Page) -> Baseline | None:
    """None for a page that a person made, or copied from one of ours."""
    text = next(
        (cell.data[_KEY] for cell in page.cells.values() if _KEY in cell.data and not cell.kind),
        None,
    )
    try:
        if text and msgspec.json.decode(text, type=_Versioned).format > FORMAT:
            raise UsageError(
                f"The page {page.name!r} was made by a newer tftool.", "Upgrade tftool."
            )
        baseline = msgspec.json.decode(text, type=Baseline) if text else None
    except msgspec.DecodeError as error:
        hint = "Restore the file, or start over with --fresh."
        raise UsageError(
            f"tftool's data on the page {page.name!r} is damaged: {error}", hint
        ) from error
    return baseline if baseline and baseline.id == page.id else None


def edited_cells(page: Page, baseline: Baseline) -> list[str]:
    """Those that a person added or changed."""

    def is_as_made(cell: Cell, made: Made) -> bool:
        now = record(cell)
        is_same = (now.label, now.place, now.data) == (made.label, made.place, made.data)
        return is_same and parse_style(now.style) == parse_style(made.style)

    cells = (cell for cell in page.cells.values() if cell.kind)
    return [
        c.id for c in cells if c.id not in baseline.cells or not is_as_made(c, baseline.cells[c.id])
    ]
