"""Show parts of a changelog as Markdown: one release's body, or a guide across many."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import LINK_DEFINITION, Changelog, ReleaseSection
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.markup.convert import one_line, to_markdown
from tftool.release_notes.model import Kind, is_of_kind

_TAGS = r"((?:breaking|(?:backwards?[- ])?incompatible)(?: changes?)?|security|deprecated)"
_TAG = re.compile(rf"^[*_\[(]*{_TAGS}(?:[*_\])]|:)|\*{_TAGS}:?\*", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    """Says which entries to show. An empty query shows them all."""

    sections: Sequence[str] = ()
    """The sections to keep, each given as a kind such as `breaking` or as words of its title."""
    text: str = ""
    """The text that an entry must contain."""

    def matches_section(self, node: OutlineNode) -> bool:
        """Tell whether the node's title, or a tag such as **Breaking:**, names a wanted section."""
        title = node.label or tag_of(node.text)
        return any(_title_matches(title, wanted.casefold()) for wanted in self.sections)

    def matches_text(self, node: OutlineNode) -> bool:
        """Tell whether the node contains the wanted text, ignoring case, backticks and spacing."""
        return _searchable(self.text) in _searchable(node.text)


def tag_of(entry: str) -> str:
    """Return the word with which an entry gives its own kind, as in **Breaking:**, or ""."""
    tag = _TAG.search(entry)
    return tag[1] or tag[2] if tag else ""


def _title_matches(title: str, wanted: str) -> bool:
    if wanted in tuple(Kind):
        return is_of_kind(title, Kind(wanted))
    return wanted in title.casefold()


def _searchable(text: str) -> str:
    return one_line(re.sub(r"[`\\]", "", text)).casefold()


def find_release(changelog: Changelog, name: str | None) -> list[ReleaseSection]:
    """Return the sections of the named version or of `unreleased`. The default is the newest."""
    if not name:
        found = releases_between(changelog, since=None, until=None)[-1:]
    elif version := parse_version(name):
        found = changelog.sections_of(version)
    elif name.lower() == "unreleased":
        found = changelog.sections_of(None)
    else:
        found = []
    if found:
        return found

    versions = [release.title.version or "" for release in changelog.numbered]
    nearest = get_close_matches(name or "", versions, n=3, cutoff=0)
    message = f"The changelog has no release {name}." if name else "The changelog has no release."
    hint = f"The nearest are {', '.join(nearest)}." if nearest else "No heading names a version."
    raise UsageError(message, hint)


def releases_between(
    changelog: Changelog, since: Version | None, until: Version | None
) -> list[ReleaseSection]:
    """Return the releases after `since`, up to and including `until`, the oldest first."""
    found = [
        release
        for release, version in changelog.versions.items()
        if (since is None or since < version) and (until is None or version <= until)
    ]
    return sorted(found, key=lambda release: changelog.versions[release])


def excerpt(
    changelog: Changelog, releases: Sequence[ReleaseSection], query: Query, with_titles: bool
) -> str:
    """Return as Markdown the entries that match the query, each under its parents.

    The result is empty if nothing matches.
    """
    parts = []
    for release in releases:
        nodes = _matching_nodes(
            release.node, query, section_matched=not query.sections, text_matched=not query.text
        )
        if not nodes and (query.sections or query.text):
            continue
        title = f"# {release.title.text}\n\n" if with_titles else ""
        parts.append(title + _as_markdown(changelog, release, nodes))

    text = "\n\n".join(part.rstrip() for part in parts)
    if not text:
        return ""
    return f"{text}\n\n{_link_definitions(changelog, text)}".rstrip() + "\n"


def _matching_nodes(
    parent: OutlineNode, query: Query, *, section_matched: bool, text_matched: bool
) -> list[OutlineNode]:
    """Return the nodes below `parent` that match the query, and the nodes that lead to them.

    The flags say which halves of the query were already matched higher up.
    """
    found = []
    for node in parent.children:
        in_section = section_matched or query.matches_section(node)
        has_text = text_matched or query.matches_text(node)
        below = _matching_nodes(node, query, section_matched=in_section, text_matched=has_text)
        if below or (in_section and has_text):
            found += [node, *below]
    return found


def _as_markdown(changelog: Changelog, release: ReleaseSection, nodes: list[OutlineNode]) -> str:
    """Return the nodes' lines, with the release's outermost sections as `##` headings."""
    levels = (node.depth for node in release.node.walk() if node.type == "heading")
    top_level = min(levels, default=0)
    headings = {}
    lines = {}
    for node in nodes:
        if node.type == "heading":
            level = min(6, 2 + node.depth - top_level)
            headings[node.start] = f"{'#' * level} {node.text}"
        else:
            for number in node.own_lines:
                lines[number] = changelog.lines[number].rstrip("\r\n")
    lines |= headings

    # A blank line goes around each heading, and wherever the file has one above a kept line.
    output = []
    previous = None
    for number, line in sorted(lines.items()):
        if previous is not None:
            is_beside_heading = number in headings or previous in headings
            if is_beside_heading or not changelog.lines[number - 1].strip():
                output.append("")
        output.append(line)
        previous = number
    if previous in headings:
        output.append("")

    text = "\n".join(output) + "\n"
    return to_markdown(text) if changelog.syntax == "rst" else text


def _link_definitions(changelog: Changelog, text: str) -> str:
    """Return the changelog's link definitions that the text uses and does not have yet."""
    used_labels = {label.casefold() for label in re.findall(r"\[([^][]+)\](?![:(])", text)}
    lines_in_text = set(text.splitlines())
    definitions = []
    for line in map(str.rstrip, changelog.lines):
        match = LINK_DEFINITION.match(line) if line.startswith("[") else None
        if match and match["label"].casefold() in used_labels and line not in lines_in_text:
            definitions.append(line)
    return "\n".join(definitions)
