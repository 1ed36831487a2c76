"""Find a date in a heading, and write another date the same way."""

import calendar
import datetime
import re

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
_ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


def find_date(text: str) -> re.Match[str] | None:
    """Return a match for the date in the text, with the groups `year`, `month` and `day`."""
    for pattern in _DATES:
        if match := pattern.search(text):
            return match
    return None


def parse_date(match: re.Match[str]) -> datetime.date | None:
    """Return the date that `find_date` matched, or None if no such day exists."""
    month = match["month"].lower()
    try:
        month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        return datetime.date(int(match["year"]), month_number, int(match["day"]))
    except ValueError:
        return None


def format_date_like(example: re.Match[str], date: datetime.date) -> str:
    """Write the date in the format of an example that `find_date` matched."""
    parts = {"year": str(date.year), "month": _format_month_like(example["month"], date.month)}
    if example["month"].isdigit() or example["day"].startswith("0"):
        parts["day"] = f"{date.day:02}"
    else:
        parts["day"] = str(date.day)
    if example.groupdict().get("ordinal"):
        parts["ordinal"] = _ORDINALS.get(date.day, "th")

    # Replace from right to left, so that the positions of the other parts stay valid.
    text = example[0]
    for part in sorted(parts, key=example.start, reverse=True):
        start = example.start(part) - example.start()
        end = example.end(part) - example.start()
        text = text[:start] + parts[part] + text[end:]
    return text


def _format_month_like(example: str, month: int) -> str:
    if example.isdigit():
        return f"{month:02}"
    name = calendar.month_name[month]
    is_abbreviated = len(example) <= 4 and example not in ("May", "June", "July")
    return name[:3] if is_abbreviated else name
