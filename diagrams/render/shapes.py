"""The shapes that tftool draws, as SVG paths in a box whose corner is the origin."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tftool.diagrams.geometry import Point, number
from tftool.diagrams.render.style import Style


class Drawing(NamedTuple):
    body: str
    """Filled and outlined. A path inside another is a hole."""
    lines: str = ""


Draw = Callable[[float, float, Style], Drawing]


def path(*parts: str | float) -> str:
    return " ".join(part if isinstance(part, str) else number(part) for part in parts)


def _scaled(w: float, h: float, outline: str) -> str:
    """A path whose numbers are pairs of percentages."""
    sizes = iter([w, h] * len(outline))
    return path(
        *(part if part.isalpha() else float(part) * next(sizes) / 100 for part in outline.split())
    )


def _polygon(points: Sequence[Point]) -> str:
    return f"M {' L '.join(path(*point) for point in points)} Z"


def rounded(x: float, y: float, w: float, h: float, radius: float) -> str:
    r = max(0.0, min(radius, w / 2, h / 2))
    if not r:
        return path("M", x, y, "h", w, "v", h, "h", -w, "Z")
    arc = path("a", r, r, "0 0 1")
    top, bottom = path("h", w - 2 * r, arc, r, r), path("h", 2 * r - w, arc, -r, -r)
    return path(
        "M", x + r, y, top, "v", h - 2 * r, arc, -r, r, bottom, "v", 2 * r - h, arc, r, -r, "Z"
    )


def oval(x: float, y: float, w: float, h: float) -> str:
    arc = path("a", w / 2, h / 2, "0 1 1")
    return path("M", x, y + h / 2, arc, w, 0, arc, -w, 0, "Z")


def corner_radius(w: float, h: float, style: Style) -> float:
    if not style.is_on("rounded"):
        return 0
    if style.is_on("absoluteArcSize"):
        return style.number("arcSize", 20) / 2
    return min(w, h) * style.number("arcSize", 15) / 100


def _inset(w: float, style: Style, share: float) -> float:
    is_fixed = style.is_on("fixedSize")
    return min(w, style.number("size", 20) if is_fixed else w * style.number("size", share))


def corners(name: str, w: float, h: float, style: Style) -> list[Point] | None:
    """Those of a shape with straight sides, which are also where its edges attach."""
    s = _inset(w, style, 0.25 if name == "hexagon" else 0.2)
    half = min(s, w / 2)
    pairs = {
        "rhombus": [(w / 2, 0), (w, h / 2), (w / 2, h), (0, h / 2)],
        "triangle": [(0, 0), (w, h / 2), (0, h)],
        "hexagon": [(half, 0), (w - half, 0), (w, h / 2), (w - half, h), (half, h), (0, h / 2)],
        "parallelogram": [(s, 0), (w, 0), (w - s, h), (0, h)],
        "trapezoid": [(half, 0), (w - half, 0), (w, h), (0, h)],
        "step": [(0, 0), (w - s, 0), (w, h / 2), (w - s, h), (0, h), (s, h / 2)],
    }.get(name)
    return [Point(*pair) for pair in pairs] if pairs else None


def cap_height(h: float, style: Style) -> float:
    """Of a cylinder's lid."""
    if style["shape"] == "cylinder3":
        return 2 * min(h / 2, style.number("size", 15))
    return 1.5 * min(40, h / 5)


def _cylinder(w: float, h: float, style: Style) -> Drawing:
    r = cap_height(h, style) / 2
    arc = path("a", w / 2, r, "0 0 1")
    body = path("M", 0, r, arc, w, 0, "V", h - r, arc, -w, 0, "Z")
    return Drawing(body, path("M", w, r, arc, -w, 0))


def _document(w: float, h: float, style: Style) -> Drawing:
    wave = h * style.number("size", 0.3)
    y = h - wave / 2
    return Drawing(
        path("M 0 0 H", w, "V", y, "Q", w * 0.75, y - 0.9 * wave, w / 2, y, "T", 0, y, "Z")
    )


def _note(w: float, h: float, style: Style) -> Drawing:
    s = min(w, h, style.number("size", 30))
    return Drawing(
        path("M 0 0 H", w - s, "L", w, s, "V", h, "H 0 Z"), path("M", w - s, "0 V", s, "H", w)
    )


def _card(w: float, h: float, style: Style) -> Drawing:
    s = min(w, h, style.number("size", 30))
    return Drawing(path("M", s, "0 H", w, "V", h, "H 0 V", s, "Z"))


def _process(w: float, h: float, style: Style) -> Drawing:
    s = _inset(w, style, 0.1)
    return Drawing(_rectangle(w, h, style).body, path("M", s, "0 V", h, "M", w - s, "0 V", h))


def _cube(w: float, h: float, style: Style) -> Drawing:
    s = min(w, h, style.number("size", 20))
    body = path("M 0 0 H", w - s, "L", w, s, "V", h, "H", s, "L 0", h - s, "Z")
    return Drawing(body, path("M", s, h, "V", s, "L 0 0 M", s, s, "H", w))


def _folder(w: float, h: float, style: Style) -> Drawing:
    tab, top = min(w, style.number("tabWidth", 60)), min(h, style.number("tabHeight", 20))
    left = 0 if style["tabPosition"] == "left" else w - tab
    return Drawing(rounded(left, 0, tab, top, 0) + rounded(0, top, w, h - top, 0))


