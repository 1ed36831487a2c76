"""Write a new release's heading by putting its version and its date into an older one."""

import re

from tftool.release_notes.changelog.dates import find_date, format_date_like
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.model import Notes

_DATE_SLOT = "\0"


def title_like(example: ReleaseSection, notes: Notes) -> str:
    """Return the text of the example's heading, with the new version and date in it."""
    text = example.node.text
    old_version = example.title.version or ""
    old_date = find_date(text) if example.title.date else None

    # Cut off what follows the version and the date, such as that release's code name.
    version_end = text.rindex(old_version) + len(old_version) if old_version in text else 0
    date_end = old_date.end() if old_date else 0
    end = max(version_end, date_end)
    if closing_markup := re.match(r"[])*`_>]+", text[end:]):
        end += len(closing_markup[0])
    text = text[:end]
    unclosed_brackets = text.count("(") - text.count(")")
    text += ")" * unclosed_brackets

    if not old_date:
        return _replace_version(text, old_version, notes)
    # Keep the date out while the version is replaced, since its digits may look like the version.
    text = text[: old_date.start()] + _DATE_SLOT + text[old_date.end() :]
    text = _replace_version(text, old_version, notes)
    return text.replace(_DATE_SLOT, format_date_like(old_date, notes.date))


def byline_like(example: ReleaseSection, notes: Notes) -> str:
    """Return the example's line such as "Released 2026-01-02" with the new date, or else ""."""
    line = example.title.byline
    old_date = find_date(line)
    if not old_date or not notes.version:
        return ""
    return line.replace(old_date[0], format_date_like(old_date, notes.date)) + "\n"


def link_definition_like(changelog: Changelog, example: ReleaseSection, notes: Notes) -> str:
    """Return the link definition that a heading such as `[1.2.0]` needs, or else "".

    None is needed if the example has none, or if the file already has the new version's.
    """
    old_version = example.title.version or ""
    old_labels = (f"[{old_version}]: ", f"[v{old_version}]: ")
    old_definition = next((line for line in changelog.lines if line.startswith(old_labels)), None)
    if not old_definition or not notes.version:
        return ""
    definition = _replace_version(old_definition.strip(), old_version, notes)
    label = definition.partition(" ")[0]
    is_defined = any(line.startswith(label) for line in changelog.lines)
    return "" if is_defined else definition


def _replace_version(text: str, old_version: str, notes: Notes) -> str:
    """Replace the old version with the new one, and move a comparison link on by one release.

    For a new version 1.2, `/compare/v1.0...v1.1` becomes `/compare/v1.1...v1.2`.
    """
    old = re.escape(old_version)
    text = re.sub(rf"(?<![\d.]){old}(?!\.?\d)|(?<=\.\.\.){old}", notes.version or "", text)
    previous = notes.previous or old_version
    return re.sub(r"(/compare/\D*)\d[^/]*?(?=\.\.\.)", lambda match: match[1] + previous, text)
