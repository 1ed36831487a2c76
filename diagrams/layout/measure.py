"""How much room the things in a graph need."""

import math
import textwrap
from typing import NamedTuple

from tftool.diagrams.fonts import LINE_HEIGHT, text_width
from tftool.diagrams.graph import Group, Node
from tftool.diagrams.theme import DETAIL_SIZE, LABEL_SIZE, SHAPES

_LONGEST_LINE = 36


class Size(NamedTuple):
    width: int
    height: int


def lines_of(text: str) -> list[str]:
    """Broken here and not by the viewer, so that every viewer shows the same lines."""
    shown = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    wrapper = textwrap.TextWrapper(_LONGEST_LINE, break_long_words=False, break_on_hyphens=False)
    return [
        part
        for line in shown
        for part in ([line] if len(line) <= _LONGEST_LINE else wrapper.wrap(line))
    ]


def text_size(text: str, size: float, is_bold: bool = False) -> Size:
    lines = lines_of(text)
    width = max((text_width(line, size, is_bold) for line in lines), default=0)
    return Size(math.ceil(width), math.ceil(len(lines) * size * LINE_HEIGHT))


def title_width(group: Group) -> int:
    """A title is on one line, however long."""
    return math.ceil(text_width(" ".join(lines_of(group.label)), LABEL_SIZE, True))


def node_size(node: Node) -> Size:
    """With its label, wherever that is."""
    label, detail = text_size(node.label, LABEL_SIZE, True), text_size(node.detail, DETAIL_SIZE)
    width, height = max(label.width, detail.width), label.height + detail.height
    shape = SHAPES[node.shape]
    if shape.icon:
        return Size(_even(max(shape.icon[0], width + 8)), _even(shape.icon[1] + height + 10))
    return Size(_even(max(60, (width + 22) * shape.room[0])), _even((height + 16) * shape.room[1]))


def _even(length: float) -> int:
    """So that a box around a whole-numbered centre has sharp sides."""
    return 2 * math.ceil(length / 2)
