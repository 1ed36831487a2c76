"""Reading a draw.io file: plain or compressed, alone or inside an SVG or a PNG."""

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
"""Of the file, and of all its pages once they are unpacked."""
MAX_ELEMENTS = 1_000_000


def read_pages(content: bytes, name: str) -> list[Page]:
    """`name` is for messages."""
    try:
        return _Reader().pages(content)
    except (ValueError, LookupError, expat.ExpatError, zlib.error, binascii.Error) as error:
        raise UsageError(f"Cannot read {name} as a draw.io file: {error}.") from error


class _Reader:
    def __init__(self) -> None:
        self._room, self._elements = MAX_SIZE, MAX_ELEMENTS

    def pages(self, content: bytes) -> list[Page]:
        root = self._parse(
            self._from_png(content) if content.startswith(png.SIGNATURE) else content
        )
        if root.tag == "svg":
            if not (source := root.get("content")):
                raise ValueError("it was saved without a copy of the diagram")
            root = self._parse(source if source.lstrip().startswith("<") else self._unpack(source))
        if root.tag == "mxGraphModel":
            return [_page(root, "1", "Page-1")]
        if root.tag != "mxfile" or root.find("diagram") is None:
            raise ValueError("it has no diagram")
        return [
            _page(
                self._model(each),
                each.get("id") or str(number),
                each.get("name") or f"Page-{number}",
            )
            for number, each in enumerate(root.findall("diagram"), 1)
        ]

    def _model(self, diagram: Element) -> Element:
        model, packed = diagram.find("mxGraphModel"), (diagram.text or "").strip()
        if model is None and packed:
            return self._parse(self._unpack(packed))
        return Element("mxGraphModel") if model is None else model

    def _from_png(self, content: bytes) -> str:
        for key, text, is_compressed in png.text_chunks(content):
            if key in (b"mxfile", b"mxGraphModel"):
                if is_compressed:  # by old versions, with or without zlib's header
                    return unquote_plus(self._inflate(text[2 * (text[:1] == b"x") :]))
                return unquote(unquote(text)) if text.startswith(b"%25") else unquote(text)
        raise ValueError("it was saved without a copy of the diagram")

    def _unpack(self, text: str) -> str:
        return unquote(text if text.startswith("%3C") else self._inflate(base64.b64decode(text)))

    def _inflate(self, packed: bytes) -> str:
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, self._room + 1)
        self._room -= len(content)
        if self._room < 0:
            raise ValueError(f"it unpacks to more than {format_size(MAX_SIZE)}")
        return content.decode()

    def _parse(self, xml: bytes | str) -> Element:
        builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            depth, self._elements = depth + 1, self._elements - 1
            if self._elements < 0 or depth > MAX_NESTING:
                raise ValueError(f"it has over {MAX_ELEMENTS:,} elements, or {MAX_NESTING} levels")
            builder.start(tag, attributes)

        def end(tag: str) -> None:
            nonlocal depth
            depth -= 1
            builder.end(tag)

        def refuse(*declaration: object) -> None:
            raise ValueError("it declares XML entities, which no diagram needs")

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
        parser.buffer_text = True
        parser.Parse(xml.lstrip(), True)
        return builder.close()


def _page(model: Element, id: str, name: str) -> Page:
    cells: dict[str, Cell] = {}
    for number, element in enumerate(model.iterfind("root/*")):
        cell = _cell(element)
        cell.id = cell.id if cell.id and cell.id not in cells else f"{cell.id}#{number}"
        cells[cell.id] = cell
    page = Page(id, name, cells, dict(model.attrib))
    for cell in cells.values():
        if sum(1 for _ in page.ancestors(cell)) == MAX_NESTING:
            raise ValueError(f"cell {cell.id} is inside itself, or {MAX_NESTING} others")
    return page


def _cell(element: Element) -> Cell:
    inner = element.find("mxCell")
    data = {} if inner is None else dict(element.attrib)
    inner = element if inner is None else inner
    own = dict(inner.attrib)
    id, value = own.pop("id", ""), own.pop("value", "")
    is_vertex, is_edge = own.pop("vertex", "") == "1", own.pop("edge", "") == "1"
    geometry = inner.find("mxGeometry")
    return Cell(
        data.pop("id", id),
        own.pop("parent", ""),
        "edge" if is_edge else "vertex" if is_vertex else "",
        data.pop("label", value),
        own.pop("style", ""),
        None if geometry is None else _geometry(geometry),
        own.pop("source", ""),
        own.pop("target", ""),
        own,
        data,
    )


def _geometry(element: Element) -> Geometry:
    named = {child.get("as"): _point(child) for child in element.findall("mxPoint")}
    return Geometry(
        Box(*(to_number(element.get(key)) for key in ("x", "y", "width", "height"))),
        element.get("relative") == "1",
        tuple(map(_point, element.iterfind("Array/mxPoint"))),
        named.get("sourcePoint"),
        named.get("targetPoint"),
        named.get("offset"),
        "".join(
            tostring(child, "unicode").strip()
            for child in element
            if child.tag not in ("mxPoint", "Array")
        ),
    )


def _point(element: Element) -> Point:
    return Point(to_number(element.get("x")), to_number(element.get("y")))
