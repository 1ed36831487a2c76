"""Write a diagram to its file without losing edits, and check that the file is current."""

import os
from base64 import b64encode
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL.ImageColor import colormap

from tftool.diagrams.drawio.baseline import baseline_of, edited_cells
from tftool.diagrams.drawio.cells import Page
from tftool.diagrams.drawio.merge import has_added_or_moved_box, merge_pages
from tftool.diagrams.drawio.read import read_pages
from tftool.diagrams.drawio.write import write_pages
from tftool.diagrams.drawio.xml import MAX_SIZE
from tftool.diagrams.formats import dot, mermaid
from tftool.diagrams.formats.pictures import encode_picture, read_inventory
from tftool.diagrams.formats.text import checksum_of, split_checksum, with_checksum
from tftool.diagrams.graph import Graph
from tftool.diagrams.layout.compose import compose
from tftool.diagrams.layout.place import place
from tftool.diagrams.render.picture import draw
from tftool.diagrams.render.style import safe_colour
from tftool.diagrams.staleness import (
    cell_checksums,
    compare_inventories,
    remaining_inventory,
    text_inventory,
)
from tftool.errors import UsageError
from tftool.files import read_bytes, write_atomically
from tftool.text import suggest

SUFFIXES = (".drawio.svg", ".drawio.png", ".drawio", ".svg", ".png", ".mmd", ".dot")

_PICTURE_SUFFIXES = (".drawio.svg", ".drawio.png", ".svg", ".png")
_TEXT_WRITERS = {".mmd": mermaid.write_mermaid, ".dot": dot.write_dot}
_TEXT_MARKS = {".mmd": mermaid.MARK, ".dot": dot.MARK}
"""The comment near the top of a text file that says that tftool made it."""
_SHOWN_PAGE = "the page in the picture"
"""The only inventory entry of an editable picture. Its pages store their own inventories."""


