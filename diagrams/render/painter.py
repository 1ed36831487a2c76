"""Draw the cells of a scene as SVG. The SVG has only shapes and text, and links to no file."""

import html
import re

from tftool.diagrams.drawio.cells import Cell, Geometry
from tftool.diagrams.drawio.xml import escape
from tftool.diagrams.geometry import Box, bounds, number
from tftool.diagrams.render.edges import draw_edge
from tftool.diagrams.render.labels import place_label, title_bar
from tftool.diagrams.render.library import ShapeLibrary
from tftool.diagrams.render.paths import corner_radius, path, rectangle
from tftool.diagrams.render.perimeter import PlacedShape
from tftool.diagrams.render.scene import Scene, style_of
from tftool.diagrams.render.shapes import SHAPES
from tftool.diagrams.render.stencils import draw_icon
from tftool.diagrams.render.style import Style

_GRADIENT_DIRECTIONS = {
    "north": 'y1="1" x2="0"',
    "east": "",
    "south": 'x2="0" y2="1"',
    "west": 'x1="1" x2="0"',
}
_STAND_IN_STYLE = Style(strokeColor="#999999", dashed="1", whiteSpace="wrap", fontSize="9")


class CellPainter:
    """This draws cells one at a time, and collects what the whole picture needs to know of them."""

    def __init__(self, scene: Scene, background: str, library: ShapeLibrary) -> None:
        self._scene = scene
        self._library = library
        self._background = background
        self.extents: list[Box] = []
        """The box around each thing that was drawn."""
        self.unknown_shapes: set[str] = set()
        self.letters: set[str] = set()
        self._gradients: dict[str, int] = {}
        """The number of each gradient, by its SVG."""

    def paint(self, cell: Cell) -> str:
        """Return the SVG of a cell with its label, or an empty string if it has no position."""
        style = style_of(cell)
        if route := self._scene.routes.get(cell.id):
            self.extents.append(bounds(route).grown(4))
            if style["shape"] not in ("", "connector"):
                self.unknown_shapes.add(style["shape"])
            if style["edgeStyle"] == "isometricEdgeStyle":
                self.unknown_shapes.add(style["edgeStyle"])
            shape = draw_edge(route, style)
            box = Box(*self._scene.label_point(cell.id, cell.geometry or Geometry()))
        elif cell.id in self._scene.boxes:
            box = self._scene.boxes[cell.id]
            if (drawn := self._vertex(box, style)) is None:
                drawn, style = self._stand_in(cell, box, style)
            shape = drawn
        else:
            return ""
        if "opacity" in style:
            shape = f'<g opacity="{number(style.number("opacity", 100) / 100)}">{shape}</g>'
        label = self._label(cell, style, box)
        return f'<g data-cell="{escape(cell.id)}">{_tooltip(cell)}{shape}{label}</g>'

    def gradient_definitions(self) -> list[str]:
        """Return the SVG of the gradients that the painted cells refer to."""
        return [
            f'<linearGradient id="g{index}" {svg}</linearGradient>'
            for svg, index in self._gradients.items()
        ]

    def _label(self, cell: Cell, style: Style, box: Box) -> str:
        label = place_label(cell, style, box)
        if not label:
            return ""
        self.extents.append(label.extent)
        for line in label.lines:
            for text, _ in line.runs:
                self.letters.update(text)
        return label.svg(self._background)

    def _vertex(self, box: Box, style: Style) -> str | None:
        """Return the SVG of a shape without its label, or None if it cannot be drawn."""
        corners = (corner.rotated(style.number("rotation"), box.centre) for corner in box.corners)
        self.extents.append(bounds(corners).grown(style.stroke_width / 2))

        name = style["shape"]
        shape = PlacedShape(box, style)
        _, _, width, height = shape.unrotated_box
        own_box = Box(0, 0, width, height)
        svg: str | None
        if name in ("swimlane", "table"):
            svg = self._swimlane(width, height, style)
        elif name == "image":
            svg = self._image(own_box, style)
        elif name in SHAPES:
            svg = self._known_shape(width, height, style)
            if name in ("", "label") and style["image"]:
                svg += self._image(_icon_box(own_box, style), style) or ""
        else:
            svg = draw_icon(own_box, style, self._library, self._fill)
        return None if svg is None else f'<g transform="{_transform(shape)}">{svg}</g>'

    def _image(self, box: Box, style: Style) -> str | None:
        source = self._library.image(style["image"])
        if not source:
            self.unknown_shapes.add("image")
            return None
        x, y, width, height = map(number, box)
        fit = "" if style.is_on("imageAspect", default=True) else ' preserveAspectRatio="none"'
        return f'<image x="{x}" y="{y}" width="{width}" height="{height}" href="{source}"{fit}/>'

    def _known_shape(self, width: float, height: float, style: Style) -> str:
        name = style["shape"]
        paths = SHAPES[name](width, height, style)
        fill = self._fill(style)
        line = style.stroke(is_solid=name.startswith("mxgraph.office"))
        layers = [
            (paths.ground, fill),
            (paths.body, f"{fill} {style.stroke()}"),
            (paths.front, f"{fill} {style.stroke()}"),
            (paths.lines, f'fill="none" {line}'),
            (paths.dashed_lines, f'fill="none" {Style(style, dashed="1").stroke()}'),
        ]
        if name == "umlFrame":
            inside = f'fill="{style.colour("swimlaneFillColor", "none")}"'
            layers.insert(0, (rectangle(Box(0, 0, width, height)), inside))
        return "".join(f'<path d="{outline}" {paint}/>' for outline, paint in layers if outline)

    def _stand_in(self, cell: Cell, box: Box, style: Style) -> tuple[str, Style]:
        """Return an outline in place of a shape that cannot be drawn, and its label's style.

        The outline is not filled, since the real shape may show what lies behind it.
        """
        name = style["shape"].partition("(")[0][:80]
        self.unknown_shapes.add(name)
        outline = f'<path d="{rectangle(box)}" fill="none" {_STAND_IN_STYLE.stroke()}/>'
        is_above_or_below = style["verticalLabelPosition"] in ("top", "bottom")
        if cell.label and not is_above_or_below and style["labelPosition"] not in ("left", "right"):
            # The label's colour was chosen to go with the fill.
            return outline, style if style["fillColor"] == "none" else Style(style, fontColor="")

        # The box would be empty, so write the shape's name in it.
        symbol = style["resIcon"] or style["prIcon"] or name
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", symbol.rpartition(".")[2][:80])
        return outline + self._label(Cell(id="", label=words), _STAND_IN_STYLE, box), style

    def _swimlane(self, width: float, height: float, style: Style) -> str:
        box = Box(0, 0, width, height)
        bar = title_bar(box, style)
        if not style.is_on("rounded"):
            radius = 0.0
        elif style.is_on("absoluteArcSize"):
            radius = corner_radius(width, height, style)
        else:
            radius = min(bar.width, bar.height) * 0.45
        outline = rectangle(box, radius)

        # The half of the bar that meets the body is filled again, with square corners.
        if style.is_on("horizontal", default=True):
            inner_half = bar._replace(y=bar.height / 2, height=bar.height / 2)
            divider = path("M 0", bar.height, "H", width)
        else:
            inner_half = bar._replace(x=bar.width / 2, width=bar.width / 2)
            divider = path("M", bar.width, "0 V", height)
        if not style.is_on("swimlaneLine", default=True):
            divider = ""
        return (
            f'<path d="{outline}" fill="{style.colour("swimlaneFillColor", "none")}"/>'
            f'<path d="{rectangle(bar, radius)}{rectangle(inner_half)}" {self._fill(style)}/>'
            f'<path d="{outline}{divider}" fill="none" {style.stroke()}/>'
        )

    def _fill(self, style: Style) -> str:
        """Return the SVG attributes that fill a shape."""
        fill = style.colour("fillColor", "#ffffff")
        second = style.colour("gradientColor", "none")
        if fill != "none" and second != "none":
            ends = _GRADIENT_DIRECTIONS.get(
                style["gradientDirection"], _GRADIENT_DIRECTIONS["south"]
            )
            svg = f'{ends}><stop stop-color="{fill}"/><stop offset="1" stop-color="{second}"/>'
            index = self._gradients.setdefault(svg, len(self._gradients))
            fill = f"url(#g{index})"
        attributes = f'fill="{fill}"'
        if "fillOpacity" in style:
            attributes += f' fill-opacity="{number(style.number("fillOpacity", 100) / 100)}"'
        return attributes


