"""The version and the date in a release's heading, however they are spelt."""

import calendar
import datetime
import re
from contextlib import suppress
from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-z]*)\.?"
_DAY = r"(?P<day>\d\d?)(?P<ordinal>[a-z]{2,3})?"
_DATES = [
    re.compile(rf"(?<![\w.]){pattern}(?!\.?\w)", re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        rf"{_MONTH}[ -]{_DAY},?[ -](?P<year>\d{{4}})",
        rf"{_DAY}[ -](?:of )?{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[ -]{_MONTH}[ -]{_DAY}",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>(?:19|20)\d\d)",
        r"(?<=[ (])(?P<year>(?:19|20)\d\d)\.(?P<month>\d\d)\.(?P<day>\d\d)(?=\)|$)",
    )
]
_VERSION = re.compile(
    r"(?<![\w.])v?(?P<version>(?:\d+!)?\d{1,12}(?:\.\d{1,12})+"
    r"(?:[-_.]?(?:alpha|beta|preview|pre|post|dev|rc|a|b|c)(?:[-_.]?\d{1,12})?)*(?:\+[\w.]+)?)(?!\.?\w)"
    r"|(?:^v|^version |^release )(?P<number>\d{1,6})(?![\w.-])",
    re.IGNORECASE,
)
_UNRELEASED = re.compile(
    r"unreleased|not yet released|in development|upcoming|^\W*(next( release| version)?"
    r"|main|master|pending|head|dev|development( version)?|latest changes)\W*$",
    re.IGNORECASE,
)
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)|\]\[[^][]*\]| <[^<>\s]*>`_+|<[^<>]*>|\{#[^{}]*\}")


@dataclass(frozen=True)
class Title:
    text: str
    version: str | None
    date: datetime.date | None
    product: str
    """The words before the version, in lower case."""
    is_plain: bool
    """Whether nothing but a date or a remark in brackets follows the version."""
    is_unreleased: bool
    byline: str = ""
    """The line under the heading, if the date is there."""

    @property
    def order(self) -> Version | None:
        return parse_version(self.version or "")


def parse_version(text: str) -> Version | None:
    with suppress(InvalidVersion):
        return Version(text)
    return None


def read_title(heading: str) -> Title | None:
    """None for a heading that cannot be a release's."""
    text = " ".join(re.sub(r"[][`*\\]", "", _LINK_TARGET.sub("", heading[:500])).split())
    dated = find_date(text)
    rest = text.replace(dated[0], "", 1) if dated else text
    if dated and "." in dated[0] and not _VERSION.search(rest):
        dated, rest = None, text  # a version by the calendar
    is_unreleased = bool(_UNRELEASED.search(text))
    if not (match := _VERSION.search(rest)):
        is_section = is_unreleased and len(text.split()) <= 4
        return Title(text, None, None, "", True, True) if is_section else None
    words = re.findall(r"[^\W\d]\w*", rest[: match.start()].casefold())
    if len(words) > 4:
        return None
    is_plain = not re.match(r"\s*\w", rest[match.end() :])
    version = match["version"] or match["number"]
    return Title(
        text, version, (dated and _date(dated)) or None, " ".join(words), is_plain, is_unreleased
    )


def with_byline(title: Title, text: str) -> Title:
    """A line under the heading, such as "Released 2024-01-02" or "Unreleased", adds to it."""
    if title.date or len(text.split()) > 6:
        return title
    if dated := find_date(text):
        return replace(title, date=_date(dated), byline=text)
    return (
        replace(title, is_unreleased=True) if text.strip("*_.").lower() == "unreleased" else title
    )


def find_date(text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(text) for pattern in _DATES)), None)


def _date(match: re.Match[str]) -> datetime.date | None:
    month = match["month"].lower()
    with suppress(ValueError):
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        return datetime.date(int(match["year"]), number, int(match["day"]))
    return None


def spell_like(example: re.Match[str], date: datetime.date) -> str:
    """The date, written as the one that `find_date` found is."""
    is_numeric, name = example["month"].isdigit(), calendar.month_name[date.month]
    is_short = len(example["month"]) <= 4 and example["month"] not in ("May", "June", "July")
    parts = {
        "year": str(date.year),
        "month": f"{date.month:02}" if is_numeric else name[:3] if is_short else name,
        "day": f"{date.day:02}" if is_numeric or example["day"][0] == "0" else str(date.day),
    }
    if example.groupdict().get("ordinal"):
        parts["ordinal"] = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(
            date.day, "th"
        )
    text = example[0]
    for part in sorted(parts, key=example.start, reverse=True):
        start, end = (offset - example.start() for offset in example.span(part))
        text = text[:start] + parts[part] + text[end:]
    return text
