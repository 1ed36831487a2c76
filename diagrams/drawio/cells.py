"""This module has the pages and cells of a draw.io document.

They keep the attributes that tftool does not understand, so that writing a file back loses nothing.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from tftool.diagrams.geometry import Box, Point

MAX_COORDINATE = 1e7
MAX_NESTING = 100

_NOWHERE = Box(0, 0)


@dataclass(frozen=True)
class Geometry:
    """A geometry is the position and size of a vertex, or the waypoints of an edge."""

    box: Box = _NOWHERE
    """It counts from the parent's corner. A relative x and y are fractions of the parent's size."""
    is_relative: bool = False
    points: tuple[Point, ...] = ()
    source: Point | None = None
    target: Point | None = None
    """`source` and `target` are the positions of an edge's ends, where those are not attached."""
    offset: Point | None = None
    other_xml: str = ""


@dataclass
class Cell:
    """A cell is a vertex, an edge, a layer or the root of a page."""

    id: str
    parent: str = ""
    kind: Literal["vertex", "edge", ""] = ""
    """The kind is empty for the root and its layers."""
    label: str = ""
    style: str = ""
    geometry: Geometry | None = None
    source: str = ""
    target: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    """The other attributes of the `mxCell` element, such as `visible`."""
    data: dict[str, str] = field(default_factory=dict)
    """The attributes of the element around the `mxCell`, such as `tooltip` and `link`."""


@dataclass
class Page:
    """A page is one tab of a draw.io file."""

    id: str
    name: str
    cells: dict[str, Cell]
    """The cells by id. A later cell is drawn in front of an earlier one."""
    attributes: dict[str, str] = field(default_factory=dict)

    def ancestors(self, cell: Cell) -> Iterator[Cell]:
        """Yield the cell's parent, then that cell's parent, and so on up to the root."""
        for _ in range(MAX_NESTING):
            if cell.parent not in self.cells:
                return
            cell = self.cells[cell.parent]
            yield cell


def parse_style(text: str) -> dict[str, str]:
    """Parse a style such as `ellipse;dashed=1;`. A name such as `ellipse` gets an empty value."""
    return dict(_parsed_style(text))


@lru_cache(1024)
def _parsed_style(text: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in text.split(";") if part)
    return {key: value for key, _, value in pairs}


def format_style(style: dict[str, str]) -> str:
    """Return a parsed style as draw.io's text."""
    # Named styles go first, or they would override the keys before them.
    ordered = sorted(style.items(), key=lambda item: bool(item[1]))
    return "".join(f"{key}={value};" if value else f"{key};" for key, value in ordered)


def to_number(text: str | None, default: float = 0) -> float:
    """Parse a number and limit its size. Return the default if it is no finite number."""
    with suppress(ValueError):
        if text and math.isfinite(value := float(text)):
            return max(-MAX_COORDINATE, min(value, MAX_COORDINATE))
    return default
