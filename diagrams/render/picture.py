"""A page as SVG, and that as PNG. Only shapes and text come out, and nothing is fetched."""

import html
import math
import re
from dataclasses import dataclass

from tftool.diagrams import fonts
from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Box, bounds, number, union
from tftool.diagrams.render.edges import draw_edge
from tftool.diagrams.render.labels import place_label, title_bar
from tftool.diagrams.render.perimeter import Figure
from tftool.diagrams.render.scene import Scene, style_of
from tftool.diagrams.render.shapes import SHAPES, corner_radius, path, rounded
from tftool.diagrams.render.style import Style, safe_colour
from tftool.diagrams.xml_text import escape
from tftool.text import some

MAX_PIXELS, MAX_SIDE = 64_000_000, 32_000

_MARGIN = 16
_BITMAP = re.compile(r"data:image/(png|jpeg|gif),([A-Za-z0-9+/=]+)")
_PLAIN_BOXES = ("partialRectangle", "tableRow")
_STAND_IN = Style(
    fillColor="#f5f5f5", strokeColor="#999999", dashed="1", whiteSpace="wrap", fontSize="9"
)


@dataclass(frozen=True)
class Picture:
    body: str
    view: Box
    unknown_shapes: list[str]
    unknown_letters: list[str]
    """Those that the packaged font lacks."""

    def svg(self, attributes: str = "") -> str:
        x, y, width, height = map(number, self.view)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{x} {y} {width} {height}" font-family="{fonts.FAMILY}, Arial, '
            'Helvetica, sans-serif" '
            f'stroke-miterlimit="10"{attributes}>\n{self.body}\n</svg>\n'
        )

    def png(self, scale: float) -> tuple[bytes, list[str]]:
        """With warnings."""
        import resvg_py

        _, _, width, height = self.view
        fitting = min(scale, math.sqrt(MAX_PIXELS / width / height), MAX_SIDE / max(width, height))
        warnings = [f"It is too large for a PNG at this scale, and is drawn at {fitting:.2g}."] * (
            fitting < scale
        )
        if self.unknown_letters:
            letters = some(self.unknown_letters, 5)
            warnings.append(
                f"The packaged font lacks {letters}, so the PNG depends on this machine's fonts."
            )
        content = resvg_py.svg_to_bytes(
            self.svg(),
            width=max(1, round(width * fitting)),
            skip_system_fonts=not self.unknown_letters,
            font_files=fonts.font_files(),
        )
        return content, warnings


def draw(page: Page, background: str | None = None) -> Picture:
    """The background is by default the page's own, or else white."""
    own = safe_colour(page.attributes.get("background", ""), "none")
    background = safe_colour(background or "", "#ffffff" if own == "none" else own)
    painter = _Painter(
        Scene(page), "#ffffff" if background in ("none", "transparent") else background
    )
    parts = list(filter(None, map(painter.paint, painter.scene.cells)))
    x, y, width, height = union(painter.extents).grown(_MARGIN)
    view = Box(math.floor(x), math.floor(y), math.ceil(width) + 1, math.ceil(height) + 1)
    gradients = (
        f'<linearGradient id="g{n}" {stops}</linearGradient>'
        for stops, n in painter.gradients.items()
    )
    body = "\n".join(
        [
            f'<path d="{rounded(*view, 0)}" fill="{background}"/>',
            *gradients,
            *parts,
        ]
    )
    return Picture(
        body, view, sorted(painter.unknown), sorted(filter(fonts.lacks, painter.letters))
    )


