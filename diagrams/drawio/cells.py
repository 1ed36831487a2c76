"""A draw.io document. It keeps what it does not understand, so that writing it loses nothing."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from tftool.diagrams.geometry import Box, Point

MAX_COORDINATE = 1e7
MAX_NESTING = 100

_NOWHERE = Box(0, 0)


@dataclass(frozen=True)
class Geometry:
    box: Box = _NOWHERE
    """From the parent's corner. If relative, as a share of the parent's size or length."""
    is_relative: bool = False
    points: tuple[Point, ...] = ()
    source: Point | None = None
    target: Point | None = None
    """These two count for an end that is attached to nothing."""
    offset: Point | None = None
    other_xml: str = ""


@dataclass
class Cell:
    id: str
    parent: str = ""
    kind: Literal["vertex", "edge", ""] = ""
    """Empty for the root and its layers."""
    label: str = ""
    style: str = ""
    geometry: Geometry | None = None
    source: str = ""
    target: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    """The rest of `mxCell`'s, such as `visible`."""
    data: dict[str, str] = field(default_factory=dict)
    """Those of the element around it, such as `tooltip` and `link`."""


@dataclass
class Page:
    id: str
    name: str
    cells: dict[str, Cell]
    """The later in front of the earlier."""
    attributes: dict[str, str] = field(default_factory=dict)

    def ancestors(self, cell: Cell) -> Iterator[Cell]:
        for _ in range(MAX_NESTING):
            if cell.parent not in self.cells:
                return
            cell = self.cells[cell.parent]
            yield cell


def parse_style(text: str) -> dict[str, str]:
    """A named style, such as `ellipse`, is a key with an empty value."""
    pairs = (part.partition("=") for part in text.split(";") if part)
    return {key: value for key, _, value in pairs}


def format_style(style: dict[str, str]) -> str:
    # Named styles go first, or they would override the keys before them.
    ordered = sorted(style.items(), key=lambda item: bool(item[1]))
    return "".join(f"{key}={value};" if value else f"{key};" for key, value in ordered)


def to_number(text: str | None, default: float = 0) -> float:
    with suppress(ValueError):
        if text and math.isfinite(value := float(text)):
            return max(-MAX_COORDINATE, min(value, MAX_COORDINATE))
    return default
