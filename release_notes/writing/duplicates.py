"""List each change once, though a fragment, a commit and the changelog may all describe it."""

import re
from pathlib import Path

from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.markup.citations import ISSUE
from tftool.release_notes.markup.convert import convert, plain_words
from tftool.release_notes.model import Entry, Kind
from tftool.release_notes.styles.render import StyleWriter
from tftool.release_notes.writing.existing_entries import SHORT_HASH, WrittenEntries

_BREAKING_KINDS = (Kind.BREAKING, Kind.REMOVAL)
_FRAGMENT_NAME = re.compile(r"(?!readme|_*template)[^.]+\.\w", re.IGNORECASE)
_TRAILING_REFERENCES = re.compile(r"( (\d+|[0-9a-f]{7}))+$")


def merge_identical(entries: list[Entry]) -> list[Entry]:
    """Merge the entries that say the same into the first of them, which gains their references."""
    merged: dict[tuple[object, ...], Entry] = {}
    for entry in entries:
        key = (entry.kind, entry.type, entry.component, entry.text)
        if first := merged.get(key):
            first.issues = tuple(dict.fromkeys(first.issues + entry.issues))
            first.commits += entry.commits
            first.fragments += entry.fragments
        else:
            merged[key] = entry
    return list(merged.values())


def fold_into_fragments(
    commit_entries: list[Entry], fragment_entries: list[Entry], files_added: dict[str, list[Path]]
) -> list[Entry]:
    """Fold each commit's entry into the fragment for the same change, and return those left over.

    A fragment is for the same change if it has the commit's issue or its words, or if the commit
    added it. `files_added` has the files that each commit added to the folders of fragments.
    """
    # A doc or misc fragment often accompanies a change without describing it.
    describing = [entry for entry in fragment_entries if entry.kind not in (Kind.DOC, Kind.MISC)]
    by_issue = {issue: entry for entry in describing for issue in entry.issues}
    by_path = {path.resolve(): entry for entry in describing for path in entry.fragments}
    by_words = {plain_words(entry.text): entry for entry in fragment_entries}
    waiting_paths = {path.resolve() for entry in fragment_entries for path in entry.fragments}

    left_over = []
    for entry in commit_entries:
        is_breaking = entry.kind is Kind.BREAKING
        issues = [*entry.issues, *re.findall(r"#(\d+)", entry.text)]
        words = plain_words(entry.text)
        added = files_added.get(entry.commits[0], [])
        added_paths = [path for path in added if _FRAGMENT_NAME.match(path.name)]

        # Collect the fragments that may be for the same change, the best evidence first.
        matches = [by_issue[issue] for issue in issues if issue in by_issue]
        if words in by_words:
            matches.append(by_words[words])
        for path in added_paths:
            fragment = by_path.get(path)
            # A commit may add a fragment about something else, which must not hide its break.
            if fragment and (not is_breaking or fragment.kind in _BREAKING_KINDS):
                matches.append(fragment)

        # A fragment that the commit added, and that is now gone, went into an earlier build.
        was_compiled = any(path not in waiting_paths for path in added_paths)
        if matches:
            _fold(entry, into=matches[0])
        elif is_breaking or not was_compiled:
            left_over.append(entry)
    return left_over


def _fold(commit_entry: Entry, *, into: Entry) -> None:
    # The hash goes into the changelog, where it tells a later build that the commit is covered.
    into.commits += commit_entry.commits
    if commit_entry.kind is Kind.BREAKING and into.kind not in _BREAKING_KINDS:
        into.kind = Kind.BREAKING
        into.type = ""
        if plain_words(commit_entry.text) != plain_words(into.text):
            into.text += f"\n\n{commit_entry.text}"


def not_yet_written(
    entries: list[Entry], changelog: Changelog, section: ReleaseSection | None, writer: StyleWriter
) -> list[Entry]:
    """Return the entries that the changelog does not have yet.

    A commit is also recognised by its hash or its issue, so rewording its entry does not bring
    it back. Hashes are looked for in the whole file, and words and issues only in `section`.

    A fragment is deleted afterwards, so it counts only if it is there to the letter.
    """
    written_hashes = set(SHORT_HASH.findall(changelog.text))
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
        if not SHORT_HASH.search(node.text):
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
