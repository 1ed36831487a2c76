"""A label's HTML as lines of plain, styled runs. Nothing else of the HTML survives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser

from tftool.diagrams.drawio.cells import to_number
from tftool.diagrams.fonts import LINE_HEIGHT, text_width
from tftool.diagrams.render.style import safe_colour

_BLOCKS = {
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
_UNSEEN = {"script", "style", "template", "iframe", "object", "svg", "title"}
_VOID = {"br", "hr", "img", "input", "meta", "link", "wbr"}
_SCALES = {"h1": 2, "h2": 1.5, "h3": 1.17, "small": 0.83, "sub": 0.83, "sup": 0.83, "big": 1.2}
_FONT_SIZES = (10, 13, 16, 18, 24, 32, 48)
_WORDS = re.compile(r" |[\u2e80-\ud7ff]|[^ \u2e80-\ud7ff-]+-*|-+")


@dataclass(frozen=True)
class Font:
    size: float
    colour: str
    is_bold: bool = False
    is_italic: bool = False
    decoration: str = ""
    align: str = ""


@dataclass
class Line:
    strut: Font
    """That of its block, which gives it its least height."""
    runs: list[tuple[str, Font]] = field(default_factory=list)

    @property
    def width(self) -> float:
        return sum(text_width(text, font.size, font.is_bold) for text, font in self.runs)

    @property
    def size(self) -> float:
        return max([self.strut.size, *(font.size for _, font in self.runs)])

    @property
    def height(self) -> float:
        return self.size * LINE_HEIGHT

    def add(self, text: str, font: Font) -> None:
        if self.runs and self.runs[-1][1] == font:
            text = self.runs.pop()[0] + text
        self.runs.append((text, font))

    def trimmed(self) -> "Line":
        while self.runs and self.runs[-1][0].endswith(" "):
            text, font = self.runs.pop()
            self.runs += [(text.rstrip(" "), font)] * bool(text.rstrip(" "))
        return self


def read_label(label: str, font: Font, is_html: bool) -> list[Line]:
    if not is_html or not re.search("[<&]", label):
        return [Line(font, [(text, font)]) for text in label.strip("\n").split("\n")]
    parser = _Parser(font)
    parser.feed(label.replace("\n", "<br>").replace("<![", "&lt;!["))
    parser.close()
    lines = [line.trimmed() for line in parser.lines]
    return lines if lines[-1].runs else lines[:-1]


def wrap(line: Line, width: float) -> Iterator[Line]:
    """At spaces and hyphens. A word that is too long sticks out, as in a browser."""
    if line.width <= width:
        yield line
        return
    current, used, may_break = Line(line.strut), 0.0, False
    for word, font in ((word, font) for text, font in line.runs for word in _WORDS.findall(text)):
        size = text_width(word, font.size, font.is_bold)
        if word != " " and may_break and current.runs and used + size > width:
            yield current.trimmed()
            current, used = Line(line.strut), 0.0
        current.add(word, font)
        used, may_break = used + size, word[-1] in " -" or word[-1] >= "\u2e80"
    yield current.trimmed()


class _Parser(HTMLParser):
    def __init__(self, font: Font) -> None:
        super().__init__()
        self.lines = [Line(font)]
        self._open = [("", font, font)]
        """Each open tag with its font, and that of the block that it is in."""
        self._unseen = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _VOID and len(self._open) < 100:
            font = _restyled(self._open[-1][1], tag, {key: value or "" for key, value in attrs})
            self._open.append((tag, font, font if tag in _BLOCKS else self._open[-1][2]))
        self._unseen += tag in _UNSEEN
        if tag == "br":
            self.lines.append(Line(self._open[-1][2]))
        elif tag in _BLOCKS:
            self._new_block()
        if tag in ("li", "td", "th"):
            self.handle_data("• " if tag == "li" else " ")

    def handle_endtag(self, tag: str) -> None:
        self._unseen -= tag in _UNSEEN and self._unseen > 0
        if depths := [depth for depth, each in enumerate(self._open) if each[0] == tag]:
            del self._open[depths[-1] :]
            if tag in _BLOCKS:
                self._new_block()

    def handle_data(self, data: str) -> None:
        text, line = re.sub(r"[ \t\r\f]+", " ", data), self.lines[-1]
        if not line.runs or line.runs[-1][0].endswith(" "):
            text = text.lstrip(" ")
        if text and not self._unseen:
            line.add(text, self._open[-1][1])

    def _new_block(self) -> None:
        if not self.lines[-1].runs:
            self.lines.pop()
        self.lines.append(Line(self._open[-1][2]))


def _restyled(font: Font, tag: str, attributes: dict[str, str]) -> Font:
    pairs = (part.partition(":") for part in attributes.get("style", "").lower().split(";"))
    css = {key.strip(): value.strip() for key, _, value in pairs}
    size = font.size * _SCALES.get(tag, 1)
    if tag == "font" and (step := int(to_number(attributes.get("size")))):
        size = _FONT_SIZES[max(1, min(step, 7)) - 1]
    if given := re.fullmatch(r"([\d.]+)(px|pt|em|%)", css.get("font-size", "")):
        size = (
            to_number(given[1])
            * {"px": 1, "pt": 4 / 3, "em": font.size, "%": font.size / 100}[given[2]]
        )
    weight, slant = css.get("font-weight"), css.get("font-style")
    is_bold = font.is_bold or bool(re.fullmatch(r"b|strong|th|h\d", tag))
    lined = {"u": "underline", "a": "underline", "s": "line-through", "strike": "line-through"}
    decoration = lined.get(tag) or css.get("text-decoration", font.decoration)
    return replace(
        font,
        size=min(size, 1000),
        colour=safe_colour(css.get("color") or attributes.get("color", ""), font.colour),
        is_bold=weight.startswith("bold") or to_number(weight) >= 600 if weight else is_bold,
        is_italic=slant == "italic" if slant else font.is_italic or tag in ("i", "em"),
        decoration=decoration if decoration in lined.values() else "",
        align=(css.get("text-align") or attributes.get("align", "") if tag in _BLOCKS else "")
        or font.align,
    )
