"""Measuring text in the packaged font, so that no result depends on the machine's fonts."""

import unicodedata
from functools import cache
from importlib import resources
from typing import Any

from fontTools.ttLib import TTFont

FAMILY = "Arimo"
LINE_HEIGHT, ASCENT = 1.2, 0.947
"""In ems. The second is from the top of a line to its baseline."""


def font_files() -> list[str]:
    """The upright one first."""
    files = map(str, (resources.files("fontpkg_arimo") / "files").iterdir())
    return sorted(files, key=lambda name: "Italic" in name.rpartition("/")[2])


def text_width(text: str, size: float, is_bold: bool = False) -> float:
    return size * sum(_advance(character, is_bold) for character in text)


def lacks(character: str) -> bool:
    return ord(character) not in _characters() and not character.isspace()


@cache
def _font() -> TTFont:
    return TTFont(font_files()[0], lazy=True)


@cache
def _characters() -> dict[int, str]:
    return dict(_font().getBestCmap())


@cache
def _glyphs(is_bold: bool) -> Any:
    return _font().getGlyphSet(location={"wght": 700} if is_bold else None)


@cache
def _advance(character: str, is_bold: bool) -> float:
    if name := _characters().get(ord(character)):
        return float(_glyphs(is_bold)[name].width / _font()["head"].unitsPerEm)
    # Some other font will draw it, most likely in a square.
    return 0 if unicodedata.combining(character) else 1.05
