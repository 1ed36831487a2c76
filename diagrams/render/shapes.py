"""Draw each shape that tftool knows as SVG paths."""

from tftool.diagrams.geometry import Box, Point
from tftool.diagrams.render.paths import (
    DrawShape,
    ShapePaths,
    box_shape,
    ellipse,
    from_paths,
    oval,
    path,
    polygon,
    rectangle,
)
from tftool.diagrams.render.style import Style
from tftool.diagrams.render.symbols import SYMBOLS
from tftool.diagrams.render.uml import UML_SHAPES


def _inset(w: float, style: Style, default_fraction: float) -> float:
    """Return the style's `size`, which is given in points or as a fraction of the width."""
    if style.is_on("fixedSize"):
        return min(w, style.number("size", 20))
    return min(w, w * style.number("size", default_fraction))


def corners(name: str, w: float, h: float, style: Style) -> list[Point] | None:
    """Return the corners of a shape with straight sides, or None for any other shape."""
    inset = _inset(w, style, default_fraction=0.25 if name == "hexagon" else 0.2)
    half = min(inset, w / 2)
    pairs = {
        "rhombus": [(w / 2, 0), (w, h / 2), (w / 2, h), (0, h / 2)],
        "triangle": [(0, 0), (w, h / 2), (0, h)],
        "hexagon": [(half, 0), (w - half, 0), (w, h / 2), (w - half, h), (half, h), (0, h / 2)],
        "parallelogram": [(inset, 0), (w, 0), (w - inset, h), (0, h)],
        "trapezoid": [(half, 0), (w - half, 0), (w, h), (0, h)],
        "step": [(0, 0), (w - inset, 0), (w, h / 2), (w - inset, h), (0, h), (inset, h / 2)],
    }.get(name)
    return [Point(*pair) for pair in pairs] if pairs else None


def cap_height(h: float, style: Style) -> float:
    """Return the height of a cylinder's lid."""
    if style["shape"] == "cylinder3":
        return 2 * min(h / 2, style.number("size", 15))
    return 1.5 * min(40, h / 5)


def _cylinder(w: float, h: float, style: Style) -> ShapePaths:
    r = cap_height(h, style) / 2
    arc = path("a", w / 2, r, "0 0 1")
    body = path("M", 0, r, arc, w, 0, "V", h - r, arc, -w, 0, "Z")
    return ShapePaths(body, lines=path("M", w, r, arc, -w, 0))


def _document(w: float, h: float, style: Style) -> ShapePaths:
    wave = h * style.number("size", 0.3)
    y = h - wave / 2
    return ShapePaths(
        path("M 0 0 H", w, "V", y, "Q", w * 0.75, y - 0.9 * wave, w / 2, y, "T", 0, y, "Z")
    )


def _note(w: float, h: float, style: Style) -> ShapePaths:
    fold = min(w, h, style.number("size", 30))
    body = path("M 0 0 H", w - fold, "L", w, fold, "V", h, "H 0 Z")
    return ShapePaths(body, lines=path("M", w - fold, "0 V", fold, "H", w))


def _card(w: float, h: float, style: Style) -> ShapePaths:
    cut = min(w, h, style.number("size", 30))
    return ShapePaths(path("M", cut, "0 H", w, "V", h, "H 0 V", cut, "Z"))


def _process(w: float, h: float, style: Style) -> ShapePaths:
    inset = _inset(w, style, default_fraction=0.1)
    return ShapePaths(
        box_shape(w, h, style).body, lines=path("M", inset, "0 V", h, "M", w - inset, "0 V", h)
    )


def _cube(w: float, h: float, style: Style) -> ShapePaths:
    depth = min(w, h, style.number("size", 20))
    body = path("M 0 0 H", w - depth, "L", w, depth, "V", h, "H", depth, "L 0", h - depth, "Z")
    return ShapePaths(body, lines=path("M", depth, h, "V", depth, "L 0 0 M", depth, depth, "H", w))


def _folder(w: float, h: float, style: Style) -> ShapePaths:
    tab, top = min(w, style.number("tabWidth", 60)), min(h, style.number("tabHeight", 20))
    left = 0 if style["tabPosition"] == "left" else w - tab
    return ShapePaths(rectangle(Box(left, 0, tab, top)) + rectangle(Box(0, top, w, h - top)))


def _partial_rectangle(w: float, h: float, style: Style) -> ShapePaths:
    sides = {
        "top": path("M 0 0 H", w),
        "right": path("M", w, "0 V", h),
        "bottom": path("M 0", h, "H", w),
        "left": path("M 0 0 V", h),
    }
    shown = [line for side, line in sides.items() if style.is_on(side, default=True)]
    return ShapePaths("", ground=rectangle(Box(0, 0, w, h)), lines=" ".join(shown))


def _between_two_lines(w: float, h: float, style: Style) -> ShapePaths:
    return _partial_rectangle(w, h, Style(left="0", right="0"))


def _person(w: float, h: float, style: Style) -> ShapePaths:
    size = min(w / 2, h / 3)
    head = oval((w - size) / 2, 0, size, size)
    body = rectangle(Box(0, size * 0.8, w, h - size * 0.8), radius=size / 2)
    # Both paths run the same way round, so that the head is no hole in the body.
    return ShapePaths(head + body)


