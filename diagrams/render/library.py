"""Find the stencils and the images that a diagram's cells name, and make the images safe."""

import base64
import io
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, tostring

from PIL import Image

from tftool.diagrams.drawio.xml import MAX_SIZE, XML_ERRORS, XmlReader
from tftool.errors import UsageError
from tftool.files import read_bytes

_LIBRARY_NAME = re.compile(rb"""<shapes\s[^>]*?name=["']([\w.-]+)""")
_SHIPPED_IMAGE = re.compile(r"img/(?:[\w-]+/)+[\w()-][\w ().-]*\.(?P<suffix>svg|png)")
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


class ShapeLibrary:
    """This has what is embedded in one page, and what is in a folder of draw.io's libraries."""

    def __init__(self, folder: Path | None) -> None:
        if folder and not folder.is_dir():
            raise UsageError(f"There is no folder of stencils at {folder}.")
        self._folder = folder
        self._reader = XmlReader()
        self._stencils: dict[str, Element | None] = {}
        self._images: dict[str, str | None] = {}

    def stencil(self, name: str) -> Element | None:
        """Return the stencil with a name such as `mxgraph.aws4.lambda` or `stencil(DATA)`."""
        if not name.startswith("stencil("):
            name = name.lower()
            self._load(name.rpartition(".")[0])
        elif name not in self._stencils:
            self._stencils[name] = None
            with suppress(*XML_ERRORS):  # a damaged one gets a stand-in, and so a warning
                packed = name.removeprefix("stencil(").removesuffix(")")
                self._stencils[name] = self._reader.parse(self._reader.unpack(packed))
        return self._stencils.get(name)

    def image(self, source: str) -> str | None:
        """Return a style's `image` as a safe data URL, or None if it would have to be fetched."""
        if source not in self._images:
            self._images[source] = None
            data = self._shipped_image(source) or source
            with suppress(*XML_ERRORS):
                self._images[source] = _safe_image(data, self._reader)
        return self._images[source]

    def _shipped_image(self, source: str) -> str | None:
        """Return an icon that comes with draw.io, such as those for Azure, as a data URL."""
        match = _SHIPPED_IMAGE.fullmatch(source)
        if not match or not self._folder or not (self._folder / source).is_file():
            return None
        content = base64.b64encode(read_bytes(self._folder / source, MAX_SIZE)).decode()
        return f"data:image/{'svg+xml' if match['suffix'] == 'svg' else 'png'},{content}"

    @cached_property
    def _unread_files(self) -> dict[str, list[Path]]:
        """The files by the name of their library, which is at the top of each."""
        files: dict[str, list[Path]] = {}
        for path in sorted(self._folder.rglob("*.xml")) if self._folder else ():
            with path.open("rb") as file:
                if match := _LIBRARY_NAME.search(file.read(4096)):
                    files.setdefault(match[1].decode().lower(), []).append(path)
        return files

    def _load(self, library: str) -> None:
        for path in self._unread_files.pop(library, []):
            try:
                root = XmlReader().parse(read_bytes(path, MAX_SIZE))
            except XML_ERRORS as error:
                raise UsageError(f"Cannot read {path} as a stencil library: {error}.") from error
            for shape in root.iterfind("shape"):
                name = shape.get("name", "").replace(" ", "_").lower()
                self._stencils[f"{library}.{name}"] = shape


def _safe_image(source: str, reader: XmlReader) -> str | None:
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
