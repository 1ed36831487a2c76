"""Writing a draw.io file through drawpyo, with all that works around it.

Left alone, it makes ids from memory addresses, dates the file, escapes some attributes and not
others, drops style keys, and takes quadratic time.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.geometry import Point
from tftool.diagrams.xml_text import escape

# Importing drawpyo sets up the root logger, unless that has a handler.
logging.root.addHandler(_guard := logging.NullHandler())
import drawpyo  # noqa: E402
from drawpyo.page import Diagram  # noqa: E402

logging.root.removeHandler(_guard)


def write_pages(pages: Sequence[Page]) -> str:
    file = _File()
    for page in pages:
        sheet = _Page(file=file, name=page.name)
        sheet.diagram = Diagram(name=page.name, id=page.id)
        sheet.mxGraph = _Element("mxGraphModel", page.attributes)
        sheet.objects = list(map(_element, page.cells.values()))
    return f"{file.xml}\n"


class _File(drawpyo.File):  # type: ignore[misc]
    @property
    def attributes(self) -> dict[str, str]:
        return {"host": "tftool", "compressed": "false"}


class _Page(drawpyo.Page):  # type: ignore[misc]
    @property
    def xml(self) -> str:
        cells = (f"        {each.xml}" for each in self.objects)
        return "\n".join([self.xml_open_tag, *cells, self.xml_close_tag])


class _Element(drawpyo.XMLBase):  # type: ignore[misc]
    def __init__(self, tag: str, attributes: Mapping[str, Any], content: str = "") -> None:
        super().__init__(xml_class=tag)
        self._attributes, self._content = attributes, content

    @property
    def attributes(self) -> Mapping[str, Any]:
        return self._attributes

    @property
    def xml(self) -> str:
        return str(
            self.xml_open_tag + self._content + self.xml_close_tag if self._content else super().xml
        )

    def xml_ify(self, text: str) -> str:
        return escape(text)


def _element(cell: Cell) -> _Element:
    own: dict[str, object] = {
        "style": cell.style or None,
        **({str(cell.kind): 1} if cell.kind else {}),
        **{key: getattr(cell, key) or None for key in ("parent", "source", "target")},
        **cell.attributes,
    }
    geometry = _geometry(cell.geometry) if cell.geometry else ""
    if not cell.data:
        return _Element("mxCell", {"id": cell.id, "value": cell.label or None, **own}, geometry)
    inner = _Element("mxCell", own, geometry).xml
    return _Element("UserObject", {"id": cell.id, "label": cell.label, **cell.data}, inner)


def _geometry(geometry: Geometry) -> str:
    sizes = {key: _exact(value) for key, value in geometry.box._asdict().items() if value}
    attributes = {**sizes, "relative": 1 if geometry.is_relative else None, "as": "geometry"}
    return _Element("mxGeometry", attributes, "".join(_parts(geometry))).xml


def _parts(geometry: Geometry) -> Iterator[str]:
    named = {
        "sourcePoint": geometry.source,
        "targetPoint": geometry.target,
        "offset": geometry.offset,
    }
    yield from (_point(point, role) for role, point in named.items() if point)
    if geometry.points:
        yield _Element("Array", {"as": "points"}, "".join(map(_point, geometry.points))).xml
    yield geometry.other_xml


def _point(point: Point, role: str | None = None) -> str:
    return _Element("mxPoint", {"x": _exact(point.x), "y": _exact(point.y), "as": role}).xml


def _exact(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")
