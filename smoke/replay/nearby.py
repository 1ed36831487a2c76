"""Values that lie near another one. They take words and numbers from the changed code."""

import ast
import json
import random
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from keyword import iskeyword
from typing import Any

from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.spans import Span, length_of, with_items

_TOKEN = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_NOT_ASCII = ("é", "\u200d", "\u0301", "\u0661", "\U00017000")
"""A letter, a joiner, an accent, a digit, and a character that has no name."""
_AWKWARD = (*" \n\t\a./\\:,;-_'\"#$%&*+?@=!|~^()[]{}<>0aA", "\r\n", *_NOT_ASCII)
_NUMBERS = (0, 1, -1, 2, 3, 10, 100, 1000, 0.5)
_SPELLINGS = ("{}.0", "{}.5", "-{}", "+{}", "0{}", "{}0", "{}000", "{}e1", "0", "1", "99")
"""What takes the place of a number inside a text."""
_LONGEST_TEXT = 2000
_SLIPS: tuple[Callable[[str], str], ...] = (
    *(each.format for each in ("", "{} ", " {}", "{}\n", "{0}{0}", "{0} {0}", "{}/", "{}%", "{}é")),
    *(str.upper, str.lower, str.title, lambda text: text[1:], lambda text: text[:-1]),
)
"""The ways in which users' texts most often differ from those of a test."""


class NearbyValues:
    """Each value is returned as source."""

    def __init__(self, changes: Changes, chance: random.Random) -> None:
        self._chance = chance
        constants = [*changes.constants * 3, *changes.nearby_constants]
        self._numbers = [each for each in constants if isinstance(each, int | float)]
        texts = [as_text(each) for each in constants if isinstance(each, str | bytes)]
        short = [each for each in texts if 0 < len(each) <= 20]
        self.names = [each for each in dict.fromkeys(short) if _is_a_name(each)]
        """The strings in the changed code that could be keywords."""
        self._words = [*short * 3, *(word for t in texts for word in _TOKEN.findall(t[:200]))]

    def with_a_slip(self, value: str | bytes, part: str) -> str:
        """Return a text that users could well have, in which a part is a little different."""
        return _like(value, as_text(value).replace(part, self._chance.choice(_SLIPS)(part), 1))

    def with_another_part(self, value: str | bytes, part: str) -> str:
        """Return a text in which a part is varied at each place where it stands."""
        text = as_text(value)
        return _like(value, text.replace(part, self._near_text(part, [text])))

    def without_an_entry(self, value: str | bytes) -> str | None:
        """Return JSON without one of its keys, or another text without one of its lines."""
        text, keys = as_text(value), list[str]()
        with suppress(ValueError, RecursionError):
            json.loads(text, object_hook=keys.extend)
            if keys:
                lost = self._choose_by_words(keys)
                kept = json.loads(text, object_hook=lambda e: {k: e[k] for k in e if k != lost})
                return _like(value, json.dumps(kept))
        if len(lines := text.splitlines(keepends=True)) < 2:
            return None
        lines.remove(self._choose_by_words(lines))
        return _like(value, "".join(lines))

    def _choose_by_words(self, texts: Sequence[str]) -> str:
        """Prefer a text with a name that the changed code has."""
        named = [each for each in texts if not set(self.names).isdisjoint(re.findall(r"\w+", each))]
        return self._chance.choice(self._chance.choice([named or texts, texts]))

    def near(self, span: Span, source: str, known: Sequence[Any]) -> str | None:
        """Return a value of the same kind, if that can be varied."""
        chance, value = self._chance, span.value
        if isinstance(value, bool):
            return ascii(not value)
        if isinstance(value, int | float):
            steps = [
                value + 1,
                value - 1,
                -value,
                value * 2,
                value | 1 << chance.randrange(16) if isinstance(value, int) else value / 3,
            ]
            return ascii(type(value)(chance.choice([*_NUMBERS, *steps, *self._numbers[:10]])))
        if isinstance(value, str | bytes):
            others = [as_text(each) for each in known if isinstance(each, str | bytes)]
            return _like(value, self._near_text(as_text(value), others or [as_text(value)]))
        if isinstance(span.node, ast.Lambda):
            head = source[: len(source) - len(ast.unparse(span.node.body))]
            return (
                f"{head}({source.removeprefix(head)}, None)[1]"  # a callback that returns nothing
            )
        if items := list(range(length_of(span))):
            one = chance.choice(items)
            choices = (items[:0], [one], [*items, one], items[::-1], items[:one] + items[one + 1 :])
            return with_items(span, chance.choice(choices))
        return None

    def _near_text(self, text: str, others: Sequence[str]) -> str:
        chance, tokens = self._chance, _TOKEN.findall(text)
        if "\n" in text.strip() and chance.random() < 0.3:
            return self._with_another_line(text, chance.choice(others))
        if (numbers := list(re.finditer(r"\d+", text[:_LONGEST_TEXT]))) and chance.random() < 0.12:
            found = chance.choice(numbers)
            number = chance.choice(_SPELLINGS).format(found[0])
            return text[: found.start()] + number + text[found.end() :]
        start = chance.choice([0, len(tokens), *[chance.randint(0, len(tokens))] * 4])
        end = chance.choice([start, start, start + 1, start + 1, start + 3, len(tokens)])
        other = _TOKEN.findall(chance.choice(others))
        cut = chance.randint(0, len(other))
        word = chance.choice(self._words or _AWKWARD)
        middle = chance.choice(
            [
                "",
                *[word] * 3,
                f"{word} {chance.choice(self._words or _AWKWARD)}",
                *[chance.choice(_AWKWARD if text.isascii() else _NOT_ASCII + _AWKWARD[:5])] * 3,
                "".join(other[cut : cut + chance.choice((1, 2, 4, 100))]),
                "".join(tokens[start:end] * 2),
                "".join(tokens[start:end]).swapcase(),
            ]
        )
        if chance.random() < (0.2 if text.isidentifier() else 0.05):
            return word if text.isidentifier() else middle
        return "".join([*tokens[:start], middle, *tokens[end:]])

    def _with_another_line(self, text: str, other: str) -> str:
        """Most texts of several lines are code or markup, in which a whole line keeps its sense."""
        lines, chance = text.split("\n"), self._chance
        place = chance.randrange(len(lines))
        indent = lines[place].removesuffix(lines[place].lstrip())
        line = indent + chance.choice(other.split("\n")).lstrip()
        return "\n".join([*lines[:place], line, *lines[place + chance.randint(0, 1) :]])


def _is_a_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and not iskeyword(text)


def _like(value: str | bytes, text: str) -> str:
    text = text[:_LONGEST_TEXT]
    return ascii(text if isinstance(value, str) else text.encode("latin-1", "ignore"))


def as_text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")
