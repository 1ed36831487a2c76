"""Add entries to a release that a changelog already has. No existing line is changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tftool.release_notes.changelog.document import LINK_DEFINITION, Changelog, ReleaseSection
from tftool.release_notes.changelog.insert import (
    Insertion,
    apply_insertions,
    has_text_at,
    padded_insertion,
)
from tftool.release_notes.changelog.outline import OutlineNode, nest, split_lines
from tftool.release_notes.changelog.parse import parse_blocks
from tftool.release_notes.markup.convert import one_line, plain_title
from tftool.release_notes.model import Kind, kind_of_title

_RELEASES_TO_FOLLOW = 12


@dataclass(frozen=True)
class GroupTitles:
    """Names the headings and the bullets that only group entries, and are no entries themselves."""

    sections: list[str]
    """These are in the style's order."""
    components: set[str]
    components_as_headings: bool

    def is_component(self, node: OutlineNode) -> bool:
        """Tell whether the node has a component's entries below it."""
        can_be_one = node.type != "heading" or self.components_as_headings
        return can_be_one and _is_titled(node, self.components)

    def is_section(self, node: OutlineNode) -> bool:
        """Tell whether the node has the entries of one kind of change below it."""
        if self.is_component(node):
            return False
        return node.type == "heading" or _is_titled(node, self.sections)


def _is_titled(node: OutlineNode, titles: Iterable[str]) -> bool:
    return bool(node.children) and plain_title(node.text) in map(plain_title, titles)


def merge_release(
    changelog: Changelog, release: ReleaseSection, text: str, titles: GroupTitles
) -> str:
    """Return the changelog's text after adding to a release whatever it lacks of `text`.

    `text` is a whole release, and its heading is ignored.
    """
    new_lines = split_lines(text)
    blocks = parse_blocks(new_lines, changelog.syntax)
    if blocks and blocks[0].type == "heading":
        blocks = blocks[1:]
    root = OutlineNode(type="heading", start=0, end=0, depth=0, text="")
    insertions = _insertions(
        changelog, old=release.node, new=nest(root, blocks), new_lines=new_lines, titles=titles
    )
    return apply_insertions(changelog, list(insertions))


def _insertions(
    changelog: Changelog,
    *,
    old: OutlineNode,
    new: OutlineNode,
    new_lines: list[str],
    titles: GroupTitles,
) -> Iterator[Insertion]:
    """Yield an insertion for each node below `new` that is missing below `old`."""
    old_texts = {text_of(child, changelog.lines) for child in old.children}
    old_entries = [
        child
        for child in old.children
        if child.type != "heading" and not LINK_DEFINITION.match(child.text)
    ]
    old_items = [entry for entry in old_entries if entry.type == "item"]
    last_item = old_items[-1] if old_items else None
    entries_end = old_entries[-1].end if old_entries else old.body_start
    follows_item = bool(old_entries) and old_entries[-1].type == "item"
    # Markdown, unlike reStructuredText, needs no blank line above a nested list.
    is_nested_markdown = old.type == "item" and changelog.syntax == "md"

    insertions_below: list[Insertion] = []
    entry_texts: list[str] = []
    new_sections: list[Insertion] = []
    for child in new.children:
        # The old release has this group, so only what is below it can be missing.
        if existing := _same_group(old, child, titles):
            insertions_below += _insertions(
                changelog, old=existing, new=child, new_lines=new_lines, titles=titles
            )
            continue
        if text_of(child, new_lines) in old_texts:
            continue

        # A missing section goes among the other sections.
        text = "".join(new_lines[child.start : child.end])
        later = None
        if child.type == "heading" or titles.is_section(child):
            later = _next_section(child, changelog, old=old, new=new, titles=titles)
        if child.type == "heading":
            above = [node.end for node in old.children if not later or node.start < later.start]
            text = _one_level_below(old, child, text)
            new_sections.append(
                padded_insertion(changelog, max(above, default=old.body_start), text)
            )
            continue
        if later:
            text = _format_as_next_item(text, item=child, parent=old, last_item=later)
            gap = (
                "" if has_text_at(changelog, later.start - 1) or changelog.syntax == "md" else "\n"
            )
            insertions_below.append(Insertion(before_line=later.start, text=text + gap))
            continue

        # A missing item or paragraph goes after the existing ones.
        if child.type == "item":
            text = _format_as_next_item(text, item=child, parent=old, last_item=last_item)
        joins_list = child.type == "item" and (follows_item or is_nested_markdown)
        if not joins_list:
            text = "\n" + text
        entry_texts.append(text)
        follows_item = child.type == "item"

    # Several insertions may fall on one line. The innermost must come first, to stay in its group.
    yield from (each for each in insertions_below if each.before_line <= entries_end)
    if entry_texts:
        if old.type != "item" and has_text_at(changelog, entries_end):
            entry_texts.append("\n")
        yield Insertion(before_line=entries_end, text="".join(entry_texts))
    yield from (each for each in insertions_below if each.before_line > entries_end)
    yield from new_sections


