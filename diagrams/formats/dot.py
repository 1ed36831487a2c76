"""Write a graph in Graphviz's DOT language."""

from collections.abc import Iterator

from tftool.diagrams.formats.text import full_label, identifiers, nested
from tftool.diagrams.graph import Graph, Group, Node
from tftool.diagrams.theme import BACKGROUND, FONT, PALETTE, SHAPES, TEXT_COLOUR

MARK = "// Made by tftool."

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def write_dot(graph: Graph) -> str:
    """Return the text of a `.dot` file for the graph."""
    return "\n".join([MARK, "digraph {", *(f"  {line}" for line in _body(graph)), "}"]) + "\n"


def _body(graph: Graph) -> Iterator[str]:
    names = identifiers(graph)
    font = f'fontname="{FONT}", fontcolor="{TEXT_COLOUR}"'
    direction = "LR" if graph.direction == "right" else "TB"
    yield (
        f'graph [label="{_escape(graph.title)}", labelloc=t, rankdir={direction}, compound=true, '
        f'bgcolor="{BACKGROUND}", {font}]'
    )
    yield f"node [{font}]"
    yield f"edge [{font}]"

    # An edge in DOT must end on a node, so a group's first node stands in for the group.
    end_nodes: dict[str, str] = {}
    groups_without_node = []
    for depth, box in nested(graph):
        indent = "  " * depth
        if box is None:
            yield f"{indent}}}"
        elif isinstance(box, Group):
            groups_without_node.append(box.id)
            yield f'{indent}subgraph cluster_{names[box.id]} {{ label="{_escape(box.label)}"'
        else:
            for id in (box.id, *groups_without_node):
                end_nodes[id] = names[box.id]
            groups_without_node.clear()
            yield f"{indent}{names[box.id]} [{_node_attributes(box)}]"

    group_ids = {group.id for group in graph.groups}
    for edge in graph.edges:
        attributes = []
        if edge.label:
            attributes.append(f'label="{_escape(edge.label)}"')
        if edge.source in group_ids:
            attributes.append(f"ltail=cluster_{names[edge.source]}")
        if edge.target in group_ids:
            attributes.append(f"lhead=cluster_{names[edge.target]}")
        attributes += [
            f"dir={edge.arrow}",
            f"style={edge.look.line}",
            f'color="{PALETTE[edge.look.colour].stroke}"',
            f"penwidth={edge.width:g}",
        ]
        yield f"{end_nodes[edge.source]} -> {end_nodes[edge.target]} [{', '.join(attributes)}]"
    for note in graph.notes:
        yield f"// {_escape(note)}"


def _node_attributes(node: Node) -> str:
    shades = PALETTE[node.look.colour]
    return (
        f'label="{_escape(full_label(node))}", shape={SHAPES[node.shape].dot}, '
        f'style="filled,{node.look.line}", fillcolor="{shades.fill}", color="{shades.stroke}"'
    )


def _escape(text: str) -> str:
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return printable.translate(_ESCAPES)
