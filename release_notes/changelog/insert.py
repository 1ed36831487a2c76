"""Adding a release to a changelog. Lines are only ever inserted, never changed or removed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import LINK_DEFINITION, Changelog, ReleaseSection
from tftool.release_notes.changelog.outline import OutlineNode, nest, parse_blocks, split_lines
from tftool.release_notes.markup import gist
from tftool.release_notes.model import Kind

_MARKER = re.compile(r"(\.\.|<!--) *(towncrier release notes start|scriv-insert-here|version list)")
_VERSION_IN_PROSE = re.compile(r"(?<![^\s(])v?\d+(?:\.\d+)+")
_NOT_PROSE = re.compile(r"```|~~~|<!--|\.\. ")

Insertion = tuple[int, str]
"""Lines, and the number of the one that they go before."""


def is_newest(changelog: Changelog, version: Version | None) -> bool:
    return version is None or all(
        (each.title.order or version) <= version for each in changelog.numbered
    )


def insert_release(
    changelog: Changelog, version: Version | None, text: str, marker: str = ""
) -> str:
    return _apply(changelog, [_apart(changelog, _place(changelog, version, marker), text)])


def release_unreleased(changelog: Changelog, unreleased: ReleaseSection, heading: str) -> str:
    """A heading just below "Unreleased" makes all that was written there this release's."""
    return _apply(
        changelog,
        [_apart(changelog, _skip_blanks(changelog, unreleased.node.own_lines[-1] + 1), heading)],
    )


def merge(changelog: Changelog, release: ReleaseSection, text: str) -> str:
    """Add to a section whatever it lacks of `text`, a whole release with its heading."""
    lines = split_lines(text)
    blocks = parse_blocks(lines, changelog.syntax)
    body = blocks[1:] if blocks and blocks[0].type == "heading" else blocks
    new = nest(OutlineNode("heading", 0, 0, 0, ""), body)
    return _apply(changelog, list(_missing(changelog, release.node, new, lines)))


def _place(changelog: Changelog, version: Version | None, marker: str) -> int:
    numbered = [(each.title.order, each) for each in changelog.numbered if each.title.order]
    is_rising = len(numbered) > 1 and all(
        first[0] <= second[0] for first, second in pairwise(numbered)
    )
    for order, release in numbered:
        if order > (version or order) if is_rising else version is None or order < version:
            return release.start
    if changelog.releases:
        return _skip_blanks(changelog, changelog.releases[-1].node.end)
    for number, line in enumerate(changelog.lines):
        if _MARKER.match(line.strip()) or (marker and line.strip() == marker):
            return _skip_blanks(changelog, number + 1)
    # Below the title and the introduction, and above a release whose heading is not understood.
    dated = (each.start for each in changelog.headings[1:] if re.search(r"\d", each.text))
    if (place := next(dated, None)) is not None:
        return place
    prose = (block.text for block in changelog.blocks if not _NOT_PROSE.match(block.text))
    if len({version for text in prose for version in _VERSION_IN_PROSE.findall(text)}) > 2:
        raise UsageError(
            "The changelog seems to list releases, but none has a heading that tftool can read.",
            "Put the line `<!-- version list -->` where new ones go, or give another --file.",
        )
    return changelog.footer


def _skip_blanks(changelog: Changelog, number: int) -> int:
    while number < len(changelog.lines) and not changelog.lines[number].strip():
        number += 1
    return number


def _apart(changelog: Changelog, number: int, text: str) -> Insertion:
    """With a blank line on each side."""
    before, after = changelog.lines[max(0, number - 1) : number], changelog.lines[number:][:1]
    return number, "\n" * bool("".join(before).strip()) + text + "\n" * bool("".join(after).strip())


def _key(node: OutlineNode) -> str:
    return gist(node.label or node.text)


def _missing(
    changelog: Changelog, old: OutlineNode, new: OutlineNode, lines: list[str]
) -> Iterator[Insertion]:
    twins = {_key(child): child for child in reversed(old.children)}
    body = [c for c in old.children if c.type != "heading" and not LINK_DEFINITION.match(c.text)]
    follows_item = bool(body) and body[-1].type == "item"
    for child in new.children:
        if twin := twins.get(_key(child)) or _same_section(old, child):
            yield from _missing(changelog, twin, child, lines)
            continue
        text = "".join(lines[child.start : child.end])
        if child.type == "heading":
            yield _apart(changelog, _section_place(old, new, child), _relevel(text, child, old))
            continue
        number = body[-1].end if body else old.own_lines[-1] + 1
        if child.type == "item":
            text = _indent_like(text, child, old, body)
        is_tight = child.type == "item" and (
            follows_item or (old.type == "item" and changelog.syntax == "md")
        )
        ends_flush = "".join(changelog.lines[number:][:1]).strip() and old.type == "heading"
        yield (
            number,
            "\n" * (not is_tight) + text + "\n" * bool(ends_flush and child is new.children[-1]),
        )
        follows_item = child.type == "item"


def _same_section(old: OutlineNode, section: OutlineNode) -> OutlineNode | None:
    if not (kind := section.kind) or (section.type != "heading" and section.depth):
        return None
    deeper = (node for node in old.walk() if node.type == "heading")
    candidates = [*old.children, *deeper] if old.type == "heading" else []
    return next((node for node in candidates if node.kind is kind), None)


def _section_place(old: OutlineNode, new: OutlineNode, section: OutlineNode) -> int:
    later = {each.kind for each in new.children if each.start > section.start} | {Kind.CONTRIBUTORS}
    previous = old.own_lines[-1] + 1
    for child in old.children:
        if child.type == "heading" and child.kind and child.kind in later:
            break
        previous = child.end
    return previous


def _relevel(text: str, heading: OutlineNode, parent: OutlineNode) -> str:
    if not (heading.mark.startswith("#") and text.startswith("#") and parent.mark[:1] == "#"):
        return text
    return "#" * (parent.depth + 1) + text.removeprefix(heading.mark)


def _indent_like(
    text: str, item: OutlineNode, parent: OutlineNode, siblings: list[OutlineNode]
) -> str:
    items = [each for each in siblings if each.type == "item"]
    inner = parent.depth + len(parent.mark) if parent.type == "item" else 0
    column = items[-1].depth if items else inner
    # Another bullet character would start another list.
    bullet = items[-1].mark[0] if items and items[-1].mark[0] in "-*+" else item.mark[0]
    first, *rest = (line[item.depth :] if line.strip() else line for line in split_lines(text))
    return "".join(" " * column * bool(line.strip()) + line for line in (bullet + first[1:], *rest))


def _apply(changelog: Changelog, insertions: list[Insertion]) -> str:
    added: Mapping[int, list[str]] = defaultdict(list)
    for number, text in insertions:
        added[number].append(text)
    lines, newline = list(changelog.lines), changelog.newline
    for number, texts in added.items():
        # At one place, what continues the section above goes before a new section.
        text = (
            re.sub(r"\n\n\n(?=#|.*\n[-=~^]{3})", "\n\n", "".join(texts)) if texts[1:] else texts[0]
        )
        text = text.replace("\n", newline)
        if number < len(lines):
            lines[number] = text + lines[number]
        else:
            is_unended = changelog.lines and not changelog.lines[-1].endswith(("\n", "\r"))
            lines.append(newline * bool(is_unended) + text)
    return changelog.bom + "".join(lines)
