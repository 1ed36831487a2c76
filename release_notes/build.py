"""Compile fragments and commits into the changelog, as `tftool notes build` does."""

import datetime
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from tftool.errors import UsageError
from tftool.files import read_bytes, write_atomically
from tftool.release_notes.breaks import mentions_since
from tftool.release_notes.bump import Bump, bump_for
from tftool.release_notes.changelog.document import (
    MAX_SIZE,
    Changelog,
    ReleaseSection,
    read_changelog,
    syntax_of,
)
from tftool.release_notes.changelog.insert import is_newest
from tftool.release_notes.changelog.titles import read_title
from tftool.release_notes.duplicates import not_yet_written
from tftool.release_notes.gather import gather
from tftool.release_notes.markup import escape
from tftool.release_notes.model import Entry, Kind, Notes
from tftool.release_notes.named_links import inline_clashing_links
from tftool.release_notes.project import Project
from tftool.release_notes.proof import find_losses
from tftool.release_notes.sources.history import missing_history_error
from tftool.release_notes.styles.choose import ReleaseRenderer, choose_renderer
from tftool.release_notes.write import write_release
from tftool.results import Result, Status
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


@dataclass(frozen=True)
class Draft:
    """Holds the changelog as it would be after the build. No file is touched until `save`."""

    file: Path
    before: str
    after: str
    section: str
    """The text of the release's section in `after`."""
    added: int
    """The number of new entries."""
    fragments: dict[Path, str]
    """The fragment files that `save` deletes, each with its text as it was read."""
    bump: Bump | None
    warnings: list[str]
    losses: list[str]
    """A message for each thing that `after` should have and lacks. With any, `save` refuses."""

    def save(self) -> None:
        """Write the changelog, and then delete the fragments that went into it."""
        if self.losses:
            lines = [f"  {loss}" for loss in self.losses]
            raise UsageError(
                "\n".join([f"Nothing was written, because {self.file} would be wrong:", *lines]),
                "Correct that, or write the entry by hand and delete its fragment.",
            )
        if self.after == self.before:
            self._refuse_changed_files()
        else:
            write_atomically(self.file, self.after.encode(), last_check=self._refuse_changed_files)
        unchanged = [path for path, text in self.fragments.items() if _has_text(path, text)]
        for path in unchanged:
            path.unlink(missing_ok=True)

    def _refuse_changed_files(self) -> None:
        # The changelog comes last, so that it is replaced right after it was compared.
        for path, text in [*self.fragments.items(), (self.file, self.before)]:
            if not _has_text(path, text):
                raise UsageError(
                    f"Nothing was written, because {path} changed while the notes were compiled.",
                    "Run the command again.",
                )


def _has_text(path: Path, text: str) -> bool:
    """Tell whether the file has exactly this text. A missing file counts as empty."""
    content = read_bytes(path, MAX_SIZE) if os.path.lexists(path) else b""
    return content == text.encode()


def open_changelog(project: Project) -> Changelog:
    """Read the project's changelog, or return an empty one if the file does not exist yet."""
    if os.path.lexists(project.file):
        return read_changelog(project.file)
    return Changelog(text="", syntax=syntax_of(project.file))


