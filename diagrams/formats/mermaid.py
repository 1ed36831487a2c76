"""Write a graph as a Mermaid flowchart."""

import json
import re
import unicodedata
from collections.abc import Iterator

from tftool.diagrams.formats.text import full_label, identifiers, nested
from tftool.diagrams.graph import Edge, Graph, Group
from tftool.diagrams.theme import PALETTE, SHAPES, TEXT_COLOUR

MARK = "%% Made by tftool."

_MARKUP = re.compile(
    r"[^\w .,:/=+()?'\n-]"  # any character that is not known to be harmless
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore at either end of a word, which means emphasis
    r"|:(?=fa-|/)"  # the colon of an icon or a URL
)


def write_mermaid(graph: Graph) -> str:
    """Return the text of a `.mmd` file for the graph."""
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
    for depth, box in nested(graph):
        indent = "  " * depth
        if box is None:
            yield f"{indent}end"
        elif isinstance(box, Group):
            yield f"{indent}subgraph {names[box.id]}[{_quote(box.label)}]"
        else:
            brackets = SHAPES[box.shape].mermaid
            half = len(brackets) // 2
            shape = brackets[:half] + _quote(full_label(box)) + brackets[half:]
            yield f"{indent}{names[box.id]}{shape}:::{box.look.colour}"
    for edge in graph.edges:
        label = f"|{_quote(edge.label)}|" if edge.label else ""
        yield f"{names[edge.source]} {_arrow(edge)}{label} {names[edge.target]}"
    for colour in sorted({node.look.colour for node in graph.nodes}):
        yield (
            f"classDef {colour} "
            f"fill:{PALETTE[colour].fill},stroke:{PALETTE[colour].stroke},color:{TEXT_COLOUR}"
        )
    for index, edge in enumerate(graph.edges):
        if edge.look.colour != "grey":
            yield f"linkStyle {index} stroke:{PALETTE[edge.look.colour].stroke}"
    for note in graph.notes:
        yield f"%% {_escape(note)}"


def _arrow(edge: Edge) -> str:
    if edge.look.line != "solid":
        return {"forward": "-.->", "both": "<-.->", "none": "-.-"}[edge.arrow]
    return {"forward": "-->", "both": "<-->", "none": "---"}[edge.arrow]


def _quote(text: str) -> str:
    return f'"{_escape(text)}"'


def _escape(text: str) -> str:
    """Replace whatever Mermaid, Markdown or HTML could read as markup with an entity."""
    text = unicodedata.normalize("NFC", text)
    text = _MARKUP.sub(lambda match: f"#{ord(match[0])};", text)
    return text.replace("\n", "<br>") or " "
