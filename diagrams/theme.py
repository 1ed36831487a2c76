"""Colours and shapes. A picture brings its own background, so it reads on any page."""

from dataclasses import dataclass
from typing import NamedTuple

from tftool.diagrams.graph import Colour, Line

BACKGROUND, INK, FAINT_INK = "#fbfcfd", "#1f2933", "#52606d"
FONT = "Helvetica"
"""Which draw.io has everywhere. Arimo and Arial have the same widths."""
LABEL_SIZE, DETAIL_SIZE, TITLE_SIZE = 13, 11, 18


class Paint(NamedTuple):
    fill: str
    stroke: str
    wash: str
    """For a container, which must stay paler than its boxes."""


PAINTS: dict[Colour, Paint] = {
    "blue": Paint("#dde9f7", "#5580b3", "#f0f5fb"),
    "grey": Paint("#eceff2", "#7b8794", "#f2f4f7"),
    "green": Paint("#ddf0dd", "#4a9154", "#f0f8f0"),
    "amber": Paint("#fcefd0", "#c98412", "#fdf8eb"),
    "red": Paint("#f9dedc", "#c4473f", "#fcf1f0"),
    "purple": Paint("#e9e1f5", "#8468b5", "#f5f1fa"),
    "teal": Paint("#d7f0ee", "#3a9189", "#edf8f7"),
    "white": Paint("#ffffff", "#9aa5b1", "#ffffff"),
}
LINES: dict[Line, str] = {
    "solid": "",
    "dashed": "dashed=1;dashPattern=4 3;",
    "dotted": "dashed=1;dashPattern=1 2;",
}


@dataclass(frozen=True)
class Shape:
    style: str
    mermaid: str = "()"
    """The brackets that it puts around a label."""
    dot: str = "box"
    room: tuple[float, float] = (1, 1)
    """How many times its label's width and height it needs."""
    icon: tuple[int, int] | None = None
    """The size of a picture that has its label below it."""
    is_filled_dark: bool = False


SHAPES = {
    "box": Shape("rounded=1;absoluteArcSize=1;arcSize=12;"),
    "rectangle": Shape("", "[]"),
    "pill": Shape("rounded=1;arcSize=50;", "([])", room=(1.15, 1)),
    "ellipse": Shape("ellipse;", "(())", "ellipse", (1.3, 1.45)),
    "diamond": Shape("rhombus;", "{}", "diamond", (1.6, 2.1)),
    "hexagon": Shape(
        "shape=hexagon;perimeter=hexagonPerimeter2;fixedSize=1;size=14;",
        "{{}}",
        "hexagon",
        (1.2, 1.1),
    ),
    "cloud": Shape("ellipse;shape=cloud;", "(())", "ellipse", (1.5, 2.3)),
    "database": Shape("shape=cylinder3;boundedLbl=1;size=9;", "[()]", "cylinder", (1, 1.8)),
    "queue": Shape("shape=process;fixedSize=1;size=8;", "[[]]", room=(1.15, 1)),
    "document": Shape("shape=document;boundedLbl=1;size=0.2;", "[]", "note", (1, 1.4)),
    "note": Shape("shape=note;size=10;", "[]", "note", (1.05, 1.1)),
    "actor": Shape("shape=umlActor;", icon=(28, 52)),
    "laptop": Shape("shape=mxgraph.office.devices.laptop;", icon=(72, 50), is_filled_dark=True),
    "server": Shape(
        "shape=mxgraph.office.servers.server_generic;", icon=(30, 56), is_filled_dark=True
    ),
}
