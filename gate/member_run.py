"""Each target's way through the gate: every stage, side by side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from packaging.utils import canonicalize_name

from tftool.errors import MachineError
from tftool.gate import record
from tftool.gate.judging.smoke_hints import amend_smoke_results
from tftool.gate.last_release import fetch_own_last_release
from tftool.gate.shards.matrix import Shard, fingerprint, plan_jobs
from tftool.gate.stages.inputs import StageInputs
from tftool.gate.stages.table import BUILD, SMOKE, STAGES, TESTS, Stage
from tftool.gate.workspace.members import GateMember, ProjectSet
from tftool.gate.workspace.siblings import explain_siblings
from tftool.outcome import Outcome, is_skipped_stage, skipped_stage
from tftool.results import Artifact, Result
from tftool.smoke.root_causes import explain_findings
from tftool.tasks import Job, Jobs, in_parallel, results_of
from tftool.waivers import conclude
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.previous import NONE, PreviousRelease, fetch_previous
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import find_interpreters
from tftool.wheels.fitting import obtain_for_pythons


class MemberRun:
    """One run of the chosen stages. Making it builds or fetches the release."""

    def __init__(
        self, member: GateMember, chosen: Sequence[Stage], shard: Shard | None, context: RunContext
    ) -> None:
        target = member.target
        context = context.with_config(member.config)
        self.member, self.chosen, self._shard, self._context = member, chosen, shard, context
        # A shard needs only the Pythons of its own jobs, unless it must build or download.
        is_given = target.kind in ("wheel", "wheels")
        requests = () if shard and is_given else context.config.smoke.python
        self.release, self._interpreters = obtain_for_pythons(
            target, find_interpreters(requests), context, for_install=True, with_sdist=True
        )
        self.previous_artifacts: tuple[Artifact, ...] = ()
        self.obstacles: list[MachineError] = []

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

    def meet(self, siblings: Sequence[Wheel]) -> None:
        """Let this member require the others. An extra that only others have is ignored."""
        others = {extra for wheel in siblings for extra in wheel.extras}
        others -= {extra for wheel in self.release.wheels for extra in wheel.extras}
        extras = self._context.config.smoke.extras
        own = tuple(each for each in extras if canonicalize_name(each) not in others)
        self._context = self._context.with_siblings(siblings).with_smoke_settings(extras=own)

    def run(self, projects: ProjectSet, *, delivers: bool) -> Outcome:
        """Run the stages, and complete each finding with what the others have shown."""
        outcome = self._run_stages(projects, delivers=delivers)
        outcome = Outcome(attachments=tuple(map(record.space, self.release.wheels))) + outcome
        outcome = amend_smoke_results(outcome, self.release, self._context.config)
        outcome = explain_siblings(outcome, self.release, self._interpreters[0], self._context)
        return explain_findings(outcome, self.release)

    def _run_stages(self, projects: ProjectSet, *, delivers: bool) -> Outcome:
        """Run all stages side by side, and join their outcomes in the table's order."""
        with Jobs() as jobs:
            inputs = StageInputs(
                release=self.release,
                context=self._context,
                interpreters=self._interpreters,
                stages=[stage.name for stage in self.chosen],
                runs_tests=TESTS in self.chosen and self.member.runs_tests,
                shard=self._shard,
                delivers=delivers,
                previous=jobs.start(self._fetch_previous).result,
                projects=projects,
                is_first=self.member is projects.members[0],
            )
            started: dict[str, Job[Outcome]] = {}
            for stage in STAGES:
                own = replace(
                    inputs,
                    needed={name: started[name].result for name in stage.needs},
                    previous=inputs.previous if stage.needs_previous else lambda: None,
                )
                started[stage.name] = jobs.start(self._run_stage, stage, own)
            # Wrong usage ends the run at once, in whichever stage it shows.
            return sum(results_of(started.values()), Outcome())

    def _why_skipped(self, stage: Stage) -> str:
        if stage is BUILD:
            return ""  # it has happened already, and its failures must be reported
        if stage not in self.chosen:
            if stage.is_enabled(self.member):
                return "Left out by --only or --skip."
            return stage.how_to_enable or "Turned off by a flag or by the settings."
        if self._shard and self._shard.index > 1 and not stage.runs_on_each_python:
            return "The first shard does it."
        return "There is no wheel." if stage.needs_wheels and not self.release.wheels else ""

    def _run_stage(self, stage: Stage, inputs: StageInputs) -> Outcome:
        if reason := self._why_skipped(stage):
            no_gap = stage.is_optional and not stage.is_enabled(self.member)
            return skipped_stage(stage.name, reason, no_gap=no_gap)
        try:
            return stage.run(inputs)
        except MachineError as error:  # a failure in another stage would still be a verdict
            self.obstacles.append(error)
            return skipped_stage(stage.name, f"It could not run. {error}")

    def _fetch_previous(self) -> PreviousRelease | None:
        wanted, wheels = self._context.config.previous, self.release.wheels
        is_wanted = wanted != NONE and (wanted or self.member.gets_the_whole_job)
        if not (is_wanted and wheels and any(stage.needs_previous for stage in self.chosen)):
            return None
        fetch = partial(fetch_previous, wanted) if wanted else fetch_own_last_release
        try:
            previous = fetch(self.release, self._interpreters[0], self._context)
        except MachineError as error:
            self.obstacles.append(error)
            raise
        if self._context.siblings:
            previous = _only_of(previous, {wheel.name for wheel in wheels})
        self.previous_artifacts = tuple(previous.release.artifacts)
        return previous


def _only_of(previous: PreviousRelease, projects: set[str]) -> PreviousRelease:
    """Keep one member's part of a previous release that may hold the others' too."""
    old = previous.release
    wheels = [each for each in old.wheels if each.name in projects]
    artifacts = [each for each in old.artifacts if each.name in projects]
    return replace(previous, release=replace(old, wheels=wheels, artifacts=artifacts))


def run_together(runs: Sequence[MemberRun], projects: ProjectSet, *, delivers: bool) -> Outcome:
    """Run each member with the others' wheels at hand, and say in each result whose it is."""
    if len(runs) == 1:
        return runs[0].run(projects, delivers=delivers)
    siblings = [wheel for run in runs for wheel in run.release.wheels]

    def run_member(run: MemberRun) -> Outcome:
        run.meet(siblings)
        outcome = run.run(projects, delivers=delivers)
        config, results = run.member.config, outcome.results
        if run.member.has_own_settings:
            results = conclude(outcome, config, is_partial=config.leaves_out_tests).results
        file = next((wheel.path.name for wheel in run.release.wheels), None)
        labelled = (replace(each, artifact=each.artifact or file) for each in results)
        return replace(outcome, results=tuple(labelled))

    outcome = sum(in_parallel(run_member, runs), Outcome())
    return replace(outcome, results=tuple(_with_each_skip_once(outcome.results)))


def _with_each_skip_once(results: Sequence[Result]) -> list[Result]:
    """A stage that every member skipped for one reason is listed once, for none of them."""
    skips = [replace(each, artifact=None) for each in results if is_skipped_stage(each)]
    members = len({each.artifact for each in results if is_skipped_stage(each)})
    common = [each for each, count in Counter(skips).items() if count >= members]
    rest = (
        r for r in results if not is_skipped_stage(r) or replace(r, artifact=None) not in common
    )
    return [*rest, *common]
