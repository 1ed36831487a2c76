"""Find the entries that a changelog already has, so that none is written twice."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.merge import text_of
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.markup.citations import ISSUE
from tftool.release_notes.markup.convert import convert, one_line, plain_title, plain_words
from tftool.release_notes.model import Entry, Kind, kind_of_title
from tftool.release_notes.styles.render import StyleWriter

_SHORT_HASH = re.compile(r"\b[0-9a-f]{7}(?=[0-9a-f]*\b)")
_TRAILING_REFERENCES = re.compile(r"( (\d+|[0-9a-f]{7}))+$")


@dataclass(frozen=True)
class WrittenEntry:
    """Holds a list item or a paragraph of a release."""

    text: str
    """Its text on one line, with all that is nested in it."""
    parents: tuple[OutlineNode, ...]
    """The headings and the items that it is under, the outermost first."""


class WrittenEntries:
    """Looks entries up in one release."""

    def __init__(
        self, changelog: Changelog, section: ReleaseSection | None, writer: StyleWriter
    ) -> None:
        self._writer = writer
        found = _entries_below(section.node, changelog.lines, parents=()) if section else ()
        self._sorted = sorted(found, key=lambda written: written.text)

    def has(self, entry: Entry) -> bool:
        """Tell whether the release has the entry in its own place, and under nothing else."""
        for _, other_parents in self.find(entry):
            if not other_parents:
                return True
            # A file may have a heading for each product above the sections.
            is_in_component = len(other_parents) > 1 and self._writer.style.components_as_headings
            if self.is_section_for(entry, other_parents[-1]) and not is_in_component:
                return True
        return False

    def find(self, entry: Entry) -> Iterator[tuple[str, list[OutlineNode]]]:
        """Yield each copy of the entry that is under its component, with its other parents."""
        for written in self._with_text_of(entry):
            missing = [plain_title(name) for name in entry.component]
            other_parents = []
            for parent in written.parents:
                if missing and plain_title(parent.text) == missing[0]:
                    del missing[0]
                else:
                    other_parents.append(parent)
            if not missing:
                yield written.text, other_parents

    def is_section_for(self, entry: Entry, node: OutlineNode) -> bool:
        """Tell whether the node is the title of a section for the entry's type."""
        title = self._writer.style.section_title(entry)
        is_same_kind = node.kind is not None and node.kind is kind_of_title(title)
        return is_same_kind or plain_title(node.text) == plain_title(title)

    def _with_text_of(self, entry: Entry) -> Iterator[WrittenEntry]:
        writer = self._writer
        title = "" if writer.style.section_layout == "flat" else writer.style.section_title(entry)
        whole = one_line(writer.entry_text(entry, title))
        yield from (written for written in self._starting_with(whole) if written.text == whole)
        if not entry.text:
            return

        # By hand, it may have been written without links or a full stop, or with more references.
        plain = {writer.tagged_text(entry, title), writer.tagged_text(entry, section_title="")}
        for text in plain | set(map(writer.links.link_references, plain)):
            start = one_line(text).removesuffix(".")
            for written in self._starting_with(start):
                rest = written.text.removeprefix(start).removeprefix(".")
                if _is_only_references(rest, entry):
                    yield written

    def _starting_with(self, text: str) -> Iterator[WrittenEntry]:
        index = bisect_left(self._sorted, text, key=lambda written: written.text)
        while index < len(self._sorted) and self._sorted[index].text.startswith(text):
            yield self._sorted[index]
            index += 1


def _is_only_references(text: str, entry: Entry) -> bool:
    """Tell whether the text is just issues and commits in brackets, with all the entry's issues."""
    if text and not re.fullmatch(r" \(.*\)\.?", text):
        return False
    words = set(plain_words(text).split())
    own = set(plain_words(" ".join(entry.issues)).split())
    mentioned = set(ISSUE.findall(entry.text))
    references = {*ISSUE.findall(text), *_SHORT_HASH.findall(text), *own}
    return own - mentioned <= words <= references


def _entries_below(
    parent: OutlineNode, lines: list[str], parents: tuple[OutlineNode, ...]
) -> Iterator[WrittenEntry]:
    for node in parent.children:
        if node.type != "heading":
            yield WrittenEntry(text=text_of(node, lines), parents=parents)
        yield from _entries_below(node, lines, parents=(*parents, node))


def not_yet_written(
    entries: list[Entry], changelog: Changelog, section: ReleaseSection | None, writer: StyleWriter
) -> list[Entry]:
    """Return the entries that the changelog does not have yet.

    A commit is also recognised by its hash or its issue, so rewording its entry does not bring
    it back. Hashes are looked for in the whole file, and words and issues only in `section`.

    A fragment is deleted afterwards, so it counts only if it is there to the letter.
    """
    written_hashes = set(_SHORT_HASH.findall(changelog.text))
    written_words = set()
    written_issues = set()
    # An entry that names its commit does not cover another commit with the same issue.
    issues_without_hash = set()
    for node in section.node.walk() if section else ():
        words = plain_words(node.text)
        written_words.add(words)
        # The writer adds references and a "Breaking:" tag, which the entry's own text lacks.
        written_words.add(_TRAILING_REFERENCES.sub("", words).removeprefix("breaking "))
        issues = ISSUE.findall(node.text)
        written_issues.update(issues)
        if not _SHORT_HASH.search(node.text):
            issues_without_hash.update(issues)

    written = WrittenEntries(changelog, section, writer)

    def is_written(entry: Entry) -> bool:
        if entry.fragments:
            return written.has(entry)
        has_words = (
            plain_words(convert(entry.text, entry.syntax, changelog.syntax)) in written_words
        )
        has_hashes = all(commit[:7] in written_hashes for commit in entry.commits)
        has_issue = any(issue in issues_without_hash for issue in entry.issues)
        # A mention of its issue is not enough to tell users of a break.
        return has_words or has_hashes or (has_issue and entry.kind is not Kind.BREAKING)

    return [entry for entry in entries if not is_written(entry)]
