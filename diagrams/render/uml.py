"""Draw draw.io's UML shapes."""

from tftool.diagrams.geometry import Box
from tftool.diagrams.render.paths import (
    DrawShape,
    ShapePaths,
    box_shape,
    from_paths,
    oval,
    path,
    rectangle,
    scaled,
)
from tftool.diagrams.render.style import Style


def lifeline_head(box: Box, style: Style) -> Box:
    """Return the part of a lifeline that shows its participant."""
    return box._replace(height=max(0, min(box.height, style.number("size", 40))))


def frame_tab(box: Box, style: Style) -> Box:
    """Return the corner of a frame that holds its name."""
    width = min(box.width, max(10, style.number("width", 60)))
    return box._replace(width=width, height=min(box.height, max(15, style.number("height", 30))))


def _lifeline(w: float, h: float, style: Style) -> ShapePaths:
    head = lifeline_head(Box(0, 0, w, h), style)
    participant = _PARTICIPANTS.get(style["participant"], box_shape)(w, head.height, style)
    line = path("M", w / 2, head.height, "V", h)
    if style.is_on("lifelineDashed", default=True):
        return participant._replace(dashed_lines=line)
    return participant._replace(lines=f"{participant.lines} {line}")


def _frame(w: float, h: float, style: Style) -> ShapePaths:
    """Draw a frame. Only its tab is filled, since it lies over the lifelines that it spans."""
    _, _, right, bottom = frame_tab(Box(0, 0, w, h), style)
    tab = path("M 0 0 H", right, "V", max(0, bottom - 15), "L", max(0, right - 10), bottom, "H 0 Z")
    return ShapePaths(tab, lines=rectangle(Box(0, 0, w, h)))


def _package(w: float, h: float, style: Style) -> ShapePaths:
    right = min(w, style.number("labelX", 90))
    tab = path("M 0 20 H", max(0, right - 10), "L", right, "10 V 0")
    return ShapePaths(rectangle(Box(0, 0, w, h)), lines=tab)


def _component(w: float, h: float, style: Style) -> ShapePaths:
    if style["shape"] == "module":
        width, height = style.number("jettyWidth", 20), style.number("jettyHeight", 10)
        tops = [min(height, h - height), min(3 * height, h - height)]
    else:
        width, height = style.number("jettyWidth", 32), style.number("jettyHeight", 12)
        tops = [0.3 * h - height / 2, 0.7 * h - height / 2]
    plugs = " ".join(rectangle(Box(0, top, width, height)) for top in tops)
    return ShapePaths(rectangle(Box(width / 2, 0, w - width / 2, h)), front=plugs)


def _lollipop(w: float, h: float, style: Style) -> ShapePaths:
    size = style.number("size", 10)
    return ShapePaths(oval((w - size) / 2, 0, size, size), lines=path("M", w / 2, size, "V", h))


def _socket(w: float, h: float, style: Style) -> ShapePaths:
    size = style.number("size", 10)
    radius = size / 2 + style.number("inset", 2) + style.stroke_width
    cup = path("M", w / 2 - radius, size / 2, "a", radius, radius, "0 0 0", 2 * radius, 0)
    return ShapePaths("", lines=path(cup, "M", w / 2, size / 2 + radius, "V", h))


def _ball_and_socket(w: float, h: float, style: Style) -> ShapePaths:
    gap = style.number("inset", 2) + style.stroke_width
    cup = scaled(w, h, "M 50 0 Q 100 0 100 50 Q 100 100 50 100")
    return ShapePaths(oval(0, gap, w - 2 * gap, h - 2 * gap), lines=cup)


def _start_state(w: float, h: float, style: Style) -> ShapePaths:
    return ShapePaths(oval(*Box(0, 0, w, h).grown(-min(4, w / 5, h / 5))))


def _end_state(w: float, h: float, style: Style) -> ShapePaths:
    return _start_state(w, h, style)._replace(lines=oval(0, 0, w, h))


def _actor(w: float, h: float, style: Style) -> ShapePaths:
    limbs = "M 50 25 L 50 66 M 0 33 L 100 33 M 0 100 L 50 66 L 100 100"
    return ShapePaths(oval(w / 4, 0, w / 2, h / 4), lines=scaled(w, h, limbs))


def _boundary(w: float, h: float, style: Style) -> ShapePaths:
    bar = scaled(w, h, "M 0 25 L 0 75 M 0 50 L 17 50")
    return ShapePaths(oval(w / 6, 0, w * 5 / 6, h), lines=bar)


def _control(w: float, h: float, style: Style) -> ShapePaths:
    arrowhead = scaled(w, h, "M 62 0 L 38 14 L 62 25")
    return ShapePaths(oval(0, h / 8, w, h * 7 / 8), lines=arrowhead)


def _entity(w: float, h: float, style: Style) -> ShapePaths:
    return ShapePaths(oval(0, 0, w, h), lines=scaled(w, h, "M 12 100 L 88 100"))


_PARTICIPANTS: dict[str, DrawShape] = {
    "umlActor": _actor,
    "umlBoundary": _boundary,
    "umlControl": _control,
    "umlEntity": _entity,
}
UML_SHAPES: dict[str, DrawShape] = {
    **_PARTICIPANTS,
    "umlLifeline": _lifeline,
    "umlDestroy": from_paths(body="", lines="M 0 0 L 100 100 M 100 0 L 0 100"),
    "umlFrame": _frame,
    "mxgraph.sysml.package": _package,
    "component": _component,
    "module": _component,
    "lollipop": _lollipop,
    "requires": _socket,
    "requiredInterface": from_paths(body="", lines="M 0 0 Q 100 0 100 50 Q 100 100 0 100"),
    "providedRequiredInterface": _ball_and_socket,
    "startState": _start_state,
    "endState": _end_state,
    "umlState": box_shape,
}
