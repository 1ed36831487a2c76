"""Draw draw.io's general, flowchart and data-flow shapes as SVG paths."""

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
    scaled,
)
from tftool.diagrams.render.style import Style
from tftool.diagrams.render.uml import UML_SHAPES

_BOX = "M 0 0 L 100 0 L 100 100 L 0 100 Z"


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


def _double_ellipse(w: float, h: float, style: Style) -> ShapePaths:
    return ShapePaths(oval(0, 0, w, h), lines=oval(4, 4, w - 8, h - 8))


def _marked_ellipse(lines: str) -> DrawShape:
    return lambda w, h, style: ShapePaths(oval(0, 0, w, h), lines=scaled(w, h, lines))


def _lines(lines: str) -> DrawShape:
    return from_paths(body="", lines=lines)


def _loop_limit(w: float, h: float, style: Style) -> ShapePaths:
    cut = min(w / 2, h, style.number("size", 20))
    return ShapePaths(
        path("M", cut, "0 H", w - cut, "L", w, cut * 0.8, "V", h, "H 0 V", cut * 0.8, "Z")
    )


def _documents(w: float, h: float, style: Style) -> ShapePaths:
    outline = (
        "M 0 17 L 6 17 L 6 8 L 12 8 L 12 0 L 100 0 L 100 75 L 94 72 L 94 83 L 88 80 L 88 92 "
        "Q 66 76 44 92 Q 22 108 0 92 Z"
    )
    sheets = "M 12 8 L 94 8 L 94 72 M 6 17 L 88 17 L 88 80"
    return from_paths(outline, lines=sheets)(w, h, style)


def _arrow(w: float, h: float, style: Style) -> ShapePaths:
    head = w * style.number("arrowSize", 0.2)
    top = h * (1 - style.number("arrowWidth", 0.3)) / 2
    right = path("H", w - head, "V 0 L", w, h / 2, "L", w - head, h, "V", h - top)
    if style["shape"] == "doubleArrow":
        return ShapePaths(
            path("M", head, top, right, "H", head, "V", h, "L 0", h / 2, "L", head, "0 Z")
        )
    return ShapePaths(path("M 0", top, right, "H 0 Z"))


def _waypoint(w: float, h: float, style: Style) -> ShapePaths:
    size = max(0, style.number("size", 6) - 2) + style.stroke_width
    return ShapePaths(oval((w - size) / 2, (h - size) / 2, size, size))


def _external_entity(w: float, h: float, style: Style) -> ShapePaths:
    sheets = path("M 0 0 H", w - 10, "V 5 H", w - 5, "V 10 H", w, "V", h, "H 10 V", h - 5)
    sheets += path(" H 5 V", h - 10, "H 0 Z")
    return ShapePaths(sheets, lines=path("M 10", h, "V 10 H", w, "M 5", h - 5, "V 5 H", w - 5))


def _data_store(w: float, h: float, style: Style) -> ShapePaths:
    lines = path("M", w, "0 H 0 V", h, "H", w, "M", min(30, w), "0 V", h)
    return ShapePaths("", ground=rectangle(Box(0, 0, w, h)), lines=lines)


def _check(w: float, h: float, style: Style) -> ShapePaths:
    point = min(w, h) / 2
    outline = path("M 0", h / 2, "L", point, "0 H", w - point, "L", w, h / 2, "L", w - point, h)
    return ShapePaths(
        path(outline, "H", point, "Z"),
        lines=path("M", w - point, "0 L", w - 2 * point, h / 2, "L", w - point, h),
    )


def _double_rectangle(w: float, h: float, style: Style) -> ShapePaths:
    front = Box(0, 0, w - 8, h - 8)
    return ShapePaths(rectangle(front.moved(8, 8)), front=rectangle(front))


def _pill(w: float, h: float, style: Style) -> ShapePaths:
    return ShapePaths(rectangle(Box(0, 0, w, h), radius=h / 2))


