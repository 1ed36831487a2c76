"""Keep the links of a changelog's headings up to date, such as `[1.1]: …/compare/v1.0...v1.1`."""

import re

from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.insert import Insertion, apply_insertions, is_newest
from tftool.release_notes.changelog.titles import parse_version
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
    if not version or not is_newest(changelog, version):
        return changelog
    for number, match in _unreleased_links(changelog):
        if (old := parse_version(match["version"])) and old < version:
            lines = list(changelog.lines)
            before, after = (
                match.string[: match.start("version")],
                match.string[match.end("version") :],
            )
            lines[number] = f"{before}{notes.version}{after}"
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
    if not version or version in defined:
        return None
    unreleased = next(iter(_unreleased_links(changelog)), None)
    earlier = [other for other in defined if other < version]
    if not earlier:
        return None

    number, example = defined[max(earlier)]
    text = replace_version(example.string.strip(), example["version"], notes)
    # A first release has nothing to compare with, so its link is no model for the second.
    if unreleased and "/compare/" not in text and len(defined) == 1:
        base, dots = unreleased[1]["base"], unreleased[1]["dots"]
        tag = base.rpartition("/compare/")[2] + str(notes.version)
        text = f"{text.partition(' ')[0]} {base}{notes.previous or example['version']}{dots}{tag}"
    is_oldest_first = len(defined) > 1 and list(defined) == sorted(defined)
    return Insertion(before_line=number + 1 if is_oldest_first else number, text=text + "\n")


def _is_in_a_section(changelog: Changelog, number: int) -> bool:
    return (
        bool(changelog.releases)
        and changelog.releases[0].start < number < changelog.releases[-1].start
    )
