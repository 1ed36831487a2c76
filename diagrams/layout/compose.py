"""Turn a graph and its positions into a page of draw.io cells.

The page also has captions: the title and the legend above the graph, and the notes below it.
"""

import html
from collections.abc import Collection, Iterator

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.fonts import LINE_HEIGHT, text_width
from tftool.diagrams.geometry import Box, Point, number
from tftool.diagrams.graph import Appearance, Edge, Graph, Group, Node
from tftool.diagrams.layout.dot import Placement
from tftool.diagrams.layout.measure import Size, lines_of, one_line
from tftool.diagrams.layout.routing import set_route
from tftool.diagrams.render.rich_text import Font, TextLine, wrap
from tftool.diagrams.theme import (
    BACKGROUND,
    DETAIL_SIZE,
    FAINT_TEXT_COLOUR,
    FONT,
    LABEL_SIZE,
    LINES,
    PALETTE,
    SHAPES,
    TEXT_COLOUR,
    TITLE_SIZE,
)

# These are cell ids.
LAYER = "1"
TITLE = "title"
LEGEND = "legend"
NOTES = "notes"

GAP = 18
"""The space between the graph and its captions."""

_TEXT_STYLE = f"html=1;fontFamily={FONT};"
_DETAIL_CSS = f"font-size:{DETAIL_SIZE}px;color:{FAINT_TEXT_COLOUR}"
_ARROWHEAD_STYLES = {
    "forward": "",
    "both": "startArrow=block;startFill=1;startSize=5;",
    "none": "endArrow=none;",
}

_ROW_HEIGHT = 20
_SAMPLE_WIDTH = 26
_CAPTION_STYLE = f"text;{_TEXT_STYLE}verticalAlign=middle;spacing=0;"
_TITLE_STYLE = f"{_CAPTION_STYLE}fontSize={TITLE_SIZE};fontStyle=1;fontColor={TEXT_COLOUR};"
_SMALL_STYLE = f"{_CAPTION_STYLE}fontSize={DETAIL_SIZE};fontColor={FAINT_TEXT_COLOUR};"


def box_id(id: str) -> str:
    """Return the id of the cell that shows this node or group."""
    return f"box {id}"


def compose(graph: Graph, placement: Placement, page_ids: Collection[str]) -> Page:
    """Return the page that shows the graph. `page_ids` are the pages that a box may link to."""
    boxes = dict(placement.boxes)
    for node in graph.nodes:
        boxes[node.id] = _shape_box(node, boxes[node.id])

    vertices = {group.id: _group_cell(group, placement) for group in graph.groups}
    vertices |= {node.id: _node_cell(node, page_ids) for node in graph.nodes}
    for each in graph.boxes:
        # A cell's position counts from the corner of its parent.
        parent = boxes[each.group] if each.group else Box(0, 0)
        vertices[each.id].parent = box_id(each.group) if each.group else LAYER
        vertices[each.id].geometry = Geometry(boxes[each.id].moved(-parent.x, -parent.y))

    root, layer = Cell("0"), Cell(LAYER, parent="0")
    cells = [root, layer, *_caption_cells(graph, placement.size), *vertices.values()]
    for index, (id, edge) in enumerate(zip(graph.edge_ids(), graph.edges, strict=True)):
        route = placement.routes[index]
        start = _extend_to_box(route[0], route[1], boxes[edge.source])
        end = _extend_to_box(route[-1], route[-2], boxes[edge.target])
        cell = _edge_cell(id, edge)
        set_route(
            cell,
            [start, *route[1:-1], end],
            ends=[(vertices[name], boxes[name]) for name in (edge.source, edge.target)],
            label=placement.labels.get(index),
        )
        cells.append(cell)

    return Page(
        id=graph.id,
        name=graph.title,
        cells={cell.id: cell for cell in cells},
        attributes={"background": BACKGROUND, "grid": "0", "page": "0"},
    )


def _shape_box(node: Node, room: Box) -> Box:
    """Return the part of a node's room that its shape fills. An icon leaves space for its label."""
    icon = SHAPES[node.shape].icon
    if not icon:
        return room
    width, height = icon
    return Box(room.centre.x - width / 2, room.y, width, height)


def _extend_to_box(tip: Point, before: Point, box: Box) -> Point:
    """Return the point where an edge meets the box, if it goes straight on past its tip."""
    if tip.y > box.bottom + 8:  # it comes from below an icon, and must not cross the label there
        return tip
    ahead = (tip.towards(before, -step / 2) for step in range(24))
    return box.clamp(next(filter(box.contains, ahead), tip))


