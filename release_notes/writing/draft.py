"""A changelog as it would be after a build, and saving it without losing anyone's text.

The new text is read back, to prove that nothing is lost before any file is touched.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from tftool.errors import UsageError
from tftool.files import read_bytes, write_atomically
from tftool.release_notes.bump import Bump
from tftool.release_notes.changelog.document import MAX_SIZE, Changelog, ReleaseSection
from tftool.release_notes.gather import GatheredChanges
from tftool.release_notes.markup.convert import plain_words
from tftool.release_notes.markup.named_links import without_link_names
from tftool.release_notes.model import Entry, Syntax
from tftool.release_notes.styles.choose import ReleaseRenderer
from tftool.release_notes.writing.existing_entries import WrittenEntries
from tftool.release_notes.writing.insert_notes import no_changes_remark
from tftool.text import shorten

_URL = re.compile(r"""\b[a-z][a-z+]{1,20}://[^\s<>`"'()\[\]]*[^\s<>`"'()\[\].,;:!?*_\\]""")
_WORD = re.compile(r"[^\W_]+")
# What Markdown has no words for: Sphinx's roles and their targets, directives, options and anchors.
_RST_MARKUP = re.compile(
    r":[\w:-]+:(?=`)|(?<=\s)<[^<>`]*>`(?!_)|\.\. [\w-]+::"
    r"|^[ \t]*:caption:|^[ \t]*:(?!caption)[\w-]+:(?!`).*|^[ \t]*\.\. _[^:\n]+:",
    re.MULTILINE,
)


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
    remarks: list[str]
    """What was drafted from plain commits, and what was left out."""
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


def find_losses(
    before: Changelog,
    new_text: str,
    *,
    version: Version | None,
    changes: GatheredChanges,
    renderer: ReleaseRenderer,
) -> list[str]:
    """Return a message for each part of the old text or of a fragment that the new text lacks."""
    is_unchanged = new_text == before.text
    if is_unchanged and not changes.fragments.texts:
        return []
    if before.conflict:  # resolving it later could drop the new entries
        return [before.conflict]
    after = before if is_unchanged else Changelog(new_text, before.syntax)

    losses = [*_lost_lines(before, after, version), *_lost_releases(before, after)]
    if sections := after.sections_of(version):
        losses += _lost_fragments(after, sections, changes, renderer)
    else:
        losses.append(f"The heading for {version or 'Unreleased'} would not be read as a release.")
        if renderer.towncrier:
            losses.append("towncrier's `title_format`, or the template, must give the version.")

    # Name the likely cause first.
    if losses and before.unclosed_block:
        losses.insert(0, before.unclosed_block)
    return losses


def _lost_lines(before: Changelog, after: Changelog, version: Version | None) -> Iterator[str]:
    """Yield a message for the first old line that the new text does not have in its place."""
    replaced: set[int] = set()
    for section in {*before.sections_of(version), *before.sections_of(None)}:
        if remark := no_changes_remark(section):
            replaced.update(remark.own_lines)

    remaining = (line.rstrip("\r\n") for line in after.lines)
    for number, line in enumerate(before.lines):
        if line.strip() and number not in replaced and line.rstrip("\r\n") not in remaining:
            yield f"Line {number + 1} would be lost: {shorten(line.strip(), 80)}"
            return


def _lost_releases(before: Changelog, after: Changelog) -> Iterator[str]:
    """Yield a message for the first old release that is no longer read as one."""
    headings = {release.node.text for release in after.releases}
    for release in before.numbered:
        # A heading such as "Python 3.9" passes for a release only while the file has no real one.
        is_certain = release.title.date or not release.title.product
        if is_certain and release.node.text not in headings:
            yield f"The heading {release.title.text!r} would no longer be read as a release."
            return


def _lost_fragments(
    after: Changelog,
    sections: list[ReleaseSection],
    changes: GatheredChanges,
    renderer: ReleaseRenderer,
) -> Iterator[str]:
    """Yield a message for each fragment of which something is not in the release."""
    entries_by_path: dict[Path, list[Entry]] = defaultdict(list)
    for entry in changes.entries:
        for path in entry.fragments:
            entries_by_path[path].append(entry)
    releases = [WrittenEntries(after, section, renderer.writer) for section in sections]
    release_text = "".join(after.source(section.node) for section in sections)
    is_templated = renderer.towncrier or renderer.template
    release_words = plain_words(release_text) if is_templated else ""

    def written_text(entry: Entry) -> str:
        if renderer.towncrier:
            return entry.text
        if renderer.template:
            return renderer.writer.entry_text(entry, section_title=entry.kind)
        return _text_in_release(entry, releases)

    for path, fragment_text in changes.fragments.texts.items():
        entries = entries_by_path[path]
        texts = list(map(written_text, entries))
        # A template lays an entry out as it likes, so only its words and links are looked for.
        if is_templated and not all(plain_words(text) in release_words for text in texts):
            yield f"The template would not write the whole text of {path}."
        elif not entries or not (is_templated or all(texts)):
            yield f"{path} would not be in the release, under its type and its component."
        elif entries[0].text:  # towncrier's `showcontent = false` asks for the issue alone
            written = " ".join(texts)
            source = entries[0].syntax or after.syntax
            missing = [url for url in _URL.findall(fragment_text) if url not in release_text]
            missing += _missing_words(fragment_text, written, source=source, target=after.syntax)
            if missing:
                yield f"{path} would lose {shorten(missing[0], 80)!r}."


def _text_in_release(entry: Entry, releases: list[WrittenEntries]) -> str:
    """Return the entry as it is written, or "" if it is missing or only under another type."""
    for release in releases:
        for text, parents in release.find(entry):
            has_section = any(node.type == "heading" and node.kind for node in parents)
            if not has_section or any(release.is_section_for(entry, node) for node in parents):
                return text
    return ""


def _missing_words(fragment: str, written: str, *, source: Syntax, target: Syntax) -> list[str]:
    """Return the words of a fragment's file that did not survive being converted and linked."""
    fragment = without_link_names(fragment.replace("\r\n", "\n").replace("\r", "\n"), source)
    if source == "rst" and target == "md":
        fragment = _RST_MARKUP.sub(" ", fragment)
    # reStructuredText joins words with an escaped space, and may wrap an address at any point.
    unspaced = "".join(written.replace("\\ ", "").split())
    words = _WORD.findall(fragment.replace("\\ ", " "))
    return [word for word in words if word not in unspaced]
