"""Finding a release's notes among the files of its sdist, wherever the project keeps them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog, read_changelog
from tftool.release_notes.changelog.outline import OutlineNode, nest
from tftool.release_notes.changelog.parse import parse_blocks
from tftool.release_notes.matching.breaks import mentions_since, notes_below
from tftool.release_notes.matching.mentions import Mentions, Note

_NAMES = r"change[-_]?log|changes|history|news|release[-_]?(notes?|s)?|whats[-_]?new"
_DOCS = r"(docs?|documentation)/([^/]+/){0,3}"
_CHANGELOG = re.compile(rf"(?i)({_DOCS})?({_NAMES})(/index)?(\.(md|rst|txt))?")
_OF_ONE_VERSION = re.compile(
    rf"(?i)({_DOCS})?({_NAMES})[/_-]\D{{0,20}}(?P<version>\d{{1,6}}(\.\d{{1,6}}){{1,2}})"
    r"([-_]notes)?\.(md|rst|txt)"
)


def shipped_notes(
    root: Path, files: Sequence[str], previous: Version, version: Version
) -> Mentions:
    """Return the entries since `previous`, from one changelog or from a file for each version."""
    for file in sorted(filter(_CHANGELOG.fullmatch, files), key=lambda file: file.count("/")):
        if mentions := mentions_since(_read(root / file), previous, version, pending=()):
            return mentions
    found = filter(None, map(_OF_ONE_VERSION.fullmatch, files))
    newest = Version(version.base_version)
    wanted = [each[0] for each in found if previous < Version(each["version"]) <= newest]
    return Mentions(note for file in wanted for note in _all_entries(_read(root / file)))


def _read(path: Path) -> Changelog:
    with suppress(UsageError):  # what cannot be read excuses nothing
        return read_changelog(path)
    return Changelog("", "md")


def _all_entries(document: Changelog) -> Iterator[Note]:
    root = OutlineNode("heading", start=0, end=0, depth=0, text="")
    return notes_below(nest(root, parse_blocks(document.lines, document.syntax)), document.syntax)