def _node_cell(node: Node, page_ids: Collection[str]) -> Cell:
    shape = SHAPES[node.shape]
    is_link = node.page in page_ids

    label = f"<b>{_text_html(node.label)}</b>"
    if node.detail:
        link_sign = " »" if is_link else ""
        label += f'<div style="{_DETAIL_CSS}">{_text_html(node.detail)}{link_sign}</div>'

    style = f"{shape.style}{_TEXT_STYLE}fontSize={LABEL_SIZE};fontColor={TEXT_COLOUR};"
    if shape.is_filled_dark:
        style += f"fillColor={PALETTE[node.look.colour].stroke};strokeColor=none;"
    else:
        style += _box_style(node.look)
    if shape.icon:
        style += "verticalLabelPosition=bottom;verticalAlign=top;spacingTop=-3;"

    data = _tooltip(node.tooltip)
    if is_link:
        data["link"] = f"data:page/id,{node.page}"
    return Cell(box_id(node.id), kind="vertex", label=label, style=style, data=data)


def _group_cell(group: Group, placement: Placement) -> Cell:
    shades = PALETTE[group.colour]
    indent = placement.titles[group.id].x - placement.boxes[group.id].x + 2
    style = (
        f"rounded=1;absoluteArcSize=1;arcSize=16;container=1;collapsible=0;{_TEXT_STYLE}"
        f"fillColor={shades.container_fill};strokeColor={shades.stroke};strokeOpacity=45;"
        f"fontSize={LABEL_SIZE};fontStyle=1;fontColor={FAINT_TEXT_COLOUR};"
        f"align=left;verticalAlign=top;spacingTop=-2;spacingLeft={number(indent)};"
    )
    return Cell(
        box_id(group.id),
        kind="vertex",
        label=_text_html(group.label).replace("<br>", " "),
        style=style,
    )


def _edge_cell(id: str, edge: Edge) -> Cell:
    style = _arrow_style(edge.look, edge.width) + _ARROWHEAD_STYLES[edge.arrow]
    if edge.label:
        style += f"{_TEXT_STYLE}fontSize={DETAIL_SIZE};fontColor={FAINT_TEXT_COLOUR};"
        style += f"labelBackgroundColor={BACKGROUND};"
    return Cell(
        f"arrow {id}",
        parent=LAYER,
        kind="edge",
        label=_text_html(edge.label),
        style=style,
        source=box_id(edge.source),
        target=box_id(edge.target),
        data=_tooltip(edge.tooltip),
    )


def _tooltip(text: str) -> dict[str, str]:
    return {"tooltip": html.escape(text, quote=False)} if text else {}


def is_caption(id: str) -> bool:
    """Return whether this cell is the title, the notes or a part of the legend."""
    return id in (TITLE, NOTES) or id.startswith(LEGEND)


def _caption_cells(graph: Graph, size: Size) -> Iterator[Cell]:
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
            yield _vertex(id, parent=LEGEND, style=f"rounded=1;{_box_style(look)}", box=sample)
        else:
            start = Point(x, y + _ROW_HEIGHT / 2)
            line = Geometry(is_relative=True, source=start, target=start.moved(_SAMPLE_WIDTH, 0))
            yield Cell(
                id, parent=LEGEND, kind="edge", style=_arrow_style(look, width=1.5), geometry=line
            )
        yield _vertex(
            f"{id} text",
            parent=LEGEND,
            label=html.escape(look.meaning, quote=False),
            style=_SMALL_STYLE,
            box=Box(x + _SAMPLE_WIDTH + 6, y, label_width, _ROW_HEIGHT),
        )
        x += _SAMPLE_WIDTH + label_width + 20


def _text_html(text: str) -> str:
    """Return plain text as the HTML of a label, broken into lines."""
    return "<br>".join(html.escape(line, quote=False) for line in lines_of(text))


def _box_style(look: Appearance) -> str:
    """Return the style that gives a box this colour and line."""
    shades = PALETTE[look.colour]
    return f"fillColor={shades.fill};strokeColor={shades.stroke};{LINES[look.line]}"


def _arrow_style(look: Appearance, width: float) -> str:
    """Return the style of an arrow with this colour, line and width."""
    head_size = max(2, 6 - width)  # draw.io adds the line's width to the head's size
    return (
        f"edgeStyle=none;rounded=1;endArrow=block;endFill=1;endSize={number(head_size)};"
        f"strokeColor={PALETTE[look.colour].stroke};strokeWidth={number(width)};{LINES[look.line]}"
    )
