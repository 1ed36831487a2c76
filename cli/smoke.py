"""`tftool smoke`."""

from typing import Annotated

import typer

from tftool.cli import options
from tftool.cli.smoke_flags import SmokeFlags
from tftool.errors import UsageError


@options.grouped
def smoke(
    context: typer.Context,
    flags: SmokeFlags,
    target: options.TargetArgument = ".",
    list_: Annotated[bool, typer.Option("--list", help="List the tests and run none.")] = False,
    *,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Build if needed, audit, install in a new venv, and run the smoke tests."""
    from tftool.cli.output import Output, print_plan
    from tftool.cli.progress import show_progress
    from tftool.smoke import run
    from tftool.smoke.plan import Plan
    from tftool.wheels.targets import parse_target

    if context.args:
        raise UsageError("smoke takes one target.", "For several wheels, give their folder.")
    if list_ and shown.format not in ("text", "json"):
        raise UsageError("--list prints text or JSON.")
    parsed = parse_target(target)
    config = flags.configure(parsed.home, index, strict=shown.strict)
    output = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        outcome = (run.plan_smoke if list_ else run.smoke)(parsed, config, progress)
    if isinstance(outcome, Plan):
        print_plan(outcome, shown.format)
    else:
        output.finish(outcome)
