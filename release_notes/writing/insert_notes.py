"""Put a release's notes into the text of a changelog."""

import re

from packaging.version import Version

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.insert import has_text_at, insert_release, release_unreleased
from tftool.release_notes.changelog.merge import GroupTitles, merge_release
from tftool.release_notes.changelog.outline import OutlineNode, split_lines
from tftool.release_notes.model import Notes
from tftool.release_notes.styles.choose import NO_CHANGES, ReleaseRenderer

_NO_CHANGES_LINE = re.compile(rf"{NO_CHANGES}( since \S+)?\.")


def write_release(
    changelog: Changelog,
    notes: Notes,
    *,
    renderer: ReleaseRenderer,
    section: ReleaseSection | None,
    marker: str,
) -> tuple[str, str]:
    """Return the new text of the whole changelog, and the text of the release's section in it.

    `section` is the existing section to add to, if there is one. `marker` is the line below
    which the project wants its first release, or "".
    """
    version = Version(notes.version) if notes.version else None
    style = renderer.writer.style
    has_content = notes.entries or (section and section.node.children)
    release_text = renderer.render(notes, is_empty=not has_content)

    # With no section to add to, insert the release whole.
    if section is None:
        if not changelog.text.strip() and style.preamble:
            preamble = style.preamble.replace("\n", changelog.newline)
            changelog = Changelog(preamble, changelog.syntax)
        return insert_release(changelog, version, release_text, marker), release_text

    # A line such as "Released 2026-01-02" goes with the heading, so keep it out of the merge.
    byline = style.byline(notes)
    if byline:
        release_text = release_text.replace(f"\n{byline}", "", 1)

    # If the section is "Unreleased", put the release's heading above its entries.
    if version and not section.title.version:
        heading = _heading_of(Changelog(release_text, changelog.syntax), version)
        if byline:
            heading += f"\n{byline}"
        changelog = Changelog(release_unreleased(changelog, section, heading), changelog.syntax)
        section = _first(changelog.sections_of(version), version)

    # A release that gains entries must stop saying "No significant changes."
    if notes.entries and (remark := no_changes_remark(section)):
        start = remark.start if has_text_at(changelog, remark.start - 1) else remark.start - 1
        lines = changelog.lines[:start] + changelog.lines[remark.end :]
        changelog = changelog.with_lines(lines)
        section = _same_release(changelog, section)

    titles = GroupTitles(
        sections=list(style.sections.values()),
        components={name for entry in notes.entries for name in entry.component},
        components_as_headings=style.components_as_headings,
    )
    merged = Changelog(merge_release(changelog, section, release_text, titles), changelog.syntax)
    return merged.text, merged.source(_same_release(merged, section).node)


def no_changes_remark(section: ReleaseSection) -> OutlineNode | None:
    """Return the line "No significant changes." with which the release begins, if it has one."""
    body = [node for node in section.node.children if node.text != section.title.byline]
    if body and not body[0].children and _NO_CHANGES_LINE.fullmatch(body[0].text):
        return body[0]
    return None


def _heading_of(rendered: Changelog, version: Version) -> str:
    """Return the text of a rendered release, up to the end of its heading."""
    heading = _first(rendered.releases, version).node
    return "".join(split_lines(rendered.text)[: heading.body_start])


def _same_release(changelog: Changelog, section: ReleaseSection) -> ReleaseSection:
    """Find a release again, after lines below its heading have changed."""
    found = [release for release in changelog.releases if release.start == section.start]
    return _first(found, section.title.parsed_version)


def _first(found: list[ReleaseSection], version: Version | None) -> ReleaseSection:
    if not found:
        raise UsageError(
            f"Nothing was written, because the heading for {version or 'the unreleased changes'} "
            "would not be read as a release.",
            "Give the headings of all releases one level, or choose another --style.",
        )
    return found[0]
