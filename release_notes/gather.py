"""Gather the changes that are waiting to be released, from fragments and from git."""

import re
from dataclasses import dataclass, field, replace

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.markup.convert import plain_words
from tftool.release_notes.model import Entry, Kind
from tftool.release_notes.project import Project
from tftool.release_notes.sources.fragments import Fragments, read_fragments
from tftool.release_notes.sources.history import History, Repository, contributors, open_repository
from tftool.release_notes.sources.messages import entries_in

_LOWEST_VERSION = Version("0.dev0")
_BREAKING_KINDS = (Kind.BREAKING, Kind.REMOVAL)


@dataclass(frozen=True)
class GatheredChanges:
    """Holds what the fragments and the commits say about the next release."""

    entries: list[Entry]
    fragments: Fragments
    previous: Version | None
    """The last release before this one, by the changelog or by the tags."""
    contributors: list[str] = field(default_factory=list)
    existing_tag: str = ""
    """The version's tag, if it already has one and HEAD has moved past it."""
    lacks_history: bool = False
    """Whether entries may be missing, because this is a shallow clone."""
    history: History | None = None
    """The commits, if they were read."""


def gather(
    project: Project, changelog: Changelog, version: Version | None, since: str | None = None
) -> GatheredChanges:
    """Return the changes since the release before `version`, with each change listed once.

    With a version of None, they are the changes since the newest release. `since` is a git ref
    to read commits from instead.
    """
    fragments = read_fragments(project)
    # towncrier's layout groups the fragments that say the same by itself.
    is_grouped_later = project.towncrier and not project.config.style
    fragment_entries = fragments.entries if is_grouped_later else merge_identical(fragments.entries)
    last_published = _last_published_before(changelog, version)
    from_fragments = GatheredChanges(fragment_entries, fragments, previous=last_published)

    repository = open_repository(project) if project.config.git is not False else None
    if not repository:
        if since:
            raise UsageError("--since needs the project's git history.")
        return from_fragments

    # Find where the history that is already released ends.
    tags = repository.release_tags()
    earlier_tags = _tags_before(tags, changelog, version)
    from_fragments = replace(
        from_fragments,
        previous=max(filter(None, [*earlier_tags, last_published]), default=None),
        existing_tag=_tag_behind_head(repository, tags, version),
    )
    if since:
        released = [repository.resolve(since)]
    elif project.reads_commits:
        released = _released_revisions(repository, changelog, earlier_tags, last_published)
    else:
        return from_fragments

    # Read the commits after that point, the oldest first.
    history = History(repository, released, repository.commits(released))
    commit_entries = [
        entry
        for commit in history.commits
        for entry in entries_in(commit.hash, commit.message, is_merge=commit.is_merge)
    ]

    # A commit may have a fragment that is still waiting, or one that an earlier build compiled.
    if fragment_entries or changelog.sections_of(version) or changelog.sections_of(None):
        commit_entries = _fold_into_fragments(commit_entries, fragment_entries, history)

    return replace(
        from_fragments,
        entries=fragment_entries + merge_identical(commit_entries),
        contributors=contributors(repository, history.commits),
        history=history,
        lacks_history=repository.lacks_history(released),
    )


def _last_published_before(changelog: Changelog, version: Version | None) -> Version | None:
    published = (release.title.parsed_version for release in changelog.published)
    earlier = [other for other in published if other and (version is None or other < version)]
    return max(earlier, default=None)


def _tags_before(
    tags: dict[Version, str], changelog: Changelog, version: Version | None
) -> dict[Version, str]:
    """Return the tags of the earlier releases, whose commits need no more notes."""
    earlier = {}
    for tagged, tag in tags.items():
        if version and tagged >= version:
            continue
        # A pre-release that has no section of its own has not told users anything yet.
        if tagged.is_prerelease and not changelog.sections_of(tagged):
            continue
        earlier[tagged] = tag
    return earlier


def _released_revisions(
    repository: Repository,
    changelog: Changelog,
    earlier_tags: dict[Version, str],
    last_published: Version | None,
) -> list[str]:
    """Return the git revisions that are already released, together with their ancestors."""
    revisions = [f"refs/tags/{tag}" for tag in earlier_tags.values()]
    if last_published and last_published > max(earlier_tags, default=_LOWEST_VERSION):
        # That release has no tag here, so the commit that added its heading marks the place.
        heading = changelog.sections_of(last_published)[0].node.text
        if commit := repository.commit_that_added(heading, repository.project.file):
            revisions.append(commit)
    return revisions


def _tag_behind_head(
    repository: Repository, tags: dict[Version, str], version: Version | None
) -> str:
    """Return the version's tag if commits have come after it, or else ""."""
    if version is None or version not in tags:
        return ""
    tag = tags[version]
    is_at_head = repository.resolve(f"refs/tags/{tag}") == repository.resolve("HEAD")
    return "" if is_at_head else tag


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


def _fold_into_fragments(
    commit_entries: list[Entry], fragment_entries: list[Entry], history: History
) -> list[Entry]:
    """Fold each commit's entry into the fragment for the same change, and return those left over.

    A fragment is for the same change if it has the commit's issue or its words, or if the commit
    added it.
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
        added_paths = history.fragments_added.get(entry.commits[0], [])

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
