"""Running the gate on projects that are released together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tftool.gate.member_run import MemberRun
from tftool.gate.members import ProjectSet
from tftool.outcome import Outcome, is_skipped_stage
from tftool.results import Result
from tftool.tasks import cpu_count, in_parallel
from tftool.waivers import conclude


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

    outcome = sum(in_parallel(run_member, runs, cpu_count()), Outcome())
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
