"""What stands around a graph: its title and legend above, and its notes below."""

import html
from collections.abc import Iterator

from tftool.diagrams.drawio.cells import Cell, Geometry
from tftool.diagrams.fonts import LINE_HEIGHT, text_width
from tftool.diagrams.geometry import Box, Point, number
from tftool.diagrams.graph import Graph, Look
from tftool.diagrams.layout.measure import Size, lines_of
from tftool.diagrams.render.rich_text import Font, Line, wrap
from tftool.diagrams.theme import DETAIL_SIZE, FAINT_INK, FONT, INK, LINES, PAINTS, TITLE_SIZE

LAYER, TITLE, LEGEND, NOTES = "1", "title", "legend", "notes"
GAP = 18

_ROW, _SAMPLE = 20, 26
_TEXT = f"text;html=1;fontFamily={FONT};verticalAlign=middle;spacing=0;"
_SMALL = f"{_TEXT}fontSize={DETAIL_SIZE};fontColor={FAINT_INK};"


def text_html(text: str) -> str:
    return "<br>".join(html.escape(line, quote=False) for line in lines_of(text))


def box_style(look: Look) -> str:
    paint = PAINTS[look.colour]
    return f"fillColor={paint.fill};strokeColor={paint.stroke};{LINES[look.line]}"


def arrow_style(look: Look, width: float) -> str:
    return (
        f"edgeStyle=none;rounded=1;endArrow=block;endFill=1;endSize={number(max(2, 6 - width))};"
        f"strokeColor={PAINTS[look.colour].stroke};strokeWidth={number(width)};{LINES[look.line]}"
    )


def margins(graph: Graph, size: Size) -> Iterator[Cell]:
    """The graph's corner is the origin, so that it stays put when the legend grows."""
    width = max(size.width, 480)
    legend = list(_legend(graph, width))
    height = max((each.geometry.box.bottom for each in legend if each.geometry), default=0)
    top = -GAP - height
    title = " ".join(lines_of(graph.title))
    box = Box(0, top - 30, round(text_width(title, TITLE_SIZE, True)) + 2, 26)
    style = f"{_TEXT}fontSize={TITLE_SIZE};fontStyle=1;fontColor={INK};"
    yield Cell(TITLE, LAYER, "vertex", html.escape(title, quote=False), style, Geometry(box))
    if legend:
        right = max(each.geometry.box.right for each in legend if each.geometry)
        yield Cell(LEGEND, LAYER, "vertex", "", "group;", Geometry(Box(0, top, right, height)))
        yield from legend
    if graph.notes:
        font = Font(DETAIL_SIZE, FAINT_INK)
        paragraphs = (Line(font, [(" ".join(lines_of(note)), font)]) for note in graph.notes)
        lines = [line.runs[0][0] for each in paragraphs for line in wrap(each, min(width, 900))]
        box = Box(
            0, size.height + GAP, min(width, 900), round(len(lines) * DETAIL_SIZE * LINE_HEIGHT)
        )
        label = "<br>".join(html.escape(line, quote=False) for line in lines)
        yield Cell(NOTES, LAYER, "vertex", label, _SMALL, Geometry(box))


def _legend(graph: Graph, width: int) -> Iterator[Cell]:
    keys = dict.fromkeys(
        [*((n.look, "box") for n in graph.nodes), *((e.look, "arrow") for e in graph.edges)]
    )
    x = y = 0
    for look, kind in keys:
        if not look.meaning:
            continue
        room = round(text_width(look.meaning, DETAIL_SIZE)) + 2
        if x and x + _SAMPLE + room > width:
            x, y = 0, y + _ROW
        id = f"{LEGEND} {kind} {look.colour} {look.line} {look.meaning}"
        if kind == "box":
            sample = Geometry(Box(x + 8, y + 4, _SAMPLE - 8, _ROW - 8))
            yield Cell(id, LEGEND, "vertex", "", f"rounded=1;{box_style(look)}", sample)
        else:
            ends = Point(x, y + _ROW / 2), Point(x + _SAMPLE, y + _ROW / 2)
            yield Cell(
                id, LEGEND, "edge", "", arrow_style(look, 1.5), Geometry(Box(0, 0), True, (), *ends)
            )
        text = Geometry(Box(x + _SAMPLE + 6, y, room, _ROW))
        yield Cell(
            f"{id} text", LEGEND, "vertex", html.escape(look.meaning, quote=False), _SMALL, text
        )
        x += _SAMPLE + room + 20
