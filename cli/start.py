"""`tftool init` and `tftool doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from tftool.cli import options


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The project's folder.")
    ] = Path(),
    workflow: Annotated[bool, typer.Option("--workflow", help="Also a GitHub workflow.")] = False,
    action: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO@REF", help="Where the workflow gets tftool.")
    ] = None,
) -> None:
    """Add a configuration and a first smoke test. Nothing is overwritten."""
    from tftool.cli.console import remark, say
    from tftool.gate.init import ACTION, init_project, likely_policy

    for path, is_new in init_project(folder, action or (ACTION if workflow else None)).items():
        say(f"Created {path}" if is_new else f"Kept {path}")
    if workflow and not action:
        remark(f"In the workflow, replace {ACTION} with the repository that holds your tftool.")
    policy = f'version-policy = "{likely_policy(folder)}"'
    remark(f"To keep breaks out of patch releases, add this to the settings: {policy}")
    remark("Next: tftool gate")


@options.grouped
def doctor(
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Check that this machine has what tftool needs."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure
    from tftool.gate import doctor

    config, output = configure(Path(), index, strict=shown.strict), Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = doctor.doctor(config, progress)
    output.finish(report, with_passes=True)
