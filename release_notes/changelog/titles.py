"""Read the version and the date in a release's heading, however they are spelt."""

import datetime
import re
from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

from tftool.release_notes.changelog.dates import find_date, parse_date

_VERSION = re.compile(
    r"(?<![\w.])v?(?P<version>(?:\d+!)?\d{1,12}(?:\.\d{1,12})+"
    r"(?:[-_.]?(?:alpha|beta|preview|pre|post|dev|rc|a|b|c)(?:[-_.]?\d{1,12})?)*(?:\+[\w.]+)?)(?!\.?\w)"
    r"|(?:^v|^version |^release )(?P<number>\d{1,6})(?![\w.-])",
    re.IGNORECASE,
)
NO_DATE_YET = re.compile(
    r"unreleased|not (yet )?released( yet)?|to be released|upcoming|\b(tb[ad]|wip)\b"
    r"|(still |currently |work )?\b(in|under) (development|progress)( version)?(?! ?\w)",
    re.IGNORECASE,
)
_OPEN_SECTION = re.compile(
    r"\W*(v?next( release| version)?|main|master|trunk|pending( release)?|head|v?x\.[xy](\.[xz])?"
    r"|dev|development( version)?|latest changes|(changes )?since (the )?last release)\W*",
    re.IGNORECASE,
)
_SINCE = re.compile(r"(?i)\b(since|after|post)[ -]((version|release) )?$")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)|\]\[[^][]*\]| <[^<>\s]*>`_+|<[^<>]*>|\{#[^{}]*\}")


@dataclass(frozen=True)
class Title:
    """Holds what a release's heading says."""

    text: str
    """The heading without its markup."""
    version: str | None
    """The version as it is spelt there. A heading such as "Unreleased" has none."""
    date: datetime.date | None
    product: str
    """The words before the version, in lower case."""
    is_plain: bool
    """Whether nothing but a date or a remark in brackets follows the version."""
    is_unreleased: bool
    byline: str = ""
    """The line under the heading, if the date is there: "Released 2024-01-02"."""

    @property
    def parsed_version(self) -> Version | None:
        return parse_version(self.version or "")

    @property
    def is_in_development(self) -> bool:
        """Whether it names a version such as 1.1-dev, and no date."""
        return bool(self.parsed_version and self.parsed_version.is_devrelease and not self.date)


def parse_version(text: str) -> Version | None:
    """Return the version that the text spells, or None if it is not a valid version."""
    try:
        return Version(text)
    except InvalidVersion:
        return None


def read_title(heading: str) -> Title | None:
    """Parse a release's heading. Return None if the heading cannot be that of a release."""
    text = _without_markup(heading[:500])
    name = re.sub(r"(?<=\w) *\(.*\)", "", text)  # without a remark in brackets
    is_unreleased = bool(NO_DATE_YET.search(text) or _OPEN_SECTION.fullmatch(name))

    # Take the date out first, because 24.12.2020 also looks like a version.
    date_match = find_date(text)
    rest = text.replace(date_match[0], "", 1) if date_match else text
    if date_match and "." in date_match[0] and not _VERSION.search(rest):
        # The heading has no other version, so this is a calendar version such as 2024.01.15.
        date_match = None
        rest = text

    version_match = _VERSION.search(rest)
    if version_match and _SINCE.search(rest[: version_match.start()]):
        # "Changes since 1.0" names the release before it.
        version_match, is_unreleased = None, not date_match
    if not version_match:
        if is_unreleased and len(name.split()) <= 4:
            return Title(
                text=text, version=None, date=None, product="", is_plain=True, is_unreleased=True
            )
        return None

    words_before = re.findall(r"[^\W\d]\w*", rest[: version_match.start()].casefold())
    if len(words_before) > 4:
        return None  # a sentence that mentions a version
    return Title(
        text=text,
        version=version_match["version"] or version_match["number"],
        date=parse_date(date_match) if date_match else None,
        product=" ".join(words_before),
        is_plain=not re.match(r"(?i)\s*(?!release notes$)\w", rest[version_match.end() :]),
        is_unreleased=is_unreleased,
    )


def with_byline(title: Title, line: str) -> Title:
    """Return the title, completed with what the line under its heading says.

    That line may give the date, as in "Released 2024-01-02", or say "Unreleased".
    """
    if title.date or len(line.split()) > 6:
        return title
    if date_match := find_date(line):
        return replace(title, date=parse_date(date_match), byline=line)
    if line.strip("*_.").lower() == "unreleased":
        return replace(title, is_unreleased=True)
    return title


def _without_markup(heading: str) -> str:
    text = _LINK_TARGET.sub("", heading)
    text = re.sub(r"[][`*\\]", "", text)
    return " ".join(text.split())
