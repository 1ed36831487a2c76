"""The file that a diagram goes to: writing it without loss, and checking that it is current."""

import os
import zlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL.ImageColor import colormap

from tftool.diagrams.drawio.baseline import baseline_of, edited_cells, place_of
from tftool.diagrams.drawio.cells import Page
from tftool.diagrams.drawio.merge import merge_pages
from tftool.diagrams.drawio.read import MAX_SIZE, read_pages
from tftool.diagrams.formats import dot, mermaid
from tftool.diagrams.formats.pictures import encode_picture, read_mark
from tftool.diagrams.graph import Graph
from tftool.diagrams.layout.compose import box_id, compose
from tftool.diagrams.layout.place import place
from tftool.diagrams.render.picture import draw
from tftool.diagrams.render.style import safe_colour
from tftool.errors import UsageError
from tftool.files import read_bytes, write_atomically
from tftool.text import suggest

SUFFIXES = (".drawio.svg", ".drawio.png", ".drawio", ".svg", ".png", ".mmd", ".dot")

_SHOWN = "the page in the picture"
_TEXTS = {".mmd": (mermaid.write_mermaid, mermaid.MARK), ".dot": (dot.write_dot, dot.MARK)}


@dataclass(frozen=True)
class DiagramFile:
    path: Path
    is_fresh: bool = False
    """Whether to ignore, and overwrite, what is there."""
    page: str | None = None
    """The one to draw: its number from 1, or its name."""
    scale: float = 2
    background: str | None = None

    def __post_init__(self) -> None:
        if not self.suffix:
            raise UsageError(
                f"tftool cannot write {self.path.name}.", f"End the name in {', '.join(SUFFIXES)}."
            )

        if self.background and not _is_colour(self.background):
            raise UsageError(
                f"{self.background!r} is not a colour.", "Give one such as white, #fafafa or none."
            )

    @property
    def suffix(self) -> str:
        return next((each for each in SUFFIXES if self.path.name.lower().endswith(each)), "")

    @property
    def is_editable(self) -> bool:
        return self.suffix.startswith(".drawio")

    def edited(self) -> dict[str, set[str]]:
        """For each page, the boxes and arrows that a person changed or hung something on."""
        found = {}
        for page in self._old_pages() if self.is_editable else ():
            baseline = baseline_of(page)
            cells = map(page.cells.__getitem__, edited_cells(page, baseline) if baseline else ())
            ids = (id for c in cells for id in (c.id, c.parent, c.source, c.target))
            found[page.id] = {
                id.partition(" ")[2] for id in ids if id.startswith(("box ", "arrow "))
            }
        return found

    def write(self, graphs: Sequence[Graph]) -> list[str]:
        """Returns warnings."""
        old = self._old_pages() if self.is_editable else []
        if not self.is_editable:
            self._refuse_foreign()
            graphs = [graphs[self.index([graph.title for graph in graphs])]]
        if self.suffix in _TEXTS:
            self._save(_TEXTS[self.suffix][0](graphs[0]).encode())
            return []
        ids = {graph.id for graph in graphs}
        pages = [
            compose(graph, placed, ids) for graph, placed in zip(graphs, place(graphs), strict=True)
        ]
        if not self.is_editable:
            return self._save_picture(pages[0], graphs[0].inventory(), [])
        pages, warnings = merge_pages(old, pages, [graph.inventory() for graph in graphs])
        return warnings + self._save_pages(pages)

    def render(self, pages: Sequence[Page]) -> list[str]:
        """Draw a file that exists. Returns warnings."""
        if self.suffix not in SUFFIXES[:2] + SUFFIXES[3:5]:
            raise UsageError(
                f"render draws pictures, and cannot write {self.suffix}.",
                "End the name in .svg, .png, .drawio.svg or .drawio.png.",
            )
        self._refuse_foreign()
        if self.is_editable and (content := self._existing()):
            inside = list(map(_drawn, read_pages(content, str(self.path))))
            if read_mark(content) not in inside:
                raise UsageError(
                    f"{self.path} holds another diagram, or edits.", "Pass --fresh to overwrite it."
                )
        page = pages[self.index([page.name for page in pages])]
        return self._save_picture(page, _drawn(page), pages if self.is_editable else [])

    def differences(self, graphs: Sequence[Graph]) -> dict[str, str]:
        """What is wrong with each box and arrow that is."""
        if self.is_editable:
            old = self._old_pages()
            pages = {page.id: _standing(page) for page in old}
            return {
                f"{name} on the page {graph.title!r}" if graph is not graphs[0] else name: problem
                for graph in graphs
                for name, problem in _compare(pages.get(graph.id, {}), graph.inventory()).items()
            } or self._wrong_page(old)
        self._refuse_foreign()
        graph, content = graphs[self.index([g.title for g in graphs])], self._existing()
        if self.suffix not in _TEXTS:
            return _compare(read_mark(content) or {}, graph.inventory())
        texts = content.decode(errors="replace"), _TEXTS[self.suffix][0](graph)
        return _compare(
            *({line.strip(): "" for line in text.splitlines() if line.strip()} for text in texts)
        )

    def _wrong_page(self, pages: Sequence[Page]) -> dict[str, str]:
        """Saving in draw.io drops the mark: the page that is shown is then a person's choice."""
        mark = read_mark(self._existing()) or {}
        if _SHOWN not in mark:
            return {}
        return _compare(mark, {_SHOWN: pages[self.index([page.name for page in pages])].id})

    def render_differences(self, pages: Sequence[Page]) -> dict[str, str]:
        self._refuse_foreign()
        return _compare(
            read_mark(self._existing()) or {}, _drawn(pages[self.index([p.name for p in pages])])
        )

    def preview(self) -> str:
        """A data URL of the file's picture; empty for a text format."""
        content, kind = self._existing(), "png" if self.suffix.endswith("png") else "svg+xml"
        if self.suffix == ".drawio":
            content = draw(read_pages(content, str(self.path))[0]).svg().encode()
        return (
            ""
            if self.suffix in _TEXTS
            else f"data:image/{kind};base64,{b64encode(content).decode()}"
        )

    def _existing(self) -> bytes:
        return (
            read_bytes(self.path, MAX_SIZE)
            if os.path.exists(self.path) and not self.is_fresh
            else b""
        )

    def _old_pages(self) -> list[Page]:
        if not (content := self._existing()):
            return []
        try:
            pages = read_pages(content, str(self.path))
        except UsageError as error:
            raise UsageError(str(error), "Pass --fresh to overwrite it.") from error
        if not any(map(baseline_of, pages)):
            raise self._foreign()
        return pages

    def _refuse_foreign(self) -> None:
        content = self._existing()
        mark = _TEXTS[self.suffix][1].encode() if self.suffix in _TEXTS else None
        if content and not (mark in content[:4096] if mark else read_mark(content) is not None):
            raise self._foreign()

    def _foreign(self) -> UsageError:
        return UsageError(
            f"tftool did not make {self.path}.",
            "Choose another name, or pass --fresh to overwrite it.",
        )

    def index(self, names: list[str]) -> int:
        wanted = self.page or "1"
        numbers = [str(number) for number in range(1, len(names) + 1)]
        for choices in (numbers, [name.casefold() for name in names]):
            if wanted.casefold() in choices:
                return choices.index(wanted.casefold())
        raise UsageError(
            f"There is no page {wanted!r}.",
            f"They count from 1 to {len(names)}. {suggest(wanted, names)}",
        )

    def _save_pages(self, pages: list[Page]) -> list[str]:
        shown = pages[self.index([page.name for page in pages])]
        if self.suffix != ".drawio":
            return self._save_picture(shown, {_SHOWN: shown.id}, pages)
        self._save(_as_drawio(pages).encode())
        return []

    def _save_picture(
        self, page: Page, inventory: dict[str, str], embedded: Sequence[Page]
    ) -> list[str]:
        source = _as_drawio(embedded) if embedded else ""
        picture = draw(page, self.background)
        content, warnings = encode_picture(
            picture, self.suffix.endswith("png"), self.scale, inventory, source
        )
        self._save(content)
        return warnings

    def _save(self, content: bytes) -> None:
        if content != self._existing():
            write_atomically(self.path, content)


