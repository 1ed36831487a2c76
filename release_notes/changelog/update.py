"""Bring a changelog's existing lines up to date for a release: its headings and their links.

Such a link is `[1.1]: …/compare/v1.0...v1.1`.
"""

import datetime
import re

from tftool.release_notes.changelog.dates import find_date, format_date_like, is_ambiguous
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.insert import Insertion, apply_insertions
from tftool.release_notes.changelog.titles import NO_DATE_YET, parse_version
from tftool.release_notes.model import Notes

_DEFINITION = re.compile(r"\[(?P<prefix>v?)(?P<version>\d[^][\s]*)\]: \S")
_SINCE_LAST_RELEASE = re.compile(
    r"(?:\[unreleased\](?:: |\()|unreleased:? <?)(?P<base>\S*/compare/\S*?)"
    r"(?P<version>\d+(?:\.\d+)+[\w.+-]*?)(?P<dots>\.{2,3})(?P<branch>[A-Za-z][\w/-]*)",
    re.IGNORECASE,
)


def replace_version(text: str, old_version: str, notes: Notes) -> str:
    """Replace the old version with the new one, and move a comparison link on by one release.

    For a new version 1.2, `/compare/v1.0...v1.1` becomes `/compare/v1.1...v1.2`.
    """
    old = re.escape(old_version)
    text = re.sub(rf"(?<![\d.]){old}(?!\.?\d)|(?<=\.\.){old}", notes.version or "", text)
    previous = notes.previous or old_version
    return re.sub(r"(/compare/\D*)\d[^/]*?(?=\.\.)", lambda match: match[1] + previous, text)


def definition_in_section(changelog: Changelog, notes: Notes) -> str:
    """Return the new heading's link definition, if each release has its own below its entries."""
    new = _new_definition(changelog, notes)
    return new.text.strip() if new and _is_in_a_section(changelog, new.before_line) else ""


def with_links_updated(changelog: Changelog, notes: Notes) -> Changelog:
    """Add the release's link to the file's list of them, and make "Unreleased" start from it."""
    new = _new_definition(changelog, notes)
    if new and not _is_in_a_section(changelog, new.before_line):
        changelog = Changelog(apply_insertions(changelog, [new]), changelog.syntax)

    version = parse_version(notes.version or "")
    if not version or not changelog.is_newest(version):
        return changelog
    for number, match in _unreleased_links(changelog):
        if (old := parse_version(match["version"])) and old < version:
            lines = list(changelog.lines)
            start, end = match.span("version")
            lines[number] = f"{match.string[:start]}{notes.version}{match.string[end:]}"
            # An underline must keep up with its heading.
            if re.fullmatch(r"([=~^-])\1{2,}\s*", "".join(lines[number + 1 : number + 2])):
                growth = max(0, len(lines[number]) - len(match.string))
                lines[number + 1] = lines[number + 1][0] * growth + lines[number + 1]
            return changelog.with_lines(lines)
    return changelog


def _unreleased_links(changelog: Changelog) -> list[tuple[int, re.Match[str]]]:
    return [
        (number, match)
        for number, line in enumerate(changelog.lines)
        if "/compare/" in line and (match := _SINCE_LAST_RELEASE.search(line))
    ]


def _new_definition(changelog: Changelog, notes: Notes) -> Insertion | None:
    """Return the definition that the new heading needs, with the line where it belongs."""
    version = parse_version(notes.version or "")
    defined = {
        other: (number, match)
        for number, line in enumerate(changelog.lines)
        if (match := _DEFINITION.match(line)) and (other := parse_version(match["version"]))
    }
    earlier = [other for other in defined if version and other < version]
    if not earlier or version in defined:
        return None

    number, example = defined[max(earlier)]
    text = replace_version(example.string.strip(), example["version"], notes)
    unreleased = next(iter(_unreleased_links(changelog)), None)
    # A first release has nothing to compare with, so its link is no model for the second.
    if unreleased and "/compare/" not in text and len(defined) == 1:
        base, dots = unreleased[1]["base"], unreleased[1]["dots"]
        tag = base.rpartition("/compare/")[2] + str(notes.version)
        text = f"{text.partition(' ')[0]} {base}{notes.previous or example['version']}{dots}{tag}"
    is_oldest_first = len(defined) > 1 and list(defined) == sorted(defined)
    return Insertion(before_line=number + 1 if is_oldest_first else number, text=text + "\n")


def _is_in_a_section(changelog: Changelog, number: int) -> bool:
    releases = changelog.releases
    return bool(releases) and releases[0].start < number < releases[-1].start


def with_release_date(
    changelog: Changelog, section: ReleaseSection, date: datetime.date, byline: str
) -> Changelog:
    """Return the changelog with the date in place of that word, in the heading or below it.

    `byline` is the line that the file's releases have below their heading, or "".
    """
    heading = section.node
    if not NO_DATE_YET.search(heading.text):
        lines = list(changelog.lines)
        number = heading.children[0].start
        lines[number] = (byline.strip() or f"Released {date}") + changelog.newline
        return changelog.with_lines(lines)

    dated = NO_DATE_YET.sub(_spelt_as_usual(changelog, date), heading.text, count=1)
    return with_heading(changelog, section, dated)


def with_heading(changelog: Changelog, section: ReleaseSection, text: str) -> Changelog:
    """Return the changelog with another text in a section's heading."""
    lines, heading = list(changelog.lines), section.node
    for number in heading.own_lines:
        if heading.text in lines[number]:
            lines[number] = lines[number].replace(heading.text, text)
        else:  # an underline or an overline
            lines[number] = lines[number][0] * len(text) + changelog.newline
    return changelog.with_lines(lines)


def _spelt_as_usual(changelog: Changelog, date: datetime.date) -> str:
    for release in changelog.published:
        example = find_date(release.title.text)
        if example and release.title.date and not is_ambiguous(example):
            return format_date_like(example, date)
    return str(date)
