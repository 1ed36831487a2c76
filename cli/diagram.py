"""`tftool diagram`. Options that several of its commands share are the fields of a class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tftool.cli import options
from tftool.errors import UsageError

if TYPE_CHECKING:
    from tftool.config import Config
    from tftool.diagrams.inputs import StageBox

app = typer.Typer(no_args_is_help=True, help="Draw diagrams as draw.io files and pictures.")


@dataclass
class _RunFlags(options.OutputFlags):
    check: Annotated[bool, typer.Option("--check", help="Write nothing; fail if it is stale.")] = (
        False
    )
    fresh: Annotated[bool, typer.Option("--fresh", help="Overwrite it, and any edits.")] = False


@dataclass
class _FileFlags:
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
    page: Annotated[
        str | None, typer.Option(metavar="N|NAME", help="The page to draw, from 1.")
    ] = None
    scale: Annotated[
        float, typer.Option(min=0.1, max=16, metavar="X", help="A PNG's pixels per point.")
    ] = 2
    background: Annotated[
        str | None, typer.Option(metavar="COLOUR", help="A colour, or `none`.")
    ] = None
    stencils: Annotated[
        str | None, typer.Option(metavar="DIR", help="draw.io's stencils, for cloud icons.")
    ] = None


@dataclass
class _GraphFlags:
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Replaces the automatic title.")
    ] = None
    direction: Annotated[
        Literal["down", "right"] | None, typer.Option(help="Where arrows point.")
    ] = None


@dataclass
class _WheelFlags(options.IndexFlags):
    target: options.TargetArgument = "."
    python: options.BuildPython = None


def _source(example: str, *shared: type) -> Callable[[Callable[..., None]], None]:
    """Make a command from a function that declares a source's own options.

    The function's name is the name of the source, and its docstring is the command's help.
    """

    def register(declared: Callable[..., None]) -> None:
        @wraps(declared)
        def command(**values: Any) -> None:
            run = options.take(_RunFlags, values)
            values["input"] = values.pop("target", None) or values.pop("file", None) or ""
            _make(run, values | {"source": declared.__name__})

        vars(command)["__signature__"] = options.joined(declared, *shared, _FileFlags, _RunFlags)
        app.command(epilog=f"Example: tftool diagram {declared.__name__} {example}")(command)

    return register


@_source("keras==3.10.0 -o imports.drawio.svg", _WheelFlags, _GraphFlags)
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
        str | None,
        typer.Option(
            metavar="OLD", help="Colour what changed since this; `auto` is the last release."
        ),
    ] = None,
) -> None:
    """Draw which packages import which, without importing them."""


@_source("requests -o deps.svg", _WheelFlags, _GraphFlags)
def deps(
    extras: Annotated[
        list[str] | None, typer.Option("--extra", metavar="NAME", help="With this extra.")
    ] = None,
) -> None:
    """Draw the resolved dependencies, with versions and constraints."""


@_source("dist/ -o libs.png", _WheelFlags, _GraphFlags)
def libs() -> None:
    """Draw the native libraries, and what they link to."""


@_source("model.keras -o model.svg", _GraphFlags)
def model(
    file: Annotated[str, typer.Argument(metavar="INPUT", help="A .keras file or a SavedModel.")],
) -> None:
    """Draw a model's layers or ops, without running its code."""


@_source("--report report.json -o gate.svg", _GraphFlags)
def pipeline(
    file: Annotated[
        str | None, typer.Option("--report", metavar="FILE", help="Colour it by this run.")
    ] = None,
) -> None:
    """Draw the stages of this project's gate."""


@_source("deployment.toml -o deployment.drawio", _GraphFlags)
def spec(file: Annotated[str, typer.Argument(metavar="INPUT", help="A TOML file.")]) -> None:
    """Draw the nodes, groups and edges that a TOML file lists."""


@_source("design.drawio --page 2 -o design.png")
def render(
    file: Annotated[str, typer.Argument(metavar="INPUT", help="A draw.io file of any kind.")],
) -> None:
    """Draw a file that was made in draw.io."""


@app.command(epilog="Example: tftool diagram build --check")
@options.grouped
def build(run: _RunFlags) -> None:
    """Make every diagram in the configuration."""
    _make(run, None)


def _make(run: _RunFlags, settings: dict[str, Any] | None) -> None:
    """Make one diagram from a command's values, or every configured one if there are none."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure, override
    from tftool.config import DiagramConfig
    from tftool.diagrams.inputs import DiagramProject
    from tftool.diagrams.run import make_diagrams
    from tftool.waivers import conclude

    index = options.IndexFlags()
    if settings:
        index = options.IndexFlags(**{key: settings.pop(key, None) for key in vars(index)})
    config = configure(Path(), index, strict=run.strict)
    diagrams = (override(DiagramConfig("imports", ""), **settings),) if settings else config.diagram
    if not diagrams:
        raise UsageError(
            f"No diagram is configured in {Path.cwd()}.",
            "Add a [[tool.tftool.diagram]] table, with a source and an output.",
        )
    output = Output(run)
    with show_progress(verbose=run.verbose) as progress:
        project = DiagramProject(
            config=config, home=Path(), stage_boxes=_stage_boxes, progress=progress
        )
        outcome = make_diagrams(diagrams, project, check=run.check, fresh=run.fresh)
    output.finish(conclude(outcome, config, is_partial=bool(settings)), with_passes=True)


def _stage_boxes(config: "Config") -> list["StageBox"]:
    from tftool.gate.stages.table import stage_boxes

    return stage_boxes(config)
