"""Draw a whole page as SVG, and convert that SVG to PNG."""

import base64
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import resvg_py

from tftool.diagrams import fonts
from tftool.diagrams.drawio.cells import Page
from tftool.diagrams.geometry import Box, number, union
from tftool.diagrams.render.library import ShapeLibrary
from tftool.diagrams.render.painter import CellPainter
from tftool.diagrams.render.paths import rectangle
from tftool.diagrams.render.scene import Scene
from tftool.diagrams.render.style import safe_colour
from tftool.text import some

MAX_PIXELS = 64_000_000
MAX_SIDE = 32_000

_MARGIN = 16
_WHITE = "#ffffff"
_EMBEDDED_SVG = re.compile(r'(?<=href=")data:image/svg\+xml;base64,[^"]*')
_EMBEDDED_PIXELS = 1200


@dataclass(frozen=True)
class Picture:
    """A picture is a drawn page, ready to be written as SVG or PNG."""

    body: str
    view: Box
    unknown_shapes: list[str]
    unknown_letters: list[str]
    """The letters that the packaged font lacks."""

    def svg(self, attributes: str = "") -> str:
        """Return the text of an SVG file. `attributes` are added to its root element."""
        x, y, width, height = map(number, self.view)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="{x} {y} {width} {height}" font-family="{fonts.FAMILY}, Arial, '
            'Helvetica, sans-serif" '
            f'stroke-miterlimit="10"{attributes}>\n{self.body}\n</svg>\n'
        )

    def png(self, scale: float) -> tuple[bytes, list[str]]:
        """Return the content of a PNG file, and warnings."""
        warnings = []
        _, _, width, height = self.view
        max_scale = min(math.sqrt(MAX_PIXELS / width / height), MAX_SIDE / max(width, height))
        if scale > max_scale:
            scale = max_scale
            warnings.append(f"It is too large for a PNG, so its scale is cut to {scale:.2g}.")
        if self.unknown_letters:
            letters = some(self.unknown_letters, 5)
            warnings.append(
                f"The packaged font lacks {letters}, so the PNG depends on this machine's fonts."
            )
        content = resvg_py.svg_to_bytes(
            _EMBEDDED_SVG.sub(lambda image: _with_visible_text(image[0]), self.svg()),
            width=max(1, round(width * scale)),
            skip_system_fonts=not self.unknown_letters,
            font_files=fonts.font_files(),
        )
        return content, warnings


@lru_cache(maxsize=64)
def _with_visible_text(data_url: str) -> str:
    """Turn an embedded SVG into a bitmap if it has text, which resvg would leave out there."""
    svg = base64.b64decode(data_url.partition(",")[2]).decode()
    if "<text" not in svg:
        return data_url
    try:
        bitmap = resvg_py.svg_to_bytes(
            svg,
            width=_EMBEDDED_PIXELS,
            height=_EMBEDDED_PIXELS,
            skip_system_fonts=True,
            font_files=fonts.font_files(),
            serif_family=fonts.FAMILY,  # what every other font falls back to
        )
    except ValueError:  # it has no usable size
        return data_url
    return f"data:image/png;base64,{base64.b64encode(bitmap).decode()}"


def draw(page: Page, background: str | None = None, stencils: Path | None = None) -> Picture:
    """Draw a page. Without `background`, the picture gets the page's own colour, or else white.

    `stencils` is a folder of draw.io's shape libraries.
    """
    page_colour = safe_colour(page.attributes.get("background", ""), default="none")
    if page_colour == "none":
        page_colour = _WHITE
    background = safe_colour(background or "", default=page_colour)

    # A label on an edge must hide the line even where the picture is transparent.
    is_transparent = background in ("none", "transparent")
    scene = Scene(page)
    painter = CellPainter(
        scene, background=_WHITE if is_transparent else background, library=ShapeLibrary(stencils)
    )
    cells = [svg for cell in scene.cells if (svg := painter.paint(cell))]

    x, y, width, height = union(painter.extents).grown(_MARGIN)
    view = Box(math.floor(x), math.floor(y), math.ceil(width) + 1, math.ceil(height) + 1)
    backdrop = f'<path d="{rectangle(view)}" fill="{background}"/>'
    return Picture(
        body="\n".join([backdrop, *painter.gradient_definitions(), *cells]),
        view=view,
        unknown_shapes=sorted(painter.unknown_shapes),
        unknown_letters=sorted(filter(fonts.lacks, painter.letters)),
    )
