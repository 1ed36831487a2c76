"""This module has the colours, fonts and shapes of the diagrams that tftool makes.

A picture has its own background, so that it is readable on both light and dark pages.
"""

from dataclasses import dataclass
from typing import NamedTuple

from tftool.diagrams.graph import Colour, Line

BACKGROUND = "#fbfcfd"
TEXT_COLOUR = "#1f2933"
FAINT_TEXT_COLOUR = "#52606d"
FONT = "Helvetica"
"""draw.io offers this font everywhere. Arimo and Arial have the same letter widths."""
LABEL_SIZE = 13
DETAIL_SIZE = 11
TITLE_SIZE = 18


class Shades(NamedTuple):
    """These are the shades in which one named colour is drawn."""

    fill: str
    stroke: str
    container_fill: str
    """The fill of a container, which must be paler than the boxes in it."""


PALETTE: dict[Colour, Shades] = {
    "blue": Shades(fill="#dde9f7", stroke="#5580b3", container_fill="#f0f5fb"),
    "grey": Shades(fill="#eceff2", stroke="#7b8794", container_fill="#f2f4f7"),
    "green": Shades(fill="#ddf0dd", stroke="#4a9154", container_fill="#f0f8f0"),
    "amber": Shades(fill="#fcefd0", stroke="#c98412", container_fill="#fdf8eb"),
    "red": Shades(fill="#f9dedc", stroke="#c4473f", container_fill="#fcf1f0"),
    "purple": Shades(fill="#e9e1f5", stroke="#8468b5", container_fill="#f5f1fa"),
    "teal": Shades(fill="#d7f0ee", stroke="#3a9189", container_fill="#edf8f7"),
    "white": Shades(fill="#ffffff", stroke="#9aa5b1", container_fill="#ffffff"),
}
LINES: dict[Line, str] = {
    "solid": "",
    "dashed": "dashed=1;dashPattern=4 3;",
    "dotted": "dashed=1;dashPattern=1 2;",
}


@dataclass(frozen=True)
class Shape:
    """A shape says how one kind of node is drawn in draw.io, Mermaid and DOT."""

    style: str
    mermaid: str = "()"
    """The brackets that Mermaid puts around the label."""
    dot: str = "box"
    label_scale: tuple[float, float] = (1, 1)
    """How many times wider and higher than its label the shape must be."""
    icon: tuple[int, int] | None = None
    """The width and height of a shape that is an icon, with its label below it."""
    is_filled_dark: bool = False


SHAPES = {
    "box": Shape(style="rounded=1;absoluteArcSize=1;arcSize=12;"),
    "rectangle": Shape(style="", mermaid="[]"),
    "pill": Shape(style="rounded=1;arcSize=50;", mermaid="([])", label_scale=(1.15, 1)),
    "ellipse": Shape(style="ellipse;", mermaid="(())", dot="ellipse", label_scale=(1.3, 1.45)),
    "diamond": Shape(style="rhombus;", mermaid="{}", dot="diamond", label_scale=(1.6, 2.1)),
    "hexagon": Shape(
        style="shape=hexagon;perimeter=hexagonPerimeter2;fixedSize=1;size=14;",
        mermaid="{{}}",
        dot="hexagon",
        label_scale=(1.2, 1.1),
    ),
    "cloud": Shape(
        style="ellipse;shape=cloud;", mermaid="(())", dot="ellipse", label_scale=(1.5, 2.3)
    ),
    "database": Shape(
        style="shape=cylinder3;boundedLbl=1;size=9;",
        mermaid="[()]",
        dot="cylinder",
        label_scale=(1, 1.8),
    ),
    "queue": Shape(
        style="shape=process;fixedSize=1;size=8;", mermaid="[[]]", label_scale=(1.15, 1)
    ),
    "document": Shape(
        style="shape=document;boundedLbl=1;size=0.2;",
        mermaid="[]",
        dot="note",
        label_scale=(1, 1.4),
    ),
    "note": Shape(style="shape=note;size=10;", mermaid="[]", dot="note", label_scale=(1.05, 1.1)),
    "actor": Shape(style="shape=umlActor;", icon=(28, 52)),
    "laptop": Shape(
        style="shape=mxgraph.office.devices.laptop;", icon=(72, 50), is_filled_dark=True
    ),
    "server": Shape(
        style="shape=mxgraph.office.servers.server_generic;", icon=(30, 56), is_filled_dark=True
    ),
}
