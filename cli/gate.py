"""`tftool gate`, `tftool test` and `tftool report`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tftool.cli import options
from tftool.cli.options import Many
from tftool.cli.smoke_flags import FetchFlags, PytestFlags, SmokeFlags, VenvFlags
from tftool.errors import UsageError

if TYPE_CHECKING:
    from tftool.config import Config
    from tftool.gate.shards.matrix import MatrixJob


@options.grouped
def gate(
    flags: SmokeFlags,
    targets: Annotated[
        Many,
        typer.Argument(
            metavar="TARGET",
            help="A wheel, an sdist, a folder of wheels, a project, a workspace or a requirement. "
            "Several may require each other. The default is this folder.",
        ),
    ] = None,
    tests: Annotated[
        bool | None,
        typer.Option(
            rich_help_panel="pytest suites",
            help="Run the project's tests; the default in a checkout.",
        ),
    ] = None,
    quick: Annotated[
        bool | None,
        typer.Option(help="Leave out the tests, the replay and the last release, unless asked."),
    ] = None,
    only: Annotated[Many, typer.Option(metavar="STAGE", help="Run just these stages.")] = None,
    skip: Annotated[
        Many, typer.Option(metavar="STAGE", help="Leave out these, such as notes,diagram.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Put what passed here.")
    ] = None,
    print_matrix: Annotated[
        bool,
        typer.Option(
            "--print-matrix",
            rich_help_panel="Shards",
            help="Print the jobs for CI as JSON, and run none.",
        ),
    ] = False,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            rich_help_panel="Baseline",
            help="The known findings; tftool-baseline.json by default.",
        ),
    ] = None,
    write_baseline: Annotated[
        bool,
        typer.Option(
            "--write-baseline",
            rich_help_panel="Baseline",
            help="Record today's findings, so only new ones block.",
        ),
    ] = False,
    *,
    pytest_flags: PytestFlags,
    fetch: FetchFlags,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Build, audit, test, compare, and check the notes and diagrams: one verdict."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import override
    from tftool.gate import run
    from tftool.gate.shards.matrix import parse_shard
    from tftool.gate.stages.table import choose_stages
    from tftool.gate.workspace.members import as_one_target, find_projects
    from tftool.wheels.targets import parse_target

    parsed = [parse_target(each) for each in targets or ["."]]
    stages = choose_stages(only or (), skip or ())
    is_implied = only or (pytest_flags.select and not pytest_flags.downstream)
    if tests is None and is_implied and "tests" in stages:
        tests = True

    def configure(home: Path) -> "Config":
        config = fetch.apply(flags.configure(home, index, strict=shown.strict))
        if only and "replay" in stages:
            config = override(config, replay=override(config.replay, enabled=True))
        return override(pytest_flags.apply(config, enabled=tests), baseline=baseline, quick=quick)

    share = parse_shard(pytest_flags.shard) if pytest_flags.shard else None
    projects = find_projects(parsed, configure)
    if share or print_matrix:
        projects = as_one_target(projects)
    if print_matrix:
        with show_progress(verbose=shown.verbose) as progress:
            jobs = run.list_jobs(projects.members[0].target, projects.config, progress)
        _print_matrix(jobs)
        return
    delivery = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = run.gate_projects(
            projects,
            stages=stages,
            shard=share,
            output=output,
            write_baseline=write_baseline,
            progress=progress,
        )
    delivery.finish(report)


@options.grouped
def run_tests(
    flags: VenvFlags,
    target: options.TargetArgument = ".",
    *,
    pytest_flags: PytestFlags,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Run your tests, the last release's and your dependents' on the installed wheel."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.gate.alone import run_tests_alone
    from tftool.gate.shards.matrix import parse_shard
    from tftool.wheels.targets import parse_target

    parsed = parse_target(target)
    config = pytest_flags.apply(flags.configure(parsed.home, index, strict=shown.strict))
    share = parse_shard(pytest_flags.shard) if pytest_flags.shard else None
    delivery = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = run_tests_alone(parsed, config, shard=share, progress=progress)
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
        typer.Argument(metavar="FILE", help="JSON reports, or folders to search for them."),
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
