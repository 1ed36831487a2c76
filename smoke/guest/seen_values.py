"""Says what a changed line works with, so that the search varies that first."""

from __future__ import annotations

import linecache
import re
from functools import lru_cache
from itertools import islice
from types import FrameType
from typing import Iterator

_MOST_VALUES, _MOST_ITEMS, _LONGEST = 8, 3, 120


def seen_at(frame: FrameType) -> list[str]:
    """Return a line's variables and attributes of `self`, their values, and its quoted words."""
    try:  # without running any of the wheel's code
        attributes = object.__getattribute__(frame.f_locals.get("self"), "__dict__")
    except AttributeError:
        attributes = {}
    variables = {**attributes, **frame.f_locals}
    words, quoted = _words_at(frame.f_code.co_filename, frame.f_lineno)
    names = [each for each in words if each in variables]
    texts = (text for name in names for text in _texts_in(variables[name], depth=2))
    # A very short name would be found in any text.
    return [*(name for name in names if len(name) > 2), *quoted, *islice(texts, _MOST_VALUES)]


def _texts_in(value: object, depth: int) -> Iterator[str]:
    if type(value) is str or type(value) is float or (type(value) is int and abs(value) < 1e15):
        yield str(value)[:_LONGEST].encode(errors="replace").decode()
    elif type(value) is bytes:
        yield value[:_LONGEST].decode("latin-1")
    elif depth and (type(value) is list or type(value) is tuple or type(value) is dict):
        for each in islice(value.items() if type(value) is dict else value, _MOST_ITEMS):
            yield from _texts_in(each, depth - 1)


@lru_cache(maxsize=None)
def _words_at(file: str, number: int) -> tuple[list[str], list[str]]:
    line = linecache.getline(file, number)
    words = set(re.findall(r"[^\W\d]\w*", line)) - {"self"}
    return sorted(words), re.findall(r"""["'](\w{2,})["']""", line)
