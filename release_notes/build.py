"""Compile fragments and commits into the changelog, as `tftool notes build` does."""

import datetime
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec import structs
from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.bump import bump_for
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.titles import read_title
from tftool.release_notes.changelog.update import (
    with_heading,
    with_links_updated,
    with_release_date,
)
from tftool.release_notes.drafting import draft_entries
from tftool.release_notes.gather import gather, merge_identical
from tftool.release_notes.markup.convert import escape
from tftool.release_notes.markup.named_links import inline_clashing_links
from tftool.release_notes.matching.breaks import mentions_since
from tftool.release_notes.model import Entry, Kind, Notes, has_draft_mark
from tftool.release_notes.project import Project, open_changelog, open_file
from tftool.release_notes.sources.history import missing_history_error
from tftool.release_notes.styles.choose import choose_renderer
from tftool.release_notes.styles.style import NotesStyle
from tftool.release_notes.writing.draft import Draft, find_losses
from tftool.release_notes.writing.existing_entries import not_yet_written
from tftool.release_notes.writing.insert_notes import no_changes_remark, write_release
from tftool.results import Result, Status
from tftool.text import plural, shorten
from tftool.versions import VersionPolicy
from tftool.wheels.compare.change import Break


@dataclass(frozen=True)
class NotesRequest:
    """Says which release to compile the notes for."""

    version: Version | None
    """The version to write. With None, the notes go to the unreleased section."""
    date: datetime.date | None = None
    since: str | None = None
    """The git ref to read commits from, instead of the last release."""
    breaks: Sequence[Break] = ()
    """Each gets an entry, unless the notes since `broken_since` name it."""
    broken_since: Version | None = None
    unreleased_if_tagged: bool = False
    """If the version is already tagged, show later changes as unreleased instead of failing."""
    policy: VersionPolicy | None = None
    spelling: str = ""
    """The version as the user typed it."""
    heading: str = ""
    """The text of the release's heading, instead of the style's."""


class UnknownHeadingError(UsageError):
    """Says that the changelog does not show what the new release's heading should be."""


def compile_notes(project: Project, request: NotesRequest) -> Draft:
    """Return a draft of the changelog with the notes for the requested release in it."""
    version = request.version
    date = request.date or _today()
    # towncrier writes a version as it is typed, such as 24.01.
    spelling = (request.spelling if project.towncrier else "") or str(version or "")

    all_releases = changelog = open_changelog(project)
    file = project.file
    if project.release_files:
        file = project.release_files.file_for(spelling or "Unreleased", date)
        changelog = open_file(file)
    original_text = changelog.text

    changes = gather(project, all_releases, version, since=request.since)
    if changes.lacks_history:
        raise missing_history_error()
    _refuse_malformed_fragments(changes.fragments.problems)
    inline_clashing_links(changes.entries, changelog.text, changelog.syntax)
    renderer = choose_renderer(project, all_releases, heading=request.heading)
    style = renderer.writer.style

    # A section such as "1.1-dev" becomes that of 1.1.
    if version and not changes.existing_tag and (draft := _in_development(changelog, version)):
        named = Notes(name=project.name, version=spelling, date=date, entries=[], contributors=[])
        heading = style.title(replace(named, previous=str(changes.previous or "")))
        if style.unknown_in_title(named):
            heading = draft.node.text.replace(draft.title.version or "", spelling)
        changelog = with_heading(changelog, draft, heading)

    # Keep the entries that the changelog does not have yet.
    is_new_section = not changelog.sections_of(version)
    section = _section_to_fill(project, changelog, version)
    section_text = changelog.source(section.node) if section else ""
    entries = not_yet_written(changes.entries, changelog, section, renderer.writer)
    entries += _unnamed_breaks(all_releases, request, changes.entries)
    if version and not style.citation.names_commits:
        for entry in entries:
            if entry.issues and entry.kind is not Kind.BREAKING:
                entry.commits = ()  # a later build recognises it by its issue

    # Draft from plain commits, unless someone has written this version's section to the end.
    remark = no_changes_remark(section) if section else None
    written = [node.text for node in section.entries if node is not remark] if section else []
    is_open = is_new_section or changes.existing_tag or not section or section.title.is_unreleased
    would_be_empty = bool(version or request.unreleased_if_tagged) and not (entries or written)
    left_out = ""
    is_by_hand = written and not any(map(has_draft_mark, written))
    if changes.history and (is_open or not is_by_hand or project.config.subjects):
        drafted, left_out = draft_entries(
            changes.history, changes.entries, written, must_not_be_empty=would_be_empty
        )
        entries += merge_identical(not_yet_written(drafted, changelog, section, renderer.writer))
    elif would_be_empty and project.towncrier and project.config.git is None:
        with_commits = structs.replace(project.config, git=True)
        return compile_notes(replace(project, config=with_commits), request)

    # A version that is already tagged takes no more entries.
    if entries and changes.existing_tag:
        if request.unreleased_if_tagged:
            return compile_notes(project, replace(request, version=None, spelling=""))
        next_step = bump_for(_kinds_for_bump(entries), version, request.policy)
        raise UsageError(
            f"{version} is already released, as the tag {changes.existing_tag}.",
            f"{next_step} Give it with --version.",
        )

    notes = Notes(
        name=project.name,
        version=spelling or None,
        date=date,
        entries=entries,
        contributors=[name for name in changes.contributors if escape(name) not in section_text],
        previous=str(changes.previous or ""),
    )
    notes = _with_readable_version(notes, style)
    if version and is_new_section and (reason := style.unknown_in_title(notes)):
        raise UnknownHeadingError(reason, "Give the text of the new heading with --heading.")

    # Two things are rewritten: a release's "unreleased", and the links of the headings.
    if version and not version.is_devrelease and not changes.existing_tag:
        if section and not is_new_section and section.title.is_unreleased:
            changelog = with_release_date(changelog, section, date, style.byline(notes))
        changelog = with_links_updated(changelog, notes)
        section = _section_to_fill(project, changelog, version)
        section_text = changelog.source(section.node) if section else ""

    # A new version gets its heading even if it has no entries.
    new_text = changelog.text
    if entries or (version and is_new_section):
        new_text, section_text = write_release(
            changelog, notes, renderer=renderer, section=section, marker=project.start_marker
        )
    if renderer.towncrier and not section:
        section_text += "\n"  # as `towncrier build --draft` prints it
    else:
        section_text = section_text.rstrip("\r\n") + "\n"

    # What was written by hand also counts for the version's step.
    nodes = section.node.walk() if section else ()
    by_hand = [n.kind for n in nodes if not all(has_draft_mark(each.text) for each in n.children)]
    bump = None
    if entries or (is_new_section and by_hand):
        kinds = _kinds_for_bump(entries) + by_hand
        bump = bump_for(kinds, changes.previous, request.policy)

    warnings = [*project.warnings, *renderer.warnings]
    warnings += [f"{problem.subject}: {problem.message}" for problem in changes.fragments.problems]
    if version:
        warnings += _sections_left_out(changelog, version, section)
        if bump and not bump.is_met_by(version):
            warnings.append(f"{version} is a smaller step than the changes call for.")
        has_text_by_hand = section is not None and bool(section.node.children)
        if is_new_section and not entries and not has_text_by_hand:
            warnings.append("No fragment or commit has a note for this release.")

    losses = find_losses(changelog, new_text, version=version, changes=changes, renderer=renderer)
    if project.release_files and not version:
        losses.append("Each release has a file of its own, so --version must name one.")
    return Draft(
        file=file,
        before=original_text,
        after=new_text,
        section=section_text,
        added=len(entries),
        fragments=changes.fragments.texts,
        bump=bump,
        remarks=[*_remarks_on_drafts(entries), *filter(None, [left_out])],
        warnings=warnings,
        losses=losses,
    )


