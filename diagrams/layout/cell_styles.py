"""Make the draw.io labels and styles that a graph and its legend share."""

import html

from tftool.diagrams.geometry import number
from tftool.diagrams.graph import Appearance
from tftool.diagrams.layout.measure import lines_of
from tftool.diagrams.theme import LINES, PALETTE


def text_html(text: str) -> str:
    """Return plain text as the HTML of a label, broken into lines."""
    return "<br>".join(html.escape(line, quote=False) for line in lines_of(text))


def box_style(look: Appearance) -> str:
    """Return the style that gives a box this colour and line."""
    shades = PALETTE[look.colour]
    return f"fillColor={shades.fill};strokeColor={shades.stroke};{LINES[look.line]}"


def arrow_style(look: Appearance, width: float) -> str:
    """Return the style of an arrow with this colour, line and width."""
    head_size = max(2, 6 - width)  # draw.io adds the line's width to the head's size
    return (
        f"edgeStyle=none;rounded=1;endArrow=block;endFill=1;endSize={number(head_size)};"
        f"strokeColor={PALETTE[look.colour].stroke};strokeWidth={number(width)};{LINES[look.line]}"
    )
