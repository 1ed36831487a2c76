"""Measure text in the packaged font, so that no result depends on the machine's fonts."""

import unicodedata
from functools import cache
from importlib import resources

from PIL import ImageFont

FAMILY = "Arimo"
LINE_HEIGHT = 1.2
"""The height of a line of text, in ems."""
ASCENT = 0.947
"""The distance from the top of a line to its baseline, in ems."""

_EM = 2048
"""The font's own units per em. Text that is measured at this size is not rounded."""
_NO_GLYPH = "\uffff"


def font_files() -> list[str]:
    """Return the paths of the packaged font's files, with the upright one first."""
    files = map(str, (resources.files("fontpkg_arimo") / "files").iterdir())
    return sorted(files, key=lambda name: "Italic" in name.rpartition("/")[2])


def text_width(text: str, size: float, is_bold: bool = False) -> float:
    """Return the width of one line of text, in the same unit as the font size."""
    return size * sum(_advance(character, is_bold) for character in text)


def lacks(character: str) -> bool:
    """Return whether the packaged font has no glyph for the character."""
    if character.isascii() or character.isspace():
        return False
    return _glyph_bounds(character) == _glyph_bounds(_NO_GLYPH)


@cache
def _font(is_bold: bool) -> ImageFont.FreeTypeFont:
    font = ImageFont.truetype(font_files()[0], _EM, layout_engine=ImageFont.Layout.BASIC)
    font.set_variation_by_axes([700 if is_bold else 400])
    return font


@cache
def _glyph_bounds(character: str) -> tuple[float, ...]:
    return _font(is_bold=False).getbbox(character)


@cache
def _advance(character: str, is_bold: bool) -> float:
    """Return the width of one character, in ems."""
    if lacks(character):  # some other font will draw it, most likely in a square
        return 0 if unicodedata.combining(character) else 1.05
    return _font(is_bold).getlength(character) / _EM
