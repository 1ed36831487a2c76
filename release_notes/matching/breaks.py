"""Setting what changed in the wheel against what the notes say."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from packaging.version import Version

from tftool.checks import define
from tftool.config import Config
from tftool.policy import FAIL, PASS, WARN, Condition, Facts
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.excerpt import releases_between, tag_of
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.gather import gather
from tftool.release_notes.markup.convert import convert
from tftool.release_notes.matching.mentions import Mentions, Note
from tftool.release_notes.model import Entry, Kind, Syntax, is_of_kind
from tftool.release_notes.project import Project
from tftool.release_notes.sources.history import missing_history_error
from tftool.results import Result, Status
from tftool.versions import VersionPolicy, is_major_release, is_patch_release
from tftool.waivers import waive
from tftool.wheels.compare.change import Break

FORBIDDEN = "it matters, and this is a patch release under a version policy"
WANTS_A_MAJOR = "it matters and is announced, and under semver this is no major release"
ANNOUNCED = "the notes announce it"
HARMLESS = "the gate finds no sign that it matters to users, or it is still in doubt"
OMITTED = "there are notes, and they do not announce it"
ACCIDENT = "it is a lost file, or a lost module that the README or the source still has"
MAJOR_RELEASE = "the gate finds no notes, and this is a major release"
DEPRECATED = "the gate finds no notes, and the name was deprecated"
BREAK = define(
    "notes.break",
    """The release notes name every change that breaks users' code.

    Users can prepare for a break that they are told of. `tftool notes check --previous` reports
    each break under this id, and the gate reports it under its `diff` id. A waiver may name either
    id, and means the same to both commands.

    Both judge a break by this table. `notes check` takes every break to matter, as the gate does
    with `block-every-break`.

    Fix: Say in the changelog what became of it, with its name in backticks. `tftool notes build
    --previous` drafts the entry.
    """,
    {
        FORBIDDEN: FAIL,
        WANTS_A_MAJOR: WARN,
        ANNOUNCED: PASS,
        HARMLESS: WARN,
        OMITTED: FAIL,
        ACCIDENT: FAIL,
        MAJOR_RELEASE: WARN,
        DEPRECATED: WARN,
    },
)
_NOT_NOW = re.compile(r"(?i)\b(no|upcoming|pending|future|planned|scheduled)\b")
_LONGEST_CONTEXT = 1000
_NO_BREAKS = (Kind.DEPRECATION, Kind.BUGFIX, Kind.FEATURE, Kind.DOC)


def facts_of_version(
    old: Version, new: Version, policy: VersionPolicy | None, *, is_announced: bool
) -> Facts:
    """Return what the version policy says of a break that matters."""
    if not policy or old == new:
        return {}
    is_too_small = policy == "semver" and not is_major_release(old, new, policy)
    return {FORBIDDEN: is_patch_release(old, new), WANTS_A_MAJOR: is_too_small and is_announced}


def version_objection(row: Condition, policy: VersionPolicy | None) -> tuple[str, str] | None:
    """Return the reason and the hint, if the row that decided is one of the version policy's."""
    return {
        FORBIDDEN: (
            f"Under {policy}, a patch release must break nothing.",
            "Restore it, or raise the version further.",
        ),
        WANTS_A_MAJOR: (
            "It is announced, but under semver it calls for a major release.",
            "Restore it, or raise the major version.",
        ),
    }.get(row)


def sections_for(changelog: Changelog, version: Version) -> list[ReleaseSection]:
    """Return a version's sections. A version such as `2.0rc1` may use those of `2.0`."""
    for each in (version, Version(version.public), Version(version.base_version)):
        if sections := changelog.sections_of(each):
            return sections
    return []


def is_final(version: Version | None) -> bool:
    """Return whether a version is being released. A development version is only a guess."""
    return version is not None and not version.is_devrelease


def mentions_for(
    project: Project, changelog: Changelog, previous: Version, version: Version | None
) -> Mentions:
    """Return the notes that may name a break. Before a release, uncompiled ones count too."""
    if is_final(version):
        return mentions_since(changelog, previous, version, pending=None)
    changes = gather(project, changelog, None)
    mentions = mentions_since(changelog, previous, version=None, pending=changes.entries)
    mentions.lacks_history = changes.lacks_history
    return mentions


def require_history(mentions: Mentions, breaks: dict[Result, Break], config: Config) -> None:
    """Raise an error if a break would fail, though a commit that was not fetched may name it."""
    if mentions.lacks_history and not all(map(mentions.announcement_of, unwaived(breaks, config))):
        raise missing_history_error()


def unwaived(breaks: dict[Result, Break], config: Config) -> list[Break]:
    """Return the breaks that no waiver covers."""
    return [
        broken
        for result, broken in breaks.items()
        if waive(replace(result, other_id=BREAK.id), config.waive).status is Status.FAIL
    ]


def mentions_since(
    changelog: Changelog,
    previous: Version,
    version: Version | None,
    pending: Iterable[Entry] | None,
) -> Mentions:
    """Return the entries after `previous` and up to `version`.

    If `pending` is given, those entries and the unreleased section count too.
    """
    releases = releases_between(changelog, previous, version)
    if version and Version(version.base_version) > previous:
        releases += sections_for(changelog, version)
    if pending is not None:
        releases += changelog.sections_of(None)
    return mentions_in(releases, changelog.syntax, pending or ())


def mentions_in(
    releases: Iterable[ReleaseSection], syntax: Syntax, pending: Iterable[Entry] = ()
) -> Mentions:
    """Return the entries of some releases, and of some notes that are not compiled yet."""
    notes = [note for each in releases for note in notes_below(each.node, syntax)]
    for each in pending:
        text = convert(each.text, each.syntax or syntax, "md")
        notes.append(Note(text, _section_named(each.kind) or _section_named(tag_of(text))))
    return Mentions(notes)


def notes_below(parent: OutlineNode, syntax: Syntax, above: Note | None = None) -> Iterator[Note]:
    """Yield each entry below a heading or another entry, in Markdown."""
    context, section = (above.text, above.section) if above else ("", None)
    for node in parent.children:
        text = convert(node.text, syntax, "md")
        # A parent such as `tf.keras.Model` is the subject of the entries under it.
        note = Note(
            f"{context}{text}", _section_named(tag_of(text)) or section, text if context else ""
        )
        # A name above a list is the topic of its entries, and says nothing by itself.
        yield replace(note, section=None) if node.children else note
        if node.label:
            # A title such as "Bug fixes" ends what a heading above it began.
            inner = _section_named(node.label) or (
                None if node.kind in _NO_BREAKS or _NOT_NOW.search(node.label) else section
            )
            yield from notes_below(node, syntax, Note(context, inner))
        else:
            lead = f"{note.text[:_LONGEST_CONTEXT].rstrip('.:')}: "
            yield from notes_below(node, syntax, replace(note, text=lead))


def _section_named(title: str) -> Kind | None:
    """Return the value of `Note.section` for the entries under a title."""
    if not is_of_kind(title, Kind.BREAKING) or _NOT_NOW.search(title):
        return None
    is_mixed = is_of_kind(title, Kind.DEPRECATION) and re.search(" and |&|/", title)
    return Kind.DEPRECATION if is_mixed else Kind.BREAKING
