"""SVG and PNG files, with tftool's mark and, for the editable kinds, the diagram inside."""

import html
import json
import re
from urllib.parse import quote, unquote

from tftool.diagrams.drawio import png
from tftool.diagrams.render.picture import Picture
from tftool.diagrams.xml_text import escape

_KEY = "tftool"


def encode_picture(
    picture: Picture, is_png: bool, scale: float, inventory: dict[str, str], source: str
) -> tuple[bytes, list[str]]:
    """With warnings. `source` is the draw.io file to embed, if any."""
    unknown = ", ".join(picture.unknown_shapes)
    warnings = [f"A plain box or line stands in for what tftool cannot draw: {unknown}."] * bool(
        unknown
    )
    mark = json.dumps({"format": 1, "inventory": inventory}, ensure_ascii=False)
    if not is_png:
        embedded = f' content="{escape(source)}"' if source else ""
        return picture.svg(f' data-{_KEY}="{escape(mark)}"{embedded}').encode(), warnings
    content, more = picture.png(scale)
    content = png.with_text(content, _KEY, quote(mark))
    return png.with_text(content, "mxfile", quote(source)) if source else content, warnings + more


def read_mark(content: bytes) -> dict[str, str] | None:
    """The inventory in a picture; None unless tftool was the last to write the file."""
    if content.startswith(png.SIGNATURE):
        text = next(
            (unquote(text) for key, text, _ in png.text_chunks(content) if key == _KEY.encode()), ""
        )
    else:
        found = re.match(rf'[^>]*? data-{_KEY}="([^"]*)"', content.decode(errors="replace"))
        text = html.unescape(found[1]) if found else ""
    try:
        return dict(json.loads(text)["inventory"])
    except (ValueError, LookupError, TypeError):
        return None
