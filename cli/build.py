"""`tftool build`."""

from pathlib import Path
from typing import Annotated

import typer

from tftool.cli import options


@options.grouped
def build(
    target: options.TargetArgument = ".",
    out_dir: Annotated[
        Path | None,
        typer.Option("--out-dir", "-o", metavar="DIR", help="The project's dist/ by default."),
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="VERSION|PATH", help="The Python to build with.")
    ] = None,
    *,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Build the sdist and then the wheel from it, or run the configured build command."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure
    from tftool.gate.build import build_target
    from tftool.progress import Event
    from tftool.wheels.targets import parse_target

    parsed = parse_target(target)
    config = configure(parsed.home, index, strict=shown.strict)
    output = Output(shown)
    folder = out_dir or parsed.home / "dist"
    with show_progress(verbose=shown.verbose) as progress:
        report = build_target(parsed, folder, config, python=python, progress=progress)
        if report.artifacts:
            progress(Event("note", f"The files are in {folder}"))
    output.finish(report)
