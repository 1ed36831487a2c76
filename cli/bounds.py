"""`tftool bounds`."""

from typing import Annotated

import typer

from tftool.cli import options
from tftool.cli.options import Many
from tftool.cli.smoke_flags import BatsFlags, FetchFlags, node_ids
from tftool.errors import UsageError


@options.grouped
def bounds(
    flags: BatsFlags,
    target: options.TargetArgument = ".",
    dependency: Annotated[
        Many, typer.Option(metavar="NAME", help="Look only at this one. Repeatable.")
    ] = None,
    tests: Annotated[
        bool,
        typer.Option(
            "--tests", rich_help_panel="Running tests", help="Judge by the project's pytest suite."
        ),
    ] = False,
    select: Annotated[
        Many,
        typer.Option(
            metavar="NODE_ID", rich_help_panel="Running tests", help="Judge by this pytest test."
        ),
    ] = None,
    *,
    fetch: FetchFlags,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Find, by bisection, the versions of its dependencies that the wheel works with."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import override
    from tftool.smoke.claims.bounds import find_bounds
    from tftool.wheels.targets import parse_target

    wants_bats, wants_pytest = flags.suites or flags.tags or flags.filter, tests or select
    if wants_bats and wants_pytest:
        raise UsageError("Choose bats tests or pytest tests, and not both.")
    if flags.resolution:
        raise UsageError("bounds tries the newest and the lowest versions by itself.")
    parsed = parse_target(target)
    config = fetch.apply(flags.configure(parsed.home, index, strict=shown.strict))
    config = override(
        config,
        tests=override(config.tests, select=node_ids(select)),
        smoke=override(config.smoke, resolution="highest"),
    )
    test = "pytest" if wants_pytest else "bats" if wants_bats else "imports"
    output = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = find_bounds(
            parsed, config, dependencies=dependency or (), test=test, progress=progress
        )
    output.finish(report, with_passes=True)