def compile_notes(project: Project, request: NotesRequest) -> Draft:
    """Return a draft of the changelog with the notes for the requested release in it."""
    version = request.version
    changelog = open_changelog(project)
    changes = gather(project, changelog, version, since=request.since)
    if changes.lacks_history:
        raise missing_history_error()
    _refuse_malformed_fragments(changes.problems)
    inline_clashing_links(changes.entries, changelog.text, changelog.syntax)
    renderer = choose_renderer(project, changelog)

    # Find the section to add to. A new latest release takes over the unreleased section.
    section = _find_section(project, changelog, version)
    is_new_section = section is None
    if is_new_section and is_newest(changelog, version):
        section = next(iter(changelog.sections_of(None)), None)
    section_text = changelog.source(section.node) if section else ""

    # Keep the entries that the changelog does not have yet.
    entries = not_yet_written(changes.entries, changelog, section, renderer.writer)
    entries += _unnamed_breaks(changelog, request, changes.entries)

    # A version that is already tagged takes no more entries.
    if entries and changes.existing_tag:
        if request.unreleased_if_tagged:
            return compile_notes(project, replace(request, version=None))
        next_step = bump_for((entry.kind for entry in entries), version, request.policy)
        raise UsageError(
            f"{version} is already released, as the tag {changes.existing_tag}.",
            f"{next_step} Give it with --version.",
        )

    # Write the release. A new version gets its heading even if it has no entries.
    notes = Notes(
        name=project.name,
        version=str(version) if version else None,
        date=request.date or _today(),
        entries=entries,
        contributors=[name for name in changes.contributors if escape(name) not in section_text],
        previous=str(changes.previous or ""),
    )
    notes = _with_readable_version(notes, renderer)
    new_text = changelog.text
    if entries or (version and is_new_section):
        new_text, section_text = write_release(
            changelog,
            notes,
            renderer=renderer,
            section=section,
            marker=project.towncrier.start_string.strip() if project.towncrier else "",
        )

    # Work out the version step that the release calls for, counting what was written by hand.
    kinds_by_hand = _kinds_in(section)
    bump = None
    if entries or (is_new_section and kinds_by_hand):
        kinds = [entry.kind for entry in entries] + kinds_by_hand
        bump = bump_for(kinds, changes.previous, request.policy)

    warnings = list(project.warnings)
    warnings += [f"{problem.subject}: {problem.message}" for problem in changes.problems]
    if version:
        warnings += _version_warnings(changelog, version, bump)
        has_text_by_hand = section is not None and bool(section.node.children)
        if is_new_section and not entries and not has_text_by_hand:
            warnings.append("No fragment or commit has a note for this release.")

    return Draft(
        file=project.file,
        before=changelog.text,
        after=new_text,
        section=section_text,
        added=len(entries),
        fragments=changes.fragment_texts,
        bump=bump,
        warnings=warnings,
        losses=find_losses(
            changelog, new_text, version=version, changes=changes, renderer=renderer
        ),
    )


def _with_readable_version(notes: Notes, renderer: ReleaseRenderer) -> Notes:
    """Spell a version such as 2 as 2.0, if its heading would not otherwise read as a release."""
    title = renderer.writer.style.title(notes)
    if notes.version and notes.version.isdigit() and not read_title(title):
        return replace(notes, version=f"{notes.version}.0")
    return notes


def _find_section(
    project: Project, changelog: Changelog, version: Version | None
) -> ReleaseSection | None:
    """Return the version's section. Of several, prefer the one that has the project's name."""
    sections = changelog.sections_of(version)
    for section in sections:
        if section.title.product == project.name.casefold():
            return section
    return sections[0] if sections else None


def _kinds_in(section: ReleaseSection | None) -> list[Kind | None]:
    """Return the kind of each subsection that has entries, or None where its title names none."""
    if section is None:
        return []
    return [node.kind for node in section.node.walk() if node.children]


def _version_warnings(changelog: Changelog, version: Version, bump: Bump | None) -> list[str]:
    """Return a warning for each sign that the version may be the wrong one."""
    warnings = []
    if changelog.numbered:
        top = changelog.numbered[0].title
        if top.is_unreleased and top.parsed_version != version:
            warnings.append(f"The section {top.text!r} is not released yet, and keeps its entries.")
    if bump and not bump.is_met_by(version):
        warnings.append(f"{version} is a smaller step than the changes call for.")
    return warnings


def _unnamed_breaks(
    changelog: Changelog, request: NotesRequest, pending: list[Entry]
) -> list[Entry]:
    if not request.broken_since:
        return []
    mentions = mentions_since(changelog, request.broken_since, request.version, pending)
    return [
        Entry(Kind.BREAKING, each.note) for each in request.breaks if not mentions.announces(each)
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
