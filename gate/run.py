"""The work of `tftool gate`: every stage, side by side, and one report."""

import platform
from collections.abc import Collection, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import replace
from pathlib import Path

from tftool.config import Config
from tftool.errors import MachineError, UsageError
from tftool.gate import record
from tftool.gate.claims_stage import amend_smoke_results
from tftool.gate.inputs import StageInputs
from tftool.gate.matrix import MatrixJob, Shard, fingerprint, plan_jobs
from tftool.gate.published import check_unpublished
from tftool.gate.pytest_stages import unmatched_selections
from tftool.gate.stages import AUDIT, BUILD, SMOKE, STAGE_NAMES, STAGES, TESTS, Stage, stages_named
from tftool.gate.tested import untested_wheels
from tftool.gate.verify import compare_unbuilt_sdists, leftovers_in
from tftool.outcome import Outcome, skipped_stage
from tftool.progress import Progress, silent
from tftool.results import Artifact, Report, Run, Status
from tftool.smoke.checks import RAN
from tftool.smoke.run import prepare_settings, require_an_install
from tftool.smoke.testing.dependents.fetch import check_spelling
from tftool.tasks import thread_pool
from tftool.waivers import conclude, waive
from tftool.wheels.acquire.delivery import check_destination, deliver
from tftool.wheels.compare.previous import PreviousRelease, fetch_previous
from tftool.wheels.envs.context import RunContext, open_context
from tftool.wheels.envs.interpreters import find_interpreter, find_interpreters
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
    chosen = [stage for stage in stages_named(stages) if stage.is_enabled(config)]
    if output:  # nothing is delivered without an audit
        chosen = [stage for stage in STAGES if stage in (*chosen, AUDIT)]
    if BUILD not in chosen and target.kind in ("project", "sdist"):
        raise UsageError(f"{target.text} must be built to be checked.", "Give its wheels instead.")
    if output and shard:
        raise UsageError(
            "A shard tests only a part, so it has nothing to put in -o.",
            "Use `tftool report --verify`.",
        )
    if output:
        check_destination(output)
    for dependent in config.downstream:
        check_spelling(dependent.requirement)
    config, timeline = prepare_settings(target, config), record.Timeline(progress)
    with open_context(config, timeline, more_links=target.sibling_folders) as context:
        run = _GateRun(target, chosen, shard, context)
        outcome = run.run_stages(delivers=bool(output))
        report = run.judge(outcome)
        if output and report.status is Status.PASS:
            report = _deliver(run.release, report, output, context)
    facts = Run(
        started=timeline.started,
        platform=platform.platform(),
        tools=record.tool_versions(),
        stages=tuple(stage.name for stage in chosen),
        shard=str(shard or ""),
        plan=run.fingerprint,
        previous=run.previous_artifacts,
        environments=outcome.environments,
        steps=tuple(sorted(timeline.steps, key=lambda step: step.start)),
    )
    return replace(report, runs=(facts,))


def list_jobs(target: Target, config: Config, progress: Progress = silent) -> list[MatrixJob]:
    """Return the jobs for a CI matrix. Job I of N is the work of the shard I/N."""
    with open_context(config, progress) as context:
        release, _ = obtain_for_pythons(target, [find_interpreter()], context)
    for failure in (each for each in release.outcome.results if each.status is Status.FAIL):
        raise UsageError(f"{failure.artifact or failure.subject}: {failure.message}", failure.hint)
    return plan_jobs(release.wheels, config.smoke.python)


