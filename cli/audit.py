"""`tftool audit`."""

from typing import Annotated

import typer

from tftool.cli import options
from tftool.cli.explain import explain as explain_check


@options.grouped
def audit(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="TARGET", help="Wheels, folders, sdists or requirements."),
    ] = None,
    explain: Annotated[
        str | None, typer.Option(metavar="ID", help="Say why a rule matters and how to meet it.")
    ] = None,
    python: options.BuildPython = None,
    *,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Check wheels of any platform without installing or running them."""
    if explain is not None:
        explain_check(f"audit.{explain.lower().removeprefix('audit.')}")
        return
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure
    from tftool.wheels.audit import run
    from tftool.wheels.targets import parse_target

    parsed = [parse_target(target) for target in targets or ["."]]
    config = configure(parsed[0].home, index, strict=shown.strict)
    output = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = run.audit(parsed, config, python=python, progress=progress)
    output.finish(report)
