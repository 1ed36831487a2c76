"""Notes the values that changed lines work with, so that the search varies those first."""

from __future__ import annotations

import linecache
import re
from functools import lru_cache
from itertools import islice
from types import FrameType

_MOST_VALUES, _MOST_ITEMS, _LONGEST = 24, 3, 120


class SeenValues:
    """The texts and numbers of one program."""

    def __init__(self) -> None:
        self.texts: dict[str, None] = {}
        """A text stands for itself, and a number for its literal."""

    def note(self, frame: FrameType) -> None:
        """Take in the variables, and the attributes of `self`, that a line names."""
        variables = frame.f_locals
        try:  # without running any of the wheel's code
            attributes = object.__getattribute__(variables.get("self"), "__dict__")
        except AttributeError:
            attributes = {}
        for word in _words_at(frame.f_code.co_filename, frame.f_lineno):
            self._add(variables.get(word, attributes.get(word)), depth=2)

    def _add(self, value: object, depth: int) -> None:
        if len(self.texts) >= _MOST_VALUES:
            return
        if type(value) is str or type(value) is float or (type(value) is int and abs(value) < 1e15):
            self.texts[str(value)[:_LONGEST]] = None
        elif type(value) is bytes:
            self.texts[value[:_LONGEST].decode("latin-1")] = None
        elif depth and (type(value) is list or type(value) is tuple or type(value) is dict):
            for each in islice(value.items() if type(value) is dict else value, _MOST_ITEMS):
                self._add(each, depth - 1)


@lru_cache(maxsize=None)
def _words_at(file: str, line: int) -> list[str]:
    return re.findall(r"[^\W\d]\w*", linecache.getline(file, line))
