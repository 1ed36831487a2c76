"""A graph as a Mermaid flowchart."""

import json
import re
import unicodedata
from collections.abc import Iterator

from tftool.diagrams.formats.names import identifiers, nested
from tftool.diagrams.graph import Edge, Graph, Group
from tftool.diagrams.theme import INK, PAINTS, SHAPES

MARK = "%% Made by tftool."


def write_mermaid(graph: Graph) -> str:
    lines = [
        f"flowchart {'LR' if graph.direction == 'right' else 'TB'}",
        *(f"  {line}" for line in _body(graph)),
    ]
    # Mermaid drops what looks like a tag from a title, and reads no entities there.
    plain = " ".join(graph.title.split()).translate({ord("<"): "\u2039", ord(">"): "\u203a"})
    title = json.dumps(plain, ensure_ascii=False)
    return "\n".join(["---", f"title: {title}", "---", MARK, *lines]) + "\n"


def _body(graph: Graph) -> Iterator[str]:
    names = identifiers(graph)
    for depth, each in nested(graph):
        indent = "  " * depth
        if each is None:
            yield f"{indent}end"
        elif isinstance(each, Group):
            yield f"{indent}subgraph {names[each.id]}[{_text(each.label)}]"
        else:
            brackets = SHAPES[each.shape].mermaid
            half, label = (
                len(brackets) // 2,
                _text("\n".join(filter(None, [each.label, each.detail]))),
            )
            shape = brackets[:half] + label + brackets[half:]
            yield f"{indent}{names[each.id]}{shape}:::{each.look.colour}"
    for edge in graph.edges:
        label = f"|{_text(edge.label)}|" if edge.label else ""
        yield f"{names[edge.source]} {_arrow(edge)}{label} {names[edge.target]}"
    for colour in sorted({node.look.colour for node in graph.nodes}):
        yield (
            f"classDef {colour} "
            f"fill:{PAINTS[colour].fill},stroke:{PAINTS[colour].stroke},color:{INK}"
        )
    for index, edge in enumerate(graph.edges):
        if edge.look.colour != "grey":
            yield f"linkStyle {index} stroke:{PAINTS[edge.look.colour].stroke}"
    yield from (f"%% {_text(note)[1:-1]}" for note in graph.notes)


def _arrow(edge: Edge) -> str:
    if edge.look.line != "solid":
        return {"forward": "-.->", "both": "<-.->", "none": "-.-"}[edge.arrow]
    return {"forward": "-->", "both": "<-->", "none": "---"}[edge.arrow]


def _text(text: str) -> str:
    """Whatever Mermaid, Markdown or HTML could read as markup becomes an entity."""
    text = unicodedata.normalize("NFC", text)
    safe = re.sub(
        r"[^\w .,:/=+()?'\n-]|(?<![^\W_])_|_(?![^\W_])|:(?=fa-|/)", lambda m: f"#{ord(m[0])};", text
    )
    return '"' + (safe.replace("\n", "<br>") or " ") + '"'