def text_of(node: OutlineNode, lines: list[str]) -> str:
    """Return the text of a node and its children on one line, without the node's bullet."""
    text = one_line("".join(lines[node.start : node.end]))
    return text.partition(" ")[2] if node.type == "item" else text


def _same_group(old: OutlineNode, node: OutlineNode, titles: GroupTitles) -> OutlineNode | None:
    """Return the section or the component below `old` that a new node stands for, if any."""
    is_section = titles.is_section(node)
    if not is_section and not titles.is_component(node):
        return None
    for child in old.children:
        # A component's heading has sections below it, which an item cannot take.
        can_hold_it = is_section or node.type != "heading" or child.type == "heading"
        if can_hold_it and plain_title(child.text) == plain_title(node.text):
            return child
    return _section_of_same_kind(old, node, titles) if is_section else None


def _section_of_same_kind(
    old: OutlineNode, section: OutlineNode, titles: GroupTitles
) -> OutlineNode | None:
    """Return the section below `old` for the same kind of change, as "Fixed" is for "Bug fixes"."""
    kind = section.kind
    is_indented = section.type != "heading" and section.depth > 0
    if not kind or is_indented or old.type != "heading":
        return None
    candidates = [node for node in old.children if not titles.is_component(node)]
    if section.type == "heading":  # an item such as "Fix these:" is then an entry
        candidates = [node for node in candidates if node.type != "item"]
    if not titles.components_as_headings:  # or a section further down is a component's
        candidates += [node for node in old.walk() if node.type == "heading"]
    return next((node for node in candidates if node.kind is kind), None)


def _next_section(
    section: OutlineNode,
    changelog: Changelog,
    *,
    old: OutlineNode,
    new: OutlineNode,
    titles: GroupTitles,
) -> OutlineNode | None:
    """Return the section of `old` above which a new one goes, or None if it goes last.

    Of the new text, the file's releases and the style, the first that has both titles decides.
    """
    releases = (each.node.walk() for each in changelog.numbered[:_RELEASES_TO_FOLLOW])
    orders = [[node.label for node in nodes if node.label] for nodes in (new.children, *releases)]
    ranks = [list(map(_key, order)) for order in (*orders, titles.sections)]
    own = _key(section.label)
    for child in (each for each in old.children if each.type == section.type and each.label):
        other = _key(child.label)
        rank = next((each for each in ranks if own in each and other in each), None)
        if other is Kind.CONTRIBUTORS or (rank and rank.index(own) < rank.index(other)):
            return child
    return None


def _key(title: str) -> str:
    return kind_of_title(title) or plain_title(title)


def _one_level_below(parent: OutlineNode, heading: OutlineNode, text: str) -> str:
    """Return a section's text with its `#` heading one level below the parent's."""
    if parent.mark.startswith("#") and heading.mark.startswith("#") and text.startswith("#"):
        return "#" * (parent.depth + 1) + text.removeprefix(heading.mark)
    return text


def _format_as_next_item(
    text: str, *, item: OutlineNode, parent: OutlineNode, last_item: OutlineNode | None
) -> str:
    """Return an item's text with the indent and the bullet of the list that it joins."""
    if last_item:
        column = last_item.depth
    elif parent.type == "item":
        column = parent.depth + len(parent.mark)
    else:
        column = 0

    # Another bullet character would start another list.
    bullet = last_item.mark[0] if last_item and last_item.mark[0] in "-*+" else item.mark[0]

    lines = [line[item.depth :] if line.strip() else line for line in split_lines(text)]
    lines[0] = bullet + lines[0][1:]
    return "".join(" " * column + line if line.strip() else line for line in lines)
