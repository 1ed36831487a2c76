"""Measure how much room the nodes and texts of a graph need."""

import math
import textwrap
from typing import NamedTuple

from tftool.diagrams.fonts import LINE_HEIGHT, text_width
from tftool.diagrams.graph import Group, Node
from tftool.diagrams.theme import DETAIL_SIZE, LABEL_SIZE, SHAPES

_LONGEST_LINE = 36


class Size(NamedTuple):
    """A size is a width and a height in whole points."""

    width: int
    height: int


def lines_of(text: str) -> list[str]:
    """Break text into short lines of printable characters.

    tftool breaks the lines itself, so that every viewer shows the same ones.
    """
    wrapper = textwrap.TextWrapper(_LONGEST_LINE, break_long_words=False, break_on_hyphens=False)
    lines = []
    for line in text.splitlines():
        printable = "".join(c if c.isprintable() else " " for c in line)
        if len(printable) <= _LONGEST_LINE:
            lines.append(printable)
        else:
            lines += wrapper.wrap(printable)
    return lines


def one_line(text: str) -> str:
    """Return text as a single line of printable characters."""
    return " ".join(lines_of(text))


def text_size(text: str, size: float, is_bold: bool = False) -> Size:
    """Return the size of a text once it is broken into lines."""
    lines = lines_of(text)
    width = max((text_width(line, size, is_bold) for line in lines), default=0)
    return Size(math.ceil(width), math.ceil(len(lines) * size * LINE_HEIGHT))


def title_width(group: Group) -> int:
    """Return the width of a group's title, which is always on one line."""
    return math.ceil(text_width(one_line(group.label), LABEL_SIZE, is_bold=True))


def node_size(node: Node) -> Size:
    """Return the room that a node needs, including a label that is below its icon."""
    label = text_size(node.label, LABEL_SIZE, is_bold=True)
    detail = text_size(node.detail, DETAIL_SIZE)
    width = max(label.width, detail.width)
    height = label.height + detail.height
    shape = SHAPES[node.shape]
    if shape.icon:
        icon_width, icon_height = shape.icon
        return Size(_even(max(icon_width, width + 8)), _even(icon_height + height + 10))
    width_scale, height_scale = shape.label_scale
    return Size(_even(max(60, (width + 22) * width_scale)), _even((height + 16) * height_scale))


def _even(length: float) -> int:
    """Round up to an even number, so that a box around a whole-numbered centre has sharp sides."""
    return 2 * math.ceil(length / 2)
