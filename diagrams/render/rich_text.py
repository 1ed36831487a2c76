"""Turn a label's HTML into lines of styled text. Nothing else of the HTML is kept."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from tftool.diagrams.drawio.cells import to_number
from tftool.diagrams.fonts import LINE_HEIGHT, text_width
from tftool.diagrams.render.style import safe_colour

_BLOCK_TAGS = {
    "div",
    "p",
    "li",
    "ul",
    "ol",
    "tr",
    "table",
    "hr",
    "pre",
    "blockquote",
    *(f"h{n}" for n in range(1, 7)),
}
_HIDDEN_TAGS = {"script", "style", "template", "iframe", "object", "svg", "title"}
_VOID_TAGS = {"br", "hr", "img", "input", "meta", "link", "wbr"}
_SCALES = {"h1": 2, "h2": 1.5, "h3": 1.17, "small": 0.83, "sub": 0.83, "sup": 0.83, "big": 1.2}
_FONT_SIZES = (10, 13, 16, 18, 24, 32, 48)
"""The sizes of `<font size="1">` to `<font size="7">`."""
_DECORATIONS = {"u": "underline", "a": "underline", "s": "line-through", "strike": "line-through"}
_MAX_DEPTH = 100
_FIRST_CJK = "\u2e80"
# A word is a space, one CJK character, or other text up to and including its hyphens.
_WORDS = re.compile(r" |[\u2e80-\ud7ff]|[^ \u2e80-\ud7ff-]+-*|-+")


@dataclass(frozen=True)
class Font:
    """A font is the size, colour and style of a piece of text."""

    size: float
    colour: str
    is_bold: bool = False
    is_italic: bool = False
    decoration: str = ""
    align: str = ""


@dataclass
class TextLine:
    """A text line is a list of runs. A run is a piece of text in one font."""

    block_font: Font
    """The font of the block that the line is in. It sets the line's alignment and least height."""
    runs: list[tuple[str, Font]] = field(default_factory=list)

    @property
    def width(self) -> float:
        return sum(text_width(text, font.size, font.is_bold) for text, font in self.runs)

    @property
    def size(self) -> float:
        return max([self.block_font.size, *(font.size for _, font in self.runs)])

    @property
    def height(self) -> float:
        return self.size * LINE_HEIGHT

    def add(self, text: str, font: Font) -> None:
        """Add text at the end of the line."""
        if self.runs and self.runs[-1][1] == font:
            text = self.runs.pop()[0] + text
        self.runs.append((text, font))

    def trimmed(self) -> "TextLine":
        """Remove the spaces at the end of this line, and return the line."""
        while self.runs and self.runs[-1][0].endswith(" "):
            text, font = self.runs.pop()
            if stripped := text.rstrip(" "):
                self.runs.append((stripped, font))
        return self


def read_label(label: str, font: Font, is_html: bool) -> list[TextLine]:
    """Return the lines of a label. `font` is for the text that the label does not style itself."""
    if not is_html or not re.search("[<&]", label):
        return [TextLine(font, [(text, font)]) for text in label.strip("\n").split("\n")]
    parser = _LabelParser(font)
    parser.feed(label.replace("\n", "<br>").replace("<![", "&lt;!["))
    parser.close()
    lines = [line.trimmed() for line in parser.lines]
    return lines if lines[-1].runs else lines[:-1]


def wrap(line: TextLine, width: float) -> Iterator[TextLine]:
    """Break a line at spaces and hyphens. A word that is too wide sticks out, as in a browser."""
    if line.width <= width:
        yield line
        return
    words = [(word, font) for text, font in line.runs for word in _WORDS.findall(text)]
    current = TextLine(line.block_font)
    used = 0.0
    may_break = False
    for word, font in words:
        size = text_width(word, font.size, font.is_bold)
        if word != " " and may_break and current.runs and used + size > width:
            yield current.trimmed()
            current, used = TextLine(line.block_font), 0.0
        current.add(word, font)
        used += size
        may_break = word[-1] in " -" or word[-1] >= _FIRST_CJK
    yield current.trimmed()


@dataclass(frozen=True)
class _OpenTag:
    name: str
    font: Font
    block_font: Font


class _LabelParser(HTMLParser):
    """This collects the lines of a label while it is fed the label's HTML."""

    def __init__(self, font: Font) -> None:
        super().__init__()
        self.lines = [TextLine(font)]
        self._open_tags = [_OpenTag(name="", font=font, block_font=font)]
        self._hidden_depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _VOID_TAGS and len(self._open_tags) < _MAX_DEPTH:
            outer = self._open_tags[-1]
            font = _font_inside(outer.font, tag, {key: value or "" for key, value in attrs})
            block_font = font if tag in _BLOCK_TAGS else outer.block_font
            self._open_tags.append(_OpenTag(tag, font, block_font))
        if tag in _HIDDEN_TAGS:
            self._hidden_depth += 1
        if tag == "br":
            self._new_line()
        elif tag in _BLOCK_TAGS:
            self._new_block()
        if tag == "li":
            self.handle_data("• ")
        elif tag in ("td", "th"):
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN_TAGS and self._hidden_depth > 0:
            self._hidden_depth -= 1
        # Close the innermost tag of this name, and any that were left open inside it.
        if depths := [depth for depth, each in enumerate(self._open_tags) if each.name == tag]:
            del self._open_tags[depths[-1] :]
            if tag in _BLOCK_TAGS:
                self._new_block()

    def handle_data(self, data: str) -> None:
        text = re.sub(r"[ \t\r\f]+", " ", data)
        line = self.lines[-1]
        if not line.runs or line.runs[-1][0].endswith(" "):
            text = text.lstrip(" ")
        if text and self._hidden_depth == 0:
            line.add(text, self._open_tags[-1].font)

    def _new_line(self) -> None:
        self.lines.append(TextLine(self._open_tags[-1].block_font))

    def _new_block(self) -> None:
        if not self.lines[-1].runs:
            self.lines.pop()
        self._new_line()


def _font_inside(outer: Font, tag: str, attributes: dict[str, str]) -> Font:
    """Return the font inside a tag, given the font around it."""
    pairs = (part.partition(":") for part in attributes.get("style", "").lower().split(";"))
    css = {key.strip(): value.strip() for key, _, value in pairs}

    size = outer.size * _SCALES.get(tag, 1)
    if tag == "font" and (step := int(to_number(attributes.get("size")))):
        size = _FONT_SIZES[max(1, min(step, 7)) - 1]
    if match := re.fullmatch(r"([\d.]+)(px|pt|em|%)", css.get("font-size", "")):
        units = {"px": 1, "pt": 4 / 3, "em": outer.size, "%": outer.size / 100}
        size = to_number(match[1]) * units[match[2]]

    is_bold = outer.is_bold or bool(re.fullmatch(r"b|strong|th|h\d", tag))
    if weight := css.get("font-weight"):
        is_bold = weight.startswith("bold") or to_number(weight) >= 600

    is_italic = outer.is_italic or tag in ("i", "em")
    if slant := css.get("font-style"):
        is_italic = slant == "italic"

    align = outer.align
    if tag in _BLOCK_TAGS:
        align = css.get("text-align") or attributes.get("align") or outer.align

    decoration = _DECORATIONS.get(tag) or css.get("text-decoration", outer.decoration)
    return Font(
        size=min(size, 1000),
        colour=safe_colour(css.get("color") or attributes.get("color", ""), outer.colour),
        is_bold=is_bold,
        is_italic=is_italic,
        decoration=decoration if decoration in _DECORATIONS.values() else "",
        align=align,
    )
