"""The diagram stage, and the work of `tftool diagram`."""

import importlib
import os
from collections.abc import Iterator, Sequence
from itertools import islice

from tftool.checks import define
from tftool.config import DiagramConfig
from tftool.diagrams.drawio.cells import Page
from tftool.diagrams.drawio.read import read_pages
from tftool.diagrams.drawio.xml import MAX_SIZE
from tftool.diagrams.graph import Graph
from tftool.diagrams.inputs import DiagramProject, DiagramRequest
from tftool.diagrams.layout.graphviz import fetch_graphviz
from tftool.diagrams.output import DiagramFile
from tftool.errors import UsageError
from tftool.files import read_bytes
from tftool.outcome import Outcome
from tftool.policy import ONLY_WARNS
from tftool.progress import step
from tftool.results import CheckFailedError, Result
from tftool.text import plural, some

_STALE = define(
    "diagram.stale",
    """Each diagram exists, and still shows what its source gives.

    A diagram that no longer matches the code misleads its readers. The detail lists the boxes and
    arrows that differ. Moving or restyling a box by hand does not make a diagram stale.

    Fix: Run `tftool diagram build`.
    """,
)
_FILE = define(
    "diagram.file",
    """The diagram was written.

    The result says how many boxes and arrows it has. A file that cannot be written is an error. The
    only finding is that tftool kept a copy of a Mermaid or DOT file that may have edits.

    Fix: If the diagram has too many boxes to read, use `--depth`, `--focus` or `--exclude`.
    """,
    ONLY_WARNS,
)
PICTURE = define(
    "diagram.picture",
    """The picture shows the diagram as draw.io would.

    tftool does not draw all of draw.io's shapes, and its font lacks some letters. Each finding is a
    place where the picture had to differ.

    Fix: If the difference matters, export the picture from draw.io. A missing cloud icon needs
    only a folder of draw.io's stencils, named by the `stencils` option.
    """,
    ONLY_WARNS,
)


def make_diagrams(
    diagrams: Sequence[DiagramConfig],
    project: DiagramProject,
    *,
    check: bool = False,
    fresh: bool = False,
) -> Outcome:
    """Draw each diagram. With `check`, write nothing and fail those that are stale."""
    if check and fresh:
        raise UsageError("--check writes nothing, so --fresh has no meaning with it.")
    # Making these first refuses a bad file name before any slow work.
    files = [
        DiagramFile(
            project.home / each.output,
            is_fresh=fresh,
            page=str(each.page) if each.page is not None else None,
            scale=each.scale,
            background=each.background,
            stencils=project.home / each.stencils if each.stencils else None,
        )
        for each in diagrams
    ]
    results: list[Result] = []
    verb, action = ("Check", _check) if check else ("Draw", _write)
    with project.resources:
        for diagram, file in zip(diagrams, files, strict=True):
            try:
                with step(project.progress, f"{verb} {diagram.output}"):
                    results += action(diagram, file, project)
            except CheckFailedError as failure:
                results.append(failure.result)
    return Outcome(tuple(results))


def _graphs(
    diagram: DiagramConfig, file: DiagramFile, project: DiagramProject, remarks: list[str]
) -> list[Graph]:
    """Ask the diagram's source for its pages. A source is the module of that name in `sources`."""
    source = importlib.import_module(f"tftool.diagrams.sources.{diagram.source}")
    pages = source.graphs(DiagramRequest(diagram, project, file.edited(), remarks))
    needs_all_pages = file.is_editable or file.page
    graphs: list[Graph] = list(islice(pages, None if needs_all_pages else 1))
    graphs[0].title = diagram.title or graphs[0].title
    graphs[0].direction = diagram.direction or graphs[0].direction
    return graphs


def _pages_to_render(diagram: DiagramConfig, project: DiagramProject) -> list[Page]:
    path = project.home / diagram.input
    return read_pages(read_bytes(path, MAX_SIZE), str(path))


def _write(diagram: DiagramConfig, file: DiagramFile, project: DiagramProject) -> Iterator[Result]:
    remarks: list[str] = []
    is_text = file.suffix in (".mmd", ".dot")
    if diagram.source == "render":
        warnings, message = file.render(_pages_to_render(diagram, project)), "Drawn."
    else:
        graphs = _graphs(diagram, file, project, remarks)
        if not is_text:
            fetch_graphviz(lambda: project.context)
        warnings = file.write(graphs)
        shown = graphs[0 if file.is_editable else file.page_index([each.title for each in graphs])]
        boxes = "1 box" if len(shown.nodes) == 1 else f"{len(shown.nodes):,} boxes"
        message = f"{boxes} and {plural(len(shown.edges), 'arrow')}."
        if file.is_editable and len(graphs) > 1:
            message += f" It has {plural(len(graphs) - 1, 'more page')}."
    yield _FILE.passed(diagram.output, " ".join([message, *remarks]))
    if is_text:
        hint = "Take over any edits from the copy, and delete it."
        yield from (_FILE.found(diagram.output, text, hint=hint) for text in warnings)
    else:
        yield from (PICTURE.found(diagram.output, text) for text in warnings)


def _check(diagram: DiagramConfig, file: DiagramFile, project: DiagramProject) -> Iterator[Result]:
    hint = _STALE.fix if diagram in project.config.diagram else "Run this again without --check."
    if not os.path.exists(file.path):
        yield _STALE.found(diagram.output, "It does not exist.", hint=hint)
        return
    remarks: list[str] = []
    if diagram.source == "render":
        differences = file.render_differences(_pages_to_render(diagram, project))
    else:
        differences = file.differences(_graphs(diagram, file, project, remarks))
    if differences:
        detail = "\n".join(f"{name}: {problem}" for name, problem in differences.items())
        message = f"It no longer matches its source: {some(list(differences))}."
        yield _STALE.found(diagram.output, " ".join([message, *remarks]), hint=hint, detail=detail)
    else:
        yield _STALE.passed(diagram.output, " ".join(["It is current.", *remarks]))
