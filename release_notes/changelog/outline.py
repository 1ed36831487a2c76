"""Markdown or reStructuredText as a tree of headings, list items and paragraphs.

Nesting goes by indentation alone, since changelogs are often too loosely written for their spec.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tftool.release_notes.changelog.titles import read_title
from tftool.release_notes.model import Kind, Syntax, kind_of_title

_DEEPEST = 50
_ATX = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$|(?<=##)(?=[\w\[]))(.*)")
_UNDERLINES = {
    "md": re.compile(r"([=-])\1+\s*"),
    "rst": re.compile(r"([=\-~^\"'`#*+.:_])\1{2,}\s*"),
}
_BULLET = re.compile(r"[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t]+(?=\S)")
_PLAIN_TITLE = re.compile(r"(?i:(?:version|release) )?v?\d+\.\d.{0,60}")
_RULE = re.compile(r" *([-*_])(?: *\1){2,}\s*")
_FENCE = re.compile(r"(```+)[^`]*$|(~~~+)")


@dataclass(eq=False, slots=True)
class OutlineNode:
    type: Literal["heading", "item", "text"]
    start: int
    end: int
    """After its last line that is not blank, children included."""
    depth: int
    """A heading's level, or the column of an item's bullet."""
    text: str
    """Its own, on one line."""
    mark: str = ""
    """What makes it one: `##`, an underline's character (twice with an overline), or the bullet."""
    own_lines: list[int] = field(default_factory=list)
    children: list["OutlineNode"] = field(default_factory=list)

    @property
    def label(self) -> str:
        """The title of a heading, or of a short line that stands for one above a list."""
        is_label = self.children and len(self.text.split()) <= 6 and "`" not in self.text
        return self.text.strip("*_: ") if self.type == "heading" or is_label else ""

    @property
    def kind(self) -> Kind | None:
        return kind_of_title(self.label)

    def walk(self) -> Iterator["OutlineNode"]:
        for child in self.children:
            yield child
            yield from child.walk()


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at form feeds and the like."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def parse_blocks(lines: Sequence[str], syntax: Syntax) -> list[OutlineNode]:
    """The top-level blocks in order. Headings have no children yet: see `nest`."""
    bare = [line.rstrip("\r\n").expandtabs(4) for line in lines]
    blocks = _Parser(bare, syntax).parse()
    titles = (read_title(block.text) for block in blocks if block.type == "heading")
    if any(title and title.version for title in titles):
        return blocks
    plain = {number for number, line in enumerate(bare) if _is_plain_title(line)}
    return _Parser(bare, syntax, plain).parse() if plain else blocks


def _is_plain_title(line: str) -> bool:
    """Such as "Version 1.2 released 2020-01-02", in a file that does not mark its headings."""
    title = read_title(line) if _PLAIN_TITLE.fullmatch(line) else None
    return bool(title and (title.date or title.is_plain))


def nest(root: OutlineNode, blocks: Sequence[OutlineNode]) -> OutlineNode:
    """Put each block under the heading that it follows."""
    stack = [root]
    for block in blocks:
        while block.type == "heading" and stack[1:] and stack[-1].depth >= block.depth:
            stack.pop()
        stack[-1].children.append(block)
        for parent in stack:
            parent.end = block.end
        if block.type == "heading":
            stack.append(block)
    return root


