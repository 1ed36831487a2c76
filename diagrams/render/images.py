"""Make an image that is embedded in a diagram safe to embed in a picture."""

import base64
import io
import re
from urllib.parse import unquote
from xml.etree.ElementTree import Element, tostring

from PIL import Image

from tftool.diagrams.drawio.xml_reader import XmlReader

# A style cannot hold a semicolon, so draw.io leaves `;base64` out of its data URLs.
_BITMAP = re.compile(r"data:image/(png|jpeg|gif)(?:;base64)?,([A-Za-z0-9+/=\s]+)")
_SVG_PREFIX = "data:image/svg+xml,"
_DRAWING_ELEMENT = re.compile(
    r"svg|g|a|defs|use|symbol|switch|style|image|path|rect|circle|ellipse|line|polyline|polygon"
    r"|text|tspan|textPath|linearGradient|radialGradient|stop|pattern|clipPath|mask|marker"
    r"|filter|fe(?!Image)[A-Z]\w+"
)
_PLAIN_ATTRIBUTE = re.compile(r"(?!on|xmlns)[a-z][\w-]*|xml:space", re.IGNORECASE)
_OUTSIDE_REFERENCE = re.compile(
    r"""url\((?!\s*["']?#)[^)]*\)?|@import[^;]*;?|image-set\(|\\""", re.IGNORECASE
)


def embedded_image(source: str, reader: XmlReader) -> str | None:
    """Return a data URL that needs nothing from outside, or None if the image is not embedded."""
    if (bitmap := _BITMAP.fullmatch(source)) and _is_readable(bitmap[2]):
        return f"data:image/{bitmap[1]};base64,{''.join(bitmap[2].split())}"
    if not source.startswith(_SVG_PREFIX):
        return None
    data = source.removeprefix(_SVG_PREFIX)
    root = reader.parse(unquote(data) if data.startswith(("%3C", "<")) else base64.b64decode(data))
    if root.tag != "svg":
        return None
    _keep_only_drawing(root)
    root.set("xmlns", "http://www.w3.org/2000/svg")
    root.set("xmlns:xlink", "http://www.w3.org/1999/xlink")
    return f"data:image/svg+xml;base64,{base64.b64encode(tostring(root)).decode()}"


def _is_readable(encoded_bitmap: str) -> bool:
    try:
        Image.open(io.BytesIO(base64.b64decode(encoded_bitmap + "==")))
    except (OSError, Image.DecompressionBombError):
        return False
    return True


def _keep_only_drawing(element: Element) -> None:
    """Remove scripts, animations, foreign content and every reference to another file."""
    reference = element.get("href") or element.get("xlink:href") or ""
    element.attrib = {
        name: _OUTSIDE_REFERENCE.sub(" none ", value)
        for name, value in element.attrib.items()
        if name != "href" and _PLAIN_ATTRIBUTE.fullmatch(name)
    }
    if reference.startswith("#") or _BITMAP.fullmatch(reference):
        element.set("xlink:href", reference)

    element[:] = [child for child in element if _DRAWING_ELEMENT.fullmatch(child.tag)]
    if element.tag == "style":
        element[:] = []
        element.text = _OUTSIDE_REFERENCE.sub(" ", element.text or "")
    for child in element:
        _keep_only_drawing(child)
