"""Put a release's notes into the text of a changelog."""

import re

from packaging.version import Version

from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.insert import insert_release, release_unreleased
from tftool.release_notes.changelog.merge import merge_release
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
    has_content = notes.entries or (section and section.node.children)
    release_text = renderer.render(notes, is_empty=not has_content)

    # With no section to add to, insert the release whole.
    if section is None:
        if not changelog.text.strip() and renderer.preamble:
            preamble = renderer.preamble.replace("\n", changelog.newline)
            changelog = Changelog(preamble, changelog.syntax)
        return insert_release(changelog, version, release_text, marker), release_text

    # A line such as "Released 2026-01-02" goes with the heading, so keep it out of the merge.
    byline = renderer.writer.style.byline(notes)
    if byline:
        release_text = release_text.replace(f"\n{byline}", "", 1)

    # If the section is "Unreleased", put the release's heading above its entries.
    if version and not section.title.version:
        heading = _heading_of(Changelog(release_text, changelog.syntax))
        if byline:
            heading += f"\n{byline}"
        changelog = Changelog(release_unreleased(changelog, section, heading), changelog.syntax)
        section = changelog.sections_of(version)[0]

    # A release that gains entries must stop saying "No significant changes."
    body = section.node.children
    if body and _NO_CHANGES_LINE.fullmatch(body[0].text):
        blank_line_above = body[0].start - 1
        lines = changelog.lines[:blank_line_above] + changelog.lines[body[0].end :]
        changelog = Changelog(changelog.bom + "".join(lines), changelog.syntax)
        section = _release_at(changelog, section.start)

    merged = Changelog(merge_release(changelog, section, release_text), changelog.syntax)
    return merged.text, merged.source(_release_at(merged, section.start).node)


def _heading_of(rendered: Changelog) -> str:
    """Return the text of a rendered release, up to the end of its heading."""
    heading = rendered.releases[0].node
    return "".join(rendered.text.splitlines(keepends=True)[: heading.body_start])


def _release_at(changelog: Changelog, start: int) -> ReleaseSection:
    return next(release for release in changelog.releases if release.start == start)
