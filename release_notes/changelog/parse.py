"""Parse Markdown or reStructuredText into headings, list items and paragraphs.

Nesting goes by indentation alone, since changelogs are often too loosely written for their spec.
"""

import re
from collections.abc import Container, Sequence

from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.changelog.titles import read_title
from tftool.release_notes.model import Syntax

_MAX_NESTING = 50
_COMMENT_END = "-->"
_HASH_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$|(?<=##)(?=[\w\[]))(.*)")
_UNDERLINES = {
    "md": re.compile(r"([=-])\1+\s*"),
    "rst": re.compile(r"([=\-~^\"'`#*+.:_])\1{2,}\s*"),
}
_BULLET = re.compile(r"[ \t]*(?:[-*+•]|\d{1,3}[.)])[ \t]+(?=\S)")
_UNMARKED_HEADING = re.compile(r"(?i:(?:version|release) )?v?\d+\.\d.{0,60}")
_HORIZONTAL_RULE = re.compile(r" *([-*_])(?: *\1){2,}\s*")
_FENCE = re.compile(r"(```+)[^`]*$|(~~~+)")


def parse_blocks(lines: Sequence[str], syntax: Syntax) -> list[OutlineNode]:
    """Return the top-level blocks in order. Headings have no children until `nest` adds them."""
    bare_lines = [line.rstrip("\r\n").expandtabs(4) for line in lines]
    blocks = _BlockParser(bare_lines, syntax).parse()
    titles = (read_title(block.text) for block in blocks if block.type == "heading")
    if any(title and title.version for title in titles):
        return blocks

    # No heading names a version, so the file may write its headings as plain lines.
    unmarked = {number for number, line in enumerate(bare_lines) if _is_unmarked_heading(line)}
    if not unmarked:
        return blocks
    return _BlockParser(bare_lines, syntax, unmarked_headings=unmarked).parse()


def _is_unmarked_heading(line: str) -> bool:
    """Tell whether the line is one such as "Version 1.2 released 2020-01-02"."""
    if not _UNMARKED_HEADING.fullmatch(line):
        return False
    title = read_title(line)
    return bool(title and (title.date or title.is_plain))


def _heading(start: int, end: int, *, level: int, text: str, mark: str) -> OutlineNode:
    lines = list(range(start, end))
    return OutlineNode("heading", start, end, depth=level, text=text, mark=mark, own_lines=lines)


class _BlockParser:
    """Reads the lines once, from top to bottom."""

    def __init__(
        self, lines: list[str], syntax: Syntax, unmarked_headings: Container[int] = ()
    ) -> None:
        self._lines = lines
        self._syntax = syntax
        self._unmarked_headings = unmarked_headings
        """The numbers of the lines that count as headings although they have no mark."""
        self._blocks: list[OutlineNode] = []
        self._open_nodes: list[OutlineNode] = []
        """The items and paragraphs that the next line may belong to, the innermost last."""
        self._underlines_seen: list[str] = []
        self._verbatim_end = ""
        """Inside fenced code or a comment, the mark that ends it. Otherwise empty."""
        self._verbatim_start = 0

    def parse(self) -> list[OutlineNode]:
        """Return the top-level blocks."""
        number = self._skip_front_matter()
        while number < len(self._lines):
            line = self._lines[number]
            if not line.strip() or self._take_verbatim_line(number, line):
                number += 1
            elif heading := self._read_heading(number, line):
                self._blocks.append(heading)
                self._open_nodes.clear()
                number = heading.end
            else:
                self._take_body_line(number, line)
                number += 1

        if self._verbatim_end:
            self._blocks[-1].unclosed_at = self._verbatim_start
        for block in self._blocks:
            for node in (block, *block.walk()):
                if node.type != "heading":
                    node.text = self._text_of(node)
        return self._blocks

    def _skip_front_matter(self) -> int:
        """Return the number of the first line after any YAML front matter."""
        if self._syntax == "md" and self._lines[:1] == ["---"] and "---" in self._lines[1:50]:
            return self._lines.index("---", 1) + 1
        return 0

    def _text_of(self, node: OutlineNode) -> str:
        words = " ".join(self._lines[number] for number in node.own_lines).split()
        if node.type == "item":
            words = words[1:]  # the first word is the bullet
        return " ".join(words)

    def _is_in_item(self) -> bool:
        return bool(self._open_nodes) and self._open_nodes[-1].type == "item"

    def _directly_follows_text(self, number: int) -> bool:
        return bool(self._open_nodes) and self._open_nodes[-1].end == number

    def _take_verbatim_line(self, number: int, line: str) -> bool:
        """Take the line if it is inside fenced code or a comment, and tell whether it was."""
        end_mark = self._verbatim_end
        if not end_mark:
            return False
        if end_mark == _COMMENT_END:
            is_last_line = _COMMENT_END in line
        elif self._is_in_item() and line[0] not in (" ", end_mark[0]):
            # A line at the margin ends the item, and with it a fence that the item left open.
            self._verbatim_end = ""
            return False
        else:
            stripped = line.strip()
            is_last_line = stripped.startswith(end_mark) and not stripped.strip(end_mark)
        self._add_to_open_node(number)
        if is_last_line:
            self._verbatim_end = ""
        return True

    def _read_heading(self, number: int, line: str) -> OutlineNode | None:
        """Return the heading that starts at this line, if one does."""
        if number in self._unmarked_headings and not self._directly_follows_text(number):
            return _heading(number, number + 1, level=2, text=line.strip(), mark="")
        if self._syntax == "md" and (match := _HASH_HEADING.fullmatch(line)):
            if line.startswith(" ") and self._is_in_item():
                return None
            hashes, text = match[1], match[2].rstrip()
            if text.rstrip("#").endswith(" "):  # as in "## Title ##"
                text = text.rstrip("#").rstrip()
            return _heading(number, number + 1, level=len(hashes), text=text, mark=hashes)
        return self._read_underlined_heading(number, line)

    def _read_underlined_heading(self, number: int, line: str) -> OutlineNode | None:
        underline = _UNDERLINES[self._syntax]
        has_overline = self._syntax == "rst" and bool(underline.fullmatch(line))
        text_number = number + 1 if has_overline else number
        underline_number = text_number + 1
        if underline_number >= len(self._lines):
            return None
        match = underline.fullmatch(self._lines[underline_number])
        if not match:
            return None

        text = self._lines[text_number]
        if not text.strip() or underline.fullmatch(text) or _BULLET.match(text):
            return None
        if text.startswith(" ") and not has_overline:
            return None
        if self._syntax == "md" and self._directly_follows_text(number):
            return None  # the last line of a paragraph or an item, above a horizontal rule

        mark = match[1] * 2 if has_overline else match[1]
        level = self._level_of_underline(mark)
        return _heading(number, underline_number + 1, level=level, text=text.strip(), mark=mark)

    def _level_of_underline(self, mark: str) -> int:
        if self._syntax == "md":
            return 1 if mark == "=" else 2
        # reStructuredText ranks underlines in the order in which they first appear.
        if mark not in self._underlines_seen:
            self._underlines_seen.append(mark)
        return self._underlines_seen.index(mark) + 1

    def _take_body_line(self, number: int, line: str) -> None:
        """Add the line to an item or a paragraph, and start a new one if it needs that."""
        indent = len(line) - len(line.lstrip())
        bullet = None if _HORIZONTAL_RULE.fullmatch(line) else _BULLET.match(line)
        content = line[bullet.end() :] if bullet else line[indent:]

        # Close the nodes that the line is outside of. A wrapped line closes none.
        starts_verbatim_at_margin = indent == 0 and content.startswith(("```", "<!--"))
        if bullet or starts_verbatim_at_margin or not self._directly_follows_text(number):
            while self._open_nodes and not self._is_inside_open_node(indent, bool(bullet)):
                self._open_nodes.pop()

        if not self._open_nodes or (bullet and len(self._open_nodes) < _MAX_NESTING):
            node = OutlineNode(
                type="item" if bullet else "text",
                start=number,
                end=number,
                depth=indent,
                text="",
                mark=line[indent : bullet.end()] if bullet else "",
            )
            siblings = self._open_nodes[-1].children if self._open_nodes else self._blocks
            siblings.append(node)
            self._open_nodes.append(node)
        self._add_to_open_node(number)

        if self._syntax == "md":
            self._verbatim_start = number
            if fence := _FENCE.match(content):
                self._verbatim_end = fence[1] or fence[2]
            elif content.startswith("<!--") and _COMMENT_END not in content:
                self._verbatim_end = _COMMENT_END

    def _is_inside_open_node(self, indent: int, is_bullet: bool) -> bool:
        """Tell whether a line with this indent belongs under the innermost open node."""
        node = self._open_nodes[-1]
        if indent >= node.depth + 2:
            return True
        if node.type == "item" or not is_bullet:
            return False
        # A list belongs to a paragraph that introduces it, such as "Fixes:" or "**Fixes**".
        last_line = self._lines[node.own_lines[-1]].strip()
        is_bold = last_line.startswith("**") and last_line.endswith("**")
        return last_line.endswith(":") or is_bold

    def _add_to_open_node(self, number: int) -> None:
        self._open_nodes[-1].own_lines.append(number)
        for node in self._open_nodes:
            node.end = number + 1
