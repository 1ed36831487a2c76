"""Write SVG and PNG files with their inventory inside, and read that inventory back."""

import html
import json
import re
from urllib.parse import quote, unquote

from tftool.diagrams.drawio import png
from tftool.diagrams.drawio.xml import escape
from tftool.diagrams.render.picture import Picture

_KEY = "tftool"


def encode_picture(
    picture: Picture, *, is_png: bool, scale: float, inventory: dict[str, str], drawio_xml: str
) -> tuple[bytes, list[str]]:
    """Return the content of an SVG or PNG file, and warnings.

    If `drawio_xml` is not empty it is embedded, so that draw.io can open the picture.
    """
    warnings = []
    if unknown := ", ".join(picture.unknown_shapes):
        warnings.append(f"A plain box or line stands in for what tftool cannot draw: {unknown}.")
    metadata = json.dumps({"format": 1, "inventory": inventory}, ensure_ascii=False)

    if not is_png:
        attributes = f' data-{_KEY}="{escape(metadata)}"'
        if drawio_xml:
            attributes += f' content="{escape(drawio_xml)}"'
        return picture.svg(attributes).encode(), warnings

    content, png_warnings = picture.png(scale)
    content = png.with_text(content, _KEY, quote(metadata))
    if drawio_xml:
        content = png.with_text(content, "mxfile", quote(drawio_xml))
    return content, warnings + png_warnings


def read_inventory(content: bytes) -> dict[str, str] | None:
    """Return the inventory in a picture, or None if tftool was not the last to write the file."""
    if content.startswith(png.SIGNATURE):
        chunks = (chunk for key, chunk, _ in png.text_chunks(content) if key == _KEY.encode())
        text = unquote(next(chunks, b""))
    else:
        found = re.match(rf'[^>]*? data-{_KEY}="([^"]*)"', content.decode(errors="replace"))
        text = html.unescape(found[1]) if found else ""
    try:
        return dict(json.loads(text)["inventory"])
    except (ValueError, LookupError, TypeError):
        return None