def _icon_box(box: Box, style: Style) -> Box:
    """Return the place of the small image that a box may have beside its label."""
    width, height = style.number("imageWidth", 42), style.number("imageHeight", 42)
    across = {"center": 0.5, "right": 1}.get(style["imageAlign"], 0)
    down = {"top": 0, "bottom": 1}.get(style["imageVerticalAlign"], 0.5)
    corner = box.grown(-7).at(across, down).moved(-width * across, -height * down)
    return Box(*corner, width, height)


def _transform(shape: PlacedShape) -> str:
    """Return the SVG transform that takes a shape from the origin to its place on the page."""
    x, y, width, height = shape.unrotated_box
    rotation = shape.style.number("rotation")
    scale_x = -1 if shape.style.is_on("flipH") else 1
    scale_y = -1 if shape.style.is_on("flipV") else 1
    if not rotation and not shape.direction_angle and scale_x == scale_y == 1:
        return f"translate({path(x, y)})"
    return (
        f"translate({path(*shape.box.centre)}) rotate({number(rotation)}) "
        f"scale({scale_x} {scale_y}) rotate({shape.direction_angle}) "
        f"translate({path(-width / 2, -height / 2)})"
    )


def _tooltip(cell: Cell) -> str:
    """Return the cell's tooltip as an SVG title, without the HTML that draw.io allows in it."""
    tooltip = cell.data.get("tooltip")
    if not tooltip:
        return ""
    text = html.unescape(re.sub(r"<[^<>]*>", "", tooltip))
    return f"<title>{escape(text)}</title>"