def _from_corners(name: str) -> DrawShape:
    """Return a function that draws the shape of this name from its corners."""
    return lambda w, h, style: ShapePaths(polygon(corners(name, w, h, style) or []))


_FLOWCHART: dict[str, DrawShape] = {
    **dict.fromkeys(["start_1", "start_2", "on-page_reference"], ellipse),
    "process": box_shape,
    "card": _card,
    **dict.fromkeys(["document", "document2"], _document),
    "terminator": lambda w, h, style: ShapePaths(rectangle(Box(0, 0, w, h), radius=h / 2)),
    "decision": _from_corners("rhombus"),
    "data": _from_corners("parallelogram"),
    "preparation": _from_corners("hexagon"),
    "database": _cylinder,
    "predefined_process": _process,
    "manual_operation": from_paths("M 0 0 L 100 0 L 80 100 L 20 100 Z"),
    "extract_or_measurement": from_paths("M 50 0 L 100 100 L 0 100 Z"),
    "merge_or_storage": from_paths("M 0 0 L 100 0 L 50 100 Z"),
}
_MANUAL_INPUT = from_paths("M 0 35 L 100 0 L 100 100 L 0 100 Z")
_DELAY = from_paths("M 0 0 L 65 0 C 112 0 112 100 65 100 L 0 100 Z")
_STORED = from_paths("M 10 0 L 100 0 Q 80 50 100 100 L 10 100 Q -10 50 10 0 Z")
_DISPLAY = from_paths("M 0 50 L 25 0 L 80 0 C 107 5 107 95 80 100 L 25 100 Z")
_OFF_PAGE = from_paths("M 0 0 L 100 0 L 100 62 L 50 100 L 0 62 Z")

SHAPES: dict[str, DrawShape] = {
    **dict.fromkeys(["", "rect", "rectangle", "label", "ext", "mxgraph.basic.rect"], box_shape),
    **{
        name: _from_corners(name)
        for name in ("rhombus", "triangle", "hexagon", "parallelogram", "trapezoid", "step")
    },
    **dict.fromkeys(["cylinder", "cylinder2", "cylinder3", "datastore"], _cylinder),
    **{f"mxgraph.flowchart.{name}": draw for name, draw in _FLOWCHART.items()},
    **dict.fromkeys(["manualInput", "mxgraph.flowchart.manual_input"], _MANUAL_INPUT),
    **dict.fromkeys(["delay", "mxgraph.flowchart.delay"], _DELAY),
    **dict.fromkeys(["dataStorage", "mxgraph.flowchart.stored_data"], _STORED),
    **dict.fromkeys(["display", "mxgraph.flowchart.display"], _DISPLAY),
    **dict.fromkeys(["offPageConnector", "mxgraph.flowchart.off-page_reference"], _OFF_PAGE),
    **dict.fromkeys(["mxgraph.c4.person", "mxgraph.c4.person2"], _person),
    **dict.fromkeys(["note", "note2"], _note),
    "ellipse": ellipse,
    "doubleEllipse": lambda w, h, style: ShapePaths(
        oval(0, 0, w, h), lines=oval(4, 4, w - 8, h - 8)
    ),
    "document": _document,
    "card": _card,
    **dict.fromkeys(["process", "process2"], _process),
    "cube": _cube,
    "folder": _folder,
    **dict.fromkeys(["partialRectangle", "tableRow"], _partial_rectangle),
    "mxgraph.ios7ui.horLines": _between_two_lines,
    **SYMBOLS,
    **UML_SHAPES,
    "line": from_paths(body="", lines="M 0 50 L 100 50"),
    "callout": from_paths("M 0 0 L 100 0 L 100 62 L 66 62 L 50 100 L 50 62 L 0 62 Z"),
    "actor": from_paths(
        "M 0 100 Q 0 44 42 39 Q 26 33 26 20 Q 27 0 50 0 Q 73 0 74 20 Q 74 33 58 39 Q 100 "
        "44 100 100 Z"
    ),
    "cloud": from_paths(
        "M 24 28 Q 29 7 48 11 Q 58 13 63 21 Q 76 13 86 23 Q 96 34 89 48 Q 98 60 94 71 Q "
        "90 82 79 81 "
        "Q 71 96 53 95 Q 37 94 30 82 Q 17 88 11 76 Q 7 64 15 56 Q 4 49 7 38 Q 11 26 24 28 Z"
    ),
    "mxgraph.office.devices.laptop": from_paths(
        "M 8 8 Q 8 0 13 0 L 87 0 Q 92 0 92 8 L 92 80 L 100 94 Q 100 100 95 100 L 5 100 Q "
        "0 100 0 94 L 8 80 Z "
        "M 13 9 L 13 78 L 87 78 L 87 9 Z M 43 87 L 41 94 L 59 94 L 57 87 Z"
    ),
    "mxgraph.office.servers.server_generic": from_paths(
        "M 0 5 Q 0 0 9 0 L 91 0 Q 100 0 100 5 L 100 100 L 0 100 Z M 15 12 L 15 17 L 85 "
        "17 L 85 12 Z "
        "M 15 70 L 15 75 L 85 75 L 85 70 Z M 15 82 L 15 87 L 85 87 L 85 82 Z"
    ),
}
