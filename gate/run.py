"""The work of `tftool gate`: every stage, side by side, and one report."""

import platform
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from tftool.checks import import_modules_of
from tftool.config import Config
from tftool.errors import MachineError, UsageError
from tftool.gate import record
from tftool.gate.judging.baseline import BaselineFile
from tftool.gate.member_run import MemberRun, run_together
from tftool.gate.shards.matrix import MatrixJob, Shard, plan_jobs
from tftool.gate.shards.tested import untested_wheels
from tftool.gate.shards.verify import compare_unbuilt_sdists, leftovers_in
from tftool.gate.stages.table import (
    AUDIT,
    BUILD,
    SMOKE,
    STAGE_NAMES,
    STAGES,
    TESTS,
    Stage,
    stages_named,
)
from tftool.gate.workspace.members import GateMember, ProjectSet, single_project
from tftool.masking import masked
from tftool.outcome import Outcome
from tftool.progress import Progress, silent
from tftool.results import Report, Result, Run, Status
from tftool.smoke.checks import NO_STAGE_RAN, RAN
from tftool.smoke.run import prepare_settings, require_an_install
from tftool.tasks import Jobs, in_parallel
from tftool.waivers import conclude, waive
from tftool.wheels.acquire.delivery import check_destination, deliver, keep_replaced
from tftool.wheels.acquire.published import VERSION, refused_uploads
from tftool.wheels.envs.context import RunContext, open_context
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.fitting import obtain_for_pythons
from tftool.wheels.targets import Release, Target


def gate(
    target: Target,
    config: Config,
    *,
    stages: Collection[str] = STAGE_NAMES,
    shard: Shard | None = None,
    output: Path | None = None,
    progress: Progress = silent,
) -> Report:
    """Run the stages on a target. If the gate passes, put the tested files in `output`."""
    projects = single_project(target, config)
    return gate_projects(projects, stages=stages, shard=shard, output=output, progress=progress)


def gate_projects(
    projects: ProjectSet,
    *,
    stages: Collection[str] = STAGE_NAMES,
    shard: Shard | None = None,
    output: Path | None = None,
    write_baseline: bool = False,
    progress: Progress = silent,
) -> Report:
    """Do the same for several targets, which may require each other, and give one verdict."""
    _refuse_wrong_usage(projects, stages, shard=shard, output=output, write_baseline=write_baseline)
    baseline = BaselineFile(projects.home, projects.config, is_to_be_written=write_baseline)
    members = [replace(m, config=prepare_settings(m.target, m.config)) for m in projects.members]
    projects, timeline = replace(projects, members=members), record.Timeline(progress)
    links = tuple(folder for each in members for folder in each.target.sibling_folders)

    with (
        open_context(projects.config, timeline, home=projects.home, more_links=links) as context,
        Jobs() as jobs,
    ):
        if any(each.target.kind in ("project", "sdist") for each in members):
            jobs.start(_import_the_stages)

        def start(member: GateMember) -> MemberRun:
            chosen = _choose(stages, member, delivers=bool(output))
            return MemberRun(member, chosen, shard, context)

        runs = in_parallel(start, members)
        outcome = run_together(runs, projects, delivers=bool(output))
        if (root := projects.root) and TESTS in _choose(stages, root, delivers=False):
            from tftool.gate.stages.pytest_suites import run_tests_of_root

            outcome += run_tests_of_root(root, projects, [run.release for run in runs], context)
        report = _judge(outcome, runs, projects.config, baseline, shard)
        if output and report.status is Status.PASS:
            report = _deliver([run.release for run in runs], report, output, context)

    facts = Run(
        started=timeline.started,
        platform=platform.platform(),
        tools=record.tool_versions(),
        stages=tuple(stage.name for stage in STAGES if any(stage in run.chosen for run in runs)),
        shard=str(shard or ""),
        plan=runs[0].fingerprint,
        previous=tuple(each for run in runs for each in run.previous_artifacts),
        environments=outcome.environments,
        steps=tuple(sorted(timeline.steps, key=lambda step: step.start)),
    )
    return masked(replace(report, runs=(facts,)))


def list_jobs(target: Target, config: Config, progress: Progress = silent) -> list[MatrixJob]:
    """Return the jobs for a CI matrix. Job I of N is the work of the shard I/N."""
    with open_context(config, progress, home=target.home) as context:
        release, _ = obtain_for_pythons(target, [find_interpreter()], context)
    for failure in (each for each in release.outcome.results if each.status is Status.FAIL):
        raise UsageError(f"{failure.artifact or failure.subject}: {failure.message}", failure.hint)
    return plan_jobs(release.wheels, config.smoke.python)


