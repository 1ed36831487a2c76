"""Read a changelog, and find the releases in it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from pathlib import Path

from packaging.version import Version

from tftool.errors import UsageError
from tftool.files import read_text
from tftool.release_notes.changelog.outline import OutlineNode, nest, split_lines
from tftool.release_notes.changelog.parse import parse_blocks
from tftool.release_notes.changelog.titles import Title, read_title, with_byline
from tftool.release_notes.markup.convert import without_comments
from tftool.release_notes.model import Syntax

MAX_SIZE = 32 * 1024**2

LINK_DEFINITION = re.compile(r" {0,3}\[(?P<label>[^][]+)\]: *\S|\.\. _(?P<target>[^:]+): +\S")
_ANCHOR = re.compile(r"\.\. _[^:]+:|<a (name|id)=.*|\([\w.-]+\)=")
_BOM = "\ufeff"
_GENERIC_PRODUCTS = ("", "release", "version")


@dataclass(frozen=True, eq=False)
class ReleaseSection:
    """Represents one release in a changelog: its heading and everything under it."""

    title: Title
    node: OutlineNode
    start: int
    """The number of its first line, which may be an anchor above the heading."""

    @property
    def entries(self) -> list[OutlineNode]:
        """Return the items and the paragraphs that say something, nested ones included."""
        return [
            node
            for node in self.node.walk()
            if node.type != "heading" and node.text != self.title.byline
            if re.search(r"\w", without_comments(node.text))
            and not LINK_DEFINITION.match(node.text)
        ]


class Changelog:
    """Holds a changelog's text, and the blocks and the releases that were parsed from it."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text = text
        self.syntax = syntax
        self.bom = _BOM if text.startswith(_BOM) else ""
        self.lines = split_lines(text.removeprefix(_BOM))
        self.blocks = parse_blocks(self.lines, syntax)
        self.footer_start = len(self.lines)
        """The number of the line at which the file's closing link definitions begin."""
        while self.blocks and self._is_footer(self.blocks[-1]):
            self.footer_start = self.blocks.pop().start
        self.headings = [block for block in self.blocks if block.type == "heading"]
        self.releases = self._find_releases()

    @property
    def newline(self) -> str:
        """Return the line ending that is most common at the top of the file."""
        endings = Counter(line.removeprefix(line.rstrip("\r\n")) for line in self.lines[:200])
        return next((ending for ending, _ in endings.most_common() if ending), "\n")

    @property
    def numbered(self) -> list[ReleaseSection]:
        """Return the releases whose heading has a version."""
        return [release for release in self.releases if release.title.version]

    @cached_property
    def versions(self) -> dict[ReleaseSection, Version]:
        """Return the version of each release that has a valid one."""
        return {each: version for each in self.releases if (version := each.title.parsed_version)}

    @property
    def published(self) -> list[ReleaseSection]:
        """Return the releases that have a version and are not marked as unreleased."""
        return [release for release in self.numbered if not release.title.is_unreleased]

    @property
    def entry_count(self) -> int:
        """Count the list items and the paragraphs in the file, nested ones included."""
        body = [block for block in self.blocks if block.type != "heading"]
        nested = [node for block in body for node in block.walk()]
        return len(body) + len(nested)

    @property
    def unclosed_block(self) -> str:
        """Return a message about code or a comment that hides the rest of the file, or else ""."""
        number = self.blocks[-1].unclosed_at if self.blocks else None
        if number is None:
            return ""
        return f"Line {number + 1} opens code or a comment that is never closed."

    @property
    def conflict(self) -> str:
        """Return a message about the first marker of a merge conflict, or else ""."""
        # Git writes its markers at the margin, and an entry indents one that it shows.
        for number, line in enumerate(self.lines, start=1):
            if re.match(r"(<{7}|>{7}) \S", line):
                return f"Line {number} is a conflict marker: {line.strip()}"
        return ""

    def with_lines(self, lines: list[str]) -> "Changelog":
        """Return a changelog like this one, with these lines in place of its own."""
        return Changelog(self.bom + "".join(lines), self.syntax)

    def sections_of(self, version: Version | None) -> list[ReleaseSection]:
        """Return the sections of a version, or the unreleased sections if the version is None.

        A version has several sections if the file serves several products.
        """
        if version is None:
            return [release for release in self.releases if not release.title.version]
        return [release for release, other in self.versions.items() if other == version]

    def is_newest(self, version: Version | None) -> bool:
        """Tell whether there is no later version. None, for unreleased, is always newest."""
        return version is None or all(other <= version for other in self.versions.values())

    def unread_sections(self) -> list[OutlineNode]:
        """Return what stands before the first release, and may hold entries of the next one.

        That is each section with a body. Directly below the file's title it is only a list.
        """
        if not self.releases:
            return []
        first, found = self.releases[0].node, []
        title = owner = self.blocks[0]
        for block in takewhile(lambda each: each is not first, self.blocks):
            if block.type == "heading":
                owner = block if owner is title or block.depth <= owner.depth else owner
            elif owner is not title or block.type == "item":
                found.append(owner)
            elif block.children and read_title(block.text.rstrip(":")):
                found.append(block)  # a bold line in place of a heading
        return list(dict.fromkeys(found))

    def source(self, node: OutlineNode) -> str:
        """Return the text of the node and its children, exactly as the file has it."""
        return "".join(self.lines[node.start : node.end])

    def _is_footer(self, block: OutlineNode) -> bool:
        if block.type != "text":
            return False
        is_link_definition = LINK_DEFINITION.match(self.lines[block.start])
        is_comment = re.fullmatch(r"<!--.*-->", block.text)
        return bool(is_link_definition or is_comment)

    def _find_releases(self) -> list[ReleaseSection]:
        titles = _release_titles(self.headings)

        # An anchor just above a heading belongs to that release, and not to the one before.
        anchors = {
            heading: block
            for block, heading in pairwise(self.blocks)
            if heading in titles and block.type == "text" and _ANCHOR.fullmatch(block.text)
        }
        anchor_blocks = set(anchors.values())

        releases = []
        for heading, body in _group_by_release(self.blocks, titles).items():
            title = titles[heading]
            if body and body[0].type == "text":
                title = with_byline(title, body[0].text)
            node = nest(heading, [block for block in body if block not in anchor_blocks])
            first_block = anchors.get(heading, heading)
            releases.append(ReleaseSection(title=title, node=node, start=first_block.start))
        return releases


