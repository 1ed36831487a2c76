"""Draft entries from plain commit subjects and from the titles of pull requests."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from tftool.release_notes.markup.convert import plain_words
from tftool.release_notes.model import Entry, Kind, has_draft_mark
from tftool.release_notes.sources.history import Commit, History, is_bot
from tftool.release_notes.sources.messages import declares_note, drafted_entry, is_conventional
from tftool.release_notes.sources.subjects import (
    FileRole,
    is_version_bump,
    kind_of_subject,
    role_of_file,
    title_of_merge,
)
from tftool.system.paths import relative_path
from tftool.text import plural

_ORDER = list(Kind)


@dataclass(frozen=True)
class _Work:
    """Holds a commit, or a merged pull request with the commits that it brought in."""

    commit: Commit
    subject: str
    """This is "" for a merge without a title."""
    parts: list[Commit]
    files: dict[str, FileRole]

    def entry(self) -> Entry:
        kind = kind_of_subject(self.subject, set(self.files.values()))
        return drafted_entry(self.commit.hash, self.subject, self.commit.message, kind)


def draft_entries(
    history: History, noted: list[Entry], written: list[str], *, must_not_be_empty: bool
) -> tuple[list[Entry], str]:
    """Return the drafted entries, and a sentence about the commits that were left out, or "".

    `noted` are the entries from fragments and from messages. `written` are the texts of those
    that the release's section has already.
    """
    entries, left_out = list[Entry](), Counter[str]()
    is_wanted = history.repository.project.config.subjects
    if is_wanted is None:
        plain = _plain_commits_beside_notes(history, noted)
        is_wanted = plain is None or any(map(has_draft_mark, written))
        if plain and not is_wanted:
            left_out["plain subjects, which --subjects takes in"] = plain
    if is_wanted:
        entries, left_out = _from_subjects(history, noted, has_text=bool(written))
    if must_not_be_empty and not entries:
        entries, left_out = _from_changes_to_the_package(history)

    # Several kinds may share a section, in which docs and chores then come last.
    entries.sort(key=lambda entry: _ORDER.index(entry.kind))
    reasons = ", ".join(f"{why} ({count:,})" for why, count in left_out.most_common())
    return entries, reasons and f"Left out {plural(left_out.total(), 'commit')}: {reasons}."


def _plain_commits_beside_notes(history: History, noted: list[Entry]) -> int | None:
    """Count the commits without a note, or return None if the project has no way to write notes.

    This must be quick for a long history, so it does not read which files they touch.
    """
    noted_commits = {commit for entry in noted for commit in entry.commits}
    marked, plain = 0, []
    for commit in history.commits:
        if commit.is_merge or _is_bot(commit, history):
            continue
        if commit.hash in noted_commits or is_conventional(commit.message):
            marked += 1
        elif not _routine(commit.subject, [commit], history):
            plain.append(commit.hash)
    if history.repository.project.towncrier or any(entry.fragments for entry in noted):
        return sum(commit not in history.fragments_added for commit in plain)
    return len(plain) if marked >= max(len(plain), 1) or history.fragments_added else None


def _from_subjects(
    history: History, noted: list[Entry], *, has_text: bool
) -> tuple[list[Entry], Counter[str]]:
    """Return an entry for all that users may notice, and a count for each reason to leave out."""
    project = history.repository.project
    changelog = relative_path(project.file, project.folder)
    issues = {issue for entry in noted if entry.fragments for issue in entry.issues}
    words = {commit: plain_words(entry.text) for entry in noted for commit in entry.commits}

    def has_note(work: _Work, entry: Entry) -> bool:
        hashes = [commit.hash for commit in (work.commit, *work.parts)]
        return (
            (changelog in work.files and (has_text or len(work.files) == 1))
            or not issues.isdisjoint(entry.issues)
            or any(each in history.fragments_added for each in hashes)
            or any(words[e].startswith(plain_words(entry.text)) for e in hashes if e in words)
        )

    entries, left_out = [], Counter[str]()
    for work in _all_work(history):
        entry, is_marked = work.entry(), is_conventional(work.commit.message)
        if is_marked and work.commit.hash in words:
            continue
        if not work.subject:
            left_out["merges without a title"] += 1
        elif reason := _routine(work.subject, work.parts, history):
            left_out[reason] += 1
        elif set(work.files.values()) == {"tooling"}:
            left_out["only CI or tests"] += 1
        elif has_note(work, entry):
            left_out["in the notes already"] += 1
        elif is_marked:
            left_out["marked as needing no note"] += 1
        else:
            entries.append(entry)
    return entries, left_out


def _from_changes_to_the_package(history: History) -> tuple[list[Entry], Counter[str]]:
    """Return an entry for whatever changed the package, whoever wrote it and whatever it says."""
    hides_subjects = history.repository.project.config.subjects is False
    entries, left_out = [], Counter[str]()
    for work in _all_work(history):
        entry, files = work.entry(), [file for file, r in work.files.items() if r == "package"]
        if not files:
            left_out["no change to the package"] += 1
        elif _only_sets_version(work, files, history):
            left_out["version bumps"] += 1
        elif hides_subjects or not entry.text or declares_note(work.commit.message):
            entries.append(replace(entry, kind=Kind.MISC, text="Changes without a note", issues=()))
        else:
            entries.append(entry)
    return entries, left_out


def _all_work(history: History) -> list[_Work]:
    """Return the commits, the oldest first. A pull request stands for those that it brought in."""
    name = history.repository.project.name
    titles = {each.hash: title_of_merge(each.message) for each in history.commits if each.is_merge}
    titled = {hash for hash, title in titles.items() if title and not is_version_bump(title, name)}
    merged_by = history.merged_by(titled)
    # A pull request that brings in others only carries them from one branch to the next.
    titled -= {merged_by.get(hash) for hash in titled}

    parts: dict[str | None, list[Commit]] = defaultdict(list)
    for commit in (each for each in history.commits if not each.is_merge):
        parts[merged_by.get(commit.hash)].append(commit)

    found = []
    for commit in history.commits:
        subject, own = commit.subject, [commit]
        if commit.is_merge:
            is_titled = commit.hash in titled
            subject, own = (titles[commit.hash], parts[commit.hash]) if is_titled else ("", [])
        files = {file: role_of_file(file) for each in own for file in history.files[each.hash]}
        work = _Work(commit, subject, own, files)
        merge = merged_by.get(commit.hash, "")
        if merge not in titled or _must_stand_out(work, title=titles[merge]):
            found.append(work)
    return found


def _must_stand_out(work: _Work, title: str) -> bool:
    """Tell whether a commit says something grave that its pull request's title does not."""
    kind = kind_of_subject(work.subject, set(work.files.values()))
    is_grave = kind in (Kind.REMOVAL, Kind.DEPRECATION, Kind.SECURITY)
    return is_grave and "package" in work.files.values() and kind is not kind_of_subject(title, ())


def _routine(subject: str, commits: list[Commit], history: History) -> str:
    """Return why the commits need no note whatever they touch, or ""."""
    if commits and all(_is_bot(commit, history) for commit in commits):
        return "by bots"
    return "version bumps" if is_version_bump(subject, history.repository.project.name) else ""


def _is_bot(commit: Commit, history: History) -> bool:
    return is_bot(commit.author, history.repository.project.config.bots)


def _only_sets_version(work: _Work, files: list[str], history: History) -> bool:
    """Tell whether it is a version bump in its lines too, and not only in its subject."""
    if not is_version_bump(work.subject, history.repository.project.name):
        return False
    options = ("--format=", "--unified=0", "--no-color", "--no-textconv")
    patch = history.repository.git.maybe("show", *options, work.commit.hash, "--", *files)
    lines = re.findall(r"(?m)^[-+](?!-- |\+\+ )(.*\S)", patch)
    return all(re.search(r"(?i)version|\d[.-]\d", line) for line in lines)
