"""Turn a graph and its positions into a page of draw.io cells."""

import html
from collections.abc import Collection

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point, number
from tftool.diagrams.graph import Edge, Graph, Group, Node
from tftool.diagrams.layout.captions import LAYER, caption_cells
from tftool.diagrams.layout.cell_styles import arrow_style, box_style, text_html
from tftool.diagrams.layout.dot import Placement
from tftool.diagrams.layout.edge_geometry import set_route
from tftool.diagrams.theme import (
    BACKGROUND,
    DETAIL_SIZE,
    FAINT_TEXT_COLOUR,
    FONT,
    LABEL_SIZE,
    PALETTE,
    SHAPES,
    TEXT_COLOUR,
)

_TEXT_STYLE = f"html=1;fontFamily={FONT};"
_DETAIL_CSS = f"font-size:{DETAIL_SIZE}px;color:{FAINT_TEXT_COLOUR}"
_ARROWHEAD_STYLES = {
    "forward": "",
    "both": "startArrow=block;startFill=1;startSize=5;",
    "none": "endArrow=none;",
}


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
    cells = [root, layer, *caption_cells(graph, placement.size), *vertices.values()]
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

    label = f"<b>{text_html(node.label)}</b>"
    if node.detail:
        link_sign = " »" if is_link else ""
        label += f'<div style="{_DETAIL_CSS}">{text_html(node.detail)}{link_sign}</div>'

    style = f"{shape.style}{_TEXT_STYLE}fontSize={LABEL_SIZE};fontColor={TEXT_COLOUR};"
    if shape.is_filled_dark:
        style += f"fillColor={PALETTE[node.look.colour].stroke};strokeColor=none;"
    else:
        style += box_style(node.look)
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
        label=text_html(group.label).replace("<br>", " "),
        style=style,
    )


def _edge_cell(id: str, edge: Edge) -> Cell:
    style = arrow_style(edge.look, edge.width) + _ARROWHEAD_STYLES[edge.arrow]
    if edge.label:
        style += f"{_TEXT_STYLE}fontSize={DETAIL_SIZE};fontColor={FAINT_TEXT_COLOUR};"
        style += f"labelBackgroundColor={BACKGROUND};"
    return Cell(
        f"arrow {id}",
        parent=LAYER,
        kind="edge",
        label=text_html(edge.label),
        style=style,
        source=box_id(edge.source),
        target=box_id(edge.target),
        data=_tooltip(edge.tooltip),
    )


def _tooltip(text: str) -> dict[str, str]:
    return {"tooltip": html.escape(text, quote=False)} if text else {}
