"""A changelog as its lines and the releases that they hold."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from tftool.files import read_text
from tftool.release_notes.changelog.outline import OutlineNode, nest, parse_blocks, split_lines
from tftool.release_notes.changelog.titles import Title, read_title, with_byline
from tftool.release_notes.model import Syntax

MAX_SIZE = 32 * 1024**2

LINK_DEFINITION = re.compile(r" {0,3}\[(?P<label>[^][]+)\]: *\S|\.\. _(?P<target>[^:]+): +\S")
_ANCHOR = re.compile(r"\.\. _[^:]+:|<a (name|id)=.*|\([\w.-]+\)=")
_BOM = "\ufeff"


@dataclass(frozen=True, eq=False)
class ReleaseSection:
    title: Title
    node: OutlineNode
    start: int
    """Its first line, which may be an anchor above the heading."""


class Changelog:
    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text, self.syntax = text, syntax
        self.bom = _BOM if text.startswith(_BOM) else ""
        self.lines = split_lines(text.removeprefix(_BOM))
        self.blocks = parse_blocks(self.lines, syntax)
        self.footer = len(self.lines)
        """Where the link definitions at the end begin."""
        while self.blocks and self._is_footer(self.blocks[-1]):
            self.footer = self.blocks.pop().start
        self.headings = [block for block in self.blocks if block.type == "heading"]
        self.releases = self._find_releases()

    @property
    def newline(self) -> str:
        ends = Counter(line[len(line.rstrip("\r\n")) :] for line in self.lines[:200])
        return next((end for end, _ in ends.most_common() if end), "\n")

    @property
    def numbered(self) -> list[ReleaseSection]:
        return [release for release in self.releases if release.title.version]

    @property
    def published(self) -> list[ReleaseSection]:
        """Without one that has a number and says that it is unreleased."""
        return [release for release in self.numbered if not release.title.is_unreleased]

    @property
    def entry_count(self) -> int:
        body = (block for block in self.blocks if block.type != "heading")
        return sum(1 + sum(1 for _ in block.walk()) for block in body)

    def sections_of(self, version: Version | None) -> list[ReleaseSection]:
        """One file may serve several products. None asks for the unreleased section."""
        if version is None:
            return [release for release in self.releases if not release.title.version]
        return [release for release in self.numbered if release.title.order == version]

    def source(self, node: OutlineNode) -> str:
        return "".join(self.lines[node.start : node.end])

    def _is_footer(self, block: OutlineNode) -> bool:
        lines = self.lines[block.start : block.end]
        is_links = LINK_DEFINITION.match(lines[0]) or re.fullmatch(r"<!--.*-->", block.text)
        return block.type == "text" and bool(is_links)

    def _find_releases(self) -> list[ReleaseSection]:
        titles = _release_titles(self.headings)
        groups: list[list[OutlineNode]] = []
        is_open = False
        for block in self.blocks:
            if block in titles:
                groups.append([block])
                is_open = True
            elif is_open and not _ends_release(block, groups[-1][0]):
                groups[-1].append(block)
            else:
                is_open = False
        anchors = {
            heading: block.start
            for block, heading in zip(self.blocks, self.blocks[1:], strict=False)
            if heading in titles and block.type == "text" and _ANCHOR.fullmatch(block.text)
        }
        starts = set(anchors.values())
        return [
            ReleaseSection(
                with_byline(titles[heading], body[0].text)
                if body and body[0].type == "text"
                else titles[heading],
                nest(heading, [b for b in body if b.start not in starts]),
                anchors.get(heading, heading.start),
            )
            for heading, *body in groups
        ]


def _release_titles(headings: list[OutlineNode]) -> dict[OutlineNode, Title]:
    """Most are at one level. One at another must look like them, or "Python 3.9" would count."""
    titles = {node: title for node in headings if (title := read_title(node.text))}
    votes = Counter[int]()
    for node, title in titles.items():
        votes[node.depth] += (
            1
            + 3 * title.is_plain
            + 6 * bool(title.date or title.product in ("", "release", "version"))
        )
    level = max(votes, key=lambda depth: (votes[depth], -depth), default=0)
    products = {
        title.product for node, title in titles.items() if node.depth == level and title.version
    }
    return {
        node: title
        for node, title in titles.items()
        if (
            node.depth == level
            and (title.is_plain or title.product in ("", "release", "version") or title.date)
        )
        or (title.is_plain and title.product in products and (title.version or node.depth < level))
    }


def _ends_release(block: OutlineNode, heading: OutlineNode) -> bool:
    """A section such as "Fixed" that was typed at the release's own level still belongs to it."""
    if block.type != "heading" or block.depth > heading.depth:
        return False
    return not block.kind or len(block.text.split()) > 3 or block.depth < heading.depth


def syntax_of(path: Path, text: str = "") -> Syntax:
    """By its suffix, and for `.txt` or none by whether its headings are underlined."""
    if path.suffix.lower() in (".md", ".markdown", ".rst"):
        return "rst" if path.suffix.lower() == ".rst" else "md"
    is_rst = re.search(r"(?m)^([=~^-])\1\1+\s*$", text) and not re.search(r"(?m)^#+ ", text)
    return "rst" if is_rst else "md"


def read_changelog(path: Path) -> Changelog:
    text = read_text(path, MAX_SIZE)
    return Changelog(text, syntax_of(path, text))
