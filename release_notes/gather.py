"""Gather the changes that are waiting to be released, from fragments and from git."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.model import Entry
from tftool.release_notes.project import Project
from tftool.release_notes.sources.contributors import contributors
from tftool.release_notes.sources.fragments import read_fragments
from tftool.release_notes.sources.history import Repository, open_repository
from tftool.release_notes.sources.messages import entries_in
from tftool.release_notes.sources.reverts import without_reverted
from tftool.release_notes.writing.duplicates import fold_into_fragments, merge_identical
from tftool.results import Result

_LOWEST_VERSION = Version("0.dev0")


@dataclass(frozen=True)
class GatheredChanges:
    """Holds what the fragments and the commits say about the next release."""

    entries: list[Entry]
    problems: list[Result]
    """A failure for each malformed fragment, and a warning for each file that was passed over."""
    fragment_texts: dict[Path, str]
    """The text of each fragment's file, exactly as it was read."""
    previous: Version | None
    """The last release before this one, by the changelog or by the tags."""
    contributors: list[str] = field(default_factory=list)
    existing_tag: str = ""
    """The version's tag, if it already has one and HEAD has moved past it."""
    lacks_history: bool = False
    """Whether entries may be missing, because this is a shallow clone."""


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
    from_fragments = GatheredChanges(
        entries=fragment_entries,
        problems=fragments.problems,
        fragment_texts=fragments.texts,
        previous=last_published,
    )

    repository = open_repository(project) if project.config.git is not False else None
    if not repository:
        if since:
            raise UsageError("--since needs the project's git history.")
        return from_fragments

    # Find where the history that is already released ends.
    tags = repository.release_tags()
    earlier_tags = _tags_before(tags, changelog, version)
    earlier_versions = list(earlier_tags)
    if last_published:
        earlier_versions.append(last_published)
    from_fragments = replace(
        from_fragments,
        previous=max(earlier_versions, default=None),
        existing_tag=_tag_behind_head(repository, tags, version),
    )
    if since:
        released = [repository.resolve(since)]
    elif project.reads_commits:
        released = _released_revisions(repository, changelog, earlier_tags, last_published)
    else:
        return from_fragments

    # Read the commits after that point, the oldest first.
    commits = without_reverted(repository, repository.commits(released))
    commits.reverse()
    commit_entries = [
        entry
        for commit in commits
        for entry in entries_in(commit.hash, commit.message, is_merge=commit.is_merge)
    ]

    # A commit may have a fragment that is still waiting, or one that an earlier build compiled.
    if fragment_entries or changelog.sections_of(version) or changelog.sections_of(None):
        commit_entries = fold_into_fragments(
            commit_entries,
            fragment_entries,
            files_added=repository.files_added_to_fragment_folders(released),
        )

    return replace(
        from_fragments,
        entries=fragment_entries + merge_identical(commit_entries),
        contributors=contributors(repository, commits),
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
