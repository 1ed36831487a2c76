"""All that is waiting to be released, from fragments and from git, with each change once."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.markup import convert, gist
from tftool.release_notes.model import Entry, Kind
from tftool.release_notes.project import Project
from tftool.release_notes.sources.contributors import contributors
from tftool.release_notes.sources.fragments import read_fragments
from tftool.release_notes.sources.history import Repository, open_repository
from tftool.release_notes.sources.messages import entries_in
from tftool.results import Result
from tftool.tasks import thread_pool

_BREAKS = (Kind.BREAKING, Kind.REMOVAL)
_HASH = re.compile(r"\b[0-9a-f]{7}(?=[0-9a-f]*\b)")
_ISSUE = re.compile(r"(?:#|/(?:issues|pull)/|:(?:issue|pr):`)(\d+)")
_REFERENCES = re.compile(r"( (\d+|[0-9a-f]{7}))+$")


@dataclass
class Pending:
    entries: list[Entry]
    problems: list[Result]
    contributors: list[str] = field(default_factory=list)
    previous: Version | None = None
    released_as: str = ""
    """The tag that the version already has, if commits or fragments have come since."""
    warnings: list[str] = field(default_factory=list)


def gather(
    project: Project, changelog: Changelog, version: Version | None, since: str | None = None
) -> Pending:
    fragments = read_fragments(project)
    pending = Pending(_merge_alike(fragments.entries), fragments.problems)
    earlier = [order for each in changelog.published if (order := each.title.order)]
    pending.previous = max(
        (each for each in earlier if not version or each < version), default=None
    )
    if repository := open_repository(project) if project.config.git else None:
        _add_history(pending, repository, changelog, version, since)
    elif since:
        raise UsageError("--since needs the project's git history.")
    return pending


def _add_history(
    pending: Pending,
    repository: Repository,
    changelog: Changelog,
    version: Version | None,
    since: str | None,
) -> None:
    tags = repository.release_tags()
    # A pre-release that has no section of its own has not told users anything yet.
    earlier = {
        each: tag
        for each, tag in tags.items()
        if (not version or each < version)
        and (not each.is_prerelease or changelog.sections_of(each))
    }
    released = (
        [repository.resolve(since)] if since else [f"refs/tags/{tag}" for tag in earlier.values()]
    )
    if (
        not since
        and pending.previous
        and pending.previous > max(earlier, default=Version("0.dev0"))
    ):
        # That release has no tag here, so its notes mark the place.
        heading = changelog.sections_of(pending.previous)[0].node.text
        released += filter(None, [repository.commit_that_added(heading, repository.project.file)])
    pending.previous = max([*earlier, *filter(None, [pending.previous])], default=None)
    if version in tags and repository.resolve(f"refs/tags/{tags[version]}") != repository.resolve(
        "HEAD"
    ):
        pending.released_as = tags[version]
    with thread_pool(1) as pool:
        may_have_fragments = (
            pending.entries or changelog.sections_of(version) or changelog.sections_of(None)
        )
        added = pool.submit(repository.fragments_added, released) if may_have_fragments else None
        notes = [
            (c, entries_in(c.hash, c.message, c.is_merge)) for c in repository.commits(released)
        ]
        reverted = repository.reverted([commit for commit, _ in notes])
        kept = [pair for pair in reversed(notes) if pair[0].hash not in reverted]
        noted = [entry for _, entries in kept for entry in entries]
        pending.contributors = contributors(repository, [commit for commit, _ in kept])
        noted = (
            _without_fragments(noted, pending.entries, added.result(), repository)
            if added
            else noted
        )
    pending.entries += _merge_alike(noted)


def _without_fragments(
    noted: list[Entry], fragments: list[Entry], added: dict[str, list[str]], repository: Repository
) -> list[Entry]:
    """A fragment speaks for the commit that added it, and for one with its issue or its words."""
    root = repository.root
    speakers = [entry for entry in fragments if entry.kind not in (Kind.DOC, Kind.MISC)]
    by_path = {path.resolve(): entry for entry in speakers for path in entry.fragments}
    by_issue = {issue: entry for entry in speakers for issue in entry.issues}
    by_words = {gist(entry.text): entry for entry in fragments}
    waiting = {path.resolve() for entry in fragments for path in entry.fragments}
    rest = []
    for entry in noted:
        paths = [root / p for p in added.get(entry.commits[0], ()) if _is_fragment_name(p)]
        issues = [*entry.issues, *re.findall(r"#(\d+)", entry.text)] if by_issue else []
        same = [*map(by_issue.get, issues), by_words.get(gist(entry.text)) if by_words else None]
        beside = [each for path in paths if (each := by_path.get(path))]
        is_break = entry.kind is Kind.BREAKING
        # A commit may bring a fragment about something else, which must not hide its break.
        beside = [each for each in beside if not is_break or each.kind in _BREAKS]
        if twin := next(filter(None, [*same, *beside]), None):
            twin.commits += entry.commits  # by which a later build knows that they are covered
            if is_break and twin.kind not in _BREAKS:
                twin.kind, twin.type = Kind.BREAKING, ""
                twin.text += f"\n\n{entry.text}" * (gist(entry.text) != gist(twin.text))
        elif is_break or waiting.issuperset(paths):  # or its fragment has been compiled already
            rest.append(entry)
    return rest


def _is_fragment_name(path: str) -> bool:
    return bool(re.match(r"(?!readme|_*template)[^.]+\.\w", Path(path).name, re.IGNORECASE))


def _merge_alike(entries: list[Entry]) -> list[Entry]:
    merged: dict[tuple[object, ...], Entry] = {}
    for entry in entries:
        first = merged.setdefault((entry.kind, entry.type, entry.component, entry.text), entry)
        if first is not entry:
            first.issues = tuple(dict.fromkeys(first.issues + entry.issues))
            first.commits += entry.commits
            first.fragments += entry.fragments
    return list(merged.values())


def not_yet_written(
    entries: list[Entry], changelog: Changelog, sections: list[ReleaseSection]
) -> list[Entry]:
    """A commit is known by its hash or its issue, so rewording its entry does not bring it back."""
    if not changelog.text:
        return entries
    hashes = set(_HASH.findall(changelog.text))
    texts = [node.text for each in sections for node in each.node.walk()]
    issues = {issue for text in texts for issue in _ISSUE.findall(text)}
    # An entry that names its commit does not stand for another commit with the same issue.
    claimed = {issue for text in texts if not _HASH.search(text) for issue in _ISSUE.findall(text)}
    words = set(map(gist, texts))
    words |= {_REFERENCES.sub("", text).removeprefix("breaking ") for text in words}

    def is_written(entry: Entry) -> bool:
        has_words = (
            bool(words) and gist(convert(entry.text, entry.syntax, changelog.syntax)) in words
        )
        if entry.fragments:
            return has_words and bool(entry.text) and issues.issuperset(entry.issues)
        has_issue = entry.kind is not Kind.BREAKING and not claimed.isdisjoint(entry.issues)
        return has_words or has_issue or all(commit[:7] in hashes for commit in entry.commits)

    return [entry for entry in entries if not is_written(entry)]
