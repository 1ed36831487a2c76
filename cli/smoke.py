"""`tftool smoke`."""

import os
from typing import Annotated, Any, Literal

import typer

from tftool.cli import options
from tftool.errors import UsageError

Many = list[str] | None


def _venv(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Venv", **details)


def _tests(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Tests", **details)


def smoke(
    context: typer.Context,
    target: options.TargetArgument = ".",
    python: Annotated[Many, _venv(metavar="VERSION|PATH", help="Repeat for a matrix.")] = None,
    with_: Annotated[Many, _venv("--with", metavar="REQ", help="Install this as well.")] = None,
    extra: Annotated[Many, _venv(metavar="NAME", help="Install this extra.")] = None,
    constraint: Annotated[Many, _venv(metavar="FILE", help="Limit the versions.")] = None,
    resolution: Annotated[
        Literal["highest", "lowest-direct"] | None, _venv(help="Which dependencies to take.")
    ] = None,
    installer: Annotated[Literal["uv", "pip"] | None, _venv(help="uv by default.")] = None,
    keep: Annotated[bool | None, _venv("--keep", help="Keep the venv, and say where.")] = None,
    find_links: options.FindLinks = None,
    index_url: options.IndexUrl = None,
    no_index: options.NoIndex = None,
    suite: Annotated[
        Many, _tests(metavar="NAME|PATH", help="Replaces the automatic choice. Repeatable.")
    ] = None,
    tags: Annotated[Many, _tests(metavar="A,!B", help="All must hold; repeat for 'or'.")] = None,
    filter_: Annotated[
        str | None, _tests("--filter", metavar="REGEX", help="Only titles that match.")
    ] = None,
    list_: Annotated[bool, _tests("--list", help="List the tests and run none.")] = False,
    env: Annotated[Many, _tests(metavar="K=V", help="Set a variable for the tests.")] = None,
    timeout: Annotated[
        float | None, _tests(metavar="SECONDS", help="For each test; 120 by default.")
    ] = None,
    jobs: Annotated[
        int | None, _tests(min=1, metavar="N", help="Files at once; one per core by default.")
    ] = None,
    preload: Annotated[
        Many, _tests(metavar="MODULE", help="What `py` has imported; the main package by default.")
    ] = None,
    audit: Annotated[bool | None, _tests(help="Also run the static checks.")] = None,
    fork: Annotated[bool | None, _tests(help="Import once, and fork for each test.")] = None,
    network: Annotated[bool | None, _tests(help="Let tests reach more than loopback.")] = None,
    require_gpu: Annotated[
        bool | None, _tests("--require-gpu", help="Fail the GPU tests if there is no GPU.")
    ] = None,
    format_: options.FormatOption = "text",
    report_dir: options.ReportDir = None,
    strict: options.Strict = None,
    verbose: options.Verbose = False,
) -> None:
    """Build if needed, audit, install in a new venv, and run the smoke tests."""
    from tftool.cli.output import Output, print_plan
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure, parse_variables
    from tftool.smoke import run
    from tftool.smoke.plan import BUILT_IN, Plan
    from tftool.wheels.targets import parse_target

    if context.args:
        raise UsageError("smoke takes one target.", "For several wheels, give their folder.")
    if list_ and format_ not in ("text", "json"):
        raise UsageError("--list prints text or JSON.")
    if timeout is not None and not timeout > 0:
        raise UsageError("--timeout must be more than 0 seconds.")
    parsed = parse_target(target)
    config = configure(
        parsed,
        strict,
        python=python,
        with_=with_,
        extras=extra,
        constraints=constraint,
        resolution=resolution,
        installer=installer,
        keep=keep,
        find_links=find_links,
        index_url=index_url,
        no_index=no_index,
        # The library counts a suite's path from the project's folder.
        suites=suite
        and [
            s if s in BUILT_IN else os.path.relpath(s or ".", parsed.home.resolve()) for s in suite
        ],
        tags=tags,
        filter=filter_,
        env=parse_variables(env or []),
        timeout=timeout,
        jobs=jobs,
        preload=preload,
        audit=audit,
        fork=fork,
        network=network,
        require_gpu=require_gpu,
    )
    output = Output(format_, report_dir, verbose)
    with show_progress() as progress:
        outcome = (run.plan_smoke if list_ else run.smoke)(parsed, config, progress)
    if isinstance(outcome, Plan):
        print_plan(outcome, format_)
    else:
        output.finish(outcome)
