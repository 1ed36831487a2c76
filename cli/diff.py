"""`tftool diff`."""

from typing import Annotated

import typer

from tftool.cli import options


@options.grouped
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The last release, as any target.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The one to be published.")],
    public: Annotated[
        list[str] | None, typer.Option(metavar="MODULE", help="Compare only these roots.")
    ] = None,
    private: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave out these dotted paths.")
    ] = None,
    python: options.BuildPython = None,
    *,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Show what changed for users between two releases, without running either."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure, override
    from tftool.wheels.compare import run
    from tftool.wheels.targets import parse_target

    was, now = parse_target(old), parse_target(new)
    config = configure(now.home, index, strict=shown.strict)
    config = override(config, diff=override(config.diff, public=public, private=private))
    output = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = run.diff(was, now, config, python=python, progress=progress)
    output.finish(report, with_passes=True)