def _import_the_stages() -> None:
    """Spend the wait for the build on the imports that would otherwise follow it."""
    for package in ("smoke.anywheel", "wheels.audit.rules", "wheels.envs.index", "gate.stages"):
        import_modules_of(f"tftool.{package}")


def _refuse_wrong_usage(
    projects: ProjectSet,
    stages: Collection[str],
    *,
    shard: Shard | None,
    output: Path | None,
    write_baseline: bool,
) -> None:
    for target in (each.target for each in projects.members):
        if BUILD not in stages_named(stages) and target.kind in ("project", "sdist"):
            raise UsageError(
                f"{target.text} must be built to be checked.", "Give its wheels instead."
            )
    if output and shard:
        raise UsageError(
            "A shard tests only a part, so it has nothing to put in -o.",
            "Use `tftool report --verify`.",
        )
    if write_baseline and (output or shard):
        raise UsageError(
            "--write-baseline cannot go with -o or --shard.",
            "Write the baseline in a run of its own, and review it.",
        )
    if output:
        check_destination(output)
    for dependent in (each for member in projects.members for each in member.config.downstream):
        from tftool.smoke.testing.dependents.fetch import check_spelling

        check_spelling(dependent.requirement)


def _choose(stages: Collection[str], member: GateMember, *, delivers: bool) -> list[Stage]:
    """Return the stages to run. Nothing is delivered without an audit."""
    wanted = [stage for stage in stages_named(stages) if stage.is_enabled(member)]
    return [stage for stage in STAGES if stage in wanted or (delivers and stage is AUDIT)]


def _judge(
    outcome: Outcome,
    runs: Sequence[MemberRun],
    config: Config,
    baseline: BaselineFile,
    shard: Shard | None,
) -> Report:
    """Make the report. Raise `MachineError` if it passes only because a stage could not run."""
    if not shard and all(result.status is Status.SKIP for result in outcome.results):
        hint = "Choose other stages, or give what they need, such as --previous."
        message = "No stage had anything to check."
        outcome += Outcome((RAN.found("stages", message, {NO_STAGE_RAN: True}, hint=hint),))
    if config.tests.select and not shard:
        from tftool.gate.stages.pytest_suites import unmatched_selections

        outcome += unmatched_selections(outcome, config)
    obstacles = [each for run in runs for each in run.obstacles]
    testing = (run for run in runs if TESTS in run.chosen and run.release.wheels)
    if not (shard or obstacles) and any(run.member.config.tests.required for run in testing):
        from tftool.gate.stages.pytest_suites import require_a_passing_test

        outcome += require_a_passing_test(outcome)
    is_partial = bool(shard) or config.leaves_out_tests
    report = conclude(outcome, config, is_partial=is_partial)
    report = replace(report, strict=any(run.member.config.strict for run in runs) or config.strict)

    if obstacles and baseline.is_to_be_written:
        raise obstacles[0]
    previous = [each for run in runs for each in run.previous_artifacts]
    report = baseline.apply(report, () if is_partial else outcome.ran, previous)
    if obstacles and report.status is Status.PASS:
        raise obstacles[0]
    if any(SMOKE in run.chosen for run in runs) and not shard:
        return require_an_install(report, outcome)
    return report


def _deliver(
    releases: Sequence[Release], report: Report, output: Path, context: RunContext
) -> Report:
    """Copy the files to `output`, unless a wheel was not tested or is published already."""
    files = [file for release in releases for file in release.files]
    obstacles = [each for release in releases for each in _ask_the_index(release, context)]
    obstacles += leftovers_in(output, files)
    obstacles += keep_replaced(output, files, context.cache)
    obstacles += compare_unbuilt_sdists(files, report, context.config)
    findings = [
        *untested_wheels(report, context.config, must_import=True),
        *(waive(result, context.config.waive) for result in obstacles),
    ]
    report = replace(report, results=(*report.results, *findings))
    if report.status is Status.PASS:
        for file in files:
            deliver(file, output)
    return report


def _ask_the_index(release: Release, context: RunContext) -> list[Result]:
    try:
        files = [] if release.published_files else release.files
        return list(refused_uploads(files, context, delivers=True))
    except MachineError as error:  # a release needs no index in order to be sound
        return [VERSION.skipped("index", f"It is not known whether this is published. {error}")]
