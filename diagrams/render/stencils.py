"""Draw a stencil, which is a shape that draw.io describes as a list of drawing steps in XML.

Some cloud icons are a stencil on a tile or in a frame.
"""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from tftool.diagrams.drawio.cells import to_number
from tftool.diagrams.drawio.xml import escape
from tftool.diagrams.geometry import Box, Point, box_at, number
from tftool.diagrams.render.library import ShapeLibrary
from tftool.diagrams.render.paths import oval, path, rectangle
from tftool.diagrams.render.style import Style

_AWS_GROUPS = ("mxgraph.aws4.group", "mxgraph.aws4.group2", "mxgraph.aws4.groupCenter")
Fill = Callable[[Style], str]
"""Returns the SVG attributes that fill a shape in a style."""

_PATH_STEPS = {
    "move": ("M", [""]),
    "line": ("L", [""]),
    "quad": ("Q", ["1", "2"]),
    "curve": ("C", ["1", "2", "3"]),
}
"""The SVG command for each step, and the endings of its attributes `x` and `y`."""
_COLOUR_KEYS = {"fillcolor": "fillColor", "strokecolor": "strokeColor", "fontcolor": "fontColor"}
_OPACITY_KEYS = {
    "alpha": ["fillOpacity", "strokeOpacity"],
    "fillalpha": ["fillOpacity"],
    "strokealpha": ["strokeOpacity"],
}
_TEXT_ANCHORS = {"center": "middle", "right": "end"}
_BASELINES = {"middle": 0.35, "bottom": -0.2}
"""How far a text's baseline lies below its point, as a fraction of the font's size."""


def draw_icon(box: Box, style: Style, library: ShapeLibrary, fill: Fill) -> str | None:
    """Return the SVG of the cell's shape, or None if the library lacks a stencil for it."""

    def stencil(name: str, place: Box, colour: str = "") -> str | None:
        found = library.stencil(name)
        own = Style(fillColor=colour, strokeColor="none") if colour else style
        return None if found is None else _StencilDrawing(found, place, own, fill).svg()

    def on(ground: str | None, symbol: str | None) -> str | None:
        return None if ground is None or symbol is None else ground + symbol

    name = style["shape"]
    symbol_colour = style.colour("strokeColor", "#000")
    middle = box_at(box.centre, 0.8 * box.width, 0.8 * box.height)

    if name == "mxgraph.aws4.resourceIcon":
        tile = f'<path d="{rectangle(box)}" {fill(style)}/>'
        return on(tile, stencil(style["resIcon"], middle, symbol_colour))
    if name == "mxgraph.aws4.productIcon":
        square = Box(1, 1, box.width - 2, box.width - 2)
        tile = f'<path d="{rectangle(box)}" fill="{symbol_colour}"/>'
        tile += f'<path d="{rectangle(square)}" {fill(style)}/>'
        return on(tile, stencil(style["prIcon"], square.grown(-0.15 * box.width), symbol_colour))
    if name in _AWS_GROUPS:
        stroke = style.stroke() if style.is_on("grStroke", default=True) else ""
        size = style.number("grIconSize", 25)
        corner = Box((box.width - size) / 2 if name.endswith("Center") else 0, 0, size, size)
        frame = f'<path d="{rectangle(box)}" {fill(style)} {stroke}/>'
        return on(frame, stencil(style["grIcon"], corner, symbol_colour))
    if name in ("mxgraph.kubernetes.icon", "mxgraph.kubernetes.icon2"):
        tile_colour = style.colour("fillColor", "#ffffff")
        symbol = box_at(box.centre, 0.6 * box.width, 0.6 * box.height)
        return on(
            stencil("mxgraph.kubernetes.frame", box, tile_colour),
            stencil(f"mxgraph.kubernetes.{style['prIcon']}", symbol, symbol_colour),
        )
    if name == "mxgraph.gcp2.hexIcon":
        place = box_at(box.centre, 0.66 * box.width, 0.66 * box.height)
        return stencil(f"mxgraph.gcp2.{style['prIcon']}", place, style.colour("fillColor", "#000"))
    return stencil(name, box)