def _is_colour(text: str) -> bool:
    is_unknown_name = text.isalpha() and text.lower() not in (*colormap, "none", "transparent")
    return safe_colour(text, "") == text and not is_unknown_name


def _as_drawio(pages: Sequence[Page]) -> str:
    from tftool.diagrams.drawio.write import write_pages  # only these formats need drawpyo

    return write_pages(pages)


def _standing(page: Page) -> dict[str, str]:
    """The page's inventory, less what a person has deleted or joined to other boxes."""

    def stands(id: str) -> bool:
        if not (cell := page.cells.get(id)) or cell.kind != "edge":
            return bool(cell) or id == "title"
        source, target = (end.removeprefix(box_id("")) for end in (cell.source, cell.target))
        return f"arrow {source} → {target}" in (id, id.rpartition(" (")[0])

    baseline = baseline_of(page)
    return {id: text for id, text in baseline.inventory.items() if stands(id)} if baseline else {}


def _drawn(page: Page) -> dict[str, str]:
    """A fingerprint of each cell, by which a rendered picture is checked against its source."""
    cells = (cell for cell in page.cells.values() if cell.kind)
    texts = {c.id: "|".join([c.label, c.style, c.source, c.target, place_of(c)]) for c in cells}
    return {f"cell {id}": f"{zlib.crc32(text.encode()):08x}" for id, text in texts.items()}


def _compare(stored: dict[str, str], current: dict[str, str]) -> dict[str, str]:
    found = {
        name: "It is missing from the diagram, or not attached."
        for name in current
        if name not in stored
    }
    found |= {
        name: "It is in the diagram, and would no longer be drawn."
        for name in stored
        if name not in current
    }
    for name in current.keys() & stored.keys():
        if stored[name] != current[name]:
            found[name] = (
                "It has changed."
                if name.startswith("cell ")
                else f"It was {stored[name]!r}, and is {current[name]!r}."
            )
    return dict(sorted(found.items()))
