"""`tftool notes build` as a library."""

import datetime
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from tftool.errors import UsageError
from tftool.files import write_atomically
from tftool.release_notes.breaks import mentions_since
from tftool.release_notes.bump import Bump, bump_for
from tftool.release_notes.changelog.document import (
    Changelog,
    ReleaseSection,
    read_changelog,
    syntax_of,
)
from tftool.release_notes.changelog.insert import (
    insert_release,
    is_newest,
    merge,
    release_unreleased,
)
from tftool.release_notes.gather import Pending, gather, not_yet_written
from tftool.release_notes.markup import escape
from tftool.release_notes.model import Entry, Kind, Notes
from tftool.release_notes.project import Project
from tftool.release_notes.styles.choose import NO_CHANGES, Pen, choose_pen
from tftool.results import Status
from tftool.wheels.compare.change import Break


@dataclass(frozen=True)
class NotesRequest:
    version: Version | None
    """None writes to the unreleased section."""
    date: datetime.date | None = None
    since: str | None = None
    breaks: Sequence[Break] = ()
    """Each gets an entry, unless the notes since `broken_since` name it."""
    broken_since: Version | None = None
    may_wait: bool = False
    """Whether changes that came after the version's release may be shown as unreleased."""


@dataclass(frozen=True)
class Draft:
    """A changelog as it would be. Nothing is touched until `save`."""

    file: Path
    before: str
    after: str
    section: str
    added: int
    fragments: list[Path]
    bump: Bump | None
    warnings: list[str]

    def save(self) -> None:
        if self.after != self.before:
            write_atomically(self.file, self.after.encode())
        for fragment in self.fragments:
            fragment.unlink(missing_ok=True)


def open_changelog(project: Project) -> Changelog:
    exists = os.path.lexists(project.file)
    return read_changelog(project.file) if exists else Changelog("", syntax_of(project.file))


def compile_notes(project: Project, request: NotesRequest) -> Draft:
    changelog, version = open_changelog(project), request.version
    pending = gather(project, changelog, version, request.since)
    _refuse_malformed(pending)
    own = _own_section(project, changelog, version)
    unreleased = (
        changelog.sections_of(None)[:1] if not own and is_newest(changelog, version) else []
    )
    sections = [own] if own else unreleased
    entries = not_yet_written(pending.entries, changelog, sections)
    entries += _unnamed_breaks(changelog, request, pending.entries)
    kinds = [
        *(e.kind for e in entries),
        *(n.kind for s in sections for n in s.node.walk() if n.children),
    ]
    bump = bump_for(kinds, pending.previous) if entries or (unreleased and kinds) else None
    if entries and pending.released_as:
        if request.may_wait:
            return compile_notes(project, replace(request, version=None))
        raise UsageError(
            f"{version} is already released, as the tag {pending.released_as}.",
            f"{bump_for((e.kind for e in entries), version)} Give it with --version.",
        )
    written = "".join(changelog.source(each.node) for each in sections)
    names = [name for name in pending.contributors if escape(name) not in written]
    notes = Notes(
        project.name,
        str(version) if version else None,
        request.date or _today(),
        entries,
        names,
        str(pending.previous or ""),
    )
    pen = choose_pen(project, changelog)
    after, section = changelog.text, written
    if entries or (version and not own):
        after, section = _write(project, changelog, pen, notes, version, sections)
    warnings = [*project.warnings, *(f"{p.subject}: {p.message}" for p in pending.problems)]
    is_empty = not (entries or own or any(each.node.children for each in unreleased))
    warnings += _doubts(changelog, version, bump, is_empty) if version else ()
    fragments = sorted({path for entry in pending.entries for path in entry.fragments})
    return Draft(
        project.file, changelog.text, after, section, len(entries), fragments, bump, warnings
    )


def _doubts(
    changelog: Changelog, version: Version, bump: Bump | None, is_empty: bool
) -> Iterator[str]:
    for title in (each.title for each in changelog.numbered[:1]):
        if title.is_unreleased and title.order != version:
            yield f"The section {title.text!r} is not released yet, and keeps its entries."
    if bump and not bump.is_met_by(version):
        yield f"{version} is a smaller step than the changes call for."
    if is_empty:
        yield "No fragment or commit has a note for this release."


def _write(
    project: Project,
    changelog: Changelog,
    pen: Pen,
    notes: Notes,
    version: Version | None,
    sections: list[ReleaseSection],
) -> tuple[str, str]:
    """The whole file, and the release's section in it."""
    text = pen.write(
        notes, is_empty=not (notes.entries or (sections and sections[0].node.children))
    )
    if not sections:
        if not changelog.text.strip() and pen.preamble:
            changelog = Changelog(pen.preamble.replace("\n", changelog.newline), changelog.syntax)
        marker = project.towncrier.start_string.strip() if project.towncrier else ""
        return insert_release(changelog, version, text, marker), text
    [section] = sections
    if byline := pen.writer.style.byline(notes):  # it belongs to the heading, and not to the body
        text = text.replace(f"\n{byline}", "", 1)
    if version and not section.title.version:
        heading = Changelog(text, changelog.syntax).releases[0].node
        lines = "".join(text.splitlines(keepends=True)[: heading.own_lines[-1] + 1])
        lines += f"\n{byline}" * bool(byline)
        changelog = Changelog(release_unreleased(changelog, section, lines), changelog.syntax)
        section = changelog.sections_of(version)[0]
    filler = next(iter(section.node.children), None)
    if filler and re.fullmatch(rf"{NO_CHANGES}( since \S+)?\.", filler.text):
        lines = "".join(changelog.lines[: filler.start - 1] + changelog.lines[filler.end :])
        changelog = Changelog(changelog.bom + lines, changelog.syntax)
        section = next(each for each in changelog.releases if each.start == section.start)
    merged = Changelog(merge(changelog, section, text), changelog.syntax)
    same = next(each for each in merged.releases if each.start == section.start)
    return merged.text, merged.source(same.node)


def _own_section(
    project: Project, changelog: Changelog, version: Version | None
) -> ReleaseSection | None:
    sections = changelog.sections_of(version)
    named = [each for each in sections if each.title.product == project.name.casefold()]
    return next(iter(named or sections), None)


def _unnamed_breaks(
    changelog: Changelog, request: NotesRequest, pending: list[Entry]
) -> list[Entry]:
    if not request.broken_since:
        return []
    mentions = mentions_since(changelog, request.broken_since, request.version, pending)
    return [
        Entry(Kind.BREAKING, each.note) for each in request.breaks if not mentions.entry_for(each)
    ]


def _refuse_malformed(pending: Pending) -> None:
    if failed := [each for each in pending.problems if each.status is Status.FAIL]:
        lines = [f"  {each.subject}: {each.message} {each.hint}" for each in failed]
        raise UsageError("\n".join(["Nothing was written, because of these fragments:", *lines]))


def _today() -> datetime.date:
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    if epoch.isdigit() and len(epoch) < 12:
        return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC).date()
    return datetime.date.today()