class _GateRun:
    """One run of the chosen stages. Making it builds or fetches the release."""

    def __init__(
        self, target: Target, chosen: Sequence[Stage], shard: Shard | None, context: RunContext
    ) -> None:
        self._chosen, self._shard, self._context = chosen, shard, context
        # A shard needs only the Pythons of its own jobs, unless it must build or download.
        is_given = target.kind in ("wheel", "wheels")
        requests = () if shard and is_given else context.config.smoke.python
        self.release, self._interpreters = obtain_for_pythons(
            target, find_interpreters(requests), context, for_install=True, with_sdist=True
        )
        self.previous_artifacts: tuple[Artifact, ...] = ()
        self._obstacles: list[MachineError] = []

    @property
    def fingerprint(self) -> str:
        """What the shards of one division of the work have in common. Empty without a shard."""
        divided = [stage.name for stage in (SMOKE, TESTS) if not self._why_skipped(stage)]
        if not (self._shard and divided):
            return ""
        pythons = self._context.config.smoke.python
        # Release 0.1.0 divided only the smoke stage, and its shards merge with today's.
        more = divided if TESTS.name in divided else []
        return fingerprint(plan_jobs(self.release.wheels, pythons), [*pythons, *more])

    def run_stages(self, *, delivers: bool) -> Outcome:
        """Run all stages side by side, and join their outcomes in the table's order."""
        with thread_pool(len(STAGES) + 1) as pool:
            futures: dict[str, Future[Outcome]] = {}
            inputs = StageInputs(
                release=self.release,
                context=self._context,
                interpreters=self._interpreters,
                stages=[stage.name for stage in self._chosen],
                shard=self._shard,
                delivers=delivers,
                previous=pool.submit(self._fetch_previous).result,
                outcome_of=lambda stage: futures[stage].result(),
            )
            for stage in STAGES:
                futures[stage.name] = pool.submit(self._run_stage, stage, inputs)
            # Wrong usage ends the run at once, in whichever stage it shows.
            for done in wait(futures.values(), return_when=FIRST_EXCEPTION).done:
                done.result()
            return sum((future.result() for future in futures.values()), Outcome())

    def judge(self, outcome: Outcome) -> Report:
        """Make the report. Raise `MachineError` if it passes only because a stage could not run."""
        config = self._context.config
        if not self._shard and all(result.status is Status.SKIP for result in outcome.results):
            hint = "Choose other stages, or give what they need, such as --previous."
            outcome += Outcome(
                (RAN.warned("stages", "No stage had anything to check.", hint=hint),)
            )
        outcome = Outcome(attachments=tuple(map(record.space, self.release.wheels))) + outcome
        outcome = amend_smoke_results(outcome, self.release.target, config)
        if not self._shard:
            outcome += unmatched_selections(outcome, config)
        is_partial = bool(self._shard or config.smoke.chooses_tests or config.tests.select)
        report = conclude(outcome, config, is_partial=is_partial)
        if self._obstacles and report.status is Status.PASS:
            raise self._obstacles[0]
        if SMOKE in self._chosen and not self._shard:
            return require_an_install(report, outcome)
        return report

    def _why_skipped(self, stage: Stage) -> str:
        if stage is BUILD:
            return ""  # it has happened already, and its failures must be reported
        if stage not in self._chosen:
            is_off = not stage.is_enabled(self._context.config)
            return stage.how_to_enable if is_off and stage.how_to_enable else "It was not chosen."
        if self._shard and self._shard.index > 1 and not stage.runs_on_each_python:
            return "The first shard does it."
        return "There is no wheel." if stage.needs_wheels and not self.release.wheels else ""

    def _run_stage(self, stage: Stage, inputs: StageInputs) -> Outcome:
        if reason := self._why_skipped(stage):
            return skipped_stage(stage.name, reason)
        try:
            return stage.run(inputs)
        except MachineError as error:  # a failure in another stage would still be a verdict
            self._obstacles.append(error)
            return skipped_stage(stage.name, f"It could not run. {error}")

    def _fetch_previous(self) -> PreviousRelease | None:
        wanted, wheels = self._context.config.previous, self.release.wheels
        if not (wanted and wheels and any(stage.uses_previous for stage in self._chosen)):
            return None
        try:
            previous = fetch_previous(wanted, wheels, self._interpreters[0], self._context)
        except MachineError as error:
            self._obstacles.append(error)
            raise
        self.previous_artifacts = tuple(previous.release.artifacts)
        return previous


def _deliver(release: Release, report: Report, output: Path, context: RunContext) -> Report:
    """Copy the files to `output`, unless a wheel was not tested or is published already."""
    obstacles = [*check_unpublished(release, context), *leftovers_in(output, release.files)]
    obstacles += compare_unbuilt_sdists(release.files, report, context.config)
    findings = [
        *untested_wheels(report, context.config, must_import=True),
        *(waive(result, context.config.waive) for result in obstacles),
    ]
    report = replace(report, results=(*report.results, *findings))
    if report.status is Status.PASS:
        for file in release.files:
            deliver(file, output)
    return report