# Each key lists the names of one shape. Many have a second name in draw.io's flowchart library.
_BY_NAMES: dict[str, DrawShape] = {
    "rect rectangle label ext mxgraph.basic.rect mxgraph.flowchart.process": box_shape,
    "ellipse mxgraph.flowchart.start_1 mxgraph.flowchart.start_2": ellipse,
    "mxgraph.flowchart.on-page_reference": ellipse,
    "doubleEllipse": _double_ellipse,
    "rhombus mxgraph.flowchart.decision": _from_corners("rhombus"),
    "parallelogram mxgraph.flowchart.data": _from_corners("parallelogram"),
    "hexagon mxgraph.flowchart.preparation": _from_corners("hexagon"),
    "triangle": _from_corners("triangle"),
    "trapezoid": _from_corners("trapezoid"),
    "step": _from_corners("step"),
    "cylinder cylinder2 cylinder3 datastore mxgraph.flowchart.database": _cylinder,
    "document mxgraph.flowchart.document mxgraph.flowchart.document2": _document,
    "card mxgraph.flowchart.card": _card,
    "process process2 mxgraph.flowchart.predefined_process": _process,
    "note note2": _note,
    "cube": _cube,
    "folder": _folder,
    "partialRectangle tableRow": _partial_rectangle,
    "mxgraph.ios7ui.horLines": _between_two_lines,
    "mxgraph.c4.person mxgraph.c4.person2": _person,
    "line": _lines("M 0 50 L 100 50"),
    "callout": from_paths("M 0 0 L 100 0 L 100 62 L 66 62 L 50 100 L 50 62 L 0 62 Z"),
    "manualInput mxgraph.flowchart.manual_input": from_paths("M 0 35 L 100 0 L 100 100 L 0 100 Z"),
    "delay mxgraph.flowchart.delay": from_paths("M 0 0 L 65 0 C 112 0 112 100 65 100 L 0 100 Z"),
    "dataStorage mxgraph.flowchart.stored_data": from_paths(
        "M 10 0 L 100 0 Q 80 50 100 100 L 10 100 Q -10 50 10 0 Z"
    ),
    "display mxgraph.flowchart.display": from_paths(
        "M 0 50 L 25 0 L 80 0 C 107 5 107 95 80 100 L 25 100 Z"
    ),
    "offPageConnector mxgraph.flowchart.off-page_reference": from_paths(
        "M 0 0 L 100 0 L 100 62 L 50 100 L 0 62 Z"
    ),
    "mxgraph.flowchart.manual_operation": from_paths("M 0 0 L 100 0 L 80 100 L 20 100 Z"),
    "mxgraph.flowchart.extract_or_measurement": from_paths("M 50 0 L 100 100 L 0 100 Z"),
    "mxgraph.flowchart.merge_or_storage": from_paths("M 0 0 L 100 0 L 50 100 Z"),
    "orEllipse mxgraph.flowchart.summing_function": _marked_ellipse(
        "M 0 50 L 100 50 M 50 0 L 50 100"
    ),
    "sumEllipse mxgraph.flowchart.or": _marked_ellipse("M 15 15 L 85 85 M 85 15 L 15 85"),
    "lineEllipse": _marked_ellipse("M 0 50 L 100 50"),
    "tapeData mxgraph.flowchart.sequential_data": _marked_ellipse("M 50 100 L 100 100"),
    "sortShape mxgraph.flowchart.sort": from_paths(
        "M 50 0 L 100 50 L 50 100 L 0 50 Z", lines="M 0 50 L 100 50"
    ),
    "collate mxgraph.flowchart.collate": from_paths("M 0 0 L 100 0 L 0 100 L 100 100 Z"),
    "tape mxgraph.flowchart.paper_tape": from_paths(
        "M 0 20 Q 25 56 50 20 Q 75 -16 100 20 L 100 80 Q 75 44 50 80 Q 25 116 0 80 Z"
    ),
    "internalStorage mxgraph.flowchart.internal_storage": from_paths(
        _BOX, lines="M 0 22 L 100 22 M 22 0 L 22 100"
    ),
    "loopLimit mxgraph.flowchart.loop_limit": _loop_limit,
    "mxgraph.flowchart.annotation_1": _lines("M 100 0 L 0 0 L 0 100 L 100 100"),
    "mxgraph.flowchart.annotation_2": _lines("M 100 0 L 50 0 L 50 100 L 100 100 M 0 50 L 50 50"),
    "mxgraph.flowchart.direct_data": from_paths(
        "M 10 0 L 90 0 C 103 0 103 100 90 100 L 10 100 C -3 100 -3 0 10 0 Z",
        lines="M 90 0 C 77 0 77 100 90 100",
    ),
    "mxgraph.flowchart.multi-document": _documents,
    "mxgraph.flowchart.parallel_mode": _lines("M 0 0 L 100 0 M 0 100 L 100 100"),
    "mxgraph.flowchart.transfer": from_paths(
        "M 0 29 L 60 29 L 60 0 L 100 50 L 60 100 L 60 71 L 0 71 Z"
    ),
    "singleArrow doubleArrow": _arrow,
    "or": from_paths("M 0 0 Q 100 0 100 50 Q 100 100 0 100 Z"),
    "xor": from_paths("M 0 0 Q 100 0 100 50 Q 100 100 0 100 Q 50 50 0 0 Z"),
    "curlyBracket": _lines(
        "M 100 0 Q 50 0 50 8 L 50 42 Q 50 50 0 50 Q 50 50 50 58 L 50 92 Q 50 100 100 100"
    ),
    "message": from_paths(_BOX, lines="M 0 0 L 50 50 L 100 0"),
    "mxgraph.gcp2.doubleRect": _double_rectangle,
    "waypoint": _waypoint,
    "mxgraph.dfd.start mxgraph.flowchart.terminator": _pill,
    "mxgraph.dfd.loop": from_paths("M 19 0 L 100 0 L 100 100 L 19 100 C -6 100 -6 0 19 0 Z"),
    "mxgraph.dfd.archive": from_paths("M 0 0 L 100 0 L 50 100 Z", lines="M 10 20 L 90 20"),
    "mxgraph.dfd.check": _check,
    "mxgraph.dfd.externalEntity": _external_entity,
    "mxgraph.dfd.dataStoreID": _data_store,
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
SHAPES = {name: draw for names, draw in _BY_NAMES.items() for name in names.split()}
SHAPES |= {"": box_shape, **UML_SHAPES}
