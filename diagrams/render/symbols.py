"""Draw the symbols of flowcharts and of data-flow diagrams that are more than a plain outline."""

from tftool.diagrams.geometry import Box
from tftool.diagrams.render.paths import (
    DrawShape,
    ShapePaths,
    from_paths,
    oval,
    path,
    rectangle,
    scaled,
)
from tftool.diagrams.render.style import Style

_BOX = "M 0 0 L 100 0 L 100 100 L 0 100 Z"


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


# Many symbols have two names: one in draw.io's general library, and one in its flowchart library.
_BY_NAMES: dict[str, DrawShape] = {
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
    "mxgraph.dfd.start": _pill,
    "mxgraph.dfd.loop": from_paths("M 19 0 L 100 0 L 100 100 L 19 100 C -6 100 -6 0 19 0 Z"),
    "mxgraph.dfd.archive": from_paths("M 0 0 L 100 0 L 50 100 Z", lines="M 10 20 L 90 20"),
    "mxgraph.dfd.check": _check,
    "mxgraph.dfd.externalEntity": _external_entity,
    "mxgraph.dfd.dataStoreID": _data_store,
}
SYMBOLS = {name: draw for names, draw in _BY_NAMES.items() for name in names.split()}
