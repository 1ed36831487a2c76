"""`tftool gate` and `tftool report`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tftool.cli import options
from tftool.cli.options import Many
from tftool.cli.smoke_flags import SmokeFlags
from tftool.errors import UsageError

if TYPE_CHECKING:
    from tftool.gate.matrix import MatrixJob


@options.grouped
def gate(
    flags: SmokeFlags,
    target: options.TargetArgument = ".",
    previous: Annotated[
        str | None, typer.Option(metavar="TARGET|auto", help="The last release, to compare with.")
    ] = None,
    only: Annotated[Many, typer.Option(metavar="STAGE", help="Run just these stages.")] = None,
    skip: Annotated[
        Many, typer.Option(metavar="STAGE", help="Leave out these, such as notes,diagram.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Put what passed here.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Do one share of the work.")
    ] = None,
    print_matrix: Annotated[
        bool, typer.Option("--print-matrix", help="Print the jobs for CI as JSON, and run none.")
    ] = False,
    *,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Build, audit, test, compare, and check the notes and diagrams: one verdict."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import override
    from tftool.gate import run
    from tftool.gate.matrix import parse_shard
    from tftool.gate.stages import choose_stages
    from tftool.wheels.targets import parse_target

    parsed = parse_target(target)
    config = flags.configure(parsed.home, index, strict=shown.strict)
    config = override(config, previous=previous)
    if config.previous and config.previous != "auto":
        parse_target(config.previous)  # a typo is found before the build
    stages = choose_stages(only or (), skip or ())
    share = parse_shard(shard) if shard else None
    if print_matrix:
        with show_progress() as progress:
            jobs = run.list_jobs(parsed, config, progress)
        _print_matrix(jobs)
        return
    delivery = Output(shown)
    with show_progress() as progress:
        report = run.gate(
            parsed, config, stages=stages, shard=share, output=output, progress=progress
        )
    delivery.finish(report)


def _print_matrix(jobs: list["MatrixJob"]) -> None:
    from tftool.cli.console import remark

    rows = [
        {
            "shard": f"{number}/{len(jobs)}",
            "wheel": job.wheel.path.name,
            "platform": job.platform,
            "python": job.python,
            "runner": job.runner or "ubuntu-latest",
        }
        for number, job in enumerate(jobs, 1)
    ]
    print(json.dumps({"include": rows}))
    for platform in sorted({job.platform for job in jobs if not job.runner}):
        remark(f"warning: no hosted runner can test {platform}, so its job will skip it.")


@options.grouped
def report(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="JSON reports, or folders to search for them."),
    ],
    verify: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Fail unless it holds the wheels that passed."),
    ] = None,
    *,
    shown: options.OutputFlags,
) -> None:
    """Merge JSON reports, and print them in any format."""
    from dataclasses import replace

    from tftool.cli.output import Output
    from tftool.config import load_config
    from tftool.gate.merge import merge_reports
    from tftool.reports import load_report

    paths = []
    for file in files:
        found = sorted(file.rglob("report.json")) if os.path.isdir(file) else [file]
        if not found:
            raise UsageError(f"{file} holds no report.json.")
        paths += found
    merged = merge_reports(list(map(load_report, paths)), load_config(Path()), verify)
    Output(shown).finish(merged if shown.strict is None else replace(merged, strict=shown.strict))
