"""A graph in Graphviz's DOT language."""

from collections.abc import Iterator

from tftool.diagrams.formats.names import identifiers, nested
from tftool.diagrams.graph import Graph, Group
from tftool.diagrams.theme import BACKGROUND, FONT, INK, PAINTS, SHAPES

MARK = "// Made by tftool."


def write_dot(graph: Graph) -> str:
    return "\n".join([MARK, "digraph {", *(f"  {line}" for line in _body(graph)), "}"]) + "\n"


def _body(graph: Graph) -> Iterator[str]:
    names, groups = identifiers(graph), {group.id for group in graph.groups}
    font, direction = (
        f'fontname="{FONT}", fontcolor="{INK}"',
        "LR" if graph.direction == "right" else "TB",
    )
    yield (
        f"graph [label={_text(graph.title)}, labelloc=t, rankdir={direction}, compound=true, "
        f'bgcolor="{BACKGROUND}", {font}]'
    )
    yield f"node [{font}]"
    yield f"edge [{font}]"
    first: dict[str, str] = {}
    waiting = []
    for depth, each in nested(graph):
        indent = "  " * depth
        if each is None:
            yield f"{indent}}}"
        elif isinstance(each, Group):
            waiting.append(each.id)
            yield f"{indent}subgraph cluster_{names[each.id]} {{ label={_text(each.label)}"
        else:
            first |= dict.fromkeys([each.id, *waiting], names[each.id])
            waiting.clear()
            paint, label = (
                PAINTS[each.look.colour],
                "\n".join(filter(None, [each.label, each.detail])),
            )
            look = (
                f'style="filled,{each.look.line}", fillcolor="{paint.fill}", color="{paint.stroke}"'
            )
            yield (
                f"{indent}{names[each.id]} [label={_text(label)}, "
                f"shape={SHAPES[each.shape].dot}, {look}]"
            )
    for edge in graph.edges:
        attributes = [f"label={_text(edge.label)}"] * bool(edge.label)
        attributes += [
            f"{key}=cluster_{names[end]}"
            for key, end in (("ltail", edge.source), ("lhead", edge.target))
            if end in groups
        ]
        attributes += [
            f"dir={edge.arrow}, style={edge.look.line}, "
            f'color="{PAINTS[edge.look.colour].stroke}", penwidth={edge.width:g}'
        ]
        yield f"{first[edge.source]} -> {first[edge.target]} [{', '.join(attributes)}]"
    yield from (f"// {_text(note)[1:-1]}" for note in graph.notes)


def _text(text: str) -> str:
    shown = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return '"' + shown.translate({92: "\\\\", 34: '\\"', 38: "&amp;", 10: "\\n"}) + '"'