def _release_titles(headings: list[OutlineNode]) -> dict[OutlineNode, Title]:
    """Return the headings that start a release, each with its parsed title.

    Most releases are at one heading level. A heading at another level must look like them,
    or "Python 3.9" would count as a release.
    """
    candidates = {node: title for node in headings if (title := read_title(node.text))}
    level = _release_level(candidates)
    products = {
        title.product for node, title in candidates.items() if node.depth == level and title.version
    }

    titles = {}
    for node, title in candidates.items():
        if node.depth == level:
            is_release = title.is_plain or _has_date_or_no_product(title)
        else:
            looks_like_the_others = title.is_plain and title.product in products
            is_release = looks_like_the_others and bool(title.version or node.depth < level)
        if is_release:
            titles[node] = title
    return titles


def _release_level(candidates: dict[OutlineNode, Title]) -> int:
    """Return the heading level whose headings look most like releases. A tie goes to the outer."""
    scores = Counter[int]()
    for node, title in candidates.items():
        scores[node.depth] += 1
        if title.is_plain:
            scores[node.depth] += 3
        if _has_date_or_no_product(title):
            scores[node.depth] += 6
    return max(scores, key=lambda level: (scores[level], -level), default=0)


def _has_date_or_no_product(title: Title) -> bool:
    """Tell whether the title has a sign of a release that "Python 3.9" lacks."""
    return title.date is not None or title.product in _GENERIC_PRODUCTS


def _group_by_release(
    blocks: list[OutlineNode], titles: dict[OutlineNode, Title]
) -> dict[OutlineNode, list[OutlineNode]]:
    """Return the blocks that follow each release's heading, up to the end of that release."""
    bodies: dict[OutlineNode, list[OutlineNode]] = {}
    heading = None
    for block in blocks:
        if block in titles:
            heading = block
            bodies[heading] = []
        elif heading and not _ends_release(block, heading):
            bodies[heading].append(block)
        else:
            heading = None
    return bodies


def _ends_release(block: OutlineNode, heading: OutlineNode) -> bool:
    """Tell whether the block is a heading that is no part of the release above it."""
    if block.type != "heading" or block.depth > heading.depth:
        return False
    if block.depth < heading.depth:
        return True
    # A section such as "Fixed" that was typed at the release's own level still belongs to it.
    is_section_title = block.kind is not None and len(block.text.split()) <= 3
    return not is_section_title


def syntax_of(path: Path, text: str = "") -> Syntax:
    """Tell from a file's suffix whether it is Markdown or reStructuredText.

    With a suffix such as `.txt`, the file is reStructuredText if its headings are underlined.
    """
    suffix = path.suffix.lower()
    if suffix in (".md", ".markdown"):
        return "md"
    if suffix == ".rst":
        return "rst"
    has_underlines = re.search(r"(?m)^([=~^-])\1\1+\s*$", text)
    has_hash_headings = re.search(r"(?m)^#+ ", text)
    return "rst" if has_underlines and not has_hash_headings else "md"


def read_changelog(path: Path) -> Changelog:
    """Read and parse a changelog file."""
    text = read_text(path, MAX_SIZE)
    if "\0" in text:  # UTF-16 without a byte order mark decodes as UTF-8, with these in between
        raise UsageError(f"{path} is not UTF-8 text: it has NUL bytes.", "Save it as UTF-8.")
    return Changelog(text, syntax_of(path, text))
