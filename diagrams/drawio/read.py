"""Read a draw.io file, whether it is plain, compressed, or inside an SVG or a PNG."""

from contextlib import suppress
from urllib.parse import unquote, unquote_plus
from xml.etree.ElementTree import Element, tostring

from tftool.diagrams.drawio import png
from tftool.diagrams.drawio.cells import (
    MAX_COORDINATE,
    MAX_NESTING,
    Cell,
    Geometry,
    Page,
    to_number,
)
from tftool.diagrams.drawio.xml import XML_ERRORS, XmlReader
from tftool.diagrams.geometry import Box, Point
from tftool.errors import UsageError


def read_pages(content: bytes, name: str) -> list[Page]:
    """Return the pages of a draw.io file. `name` is what error messages call the file."""
    try:
        return _DrawioReader().pages(content)
    except XML_ERRORS as error:
        raise UsageError(f"Cannot read {name} as a draw.io file: {error}.") from error


class _DrawioReader(XmlReader):
    """This reads the pages of one file."""

    def pages(self, content: bytes) -> list[Page]:
        """Return the pages in the file's content."""
        is_png = content.startswith(png.SIGNATURE)
        root = self.parse(self._from_png(content) if is_png else content)
        if root.tag == "svg":
            if not (source := root.get("content")):
                raise ValueError("it was saved without a copy of the diagram")
            root = self.parse(source if source.lstrip().startswith("<") else self.unpack(source))
        if root.tag == "mxGraphModel":
            return [_page(root, id="1", name="Page-1")]
        if root.tag != "mxfile" or root.find("diagram") is None:
            raise ValueError("it has no diagram")
        return [
            _page(
                self._model(diagram),
                id=diagram.get("id") or str(number),
                name=diagram.get("name") or f"Page-{number}",
            )
            for number, diagram in enumerate(root.findall("diagram"), start=1)
        ]

    def _model(self, diagram: Element) -> Element:
        model = diagram.find("mxGraphModel")
        if model is not None:
            return model
        if packed := (diagram.text or "").strip():
            return self.parse(self.unpack(packed))
        return Element("mxGraphModel")

    def _from_png(self, content: bytes) -> str:
        for key, text, is_compressed in png.text_chunks(content):
            if key not in (b"mxfile", b"mxGraphModel"):
                continue
            if is_compressed:
                # Old versions of draw.io compressed it, with or without zlib's two-byte header.
                has_header = text.startswith(b"x")
                return unquote_plus(self.inflate(text[2:] if has_header else text))
            is_quoted_twice = text.startswith(b"%25")
            return unquote(unquote(text)) if is_quoted_twice else unquote(text)
        raise ValueError("it was saved without a copy of the diagram")


def _page(model: Element, id: str, name: str) -> Page:
    cells: dict[str, Cell] = {}
    for number, element in enumerate(model.iterfind("root/*")):
        cell = _cell(element)
        if not cell.id or cell.id in cells:
            cell.id = f"{cell.id}#{number}"
        cells[cell.id] = cell
    page = Page(id=id, name=name, cells=cells, attributes=dict(model.attrib))
    for cell in cells.values():
        if len(list(page.ancestors(cell))) == MAX_NESTING:
            raise ValueError(
                f"cell {cell.id} is inside itself, or is over {MAX_NESTING} levels deep"
            )
    return page


def _cell(element: Element) -> Cell:
    # A cell with custom data is wrapped in an element that has this data, the id and the label.
    mx_cell = element.find("mxCell")
    if mx_cell is None:
        mx_cell, data = element, {}
    else:
        data = dict(element.attrib)

    # Each attribute that has a field of its own is taken out, and the rest are kept as they are.
    attributes = dict(mx_cell.attrib)
    is_vertex = attributes.pop("vertex", "") == "1"
    is_edge = attributes.pop("edge", "") == "1"
    geometry = mx_cell.find("mxGeometry")
    cell = Cell(
        id=data.pop("id", attributes.pop("id", "")),
        parent=attributes.pop("parent", ""),
        label=data.pop("label", attributes.pop("value", "")),
        style=attributes.pop("style", ""),
        geometry=None if geometry is None else _geometry(geometry),
        source=attributes.pop("source", ""),
        target=attributes.pop("target", ""),
        attributes=attributes,
        data=data,
    )
    if is_edge:
        cell.kind = "edge"
    elif is_vertex:
        cell.kind = "vertex"
    return cell


def _geometry(element: Element) -> Geometry:
    named_points = {child.get("as"): _point(child) for child in element.findall("mxPoint")}
    others = [child for child in element if child.tag not in ("mxPoint", "Array")]
    return Geometry(
        box=Box(*(_length(element, key) for key in ("x", "y", "width", "height"))),
        is_relative=element.get("relative") == "1",
        points=tuple(map(_point, element.iterfind("Array/mxPoint"))),
        source=named_points.get("sourcePoint"),
        target=named_points.get("targetPoint"),
        offset=named_points.get("offset"),
        other_xml="".join(tostring(child, encoding="unicode").strip() for child in others),
    )


def _point(element: Element) -> Point:
    return Point(_length(element, "x"), _length(element, "y"))


def _length(element: Element, key: str) -> float:
    text = element.get(key, "")
    value = 0.0
    with suppress(ValueError):
        value = float(text)
    if abs(value) > MAX_COORDINATE:
        raise ValueError(f"a cell has {key}={text[:30]}, and the limit is {MAX_COORDINATE:,.0f}")
    return to_number(text)
