"""Setting what changed in the wheel against what the notes say."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from packaging.version import Version

from tftool.checks import define
from tftool.config import Config
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.excerpt import releases_between
from tftool.release_notes.changelog.outline import OutlineNode
from tftool.release_notes.gather import gather
from tftool.release_notes.markup import convert
from tftool.release_notes.mentions import Mentions
from tftool.release_notes.model import Entry, Kind, is_of_kind
from tftool.release_notes.project import Project
from tftool.release_notes.sources.history import missing_history_error
from tftool.results import Result, Status
from tftool.waivers import waive
from tftool.wheels.compare.change import Break

BREAK = define(
    "notes.break",
    """The release notes name every change that breaks users' code.

    Users can prepare for a break that they are told of. `tftool notes check --previous` reports
    each break under this id, and the gate reports it under its `diff` id. A waiver may name either
    id, and means the same to both commands.

    Fix: Say in the changelog what became of it, with its name in backticks. `tftool notes build
    --previous` drafts the entry.
    """,
)
_LONGEST_CONTEXT = 1000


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
    if mentions.lacks_history and not all(map(mentions.entry_for, unwaived(breaks, config))):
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
    texts = [
        convert(text, changelog.syntax, "md") for each in releases for text in _texts(each.node)
    ]
    texts += [
        f"{e.kind} {convert(e.text, e.syntax or changelog.syntax, 'md')}" for e in pending or ()
    ]
    return Mentions(texts)


def _texts(parent: OutlineNode, context: str = "") -> Iterator[str]:
    # Under "Deprecations and Removals", an entry about a deprecation announces no removal.
    is_mixed = is_of_kind(parent.label, Kind.DEPRECATION) and re.search(" and |&|/", parent.label)
    for node in parent.children:
        own = "" if is_mixed and "deprecat" in node.text.lower() else context
        yield (text := f"{own} {node.text}")
        if node.label:
            yield from _texts(node, "breaking" if is_of_kind(node.label, Kind.BREAKING) else own)
        else:  # a parent such as `tf.keras.Model` is the subject of the entries under it
            yield from _texts(node, text[:_LONGEST_CONTEXT])
