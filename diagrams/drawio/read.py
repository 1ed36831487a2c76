"""Read a draw.io file, whether it is plain, compressed, or inside an SVG or a PNG."""

import base64
import binascii
import zlib
from urllib.parse import unquote, unquote_plus
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from tftool.diagrams.drawio import png
from tftool.diagrams.drawio.cells import MAX_NESTING, Cell, Geometry, Page, to_number
from tftool.diagrams.geometry import Box, Point
from tftool.errors import UsageError
from tftool.units import format_size

MAX_SIZE = 64 * 1024**2
"""This limits the size of the file, and the total size of its pages once they are unpacked."""
MAX_ELEMENTS = 1_000_000


def read_pages(content: bytes, name: str) -> list[Page]:
    """Return the pages of a draw.io file. `name` is what error messages call the file."""
    try:
        return _DrawioReader().pages(content)
    except (ValueError, LookupError, expat.ExpatError, zlib.error, binascii.Error) as error:
        raise UsageError(f"Cannot read {name} as a draw.io file: {error}.") from error


class _DrawioReader:
    """This reads one file, and counts its unpacked bytes and elements against the limits."""

    def __init__(self) -> None:
        self._bytes_left = MAX_SIZE
        self._elements_left = MAX_ELEMENTS

    def pages(self, content: bytes) -> list[Page]:
        """Return the pages in the file's content."""
        is_png = content.startswith(png.SIGNATURE)
        root = self._parse(self._from_png(content) if is_png else content)
        if root.tag == "svg":
            if not (source := root.get("content")):
                raise ValueError("it was saved without a copy of the diagram")
            root = self._parse(source if source.lstrip().startswith("<") else self._unpack(source))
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
            return self._parse(self._unpack(packed))
        return Element("mxGraphModel")

    def _from_png(self, content: bytes) -> str:
        for key, text, is_compressed in png.text_chunks(content):
            if key not in (b"mxfile", b"mxGraphModel"):
                continue
            if is_compressed:
                # Old versions of draw.io compressed it, with or without zlib's two-byte header.
                has_header = text.startswith(b"x")
                return unquote_plus(self._inflate(text[2:] if has_header else text))
            is_quoted_twice = text.startswith(b"%25")
            return unquote(unquote(text)) if is_quoted_twice else unquote(text)
        raise ValueError("it was saved without a copy of the diagram")

    def _unpack(self, text: str) -> str:
        is_quoted_xml = text.startswith("%3C")
        return unquote(text if is_quoted_xml else self._inflate(base64.b64decode(text)))

    def _inflate(self, packed: bytes) -> str:
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, self._bytes_left + 1)
        self._bytes_left -= len(content)
        if self._bytes_left < 0:
            raise ValueError(f"it unpacks to more than {format_size(MAX_SIZE)}")
        return content.decode()

    def _parse(self, xml: bytes | str) -> Element:
        builder = TreeBuilder()
        parser = expat.ParserCreate()
        depth = 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            depth += 1
            self._elements_left -= 1
            if self._elements_left < 0 or depth > MAX_NESTING:
                raise ValueError(f"it has over {MAX_ELEMENTS:,} elements, or {MAX_NESTING} levels")
            builder.start(tag, attributes)

        def end(tag: str) -> None:
            nonlocal depth
            depth -= 1
            builder.end(tag)

        def refuse(*declaration: object) -> None:
            raise ValueError("it declares XML entities, which no diagram needs")

        parser.StartElementHandler = start
        parser.EndElementHandler = end
        parser.CharacterDataHandler = builder.data
        parser.EntityDeclHandler = refuse
        parser.buffer_text = True
        parser.Parse(xml.lstrip(), True)  # True says that no more input follows
        return builder.close()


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
            raise ValueError(f"cell {cell.id} is inside itself, or {MAX_NESTING} others")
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
        box=Box(*(to_number(element.get(key)) for key in ("x", "y", "width", "height"))),
        is_relative=element.get("relative") == "1",
        points=tuple(map(_point, element.iterfind("Array/mxPoint"))),
        source=named_points.get("sourcePoint"),
        target=named_points.get("targetPoint"),
        offset=named_points.get("offset"),
        other_xml="".join(tostring(child, encoding="unicode").strip() for child in others),
    )


def _point(element: Element) -> Point:
    return Point(to_number(element.get("x")), to_number(element.get("y")))
