"""`tftool diagram`. Options that several of its commands share are the fields of a class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tftool.cli import options
from tftool.errors import UsageError

app = typer.Typer(no_args_is_help=True, help="Draw diagrams as draw.io files and pictures.")

Settings = dict[str, object]
"""Fields of `DiagramConfig`, and of the index's settings."""


@dataclass
class _Run(options.OutputFlags):
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if it is stale.")] = (
        False
    )
    fresh: Annotated[bool, typer.Option("--fresh", help="Overwrite it, and any edits.")] = False


@dataclass
class _File:
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=(
                ".svg, .png, .drawio.svg or .drawio.png; except for render, also .drawio, "
                ".mmd or .dot."
            ),
        ),
    ]
    page: Annotated[str | None, typer.Option(metavar="N|NAME", help="The one to draw, from 1.")] = (
        None
    )
    scale: Annotated[
        float, typer.Option(min=0.1, max=16, metavar="X", help="A PNG's pixels per point.")
    ] = 2
    background: Annotated[str | None, typer.Option(metavar="COLOUR", help="Or `none`.")] = None


@dataclass
class _Graph:
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Instead of the usual one.")] = (
        None
    )
    direction: Annotated[Literal["down", "right"] | None, typer.Option(help="Of the arrows.")] = (
        None
    )


@dataclass
class _Wheel(options.IndexFlags):
    target: options.TargetArgument = "."
    python: options.BuildPython = None


def _source(example: str, *shared: type) -> Callable[[Callable[..., None]], None]:
    """Makes a command of a function that declares, and documents, a source's own options."""

    def register(declared: Callable[..., None]) -> None:
        @wraps(declared)
        def command(**values: Any) -> None:
            run = options.take(_Run, values)
            values["input"] = values.pop("target", None) or values.pop("file", None) or ""
            _make(run, values | {"source": declared.__name__})

        vars(command)["__signature__"] = options.joined(declared, *shared, _File, _Run)
        app.command(epilog=f"Example: tftool diagram {declared.__name__} {example}")(command)

    return register


@_source("keras==3.10.0 -o imports.drawio.svg", _Wheel, _Graph)
def imports(
    depth: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show every box down to this level.")
    ] = None,
    focus: Annotated[
        str | None, typer.Option(metavar="MODULE", help="Show this and its neighbours.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave out these modules.")
    ] = None,
    previous: Annotated[
        str | None, typer.Option(metavar="OLD", help="Colour what changed since.")
    ] = None,
) -> None:
    """Which packages import which, without importing them."""


@_source("requests -o deps.svg", _Wheel, _Graph)
def deps(
    extras: Annotated[
        list[str] | None, typer.Option("--extra", metavar="NAME", help="With this extra.")
    ] = None,
) -> None:
    """The resolved dependencies, with versions and constraints."""


@_source("dist/ -o libs.png", _Wheel, _Graph)
def libs() -> None:
    """The native libraries, and what they link to."""


@_source("model.keras -o model.svg", _Graph)
def model(
    file: Annotated[str, typer.Argument(metavar="INPUT", help="A .keras file or a SavedModel.")],
) -> None:
    """A model's layers or ops, without running its code."""


@_source("--report report.json -o gate.svg", _Graph)
def pipeline(
    file: Annotated[
        str | None, typer.Option("--report", metavar="FILE", help="Colour it by this run.")
    ] = None,
) -> None:
    """The stages of this project's gate."""


@_source("deployment.toml -o deployment.drawio", _Graph)
def spec(file: Annotated[str, typer.Argument(metavar="INPUT", help="A TOML file.")]) -> None:
    """Nodes, groups and edges that you list."""


@_source("design.drawio --page 2 -o design.png")
def render(
    file: Annotated[str, typer.Argument(metavar="INPUT", help="A draw.io file of any kind.")],
) -> None:
    """Draw a file that was made in draw.io."""


@app.command(epilog="Example: tftool diagram build --check")
@options.grouped
def build(run: _Run) -> None:
    """Make every diagram in the configuration."""
    _make(run, None)


def _make(run: _Run, settings: Settings | None) -> None:
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import override
    from tftool.config import DiagramConfig, load_config
    from tftool.diagrams.gather import Gatherer
    from tftool.diagrams.run import make_diagrams
    from tftool.waivers import conclude

    config = override(load_config(Path()), strict=run.strict)
    diagrams = config.diagram
    if settings:
        index = {key: settings.pop(key, None) for key in vars(options.IndexFlags())}
        config = override(config, smoke=override(config.smoke, **index))
        diagrams = (override(DiagramConfig("imports", ""), **settings),)
    elif not diagrams:
        raise UsageError(
            f"No diagram is configured in {Path.cwd()}.",
            "Add a [[tool.tftool.diagram]] table, with a source and an output.",
        )
    output = Output(run)
    with show_progress() as progress:
        results = make_diagrams(
            diagrams, Gatherer(config, Path(), progress), check=run.check, fresh=run.fresh
        )
    output.finish(conclude([], results, config, partial=bool(settings)), with_passes=True)
