"""Write a new release's heading by putting its version and its date into an older one."""

import re
from dataclasses import dataclass

from tftool.release_notes.changelog.dates import (
    find_date,
    format_date_like,
    is_ambiguous,
    is_english,
)
from tftool.release_notes.changelog.document import Changelog, ReleaseSection
from tftool.release_notes.changelog.titles import read_title
from tftool.release_notes.changelog.update import replace_version
from tftool.release_notes.model import Notes

_DATE_SLOT = "\0"
_LIKE_A_DATE = re.compile(r"(?<![\w.-])(?:(?:19|20)\d\d|\d\d?[/-]\d\d?[/-]\d\d)(?![\d.])")
_USUAL_WORDS = {"version", "release", "released", "published", "date", "on"}


@dataclass(frozen=True)
class Imitator:
    """Writes the heading and the line below it as one earlier release has them."""

    example: ReleaseSection
    changelog: Changelog

    def title(self, notes: Notes) -> str:
        """Return the text of the example's heading, with the new version and date in it."""
        text = replace_version(self._pattern(), self._old_version, notes)
        if old_date := self._old_date():
            text = text.replace(_DATE_SLOT, self._date_like(old_date, notes))
        return text

    def byline(self, notes: Notes) -> str:
        """Return the example's line such as "Released 2026-01-02" with the new date, or else ""."""
        line = self.example.title.byline
        old_date = find_date(line)
        if not old_date or not notes.version:
            return ""
        return line.replace(old_date[0], self._date_like(old_date, notes)) + "\n"

    def unknown_in_title(self, notes: Notes) -> str:
        """Return what the heading has that cannot be known for a new release, or else ""."""
        heading = self.example.title.text
        kept = read_title(self._pattern().replace(_DATE_SLOT, ""))
        without_version = kept.text.replace(self._old_version, "", 1) if kept else ""
        joined = re.search(rf"{re.escape(self._old_version)} ?[/&] ?v?\d", heading)
        if joined or re.search(r"\d\.\d", without_version):
            return f"The heading {heading!r} has a second version, and the new one is not known."
        old_date = self._old_date()
        if old_date and not self._clear_date(old_date) and notes.date.day != notes.date.month:
            return f"No date in the changelog shows whether {old_date[0]} begins with the day."
        return ""

    def date_warning(self) -> str:
        """Return a message if the example spells its date in a way that cannot be copied."""
        title = self.example.title
        old_date = find_date(f"{title.text} {title.byline}")
        if old_date and not is_english(old_date):
            return f"The date is written in digits, because {old_date[0]!r} is not in English."
        if not old_date and _LIKE_A_DATE.search(title.text.replace(self._old_version, "")):
            return f"The heading has no date, because the one in {title.text!r} cannot be read."
        return ""

    @property
    def _old_version(self) -> str:
        return self.example.title.version or ""

    def _old_date(self) -> re.Match[str] | None:
        found = find_date(self.example.node.text)
        is_calendar_version = found and found[0] == self._old_version
        return None if is_calendar_version else found

    def _pattern(self) -> str:
        """Return the example's heading with a slot for its date, which may look like a version."""
        text, old_date = self.example.node.text, self._old_date()

        # Cut off what follows the version and the date, such as that release's code name.
        version_start = text.rfind(self._old_version)
        version_end = version_start + len(self._old_version) if version_start >= 0 else 0
        end = max(version_end, old_date.end() if old_date else 0)
        if closing_markup := re.match(r"[])*`_>]+", text[end:]):
            end += len(closing_markup[0])
        text = text[:end]
        unclosed_brackets = text.count("(") - text.count(")")
        text += ")" * unclosed_brackets

        if old_date:
            text = text[: old_date.start()] + _DATE_SLOT + text[old_date.end() :]
        return self._without_own_name(text)

    def _without_own_name(self, heading: str) -> str:
        """Remove a name that only the example has, as in `1.0 "Bison" (2026-01-02)`."""
        words = _words_between_version_and_date(self.example)
        others = (each for each in self.changelog.releases if each is not self.example)
        if _USUAL_WORDS.issuperset(map(str.lower, words)) or any(
            _words_between_version_and_date(other) == words for other in others
        ):
            return heading
        name = r"[^\w\s(\0]*" + r"\W+".join(words) + r"[^\w\s(),\0]*"
        separator = r"[ :,\u2013\u2014-]+"
        places = (rf"{separator}\({name}\)", rf"(?<=\(){name},? *", separator + name)
        return re.sub("|".join(places), "", heading)

    def _date_like(self, old_date: re.Match[str], notes: Notes) -> str:
        clear = self._clear_date(old_date)
        if is_english(old_date) and (clear or notes.date.day == notes.date.month):
            return format_date_like(clear or old_date, notes.date)
        return str(notes.date)

    def _clear_date(self, old_date: re.Match[str]) -> re.Match[str] | None:
        """Return the date itself, or for one such as 01/02/2026 another that shows the order."""
        if not is_ambiguous(old_date):
            return old_date
        for release in self.changelog.releases:
            other = find_date(f"{release.title.text} {release.title.byline}")
            if other and re.search(r"\b\d\d?[/-]\d\d?[/-]", other[0]) and not is_ambiguous(other):
                return other
        return None


def _words_between_version_and_date(release: ReleaseSection) -> list[str]:
    text = release.title.text
    if not (date := find_date(text)) or not release.title.version:
        return []
    before, _, after = text.partition(date[0])
    if release.title.version in before:
        between = before.partition(release.title.version)[2]
    else:
        between = after.partition(release.title.version)[0].rstrip("vV")
    is_second_version = re.search(r"\d\.\d", between)
    return [] if is_second_version else re.findall(r"\w+", between)