class _StencilDrawing:
    """This keeps the current outline and the current style from one step to the next."""

    def __init__(self, stencil: Element, box: Box, style: Style, fill: Fill) -> None:
        width = max(to_number(stencil.get("w"), 100), 0.01)
        height = max(to_number(stencil.get("h"), 100), 0.01)
        self._scale_x, self._scale_y = box.width / width, box.height / height
        self._scale = min(self._scale_x, self._scale_y)
        if stencil.get("aspect") == "fixed":
            self._scale_x = self._scale_y = self._scale
        self._box = box_at(box.centre, width * self._scale_x, height * self._scale_y)

        self._fill = fill
        self._cell_style = style
        self._style = Style(style)
        if (stroke_width := stencil.get("strokewidth", "1")) != "inherit":
            self._style["strokeWidth"] = number(to_number(stroke_width) * self._scale)
        self._saved: list[Style] = []
        self._outline = ""
        self._steps = [*stencil.iterfind("background/*"), *stencil.iterfind("foreground/*")]

    def svg(self) -> str:
        """Return the SVG of the stencil, scaled to the box."""
        return "".join(map(self._take, self._steps))

    def _take(self, step: Element) -> str:
        """Carry out one step, and return the SVG of what it paints, if anything."""
        if step.tag == "path":
            self._outline = " ".join(map(self._segment, step))
        elif step.tag in ("rect", "roundrect", "ellipse"):
            self._outline = self._figure(step)
        elif step.tag in ("fill", "stroke", "fillstroke"):
            outline, self._outline = self._outline, ""
            fill = self._fill(self._style) if "fill" in step.tag else 'fill="none"'
            stroke = self._style.stroke() if "stroke" in step.tag else ""
            return f'<path d="{outline}" {fill} {stroke}/>' if outline else ""
        elif step.tag == "text":
            return self._text(step)
        elif step.tag == "save":
            self._saved.append(self._style)
        elif step.tag == "restore" and self._saved:
            self._style = self._saved.pop()
        else:
            self._style = Style(self._style | self._style_change(step))
        return ""

    def _point(self, step: Element, ending: str = "") -> Point:
        x, y = to_number(step.get(f"x{ending}")), to_number(step.get(f"y{ending}"))
        return Point(self._box.x + x * self._scale_x, self._box.y + y * self._scale_y)

    def _segment(self, step: Element) -> str:
        if step.tag == "arc":
            rx = to_number(step.get("rx")) * self._scale_x
            ry = to_number(step.get("ry")) * self._scale_y
            flags = (
                "1" if step.get(key) == "1" else "0" for key in ("large-arc-flag", "sweep-flag")
            )
            rotation = to_number(step.get("x-axis-rotation"))
            return path("A", rx, ry, rotation, *flags, *self._point(step))
        if step.tag in _PATH_STEPS:
            command, endings = _PATH_STEPS[step.tag]
            return path(command, *(path(*self._point(step, ending)) for ending in endings))
        return "Z" if step.tag == "close" else ""

    def _figure(self, step: Element) -> str:
        width = to_number(step.get("w")) * self._scale_x
        height = to_number(step.get("h")) * self._scale_y
        box = Box(*self._point(step), width, height)
        if step.tag == "ellipse":
            return oval(*box)
        percent = (to_number(step.get("arcsize")) or 15) if step.tag == "roundrect" else 0
        return rectangle(box, radius=min(width, height) * percent / 100)

    def _text(self, step: Element) -> str:
        size = self._style.number("fontSize", 12)
        x, y = self._point(step).moved(0, size * _BASELINES.get(step.get("valign", ""), 0.9))
        anchor = _TEXT_ANCHORS.get(step.get("align", ""), "start")
        return (
            f'<text x="{number(x)}" y="{number(y)}" text-anchor="{anchor}" '
            f'font-size="{number(size)}" fill="{self._style.colour("fontColor", "#000")}">'
            f"{escape(step.get('str', ''))}</text>"
        )

    def _style_change(self, step: Element) -> dict[str, str]:
        """Return the style keys that the step sets."""
        if step.tag in _COLOUR_KEYS:
            change = {_COLOUR_KEYS[step.tag]: self._colour(step)}
            return change | {"gradientColor": "none"} if step.tag == "fillcolor" else change
        if step.tag in _OPACITY_KEYS:
            percent = number(100 * to_number(step.get("alpha"), 1))
            return dict.fromkeys(_OPACITY_KEYS[step.tag], percent)
        if step.tag == "strokewidth":
            scale = 1 if step.get("fixed") == "1" else self._scale
            return {"strokeWidth": number(to_number(step.get("width")) * scale)}
        if step.tag == "fontsize":
            return {"fontSize": number(to_number(step.get("size")) * self._scale)}
        if step.tag == "dashed":
            return {"dashed": step.get("dashed", "0")}
        if step.tag == "dashpattern":
            return {"dashPattern": step.get("pattern", "")}
        return {}

    def _colour(self, step: Element) -> str:
        """Return a step's colour, which may be given as the name of one of the cell's colours."""
        colour = step.get("color", "")
        if colour == "fill":
            return self._cell_style.colour("fillColor", "#ffffff")
        if colour == "stroke":
            return self._cell_style.colour("strokeColor", "#000")
        if "default" in step.attrib and not colour.startswith("#"):
            return self._cell_style[colour] or step.attrib["default"]
        return colour