class _Parser:
    def __init__(self, lines: list[str], syntax: Syntax, titles: Container[int] = ()) -> None:
        """`titles` are the numbers of lines that are headings without any mark."""
        self._lines, self._syntax, self._titles = lines, syntax, titles
        self._blocks: list[OutlineNode] = []
        self._open: list[OutlineNode] = []
        self._marks: list[str] = []
        self._closer = ""
        """What ends the code or the comment that is being passed over."""

    def parse(self) -> list[OutlineNode]:
        number = self._after_front_matter()
        while number < len(self._lines):
            line = self._lines[number]
            if not line.strip() or self._is_verbatim(number, line):
                number += 1
            elif heading := self._heading(number, line):
                self._blocks.append(heading)
                self._open.clear()
                number = heading.end
            else:
                self._body(number, line)
                number += 1
        for node in (each for block in self._blocks for each in (block, *block.walk())):
            if node.type != "heading":
                words = " ".join(self._lines[number] for number in node.own_lines).split()
                node.text = " ".join(words[node.type == "item" :])
        return self._blocks

    def _after_front_matter(self) -> int:
        has_it = self._lines[:1] == ["---"] and "---" in self._lines[1:50] and self._syntax == "md"
        return self._lines.index("---", 1) + 1 if has_it else 0

    def _is_verbatim(self, number: int, line: str) -> bool:
        if not self._closer:
            return False
        is_fence = self._closer != "-->"
        if (
            is_fence
            and self._open[-1].type == "item"
            and line[0] != " "
            and line[0] != self._closer[0]
        ):
            self._closer = ""  # an item ends, and with it a fence that it left open
            return False
        self._extend(number)
        bare = line.strip()
        if (
            (bare.startswith(self._closer) and not bare.strip(self._closer))
            if is_fence
            else "-->" in line
        ):
            self._closer = ""
        return True

    def _heading(self, number: int, line: str) -> OutlineNode | None:
        if number in self._titles and not (self._open and self._open[-1].end == number):
            return OutlineNode("heading", number, number + 1, 2, line.strip(), "", [number])
        if self._syntax == "md" and (match := _ATX.fullmatch(line)):
            if line[0] == " " and self._open and self._open[-1].type == "item":
                return None
            title = match[2].rstrip()
            title = title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title
            return OutlineNode(
                "heading", number, number + 1, len(match[1]), title, match[1], [number]
            )
        underline = _UNDERLINES[self._syntax]
        is_overlined = self._syntax == "rst" and bool(underline.fullmatch(line))
        end = number + 2 + is_overlined
        if end > len(self._lines) or not (match := underline.fullmatch(self._lines[end - 1])):
            return None
        title = self._lines[end - 2]
        is_title = title.strip() and not underline.fullmatch(title) and not _BULLET.match(title)
        is_lazy = self._syntax == "md" and self._open and self._open[-1].end == number
        if not is_title or is_lazy or (title[0] == " " and not is_overlined):
            return None
        mark = match[1] * (1 + is_overlined)
        self._marks += [mark] * (mark not in self._marks)
        level = "=-".index(mark) + 1 if self._syntax == "md" else self._marks.index(mark) + 1
        return OutlineNode(
            "heading", number, end, level, title.strip(), mark, list(range(number, end))
        )

    def _body(self, number: int, line: str) -> None:
        indent = len(line) - len(line.lstrip())
        bullet = None if _RULE.fullmatch(line) else _BULLET.match(line)
        content = line[bullet.end() if bullet else indent :]
        follows_blank = not self._open or self._open[-1].end < number
        if bullet or follows_blank or (not indent and content.startswith(("```", "<!--"))):
            while self._open and not self._holds(self._open[-1], indent, bool(bullet)):
                self._open.pop()
        if (bullet and len(self._open) < _DEEPEST) or not self._open:
            mark = line[indent : bullet.end()] if bullet else ""
            node = OutlineNode("item" if bullet else "text", number, number, indent, "", mark)
            (self._open[-1].children if self._open else self._blocks).append(node)
            self._open.append(node)
        self._extend(number)
        if self._syntax == "md":
            if fence := _FENCE.match(content):
                self._closer = fence[1] or fence[2]
            elif content.startswith("<!--") and "-->" not in content:
                self._closer = "-->"

    def _holds(self, node: OutlineNode, indent: int, is_bullet: bool) -> bool:
        if node.type == "item":
            return indent >= node.depth + 2
        last = self._lines[node.own_lines[-1]].strip()
        is_label = last.endswith(":") or (last.startswith("**") and last.endswith("**"))
        return (is_bullet and is_label) or indent >= node.depth + 2

    def _extend(self, number: int) -> None:
        self._open[-1].own_lines.append(number)
        for node in self._open:
            node.end = number + 1
