"""A placed graph as a page of cells."""

import html
from collections.abc import Collection

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, Point, number
from tftool.diagrams.graph import Edge, Graph, Group, Node
from tftool.diagrams.layout.dot import Placement
from tftool.diagrams.layout.margins import LAYER, arrow_style, box_style, margins, text_html
from tftool.diagrams.layout.wiring import wire
from tftool.diagrams.theme import (
    BACKGROUND,
    DETAIL_SIZE,
    FAINT_INK,
    FONT,
    INK,
    LABEL_SIZE,
    PAINTS,
    SHAPES,
)

_TEXT = f"html=1;fontFamily={FONT};"
_DETAIL = f"font-size:{DETAIL_SIZE}px;color:{FAINT_INK}"
_ARROWS = {
    "forward": "",
    "both": "startArrow=block;startFill=1;startSize=5;",
    "none": "endArrow=none;",
}


def box_id(id: str) -> str:
    return f"box {id}"


def compose(graph: Graph, placement: Placement, pages: Collection[str]) -> Page:
    """`pages` are the ids that a box may link to."""
    boxes = placement.boxes | {n.id: _icon_box(n, placement.boxes[n.id]) for n in graph.nodes}
    vertices = {group.id: _container(group, placement) for group in graph.groups}
    vertices |= {node.id: _box(node, pages) for node in graph.nodes}
    for each in graph.boxes:
        parent = boxes[each.group] if each.group else Box(0, 0)
        vertices[each.id].parent = box_id(each.group) if each.group else LAYER
        vertices[each.id].geometry = Geometry(boxes[each.id].moved(-parent.x, -parent.y))
    cells = [Cell("0"), Cell(LAYER, "0"), *margins(graph, placement.size), *vertices.values()]
    for index, (id, edge) in enumerate(zip(graph.edge_ids(), graph.edges, strict=True)):
        route = list(placement.routes[index])
        route[0], route[-1] = (
            _reach(route[0], route[1], boxes[edge.source]),
            _reach(route[-1], route[-2], boxes[edge.target]),
        )
        cells.append(_arrow(id, edge))
        ends = [(vertices[end], boxes[end]) for end in (edge.source, edge.target)]
        wire(cells[-1], route, ends, placement.labels.get(index))
    attributes = {"background": BACKGROUND, "grid": "0", "page": "0"}
    return Page(graph.id, graph.title, {cell.id: cell for cell in cells}, attributes)


def _icon_box(node: Node, box: Box) -> Box:
    icon = SHAPES[node.shape].icon
    return Box(box.centre.x - icon[0] / 2, box.y, *icon) if icon else box


def _reach(tip: Point, before: Point, box: Box) -> Point:
    """Where the edge, going on as it is, meets the box. It stops short of an icon's label."""
    if tip.y > box.bottom + 8:
        return tip
    ahead = (tip.towards(before, -step / 2) for step in range(24))
    x, y = next(filter(box.holds, ahead), tip)
    return Point(max(box.x, min(x, box.right)), max(box.y, min(y, box.bottom)))


def _box(node: Node, pages: Collection[str]) -> Cell:
    shape, is_link = SHAPES[node.shape], node.page in pages
    label = f"<b>{text_html(node.label)}</b>"
    if node.detail:
        label += f'<div style="{_DETAIL}">{text_html(node.detail)}{" »" * is_link}</div>'
    style = f"{shape.style}{_TEXT}fontSize={LABEL_SIZE};fontColor={INK};"
    if shape.is_filled_dark:
        style += f"fillColor={PAINTS[node.look.colour].stroke};strokeColor=none;"
    else:
        style += box_style(node.look)
    style += "verticalLabelPosition=bottom;verticalAlign=top;spacingTop=-3;" * bool(shape.icon)
    data = _tooltip(node.tooltip) | ({"link": f"data:page/id,{node.page}"} if is_link else {})
    return Cell(box_id(node.id), kind="vertex", label=label, style=style, data=data)


def _container(group: Group, placement: Placement) -> Cell:
    paint = PAINTS[group.colour]
    indent = placement.titles[group.id].x - placement.boxes[group.id].x + 2
    style = (
        f"rounded=1;absoluteArcSize=1;arcSize=16;container=1;collapsible=0;{_TEXT}"
        f"fillColor={paint.wash};strokeColor={paint.stroke};strokeOpacity=45;"
        f"fontSize={LABEL_SIZE};fontStyle=1;fontColor={FAINT_INK};align=left;verticalAlign=top;"
        f"spacingTop=-2;spacingLeft={number(indent)};"
    )
    return Cell(
        box_id(group.id),
        kind="vertex",
        label=text_html(group.label).replace("<br>", " "),
        style=style,
    )


def _arrow(id: str, edge: Edge) -> Cell:
    style = f"{arrow_style(edge.look, edge.width)}{_ARROWS[edge.arrow]}"
    if edge.label:
        style += f"{_TEXT}fontSize={DETAIL_SIZE};fontColor={FAINT_INK};"
        style += f"labelBackgroundColor={BACKGROUND};"
    ends = box_id(edge.source), box_id(edge.target)
    return Cell(
        f"arrow {id}",
        LAYER,
        "edge",
        text_html(edge.label),
        style,
        None,
        *ends,
        data=_tooltip(edge.tooltip),
    )


def _tooltip(text: str) -> dict[str, str]:
    return {"tooltip": html.escape(text, quote=False)} if text else {}