@dataclass(frozen=True)
class DiagramFile:
    """A diagram file is the output of one diagram. The end of its name chooses the format."""

    path: Path
    is_fresh: bool = False
    """Whether to ignore and overwrite the existing file."""
    page: str | None = None
    """The page to draw, given by its name or by its number from 1."""
    scale: float = 2
    background: str | None = None
    stencils: Path | None = None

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
        """Return the ids of the nodes and edges that a person edited, by page id.

        A node also counts if a person put a shape in it or attached an arrow to it.
        """
        if not self.is_editable:
            return {}
        return {page.id: _edited_graph_ids(page) for page in self._old_pages()}

    def write(self, graphs: Sequence[Graph]) -> list[str]:
        """Write the graphs to the file, and return warnings.

        An editable file gets every graph and keeps its edits. Any other gets the chosen graph.
        """
        before = self._existing()
        content, warnings = self._encode_graphs(graphs)
        self._save(content, before)
        return warnings

    def _encode_graphs(self, graphs: Sequence[Graph]) -> tuple[bytes, list[str]]:
        if self.is_editable:
            old_pages = self._old_pages()
            inventories = [graph.inventory() for graph in graphs]
            kept = {page.id for page in old_pages if has_added_or_moved_box(page)}
            pages, warnings = merge_pages(old_pages, _lay_out(graphs, kept), inventories)
            content, more_warnings = self._encode_pages(pages)
            return content, warnings + more_warnings

        self._refuse_foreign()
        graph = self._chosen_graph(graphs)
        if self.suffix in _TEXT_WRITERS:
            text, comment = _TEXT_WRITERS[self.suffix](graph), _TEXT_MARKS[self.suffix].split()[0]
            return with_checksum(text, comment).encode(), self._protect_text_edits(text)
        [page] = _lay_out([graph])
        return self._encode_picture(page, graph.inventory(), embedded=[])

    def _protect_text_edits(self, new_text: str) -> list[str]:
        """Refuse to replace an edited text. If there is no telling, keep a copy and warn."""
        content = self._existing()
        old_text, stated = split_checksum(content)
        actual = checksum_of(old_text)
        if not content or actual in (stated, checksum_of(new_text)):
            return []
        if stated:
            raise UsageError(
                f"{self.path} was edited by hand, and drawing it again would lose that.",
                "Pass --fresh to overwrite it. A .drawio file keeps your edits.",
            )
        copy = self.path.with_name(f"{self.path.name}.{actual}.orig")
        write_atomically(copy, content)
        return [f"It had no checksum to show whether it was edited, so it is kept as {copy}."]

    def render(self, pages: Sequence[Page]) -> list[str]:
        """Draw the chosen page of an existing draw.io file into this file, and return warnings."""
        if self.suffix not in _PICTURE_SUFFIXES:
            raise UsageError(
                f"render draws pictures, and cannot write {self.suffix}.",
                "End the name in .svg, .png, .drawio.svg or .drawio.png.",
            )
        self._refuse_foreign()
        before = self._existing()
        if self.is_editable and before:
            # An unedited result of `render` has the checksums of one of its own pages.
            checksums = [cell_checksums(page) for page in read_pages(before, str(self.path))]
            if read_inventory(before) not in checksums:
                raise UsageError(
                    f"{self.path} holds another diagram, or edits.", "Pass --fresh to overwrite it."
                )
        page = self._chosen_page(pages)
        content, warnings = self._encode_picture(
            page, cell_checksums(page), embedded=pages if self.is_editable else []
        )
        self._save(content, before)
        return warnings

    def differences(self, graphs: Sequence[Graph]) -> dict[str, str]:
        """Return a message for each box and arrow that differs between the file and the graphs."""
        if self.is_editable:
            return self._editable_differences(graphs)

        self._refuse_foreign()
        graph = self._chosen_graph(graphs)
        content = self._existing()
        if self.suffix in _TEXT_WRITERS:
            return compare_inventories(
                stored=text_inventory(split_checksum(content)[0]),
                current=text_inventory(_TEXT_WRITERS[self.suffix](graph)),
            )
        return compare_inventories(stored=read_inventory(content) or {}, current=graph.inventory())

    def _editable_differences(self, graphs: Sequence[Graph]) -> dict[str, str]:
        pages = self._old_pages()
        stored = {page.id: remaining_inventory(page) for page in pages}
        differences = {}
        for graph in graphs:
            where = "" if graph is graphs[0] else f" on the page {graph.title!r}"
            problems = compare_inventories(stored.get(graph.id, {}), graph.inventory())
            for name, problem in problems.items():
                differences[name + where] = problem
        return differences or self._shown_page_difference(pages)

    def _shown_page_difference(self, pages: Sequence[Page]) -> dict[str, str]:
        """Return a message if an editable picture shows another page than the chosen one."""
        stored = read_inventory(self._existing()) or {}
        if _SHOWN_PAGE not in stored:
            return {}  # a person saved it in draw.io, and so chose the page
        return compare_inventories(stored, current={_SHOWN_PAGE: self._chosen_page(pages).id})

    def render_differences(self, pages: Sequence[Page]) -> dict[str, str]:
        """Return a message for each cell that differs between this picture and its source."""
        self._refuse_foreign()
        return compare_inventories(
            stored=read_inventory(self._existing()) or {},
            current=cell_checksums(self._chosen_page(pages)),
        )

    def preview(self) -> str:
        """Return the file's picture as a data URL, or an empty string for a text format."""
        content = self._existing()
        if self.suffix in _TEXT_WRITERS:
            return ""
        if self.suffix == ".drawio":
            first_page = read_pages(content, str(self.path))[0]
            content = draw(first_page, stencils=self.stencils).svg().encode()
        kind = "png" if self.suffix.endswith("png") else "svg+xml"
        return f"data:image/{kind};base64,{b64encode(content).decode()}"

    def _existing(self) -> bytes:
        """Return the file's content, which is empty if the file is missing or to be ignored."""
        if self.is_fresh or not os.path.exists(self.path):
            return b""
        return read_bytes(self.path, MAX_SIZE)

    def _old_pages(self) -> list[Page]:
        if not (content := self._existing()):
            return []
        try:
            pages = read_pages(content, str(self.path))
        except UsageError as error:
            raise UsageError(str(error), "Pass --fresh to overwrite it.") from error
        if not any(map(baseline_of, pages)):
            raise self._foreign_file_error()
        return pages

    def _refuse_foreign(self) -> None:
        """Raise an error if the file exists and tftool did not make it."""
        content = self._existing()
        if not content:
            return
        if self.suffix in _TEXT_MARKS:
            is_ours = _TEXT_MARKS[self.suffix].encode() in content[:4096]
        else:
            is_ours = read_inventory(content) is not None
        if not is_ours:
            raise self._foreign_file_error()

    def _foreign_file_error(self) -> UsageError:
        return UsageError(
            f"tftool did not make {self.path}.",
            "Choose another name, or pass --fresh to overwrite it.",
        )

    def page_index(self, names: list[str]) -> int:
        """Return the index of the chosen page, given the names of all pages."""
        wanted = self.page or "1"
        numbers = [str(number) for number in range(1, len(names) + 1)]
        for choices in (numbers, [name.casefold() for name in names]):
            if wanted.casefold() in choices:
                return choices.index(wanted.casefold())
        raise UsageError(
            f"There is no page {wanted!r}.",
            f"They count from 1 to {len(names)}. {suggest(wanted, names)}",
        )

    def _chosen_graph(self, graphs: Sequence[Graph]) -> Graph:
        return graphs[self.page_index([graph.title for graph in graphs])]

    def _chosen_page(self, pages: Sequence[Page]) -> Page:
        return pages[self.page_index([page.name for page in pages])]

    def _encode_pages(self, pages: list[Page]) -> tuple[bytes, list[str]]:
        shown = self._chosen_page(pages)
        if self.suffix != ".drawio":
            return self._encode_picture(shown, {_SHOWN_PAGE: shown.id}, embedded=pages)
        return write_pages(pages).encode(), []

    def _encode_picture(
        self, page: Page, inventory: dict[str, str], *, embedded: Sequence[Page]
    ) -> tuple[bytes, list[str]]:
        return encode_picture(
            draw(page, self.background, self.stencils),
            is_png=self.suffix.endswith("png"),
            scale=self.scale,
            inventory=inventory,
            drawio_xml=write_pages(embedded) if embedded else "",
        )

    def _save(self, content: bytes, before: bytes) -> None:
        """Write the file, unless someone has saved it since it held `before`."""

        def refuse_if_changed() -> None:
            if self._existing() != before:
                raise UsageError(f"{self.path} was changed during this run.", "Run it again.")

        if content != before:
            write_atomically(self.path, content, last_check=refuse_if_changed)


def _is_colour(text: str) -> bool:
    is_unknown_name = text.isalpha() and text.lower() not in (*colormap, "none", "transparent")
    return safe_colour(text, default="") == text and not is_unknown_name


def _lay_out(graphs: Sequence[Graph], kept: Container[str] = ()) -> list[Page]:
    page_ids = {graph.id for graph in graphs}
    return [
        compose(graph, placement, page_ids)
        for graph, placement in zip(graphs, place(graphs, kept), strict=True)
    ]


def _edited_graph_ids(page: Page) -> set[str]:
    """Return the ids that the page's edited boxes and arrows have in the graph."""
    baseline = baseline_of(page)
    if not baseline:
        return set()
    cell_ids: set[str] = set()
    for id in edited_cells(page, baseline):
        cell = page.cells[id]
        cell_ids.update([cell.id, cell.parent, cell.source, cell.target])
    return {id.partition(" ")[2] for id in cell_ids if id.startswith(("box ", "arrow "))}
