"""A changelog's text as a tree of headings, list items and paragraphs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tftool.release_notes.model import Kind, kind_of_title


@dataclass(eq=False, slots=True)
class OutlineNode:
    """Represents a heading, a list item or a paragraph. Line numbers count from 0."""

    type: Literal["heading", "item", "text"]
    start: int
    """The number of its first line."""
    end: int
    """The number of the line after its last one that is not blank, children included."""
    depth: int
    """A heading's level, or the column at which an item or a paragraph starts."""
    text: str
    """Its text on one line, without that of its children."""
    mark: str = ""
    """An item's bullet, a heading's `##`, or an underline's character (twice with an overline)."""
    own_lines: list[int] = field(default_factory=list)
    """The numbers of its lines, without those of its children."""
    children: list["OutlineNode"] = field(default_factory=list)
    unclosed_at: int | None = None
    """The number of the line that opens fenced code or a comment which runs to the file's end."""

    @property
    def label(self) -> str:
        """Return the section title that this node gives, or "" if it gives none.

        A heading gives one. So does a short line above a list, such as "Bug fixes:".
        """
        is_list_title = self.children and len(self.text.split()) <= 6 and "`" not in self.text
        if self.type == "heading" or is_list_title:
            return self.text.strip("*_: ")
        return ""

    @property
    def kind(self) -> Kind | None:
        """Return the kind of change that the label names, if it names one."""
        return kind_of_title(self.label)

    @property
    def body_start(self) -> int:
        """Return the number of the line that follows the node's own lines."""
        return self.own_lines[-1] + 1

    def walk(self) -> Iterator["OutlineNode"]:
        """Yield every node below this one, in the order of the file."""
        for child in self.children:
            yield child
            yield from child.walk()


def split_lines(text: str) -> list[str]:
    """Split text into lines that keep their line endings.

    `str.splitlines` would also split at form feeds and the like.
    """
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def nest(root: OutlineNode, blocks: Sequence[OutlineNode]) -> OutlineNode:
    """Make each block a child of the heading that it follows, or of the root. Return the root."""
    parents = [root]
    for block in blocks:
        if block.type == "heading":
            while len(parents) > 1 and parents[-1].depth >= block.depth:
                parents.pop()
        parents[-1].children.append(block)
        for parent in parents:
            parent.end = block.end
        if block.type == "heading":
            parents.append(block)
    return root
