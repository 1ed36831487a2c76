"""`tftool diagram` as a library."""

import os
from collections.abc import Iterator, Sequence

from tftool.config import DiagramConfig
from tftool.diagrams.drawio.read import MAX_SIZE, read_pages
from tftool.diagrams.gather import Gatherer
from tftool.diagrams.graph import Graph
from tftool.diagrams.output import DiagramFile
from tftool.errors import UsageError
from tftool.files import read_bytes
from tftool.progress import step
from tftool.results import CheckFailedError, Result, Status
from tftool.text import plural, some


def make_diagrams(
    diagrams: Sequence[DiagramConfig],
    gatherer: Gatherer,
    *,
    check: bool = False,
    fresh: bool = False,
) -> list[Result]:
    """With `check` nothing is written, and a diagram that no longer matches its source fails."""
    if check and fresh:
        raise UsageError("--check writes nothing, so --fresh has no meaning with it.")
    outputs = [
        DiagramFile(
            gatherer.home / d.output,
            fresh,
            str(d.page) if d.page is not None else None,
            d.scale,
            d.background,
        )
        for d in diagrams
    ]
    results: list[Result] = []
    with gatherer.resources:
        for diagram, output in zip(diagrams, outputs, strict=True):
            try:
                with step(gatherer.progress, f"{'Check' if check else 'Draw'} {diagram.output}"):
                    results += (_check if check else _write)(diagram, output, gatherer)
            except CheckFailedError as failure:
                results.append(failure.result)
    return results


def _graphs(diagram: DiagramConfig, output: DiagramFile, gatherer: Gatherer) -> list[Graph]:
    return gatherer.graphs(diagram, output.is_editable or bool(output.page), output.edited())


def _write(diagram: DiagramConfig, output: DiagramFile, gatherer: Gatherer) -> Iterator[Result]:
    if diagram.source == "render":
        source = gatherer.home / diagram.input
        warnings, message = (
            output.render(read_pages(read_bytes(source, MAX_SIZE), str(source))),
            "Drawn.",
        )
    else:
        graphs = _graphs(diagram, output, gatherer)
        warnings = output.write(graphs)
        shown = graphs[0 if output.is_editable else output.index([g.title for g in graphs])]
        boxes = "1 box" if len(shown.nodes) == 1 else f"{len(shown.nodes):,} boxes"
        message = f"{boxes} and {plural(len(shown.edges), 'arrow')}."
        message += f" It has {plural(len(graphs) - 1, 'more page')}." * (
            output.is_editable and len(graphs) > 1
        )
    yield Result("diagram.file", diagram.output, Status.PASS, message)
    yield from (Result("diagram.picture", diagram.output, Status.WARN, text) for text in warnings)


def _check(diagram: DiagramConfig, output: DiagramFile, gatherer: Gatherer) -> Iterator[Result]:
    is_configured = diagram in gatherer.config.diagram
    hint = "Run `tftool diagram build`." if is_configured else "Run this again without --check."
    if not os.path.exists(output.path):
        yield Result("diagram.stale", diagram.output, Status.FAIL, "It does not exist.", hint)
        return
    if diagram.source == "render":
        source = gatherer.home / diagram.input
        differences = output.render_differences(
            read_pages(read_bytes(source, MAX_SIZE), str(source))
        )
    else:
        differences = output.differences(_graphs(diagram, output, gatherer))
    if differences:
        detail = "\n".join(f"{name}: {problem}" for name, problem in differences.items())
        message = f"It no longer matches its source: {some(list(differences))}."
        yield Result("diagram.stale", diagram.output, Status.FAIL, message, hint, detail)
    else:
        yield Result("diagram.stale", diagram.output, Status.PASS, "It is current.")
