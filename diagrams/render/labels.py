"""Placing a label, and writing it as SVG text."""

import re
from dataclasses import dataclass

from tftool.diagrams.drawio.cells import Cell
from tftool.diagrams.fonts import ASCENT
from tftool.diagrams.geometry import Box, Point, bounds, box_at, number
from tftool.diagrams.render.rich_text import Font, Line, read_label, wrap
from tftool.diagrams.render.shapes import cap_height
from tftool.diagrams.render.style import Style
from tftool.diagrams.xml_text import escape

MAX_LABEL_LENGTH = 100_000

_ACROSS = {"left": 0, "right": 1}
_DOWN = {"top": 0, "bottom": 1}


@dataclass(frozen=True)
class Label:
    lines: list[Line]
    box: Box
    """Around the text, before it is turned."""
    style: Style
    angle: float
    pivot: Point

    @property
    def extent(self) -> Box:
        return bounds(corner.turned(self.angle, self.pivot) for corner in self.box.corners)

    def svg(self, background: str) -> str:
        parts, top = [], self.box.y
        has_default = self.style["labelBackgroundColor"] == "default"
        fill = self.style.colour("labelBackgroundColor", background if has_default else "none")
        border = self.style.colour("labelBorderColor", "none")
        if (fill, border) != ("none", "none"):
            x, y, width, height = map(number, self.box.grown(1))
            parts.append(
                f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}" '
                f'stroke="{border}"/>'
            )
        for line in self.lines:
            parts.append(self._line(line, top + line.size * ASCENT) if line.runs else "")
            top += line.height
        turn = f"rotate({number(self.angle)} {number(self.pivot.x)} {number(self.pivot.y)})"
        return f'<g transform="{turn}">{"".join(parts)}</g>' if self.angle else "".join(parts)

    def _line(self, line: Line, baseline: float) -> str:
        # An anchor keeps it in place even where the reader's font has other widths.
        share = _ACROSS.get(line.strut.align or self.style["align"], 0.5)
        anchor = {0: "", 0.5: ' text-anchor="middle"', 1: ' text-anchor="end"'}[share]
        place = f'x="{number(self.box.at(share, 0).x)}" y="{number(baseline)}"{anchor}'
        if len(line.runs) == 1:
            return f"<text {place} {_attributes(line.runs[0][1])}>{escape(line.runs[0][0])}</text>"
        spans = (f"<tspan {_attributes(font)}>{escape(text)}</tspan>" for text, font in line.runs)
        return f"<text {place}>{''.join(spans)}</text>"


def _attributes(font: Font) -> str:
    text = f'font-size="{number(font.size)}" fill="{font.colour}"'
    text += ' font-weight="bold"' * font.is_bold + ' font-style="italic"' * font.is_italic
    return text + f' text-decoration="{font.decoration}"' * bool(font.decoration)


def place_label(cell: Cell, style: Style, box: Box) -> Label | None:
    """`box` is the vertex's, or a point on the edge."""
    text = cell.label[:MAX_LABEL_LENGTH]
    if cell.data.get("placeholders") == "1":
        text = re.sub(r"%(\w+)%", lambda m: cell.data.get(m[1], m[0])[:2000], text)[
            :MAX_LABEL_LENGTH
        ]
    if not text.strip() or style.is_on("noLabel"):
        return None
    does_wrap = style["whiteSpace"] == "wrap"
    lines = read_label(text, _font(style), style.is_on("html"))
    angle, pivot, area = style.number("rotation"), box.centre, _area(box, style)
    if not style.is_on("horizontal", True):
        angle, pivot = angle - 90, area.centre
        area = box_at(pivot, area.height, area.width)
    inner = _without_spacing(area, style)
    if does_wrap and box.width:
        lines = [part for line in lines for part in wrap(line, inner.width + 2)]
    if not lines:
        return None
    width, height = max(line.width for line in lines), sum(line.height for line in lines)
    across, down = _ACROSS.get(style["align"], 0.5), _DOWN.get(style["verticalAlign"], 0.5)
    corner = inner.at(across, down).moved(-width * across, -height * down)
    return Label(lines, Box(*corner, width, height), style, angle, pivot)


def _font(style: Style) -> Font:
    flags = int(style.number("fontStyle"))
    decoration = "underline" if flags & 4 else "line-through" if flags & 8 else ""
    size = max(0, min(style.number("fontSize", 12), 1000))
    return Font(
        size, style.colour("fontColor", "#000"), bool(flags & 1), bool(flags & 2), decoration
    )


def title_bar(box: Box, style: Style) -> Box:
    """A swimlane's."""
    size = style.number("startSize", 40)
    if style.is_on("horizontal", True):
        return box._replace(height=min(size, box.height))
    return box._replace(width=min(size, box.width))


def _area(box: Box, style: Style) -> Box:
    shape = style["shape"]
    if shape in ("swimlane", "table") and style.number("startSize", 40):
        box = title_bar(box, style)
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
    top, bottom = (
        top + 5 * (style["verticalAlign"] == "top"),
        bottom + (style["verticalAlign"] == "bottom"),
    )
    return Box(box.x + left, box.y + top, box.width - left - right, box.height - top - bottom)
