"""Draw a cell from its stencil. Some cloud icons are a stencil on a tile or in a frame."""

from tftool.diagrams.geometry import Box, box_at
from tftool.diagrams.render.library import ShapeLibrary
from tftool.diagrams.render.paths import rectangle
from tftool.diagrams.render.stencils import Fill, draw_stencil
from tftool.diagrams.render.style import Style

_AWS_GROUPS = ("mxgraph.aws4.group", "mxgraph.aws4.group2", "mxgraph.aws4.groupCenter")


def draw_icon(box: Box, style: Style, library: ShapeLibrary, fill: Fill) -> str | None:
    """Return the SVG of the cell's shape, or None if the library lacks a stencil for it."""

    def stencil(name: str, place: Box, colour: str = "") -> str | None:
        found = library.stencil(name)
        own = Style(fillColor=colour, strokeColor="none") if colour else style
        return None if found is None else draw_stencil(found, place, own, fill)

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
