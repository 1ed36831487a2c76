"""`tftool build`."""

from pathlib import Path
from typing import Annotated

import typer

from tftool.cli import options


def build(
    target: options.TargetArgument = ".",
    out_dir: Annotated[
        Path | None,
        typer.Option("--out-dir", "-o", metavar="DIR", help="The project's dist/ by default."),
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="VERSION|PATH", help="The Python to build with.")
    ] = None,
    find_links: options.FindLinks = None,
    index_url: options.IndexUrl = None,
    no_index: options.NoIndex = None,
    format_: options.FormatOption = "text",
    report_dir: options.ReportDir = None,
    strict: options.Strict = None,
) -> None:
    """Build the sdist and then the wheel from it, or run the configured build command."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure
    from tftool.progress import Event
    from tftool.wheels.targets import build_target, parse_target

    parsed = parse_target(target)
    config = configure(
        parsed, strict, find_links=find_links, index_url=index_url, no_index=no_index
    )
    output = Output(format_, report_dir, verbose=False)
    folder = out_dir or parsed.home / "dist"
    with show_progress() as progress:
        report = build_target(parsed, folder, config, python=python, progress=progress)
        if report.artifacts:
            progress(Event("note", f"The files are in {folder}"))
    output.finish(report)
