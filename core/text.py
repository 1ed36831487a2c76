"""Making text from wheels, tests and tools fit to show."""

import difflib
import re
import textwrap
from collections.abc import Iterable, Sequence

from tftool.masking import mask

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Make text safe to show: it holds no secret, and cannot act on a terminal."""
    return mask(without_controls(text))


def without_controls(text: str) -> str:
    """Drop colours, and spell out control characters."""
    plain = _COLOUR.sub("", text.replace("\r\n", "\n"))
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], plain)


def last_lines(text: str, count: int = 40) -> str:
    """Return the end of a text, with a mark where it was cut."""
    lines = text.strip("\n").rstrip().split("\n")
    return "\n".join(lines if len(lines) <= count else ["[…]", *lines[-count:]])


def shorten(text: str, limit: int = 300) -> str:
    """Cut a text to `limit` characters, ending in an ellipsis."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 file" or "2 files"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(items: Sequence[str], count: int = 3) -> str:
    """List the first few items, and say how many more there are."""
    rest = f" and {len(items) - count:,} more" if len(items) > count else ""
    return ", ".join(items[:count]) + rest


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a hint that names the nearest valid choice, or all of them if none is near."""
    choices = sorted(choices)
    if nearest := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(choices)}." if choices else ""


def wrap(paragraph: str, width: int) -> str:
    """Break each line of a paragraph at spaces. An item of a list keeps its indent."""
    indent = "  " if paragraph.startswith("- ") else ""
    wrapper = textwrap.TextWrapper(width, subsequent_indent=indent, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, paragraph.split("\n")))
