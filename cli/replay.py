"""`tftool replay`."""

from typing import Annotated

import typer

from tftool.cli import options
from tftool.cli.smoke_flags import PytestFlags, VenvFlags
from tftool.errors import UsageError


@options.grouped
def replay(
    flags: VenvFlags,
    target: options.TargetArgument = ".",
    previous: options.Previous = None,
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For making calls; 60 by default.")
    ] = None,
    downstream: Annotated[
        options.Many, typer.Option(metavar="REQ", help="A dependent, to take more calls from.")
    ] = None,
    *,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Make the same calls on the last release and on this one, and show what differs."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import override
    from tftool.gate.alone import run_replay_alone
    from tftool.wheels.targets import parse_target

    parsed = parse_target(target)
    config = flags.configure(parsed.home, index, strict=shown.strict)
    # The flags check the budget, which here is the replay's and not the tests'.
    checked = PytestFlags(previous=previous, budget=budget, downstream=downstream).apply(config)
    config = override(checked, tests=config.tests, replay=override(config.replay, budget=budget))
    if config.previous in (None, "none"):
        raise UsageError("The replay needs a previous release.", "Pass --previous, such as `auto`.")
    output = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = run_replay_alone(parsed, config, progress=progress)
    output.finish(report, with_passes=True)
