"""Read a cell's style with draw.io's defaults, giving only values that are safe to put in SVG."""

import re
from functools import lru_cache

from tftool.diagrams.drawio.cells import to_number
from tftool.diagrams.geometry import number

_NO_PAINT = {"fillColor": "none", "strokeColor": "none"}
_TEXT = _NO_PAINT | {"align": "left", "verticalAlign": "top"}
_NAMED_STYLES = {
    "text": _TEXT,
    "edgeLabel": _TEXT | {"labelBackgroundColor": "default", "fontSize": "11"},
    "group": _NO_PAINT | {"verticalAlign": "top"},
    "label": {"fontStyle": "1", "align": "left", "rounded": "1", "spacingLeft": "52"},
    "ellipse": {"shape": "ellipse", "perimeter": "ellipsePerimeter"},
    "rhombus": {"shape": "rhombus", "perimeter": "rhombusPerimeter"},
    "triangle": {"shape": "triangle", "perimeter": "trianglePerimeter"},
    "swimlane": {"shape": "swimlane", "fontStyle": "1", "startSize": "23"},
    "line": {"shape": "line", "strokeWidth": "4", "verticalAlign": "top", "spacingTop": "8"},
    "image": _NO_PAINT
    | {"shape": "image", "verticalAlign": "top", "verticalLabelPosition": "bottom"},
}
_EDGE_DEFAULTS = {
    "endArrow": "classic",
    "labelBackgroundColor": "default",
    "fontSize": "11",
    "rounded": "1",
}
_COLOUR = re.compile(r"#[0-9a-f]{3,8}|rgba?\([\d.,% ]+\)|[a-z]{3,20}", re.IGNORECASE)


class Style(dict[str, str]):
    """A style maps draw.io's style keys to their values. A missing key gives an empty string."""

    def __missing__(self, key: str) -> str:
        return ""

    def number(self, key: str, default: float = 0) -> float:
        """Return the key's value as a number, or the default if it is not one."""
        return to_number(self.get(key), default)

    def is_on(self, key: str, default: bool = False) -> bool:
        """Return whether a flag, such as `dashed=1`, is set."""
        return self.number(key, default=1 if default else 0) != 0

    def colour(self, key: str, default: str) -> str:
        """Return the key's value as a colour, or the default if it is not one."""
        return safe_colour(self[key], default)

    @property
    def stroke_width(self) -> float:
        return max(0.0, self.number("strokeWidth", 1))

    def stroke(self, *, is_solid: bool = False) -> str:
        """Return the SVG attributes of the outline. `is_solid` leaves out any dashes."""
        text = f'stroke="{self.colour("strokeColor", "#000")}"'
        if self.stroke_width != 1:
            text += f' stroke-width="{number(self.stroke_width)}"'
        if "strokeOpacity" in self:
            text += f' stroke-opacity="{number(self.number("strokeOpacity", 100) / 100)}"'
        if self.is_on("dashed") and not is_solid:
            scale = 1 if self.is_on("fixDash") else self.stroke_width
            dashes = (self["dashPattern"] or "3 3").split()[:8]
            lengths = " ".join(number(max(0.5, to_number(each) * scale)) for each in dashes)
            text += f' stroke-dasharray="{lengths}"'
        return text


def safe_colour(text: str, default: str) -> str:
    """Return the colour in the text, or the default. Of `light-dark(a, b)`, this is `a`."""
    match = _COLOUR.match(text.strip().removeprefix("light-dark("))
    return match[0] if match and match[0] not in ("default", "inherit", "url", "var") else default


@lru_cache(4096)
def resolve_style(text: str, *, is_edge: bool) -> Style:
    """Parse a style, with the defaults added and names such as `ellipse` expanded."""
    style = Style(_EDGE_DEFAULTS if is_edge else {})
    # A word may be both a name and a key, as in `image;image=…`.
    for part in text.split(";"):
        key, _, value = part.partition("=")
        if value:
            style[key] = value
        elif key == part:
            style.update(_NAMED_STYLES.get(key, {}))
    return style
