"""Insert a new release into a changelog. No existing line is changed or removed."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog, ReleaseSection

_MARKER = re.compile(r"(\.\.|<!--) *(towncrier release notes start|scriv-insert-here|version list)")
_VERSION_IN_PROSE = re.compile(r"(?<![^\s(*_`])v?\d+(?:\.\d+)+")
_VERSION_AS_TITLE = re.compile(r"[*_`\[]{0,3}(?:(?:version|release) |v)?\d+\.\d+", re.IGNORECASE)
_NOT_PROSE = re.compile(r"```|~~~|<!--|\.\. ")


@dataclass(frozen=True)
class Insertion:
    """Holds some lines to insert, and the number of the line that they go before."""

    before_line: int
    text: str


def insert_release(
    changelog: Changelog, version: Version | None, text: str, marker: str = ""
) -> str:
    """Return the changelog's text with a new release inserted in version order.

    In a file without releases, the release goes below the line `marker`, if the file has it.
    """
    if changelog.releases:
        number = _place_among_releases(changelog, version)
    else:
        number = place_of_first_release(changelog, marker)
    return apply_insertions(changelog, [padded_insertion(changelog, number, text)])


def release_unreleased(changelog: Changelog, unreleased: ReleaseSection, heading: str) -> str:
    """Return the changelog's text with a release's heading just below "Unreleased".

    All that was written under "Unreleased" then belongs to that release.
    """
    number = _skip_blank_lines(changelog, unreleased.node.body_start)
    return apply_insertions(changelog, [padded_insertion(changelog, number, heading)])


def padded_insertion(changelog: Changelog, number: int, text: str) -> Insertion:
    """Return an insertion before that line, with a blank line on each side that lacks one."""
    if has_text_at(changelog, number - 1):
        text = "\n" + text
    if number >= len(changelog.lines):
        text = text.rstrip("\n") + "\n"
    elif has_text_at(changelog, number) and not text.endswith("\n\n"):
        text += "\n"
    return Insertion(before_line=number, text=text)


def has_text_at(changelog: Changelog, number: int) -> bool:
    """Tell whether the line with that number exists and is not blank."""
    return 0 <= number < len(changelog.lines) and bool(changelog.lines[number].strip())


def apply_insertions(changelog: Changelog, insertions: list[Insertion]) -> str:
    """Return the changelog's text with the insertions made, in the file's own line endings."""
    texts_by_line: dict[int, list[str]] = defaultdict(list)
    for insertion in insertions:
        texts_by_line[insertion.before_line].append(insertion.text)

    lines = list(changelog.lines)
    newline = changelog.newline
    for number, texts in texts_by_line.items():
        text = "".join(texts)
        if len(texts) > 1:
            # Two insertions at one place may each bring a blank line above a heading. Keep one.
            text = re.sub(r"\n\n\n(?=#|.*\n[-=~^]{3})", "\n\n", text)
        text = text.replace("\n", newline)
        if number < len(lines):
            lines[number] = text + lines[number]
        else:
            if changelog.lines and not changelog.lines[-1].endswith(("\n", "\r")):
                lines.append(newline)
            lines.append(text)
    return changelog.bom + "".join(lines)


def _place_among_releases(changelog: Changelog, version: Version | None) -> int:
    """Return the number of the line before which the version keeps the file's order."""
    versions = list(changelog.versions.values())
    is_oldest_first = len(versions) > 1 and all(a <= b for a, b in pairwise(versions))
    for release, other in changelog.versions.items():
        if is_oldest_first:
            goes_above = version is not None and version < other
        else:
            goes_above = version is None or version > other
        if goes_above:
            return release.start
    return _skip_blank_lines(changelog, changelog.releases[-1].node.end)


def place_of_first_release(changelog: Changelog, marker: str) -> int:
    """Return the number of the line before which a release goes in a file that has none."""
    for number, line in enumerate(changelog.lines):
        if _MARKER.match(line.strip()) or (marker and line.strip() == marker):
            return _skip_blank_lines(changelog, number + 1)

    # After the file's title, a heading with a digit may be a release that was not understood.
    for heading in changelog.headings[1:]:
        if re.search(r"\d", heading.text):
            return heading.start

    prose = [block.text for block in changelog.blocks if not _NOT_PROSE.match(block.text)]
    versions_mentioned = {version for text in prose for version in _VERSION_IN_PROSE.findall(text)}
    if len(versions_mentioned) > 2 or any(map(_VERSION_AS_TITLE.match, prose)):
        raise UsageError(
            "The changelog seems to list releases, but none has a heading that tftool can read.",
            "Put the line `<!-- version list -->` where new ones go, or give another --file.",
        )
    return changelog.footer_start


def _skip_blank_lines(changelog: Changelog, number: int) -> int:
    while number < len(changelog.lines) and not changelog.lines[number].strip():
        number += 1
    return number
