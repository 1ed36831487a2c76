"""Parts of a changelog as Markdown: one release's body, or a guide across many."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import LINK_DEFINITION, Changelog, ReleaseSection
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.markup import to_markdown
from tftool.release_notes.model import Kind, is_of_kind

_TAGS = r"((?:breaking|(?:backwards?[- ])?incompatible)(?: changes?)?|security|deprecated)"
_TAG = re.compile(rf"^[*_\[(]*{_TAGS}(?:[*_\])]|:)|\*{_TAGS}:?\*", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    sections: Sequence[str] = ()
    """Each a kind, or words of a title."""
    text: str = ""

    def is_section(self, node: OutlineNode) -> bool:
        tag = _TAG.search(node.text)
        title = node.label or (tag[1] or tag[2] if tag else "")
        return any(
            is_of_kind(title, Kind(wanted)) if wanted in tuple(Kind) else wanted in title.casefold()
            for wanted in map(str.casefold, self.sections)
        )

    def is_text(self, node: OutlineNode) -> bool:
        return _searchable(self.text) in _searchable(node.text)


def _searchable(text: str) -> str:
    return " ".join(re.sub(r"[`\\]", "", text).casefold().split())


def find_release(changelog: Changelog, name: str | None) -> list[ReleaseSection]:
    """The sections of a version, of `unreleased`, or by default of the newest version."""
    if not name:
        found = between(changelog, None, None)[-1:]
    elif version := parse_version(name):
        found = changelog.sections_of(version)
    else:
        found = changelog.sections_of(None) if name.lower() == "unreleased" else []
    if not found:
        versions = [each.title.version or "" for each in changelog.numbered]
        nearest = get_close_matches(name or "", versions, 3, cutoff=0)
        hint = (
            f"The nearest are {', '.join(nearest)}." if nearest else "No heading names a version."
        )
        raise UsageError(f"The changelog has no release{f' {name}' if name else ''}.", hint)
    return found


def between(
    changelog: Changelog, since: Version | None, until: Version | None
) -> list[ReleaseSection]:
    """After `since` and up to `until`, the oldest first."""
    ordered = [(order, each) for each in changelog.numbered if (order := each.title.order)]
    return [
        release
        for order, release in sorted(ordered, key=lambda pair: pair[0])
        if (since is None or since < order) and (until is None or order <= until)
    ]


def excerpt(
    changelog: Changelog, releases: Sequence[ReleaseSection], query: Query, with_titles: bool
) -> str:
    """Each entry that the query finds, under its parents. Empty if there is none."""
    parts = []
    for release in releases:
        kept = [
            node
            for child in release.node.children
            for node in _select(child, query, not query.sections, not query.text)
        ]
        if kept or not (query.sections or query.text):
            title = f"# {release.title.text}\n\n" if with_titles else ""
            parts.append(title + _markdown(changelog, release, kept))
    text = "\n\n".join(part.rstrip() for part in parts)
    return text and f"{text}\n\n{_definitions(changelog, text)}".rstrip() + "\n"


def _select(
    node: OutlineNode, query: Query, in_section: bool, has_text: bool
) -> Iterator[OutlineNode]:
    in_section, has_text = in_section or query.is_section(node), has_text or query.is_text(node)
    below = [
        each for child in node.children for each in _select(child, query, in_section, has_text)
    ]
    if below or (in_section and has_text):
        yield node
        yield from below


def _markdown(changelog: Changelog, release: ReleaseSection, nodes: list[OutlineNode]) -> str:
    lines = {}
    top = min((node.depth for node in release.node.walk() if node.type == "heading"), default=0)
    for node in nodes:
        if node.type == "heading":
            lines[node.start] = f"\n{'#' * min(6, 2 + node.depth - top)} {node.text}\n"
        else:
            lines |= {number: changelog.lines[number].rstrip("\r\n") for number in node.own_lines}
    text: list[str] = []
    last = -1
    for number, line in sorted(lines.items()):
        gap = changelog.lines[last + 1 : number] if text else []
        if gap and not gap[-1].strip() and not (line.startswith("\n") or text[-1].endswith("\n")):
            text.append("")
        text.append(line.removeprefix("\n") if not text or text[-1].endswith("\n") else line)
        last = number
    joined = "\n".join(text) + "\n"
    return to_markdown(joined) if changelog.syntax == "rst" else joined


def _definitions(changelog: Changelog, text: str) -> str:
    """Those that the excerpt's reference links need."""
    used = {label.casefold() for label in re.findall(r"\[([^][]+)\](?![:(])", text)}
    own = set(text.splitlines())
    lines = (line.rstrip() for line in changelog.lines if line.startswith("["))
    found = filter(None, map(LINK_DEFINITION.match, lines))
    return "\n".join(
        m.string for m in found if m["label"].casefold() in used and m.string not in own
    )