def _stick_figure(w: float, h: float, style: Style) -> Drawing:
    limbs = "M 50 25 L 50 66 M 0 33 L 100 33 M 0 100 L 50 66 L 100 100"
    return Drawing(oval(w / 4, 0, w / 2, h / 4), _scaled(w, h, limbs))


def _person(w: float, h: float, style: Style) -> Drawing:
    head = min(w / 2, h / 3)
    # Both run the same way round, so that the head is no hole in the body.
    return Drawing(
        oval((w - head) / 2, 0, head, head) + rounded(0, head * 0.8, w, h - head * 0.8, head / 2)
    )


def _rectangle(w: float, h: float, style: Style) -> Drawing:
    return Drawing(rounded(0, 0, w, h, corner_radius(w, h, style)))


def _fixed(body: str, lines: str = "") -> Draw:
    return lambda w, h, style: Drawing(_scaled(w, h, body), _scaled(w, h, lines))


def _straight(name: str) -> Draw:
    return lambda w, h, style: Drawing(_polygon(corners(name, w, h, style) or []))


def _ellipse(w: float, h: float, style: Style) -> Drawing:
    return Drawing(oval(0, 0, w, h))


_FLOWCHART: dict[str, Draw] = {
    **dict.fromkeys(["start_1", "start_2", "on-page_reference"], _ellipse),
    **dict.fromkeys(["process", "loop_limit"], _rectangle),
    **dict.fromkeys(["document", "document2"], _document),
    "terminator": lambda w, h, style: Drawing(rounded(0, 0, w, h, h / 2)),
    "decision": _straight("rhombus"),
    "data": _straight("parallelogram"),
    "preparation": _straight("hexagon"),
    "database": _cylinder,
    "predefined_process": _process,
    "manual_operation": _fixed("M 0 0 L 100 0 L 80 100 L 20 100 Z"),
    "extract_or_measurement": _fixed("M 50 0 L 100 100 L 0 100 Z"),
    "merge_or_storage": _fixed("M 0 0 L 100 0 L 50 100 Z"),
}
_MANUAL_INPUT = _fixed("M 0 35 L 100 0 L 100 100 L 0 100 Z")
_DELAY = _fixed("M 0 0 L 65 0 C 112 0 112 100 65 100 L 0 100 Z")
_STORED = _fixed("M 10 0 L 100 0 Q 80 50 100 100 L 10 100 Q -10 50 10 0 Z")
_DISPLAY = _fixed("M 0 50 L 25 0 L 80 0 C 107 5 107 95 80 100 L 25 100 Z")
_OFF_PAGE = _fixed("M 0 0 L 100 0 L 100 62 L 50 100 L 0 62 Z")

SHAPES: dict[str, Draw] = {
    **dict.fromkeys(["", "rect", "rectangle", "label", "ext", "mxgraph.basic.rect"], _rectangle),
    **{
        name: _straight(name)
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
    "ellipse": _ellipse,
    "doubleEllipse": lambda w, h, style: Drawing(oval(0, 0, w, h), oval(4, 4, w - 8, h - 8)),
    "document": _document,
    "card": _card,
    "process": _process,
    "cube": _cube,
    "folder": _folder,
    "umlActor": _stick_figure,
    "line": _fixed("", "M 0 50 L 100 50"),
    "tape": _fixed("M 0 20 Q 25 56 50 20 Q 75 -16 100 20 L 100 80 Q 75 44 50 80 Q 25 116 0 80 Z"),
    "callout": _fixed("M 0 0 L 100 0 L 100 62 L 66 62 L 50 100 L 50 62 L 0 62 Z"),
    "internalStorage": _fixed(
        "M 0 0 L 100 0 L 100 100 L 0 100 Z", "M 0 22 L 100 22 M 22 0 L 22 100"
    ),
    "actor": _fixed(
        "M 0 100 Q 0 44 42 39 Q 26 33 26 20 Q 27 0 50 0 Q 73 0 74 20 Q 74 33 58 39 Q 100 "
        "44 100 100 Z"
    ),
    "cloud": _fixed(
        "M 24 28 Q 29 7 48 11 Q 58 13 63 21 Q 76 13 86 23 Q 96 34 89 48 Q 98 60 94 71 Q "
        "90 82 79 81 "
        "Q 71 96 53 95 Q 37 94 30 82 Q 17 88 11 76 Q 7 64 15 56 Q 4 49 7 38 Q 11 26 24 28 Z"
    ),
    "mxgraph.office.devices.laptop": _fixed(
        "M 8 8 Q 8 0 13 0 L 87 0 Q 92 0 92 8 L 92 80 L 100 94 Q 100 100 95 100 L 5 100 Q "
        "0 100 0 94 L 8 80 Z "
        "M 13 9 L 13 78 L 87 78 L 87 9 Z M 43 87 L 41 94 L 59 94 L 57 87 Z"
    ),
    "mxgraph.office.servers.server_generic": _fixed(
        "M 0 5 Q 0 0 9 0 L 91 0 Q 100 0 100 5 L 100 100 L 0 100 Z M 15 12 L 15 17 L 85 "
        "17 L 85 12 Z "
        "M 15 70 L 15 75 L 85 75 L 85 70 Z M 15 82 L 15 87 L 85 87 L 85 82 Z"
    ),
}
