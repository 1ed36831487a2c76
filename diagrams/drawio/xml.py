"""Unpack and parse the XML in a diagram, within limits, and escape text for XML."""

import base64
import html
import re
import zlib
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from tftool.diagrams.drawio.cells import MAX_NESTING
from tftool.units import format_size

MAX_SIZE = 64 * 1024**2
"""This limits the size of the file, and the total size of its pages once they are unpacked."""
MAX_ELEMENTS = 1_000_000
XML_ERRORS = (ValueError, LookupError, expat.ExpatError, zlib.error)
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_IN_ATTRIBUTES = str.maketrans({'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})


class XmlReader:
    """This counts all the bytes that it unpacks, and all the elements, against the limits."""

    def __init__(self) -> None:
        self._bytes_left = MAX_SIZE
        self._elements_left = MAX_ELEMENTS

    def unpack(self, text: str) -> str:
        """Return the XML that draw.io packed into this text."""
        is_quoted_xml = text.startswith("%3C")
        return unquote(text if is_quoted_xml else self.inflate(base64.b64decode(text)))

    def inflate(self, packed: bytes) -> str:
        """Return the text in raw deflated data."""
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, self._bytes_left + 1)
        self._bytes_left -= len(content)
        if self._bytes_left < 0:
            raise ValueError(f"it unpacks to more than {format_size(MAX_SIZE)}")
        return content.decode()

    def parse(self, xml: bytes | str) -> Element:
        """Return the root element. Names keep their prefixes, as in `xlink:href`."""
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


def escape(text: str) -> str:
    """Escape text for an attribute or an element, and replace the characters that XML forbids."""
    return html.escape(_FORBIDDEN.sub("\ufffd", text), quote=False).translate(_IN_ATTRIBUTES)
