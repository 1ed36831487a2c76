"""Measuring text in the packaged font, so that no result depends on the machine's fonts."""

import unicodedata
from functools import cache
from importlib import resources

from PIL import ImageFont

FAMILY = "Arimo"
LINE_HEIGHT, ASCENT = 1.2, 0.947
"""In ems. The second is from the top of a line to its baseline."""

_EM = 2048
"""The font's own units, at which nothing is rounded."""
_NO_GLYPH = "\uffff"


def font_files() -> list[str]:
    """The upright one first."""
    files = map(str, (resources.files("fontpkg_arimo") / "files").iterdir())
    return sorted(files, key=lambda name: "Italic" in name.rpartition("/")[2])


def text_width(text: str, size: float, is_bold: bool = False) -> float:
    return size * sum(_advance(character, is_bold) for character in text)


def lacks(character: str) -> bool:
    return not (character.isascii() or character.isspace()) and _outline(character) == _outline(
        _NO_GLYPH
    )


@cache
def _font(is_bold: bool) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(font_files()[0], _EM, layout_engine=ImageFont.Layout.BASIC)
    font.set_variation_by_axes([700 if is_bold else 400])
    return font


@cache
def _outline(character: str) -> tuple[float, ...]:
    return _font(False).getbbox(character)


@cache
def _advance(character: str, is_bold: bool) -> float:
    if lacks(character):  # some other font will draw it, most likely in a square
        return 0 if unicodedata.combining(character) else 1.05
    return _font(is_bold).getlength(character) / _EM
