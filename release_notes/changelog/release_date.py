"""Give a section that says "unreleased" the date of its release."""

import datetime

from tftool.release_notes.changelog.dates import find_date, format_date_like, is_ambiguous
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.titles import NO_DATE_YET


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
