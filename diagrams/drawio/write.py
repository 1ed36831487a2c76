"""Write a draw.io file with drawpyo.

The subclasses here work around drawpyo's defaults. It would make ids from memory addresses, put a
date in the file, escape only some attributes, drop style keys, and take quadratic time.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tftool.diagrams.drawio.cells import Cell, Geometry, Page
from tftool.diagrams.drawio.xml import escape
from tftool.diagrams.geometry import Point

# Importing drawpyo sets up the root logger, unless that has a handler.
logging.root.addHandler(_guard := logging.NullHandler())
import drawpyo  # noqa: E402
from drawpyo.page import Diagram  # noqa: E402

logging.root.removeHandler(_guard)


def write_pages(pages: Sequence[Page]) -> str:
    """Return the XML of a draw.io file that has these pages."""
    file = _UndatedFile()
    for page in pages:
        drawpyo_page = _DrawpyoPage(file=file, name=page.name)
        drawpyo_page.diagram = Diagram(name=page.name, id=page.id)
        drawpyo_page.mxGraph = _XmlElement("mxGraphModel", page.attributes)
        drawpyo_page.objects = list(map(_element, page.cells.values()))
    return f"{file.xml}\n"


class _UndatedFile(drawpyo.File):  # type: ignore[misc]
    """This file has no date or version in it, so the same pages give the same bytes."""

    @property
    def attributes(self) -> dict[str, str]:
        return {"host": "tftool", "compressed": "false"}


class _DrawpyoPage(drawpyo.Page):  # type: ignore[misc]
    """This page writes its cells in linear time."""

    @property
    def xml(self) -> str:
        cells = (f"        {each.xml}" for each in self.objects)
        return "\n".join([self.xml_open_tag, *cells, self.xml_close_tag])


class _XmlElement(drawpyo.XMLBase):  # type: ignore[misc]
    """This element writes exactly the attributes that it is given, except those that are None."""

    def __init__(self, tag: str, attributes: Mapping[str, Any], content: str = "") -> None:
        super().__init__(xml_class=tag)
        self._attributes, self._content = attributes, content

    @property
    def attributes(self) -> Mapping[str, Any]:
        return self._attributes

    @property
    def xml(self) -> str:
        if self._content:
            return str(self.xml_open_tag + self._content + self.xml_close_tag)
        return str(super().xml)

    def xml_ify(self, text: str) -> str:
        """Escape an attribute's value. drawpyo calls this method."""
        return escape(text)


def _element(cell: Cell) -> _XmlElement:
    attributes: dict[str, object] = {"style": cell.style or None}
    if cell.kind:
        attributes[cell.kind] = 1
    attributes["parent"] = cell.parent or None
    attributes["source"] = cell.source or None
    attributes["target"] = cell.target or None
    attributes.update(cell.attributes)
    geometry = _geometry(cell.geometry) if cell.geometry else ""
    if not cell.data:
        return _XmlElement(
            "mxCell", {"id": cell.id, "value": cell.label or None, **attributes}, geometry
        )
    # Custom data goes on a wrapper, which then also has the id and the label.
    mx_cell = _XmlElement("mxCell", attributes, geometry).xml
    return _XmlElement("UserObject", {"id": cell.id, "label": cell.label, **cell.data}, mx_cell)


def _geometry(geometry: Geometry) -> str:
    sizes = {key: _exact(value) for key, value in geometry.box._asdict().items() if value}
    attributes = {**sizes, "relative": 1 if geometry.is_relative else None, "as": "geometry"}
    return _XmlElement("mxGeometry", attributes, "".join(_geometry_children(geometry))).xml


def _geometry_children(geometry: Geometry) -> Iterator[str]:
    named = {
        "sourcePoint": geometry.source,
        "targetPoint": geometry.target,
        "offset": geometry.offset,
    }
    yield from (_point(point, role) for role, point in named.items() if point)
    if geometry.points:
        yield _XmlElement("Array", {"as": "points"}, "".join(map(_point, geometry.points))).xml
    yield geometry.other_xml


def _point(point: Point, role: str | None = None) -> str:
    return _XmlElement("mxPoint", {"x": _exact(point.x), "y": _exact(point.y), "as": role}).xml


def _exact(value: float) -> str:
    """Format a number without rounding it, so that a person's positions stay as they are."""
    return repr(value + 0.0).removesuffix(".0")