def _kinds_for_bump(entries: list[Entry]) -> list[Kind | None]:
    """Return the entries' kinds. A subject such as "Remove a stray print" is no sign of a break."""
    return [each.kind for each in entries if not (each.is_drafted and each.kind is Kind.REMOVAL)]


def _remarks_on_drafts(entries: list[Entry]) -> Iterator[str]:
    if drafted := [entry.kind for entry in entries if entry.is_drafted]:
        yield f"Drafted {plural(len(drafted), 'note')} from commit subjects, for you to read over."
    if Kind.REMOVAL in drafted:
        yield "A drafted removal announces no break, and does not count for the version's step."


def _with_readable_version(notes: Notes, style: NotesStyle) -> Notes:
    """Spell a version such as 2 as 2.0, if its heading would not otherwise read as a release."""
    if notes.version and notes.version.isdigit() and not read_title(style.title(notes)):
        return replace(notes, version=f"{notes.version}.0")
    return notes


def _section_to_fill(
    project: Project, changelog: Changelog, version: Version | None
) -> ReleaseSection | None:
    """Return the version's section. Of several, prefer the one that has the project's name.

    A new latest release takes over the unreleased section.
    """
    sections = changelog.sections_of(version)
    if not sections and changelog.is_newest(version):
        return next(iter(changelog.sections_of(None)), None)
    for section in sections:
        if section.title.product == project.name.casefold():
            return section
    return sections[0] if sections else None


def _in_development(changelog: Changelog, version: Version) -> ReleaseSection | None:
    """Return the section of this version's development, unless the version has its own."""
    if version.is_devrelease or changelog.sections_of(version):
        return None
    for release, named in changelog.versions.items():
        if release.title.is_in_development and Version(named.base_version) == version:
            return release
    return None


def _sections_left_out(
    changelog: Changelog, version: Version, filled: ReleaseSection | None
) -> Iterator[str]:
    """Say why entries that stand above the releases did not become part of this one."""
    for release in changelog.numbered[:1]:
        title = release.title
        if (title.is_unreleased or title.is_in_development) and title.parsed_version != version:
            yield f"The section {title.text!r} is not released yet, and keeps its entries."
    if not changelog.is_newest(version):
        return
    for release in changelog.sections_of(None):
        if release is not filled and any(node.type == "item" for node in release.node.walk()):
            yield f"{version} has another section, so {release.title.text!r} keeps its entries."
    for section in changelog.unread_sections():
        yield (
            f"What stands under {shorten(section.text, 80)!r} is not part of {version}. Only a "
            'heading such as "Unreleased", at the level of the releases, is taken in.'
        )


def _unnamed_breaks(
    changelog: Changelog, request: NotesRequest, pending: list[Entry]
) -> list[Entry]:
    if not request.broken_since:
        return []
    mentions = mentions_since(changelog, request.broken_since, request.version, pending)
    return [
        Entry(Kind.BREAKING, each.note)
        for each in request.breaks
        if not mentions.announcement_of(each)
    ]


def _refuse_malformed_fragments(problems: list[Result]) -> None:
    if failed := [each for each in problems if each.status is Status.FAIL]:
        lines = [f"  {each.subject}: {each.message} {each.hint}" for each in failed]
        raise UsageError("\n".join(["Nothing was written, because of these fragments:", *lines]))


def _today() -> datetime.date:
    """Return today's date, or the date that SOURCE_DATE_EPOCH sets for a reproducible build."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    if epoch.isdigit() and len(epoch) < 12:
        return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC).date()
    return datetime.date.today()
