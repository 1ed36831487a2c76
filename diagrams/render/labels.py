"""Place a cell's label, and write it as SVG text."""

import re
from dataclasses import dataclass

from tftool.diagrams.drawio.cells import Cell
from tftool.diagrams.drawio.xml import escape
from tftool.diagrams.fonts import ASCENT
from tftool.diagrams.geometry import Box, Point, bounds, box_at, number
from tftool.diagrams.render.rich_text import Font, TextLine, read_label, wrap
from tftool.diagrams.render.shapes import cap_height
from tftool.diagrams.render.style import Style
from tftool.diagrams.render.uml import frame_tab, lifeline_head

MAX_LABEL_LENGTH = 100_000

# An alignment is a fraction of the width or height. Any other value means 0.5, the middle.
_ACROSS = {"left": 0, "right": 1}
_DOWN = {"top": 0, "bottom": 1}
_TEXT_ANCHORS = {0: "", 0.5: ' text-anchor="middle"', 1: ' text-anchor="end"'}
_BOLD, _ITALIC, _UNDERLINE, _STRIKETHROUGH = 1, 2, 4, 8
"""The bits of draw.io's `fontStyle`."""


@dataclass(frozen=True)
class Label:
    """A label is the text of a cell, broken into lines and placed on the page."""

    lines: list[TextLine]
    box: Box
    """The box around the text, before it is rotated by `angle` around `pivot`."""
    style: Style
    angle: float
    pivot: Point

    @property
    def extent(self) -> Box:
        """Return the box around the text as it appears on the page."""
        return bounds(corner.rotated(self.angle, self.pivot) for corner in self.box.corners)

    def svg(self, background: str) -> str:
        """Return the label as SVG. `background` is the colour of the page behind it."""
        parts = []
        has_default = self.style["labelBackgroundColor"] == "default"
        fill = self.style.colour("labelBackgroundColor", background if has_default else "none")
        border = self.style.colour("labelBorderColor", "none")
        if (fill, border) != ("none", "none"):
            x, y, width, height = map(number, self.box.grown(1))
            parts.append(
                f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}" '
                f'stroke="{border}"/>'
            )
        top = self.box.y
        for line in self.lines:
            if line.runs:
                parts.append(self._line(line, baseline=top + line.size * ASCENT))
            top += line.height
        svg = "".join(parts)
        if not self.angle:
            return svg
        rotation = f"rotate({number(self.angle)} {number(self.pivot.x)} {number(self.pivot.y)})"
        return f'<g transform="{rotation}">{svg}</g>'

    def _line(self, line: TextLine, baseline: float) -> str:
        # An anchor keeps the line aligned even where the reader's font has other widths.
        across = _ACROSS.get(line.block_font.align or self.style["align"], 0.5)
        x = self.box.at(across, 0).x
        position = f'x="{number(x)}" y="{number(baseline)}"{_TEXT_ANCHORS[across]}'
        if len(line.runs) == 1:
            text, font = line.runs[0]
            return f"<text {position} {_attributes(font)}>{escape(text)}</text>"
        spans = (f"<tspan {_attributes(font)}>{escape(text)}</tspan>" for text, font in line.runs)
        return f"<text {position}>{''.join(spans)}</text>"


def _attributes(font: Font) -> str:
    text = f'font-size="{number(font.size)}" fill="{font.colour}"'
    if font.is_bold:
        text += ' font-weight="bold"'
    if font.is_italic:
        text += ' font-style="italic"'
    if font.decoration:
        text += f' text-decoration="{font.decoration}"'
    return text


def place_label(cell: Cell, style: Style, box: Box) -> Label | None:
    """Return the cell's label, or None if it shows no text.

    For a vertex, `box` is its box. For an edge, it is a box of no size at the label's position.
    """
    text = _label_text(cell)
    if not text.strip() or style.is_on("noLabel"):
        return None
    lines = read_label(text, _font(style), is_html=style.is_on("html"))

    # Find the area for the text, as it is before any rotation.
    angle = style.number("rotation")
    pivot = box.centre
    area = _label_area(box, style)
    if not style.is_on("horizontal", default=True):
        angle -= 90
        pivot = area.centre
        area = box_at(pivot, width=area.height, height=area.width)
    area = _without_spacing(area, style)

    if style["whiteSpace"] == "wrap" and box.width:
        lines = [part for line in lines for part in wrap(line, area.width + 2)]
    if not lines:
        return None

    # Align the text in that area.
    width = max(line.width for line in lines)
    height = sum(line.height for line in lines)
    across = _ACROSS.get(style["align"], 0.5)
    down = _DOWN.get(style["verticalAlign"], 0.5)
    corner = area.at(across, down).moved(-width * across, -height * down)
    return Label(
        lines=lines, box=Box(*corner, width, height), style=style, angle=angle, pivot=pivot
    )


def _label_text(cell: Cell) -> str:
    """Return the cell's label, with placeholders such as `%name%` filled in from its data."""
    text = cell.label[:MAX_LABEL_LENGTH]
    if cell.data.get("placeholders") == "1":
        text = re.sub(r"%(\w+)%", lambda match: cell.data.get(match[1], match[0])[:2000], text)
    return text[:MAX_LABEL_LENGTH]


def _font(style: Style) -> Font:
    flags = int(style.number("fontStyle"))
    decoration = ""
    if flags & _UNDERLINE:
        decoration = "underline"
    elif flags & _STRIKETHROUGH:
        decoration = "line-through"
    return Font(
        size=max(0, min(style.number("fontSize", 12), 1000)),
        colour=style.colour("fontColor", "#000"),
        is_bold=bool(flags & _BOLD),
        is_italic=bool(flags & _ITALIC),
        decoration=decoration,
    )


def title_bar(box: Box, style: Style) -> Box:
    """Return the box of a swimlane's title bar."""
    size = style.number("startSize", 40)
    if style.is_on("horizontal", default=True):
        return box._replace(height=min(size, box.height))
    return box._replace(width=min(size, box.width))


def _label_area(box: Box, style: Style) -> Box:
    """Return the part of a shape that its label goes in, or the place beside the shape."""
    shape = style["shape"]
    if shape in ("swimlane", "table") and style.number("startSize", 40):
        box = title_bar(box, style)
    elif shape == "umlLifeline":
        box = lifeline_head(box, style)
    elif shape == "umlFrame":
        box = frame_tab(box, style)
    elif style.is_on("boundedLbl") and shape.startswith("cylinder"):
        lid = cap_height(box.height, style)
        box = Box(box.x, box.y + lid, box.width, box.height - lid * 1.15)
    elif shape.startswith("mxgraph.c4.person"):
        head = 0.8 * min(box.width / 2, box.height / 3)
        box = Box(box.x, box.y + head, box.width, box.height - head)
    elif style.is_on("boundedLbl") and shape == "document":
        box = box._replace(height=box.height * (1 - style.number("size", 0.3)))
    across = _ACROSS.get(style["labelPosition"], 0.5) * 2 - 1
    down = _DOWN.get(style["verticalLabelPosition"], 0.5) * 2 - 1
    return box.moved(box.width * across, box.height * down)


def _without_spacing(box: Box, style: Style) -> Box:
    all_round = style.number("spacing", 2)
    left, top, right, bottom = (
        all_round + style.number(f"spacing{side}") for side in ("Left", "Top", "Right", "Bottom")
    )
    # draw.io adds these to a label at the top or the bottom.
    if style["verticalAlign"] == "top":
        top += 5
    elif style["verticalAlign"] == "bottom":
        bottom += 1
    return Box(box.x + left, box.y + top, box.width - left - right, box.height - top - bottom)
