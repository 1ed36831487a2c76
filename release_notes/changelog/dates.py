"""Find a date in a heading, and write another date the same way."""

import calendar
import datetime
import re
from collections.abc import Sequence

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-z]*)\.?"
_DAY = r"(?P<day>\d\d?)(?P<ordinal>[a-z]{2,3})?"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
_ONLY_A_DAY = r"(?P<day>1[3-9]|2\d|3[01])"
_DATES = [
    re.compile(
        rf"(?<![\w.])(?:(?P<weekday>{_WEEKDAY})\.?,? )?{pattern}"
        rf"(?:,? \(?(?P<weekday_after>{_WEEKDAY}))?(?!\.?\w)",
        re.IGNORECASE,
    )
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        rf"{_MONTH}[ -]{_DAY},?[ -](?P<year>\d{{4}})",
        rf"{_DAY}\.?[ -](?:of )?{_MONTH},?[ -](?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[ -]{_MONTH}[ -]{_DAY}",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        r"(?<=[ (])(?P<year>20\d\d)(?P<month>0\d|1[0-2])(?P<day>[0-3]\d)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>(?:19|20)\d\d)",
        r"(?<=[ (])(?P<year>(?:19|20)\d\d)\.(?P<month>\d\d)\.(?P<day>\d\d)(?=\)|$)",
        rf"{_ONLY_A_DAY}[-/](?P<month>\d\d?)[-/](?P<year>\d{{4}})",
        rf"(?P<month>\d\d?)[-/]{_ONLY_A_DAY}[-/](?P<year>\d{{4}})",
        r"(?P<day>\d\d?)(?P<either_order>[-/])(?P<month>\d\d?)[-/](?P<year>\d{4})",
        rf"{_MONTH},? (?P<year>(?:19|20)\d\d)",
    )
]
_ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


def find_date(text: str) -> re.Match[str] | None:
    """Return a match for the date in the text, with groups such as `year` and `month`."""
    for pattern in _DATES:
        if match := pattern.search(text):
            return match
    return None


def is_ambiguous(match: re.Match[str]) -> bool:
    """Tell whether the date is one such as 01/02/2026, whose day and month may be swapped."""
    return "either_order" in match.groupdict()


def is_english(match: re.Match[str]) -> bool:
    """Tell whether the date's month is a number or an English name, which may be shortened."""
    month = match["month"].title()
    return month.isdigit() or month in (*calendar.month_name, *calendar.month_abbr, "Sept")


def parse_date(match: re.Match[str]) -> datetime.date | None:
    """Return the date that `find_date` matched, or None if it names no certain day."""
    if "day" not in match.groupdict():
        return None
    if is_ambiguous(match) and int(match["day"]) != int(match["month"]):
        return None
    month = match["month"].lower()
    try:
        month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        return datetime.date(int(match["year"]), month_number, int(match["day"]))
    except ValueError:
        return None


def format_date_like(example: re.Match[str], date: datetime.date) -> str:
    """Write the date in the format of an example that `find_date` matched."""
    old = {part: text for part, text in example.groupdict().items() if text}
    numbers = [old[part] for part in ("month", "day") if old.get(part, "").isdigit()]
    if old["month"].isdigit():
        digits = min(map(len, numbers))
    else:
        digits = 2 if old.get("day", "").startswith("0") else 1

    new = {
        "year": str(date.year),
        "month": f"{date.month:0{digits}}",
        "day": f"{date.day:0{digits}}",
        "ordinal": _ORDINALS.get(date.day, "th"),
    }
    if not old["month"].isdigit():
        new["month"] = _name_like(old["month"], list(calendar.month_name), date.month)
    for part in ("weekday", "weekday_after"):
        new[part] = _name_like(old.get(part, ""), list(calendar.day_name), date.weekday())

    # Replace from right to left, so that the positions of the other parts stay valid.
    text = example[0]
    for part in sorted(old.keys() & new.keys(), key=example.start, reverse=True):
        start = example.start(part) - example.start()
        end = example.end(part) - example.start()
        text = text[:start] + new[part] + text[end:]
    return text


def _name_like(example: str, names: Sequence[str], index: int) -> str:
    """Return the name of a month or a weekday, abbreviated and in the case of the example."""
    name = names[index] if example.title() in names else names[index][:3]
    if example.isupper():
        return name.upper()
    return name.lower() if example.islower() else name