class _Painter:
    def __init__(self, scene: Scene, paper: str) -> None:
        self.scene, self._paper = scene, paper
        self.extents: list[Box] = []
        self.unknown: set[str] = set()
        self.letters: set[str] = set()
        self.gradients: dict[str, int] = {}

    def paint(self, cell: Cell) -> str:
        style = style_of(cell)
        if route := self.scene.routes.get(cell.id):
            self.extents.append(bounds(route).grown(4))
            self.unknown |= {style["shape"]} - {"", "connector"}
            self.unknown |= {style["edgeStyle"]} & {"isometricEdgeStyle"}
            shape, box = (
                draw_edge(route, style),
                Box(*self.scene.label_point(cell.id, cell.geometry or Geometry())),
            )
        elif cell.id in self.scene.boxes:
            box = self.scene.boxes[cell.id]
            shape = self._vertex(cell, box, style)
        else:
            return ""
        if "opacity" in style:
            shape = f'<g opacity="{number(style.number("opacity", 100) / 100)}">{shape}</g>'
        tooltip = (
            f"<title>{escape(_plain(tip))}</title>" if (tip := cell.data.get("tooltip")) else ""
        )
        return (
            f'<g data-cell="{escape(cell.id)}">{tooltip}{shape}{self._label(cell, style, box)}</g>'
        )

    def _label(self, cell: Cell, style: Style, box: Box) -> str:
        if not (label := place_label(cell, style, box)):
            return ""
        self.extents.append(label.extent)
        self.letters.update(*(text for line in label.lines for text, _ in line.runs))
        return label.svg(self._paper)

    def _vertex(self, cell: Cell, box: Box, style: Style) -> str:
        name, figure = style["shape"], Figure(box, style)
        turned = (corner.turned(style.number("rotation"), box.centre) for corner in box.corners)
        self.extents.append(bounds(turned).grown(style.stroke_width / 2))
        _, _, width, height = figure.upright
        if name in ("swimlane", "table"):
            shape = self._swimlane(width, height, style)
        elif name == "image" and (bitmap := _BITMAP.fullmatch(style["image"])):
            source = f"data:image/{bitmap[1]};base64,{bitmap[2]}"
            shape = f'<image width="{number(width)}" height="{number(height)}" href="{source}"/>'
        elif name in SHAPES or name in _PLAIN_BOXES:
            body, lines = SHAPES.get(name, SHAPES[""])(width, height, style)
            is_stencil = name.startswith("mxgraph.office")
            stroke = (
                'stroke="none"' if name in _PLAIN_BOXES and style["top"] == "0" else style.stroke()
            )
            shape = f'<path d="{body}" {self._fill(style)} {stroke}/>' if body else ""
            shape += (
                f'<path d="{lines}" fill="none" {style.stroke(is_solid=is_stencil)}/>'
                if lines
                else ""
            )
        else:
            return self._stand_in(cell, box, style)
        return f'<g transform="{_transform(figure)}">{shape}</g>'

    def _stand_in(self, cell: Cell, box: Box, style: Style) -> str:
        name = style["shape"].partition("(")[0][:80]
        self.unknown.add(name)
        is_labelled_inside = cell.label and not (
            style["verticalLabelPosition"] in ("top", "bottom")
            or style["labelPosition"] in ("left", "right")
        )
        if is_labelled_inside:  # its colours were chosen to go with the label's
            return f'<path d="{rounded(*box, 0)}" {self._fill(style)} {style.stroke()}/>'
        words = Cell("", label=re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name.rpartition(".")[2]))
        return (
            f'<path d="{rounded(*box, 0)}" {self._fill(_STAND_IN)} {_STAND_IN.stroke()}/>'
            + self._label(words, _STAND_IN, box)
        )

    def _swimlane(self, width: float, height: float, style: Style) -> str:
        bar = title_bar(Box(0, 0, width, height), style)
        is_across = style.is_on("horizontal", True)
        radius = (
            min(bar.width, bar.height) * 0.45
            if not style.is_on("absoluteArcSize")
            else corner_radius(width, height, style)
        )
        radius *= style.is_on("rounded")
        outline = rounded(0, 0, width, height, radius)
        # The second part squares the corners where the bar meets the body.
        flat = (
            bar._replace(y=bar.height / 2, height=bar.height / 2)
            if is_across
            else bar._replace(x=bar.width / 2, width=bar.width / 2)
        )
        divider = (
            path("M 0", bar.height, "H", width)
            if is_across
            else path("M", bar.width, "0 V", height)
        )
        return (
            f'<path d="{outline}" fill="{style.colour("swimlaneFillColor", "none")}"/>'
            f'<path d="{rounded(*bar, radius)}{rounded(*flat, 0)}" {self._fill(style)}/>'
            f'<path d="{outline}{divider * style.is_on("swimlaneLine", True)}" '
            f'fill="none" {style.stroke()}/>'
        )

    def _fill(self, style: Style) -> str:
        fill, other = style.colour("fillColor", "#ffffff"), style.colour("gradientColor", "none")
        if "none" not in (fill, other):
            ends = {"north": 'y1="1" x2="0"', "east": "", "west": 'x1="1" x2="0"'}.get(
                style["gradientDirection"], 'x2="0" y2="1"'
            )
            stops = f'{ends}><stop stop-color="{fill}"/><stop offset="1" stop-color="{other}"/>'
            fill = f"url(#g{self.gradients.setdefault(stops, len(self.gradients))})"
        opacity = f' fill-opacity="{number(style.number("fillOpacity", 100) / 100)}"' * (
            "fillOpacity" in style
        )
        return f'fill="{fill}"{opacity}'


def _transform(figure: Figure) -> str:
    style, (x, y, width, height) = figure.style, figure.upright
    angle, flips = (
        style.number("rotation"),
        [1 - 2 * style.is_on(key) for key in ("flipH", "flipV")],
    )
    if not (angle or figure.facing) and flips == [1, 1]:
        return f"translate({path(x, y)})"
    turns = f"rotate({number(angle)}) scale({path(*flips)}) rotate({figure.facing})"
    return (
        f"translate({path(*figure.box.centre)}) {turns} translate({path(-width / 2, -height / 2)})"
    )


def _plain(tooltip: str) -> str:
    """draw.io reads a tooltip as HTML."""
    return html.unescape(re.sub(r"<[^<>]*>", "", tooltip))
