"""Make the captions of a page: the title and legend above the graph, and the notes below it."""

import html
from collections.abc import Iterator

from tftool.diagrams.drawio.cells import Cell, Geometry
from tftool.diagrams.fonts import LINE_HEIGHT, text_width
from tftool.diagrams.geometry import Box, Point
from tftool.diagrams.graph import Graph
from tftool.diagrams.layout.cell_styles import arrow_style, box_style
from tftool.diagrams.layout.measure import Size, one_line
from tftool.diagrams.render.rich_text import Font, TextLine, wrap
from tftool.diagrams.theme import DETAIL_SIZE, FAINT_TEXT_COLOUR, FONT, TEXT_COLOUR, TITLE_SIZE

# These are cell ids.
LAYER = "1"
TITLE = "title"
LEGEND = "legend"
NOTES = "notes"

GAP = 18
"""The space between the graph and its captions."""

_ROW_HEIGHT = 20
_SAMPLE_WIDTH = 26
_TEXT_STYLE = f"text;html=1;fontFamily={FONT};verticalAlign=middle;spacing=0;"
_TITLE_STYLE = f"{_TEXT_STYLE}fontSize={TITLE_SIZE};fontStyle=1;fontColor={TEXT_COLOUR};"
_SMALL_STYLE = f"{_TEXT_STYLE}fontSize={DETAIL_SIZE};fontColor={FAINT_TEXT_COLOUR};"


def is_caption(id: str) -> bool:
    """Return whether this cell is the title, the notes or a part of the legend."""
    return id in (TITLE, NOTES) or id.startswith(LEGEND)


def caption_cells(graph: Graph, size: Size) -> Iterator[Cell]:
    """Yield the cells of the title, the legend and the notes, for a graph of this size.

    The graph's corner is the origin, so that the graph does not move when the legend grows.
    """
    width = max(size.width, 480)
    legend = list(_legend_cells(graph, width))
    legend_boxes = [cell.geometry.box for cell in legend if cell.geometry]
    legend_height = max((box.bottom for box in legend_boxes), default=0)
    legend_top = -GAP - legend_height

    yield _title_cell(graph.title, top=legend_top - 30)
    if legend:
        legend_width = max(box.right for box in legend_boxes)
        frame = Box(0, legend_top, legend_width, legend_height)
        yield _vertex(LEGEND, parent=LAYER, style="group;", box=frame)
        yield from legend
    if graph.notes:
        yield _notes_cell(graph.notes, top=size.height + GAP, width=min(width, 900))


def _vertex(id: str, *, parent: str, style: str, box: Box, label: str = "") -> Cell:
    return Cell(id, parent=parent, kind="vertex", label=label, style=style, geometry=Geometry(box))


def _title_cell(title: str, top: float) -> Cell:
    text = one_line(title)
    width = round(text_width(text, TITLE_SIZE, is_bold=True)) + 2
    return _vertex(
        TITLE,
        parent=LAYER,
        label=html.escape(text, quote=False),
        style=_TITLE_STYLE,
        box=Box(0, top, width, height=26),
    )


def _notes_cell(notes: list[str], top: float, width: int) -> Cell:
    font = Font(DETAIL_SIZE, FAINT_TEXT_COLOUR)
    lines = []
    for note in notes:
        for line in wrap(TextLine(font, runs=[(one_line(note), font)]), width):
            text, _ = line.runs[0]
            lines.append(html.escape(text, quote=False))
    height = round(len(lines) * DETAIL_SIZE * LINE_HEIGHT)
    return _vertex(
        NOTES,
        parent=LAYER,
        label="<br>".join(lines),
        style=_SMALL_STYLE,
        box=Box(0, top, width, height),
    )


def _legend_cells(graph: Graph, width: int) -> Iterator[Cell]:
    """Yield a sample and a text for each look that has a meaning, in rows of at most this width."""
    entries = [(node.look, "box") for node in graph.nodes]
    entries += [(edge.look, "arrow") for edge in graph.edges]
    x = y = 0
    for look, kind in dict.fromkeys(entries):
        if not look.meaning:
            continue
        label_width = round(text_width(look.meaning, DETAIL_SIZE)) + 2
        if x > 0 and x + _SAMPLE_WIDTH + label_width > width:
            x, y = 0, y + _ROW_HEIGHT

        id = f"{LEGEND} {kind} {look.colour} {look.line} {look.meaning}"
        if kind == "box":
            sample = Box(x + 8, y + 4, _SAMPLE_WIDTH - 8, _ROW_HEIGHT - 8)
            yield _vertex(id, parent=LEGEND, style=f"rounded=1;{box_style(look)}", box=sample)
        else:
            start = Point(x, y + _ROW_HEIGHT / 2)
            line = Geometry(is_relative=True, source=start, target=start.moved(_SAMPLE_WIDTH, 0))
            yield Cell(
                id, parent=LEGEND, kind="edge", style=arrow_style(look, width=1.5), geometry=line
            )
        yield _vertex(
            f"{id} text",
            parent=LEGEND,
            label=html.escape(look.meaning, quote=False),
            style=_SMALL_STYLE,
            box=Box(x + _SAMPLE_WIDTH + 6, y, label_width, _ROW_HEIGHT),
        )
        x += _SAMPLE_WIDTH + label_width + 20
