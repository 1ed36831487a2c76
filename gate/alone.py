"""The work of `tftool test` and `tftool replay`: some of the gate's stages, on their own."""

from dataclasses import replace

from msgspec import structs

from tftool.config import Config
from tftool.gate.run import gate
from tftool.gate.shards.matrix import Shard
from tftool.gate.stages.pytest_suites import NO_TEST_RAN
from tftool.outcome import is_skipped_stage
from tftool.progress import Progress, silent
from tftool.results import Report, Status
from tftool.smoke.checks import RAN
from tftool.smoke.replay.checks import CALLS
from tftool.smoke.testing.dependents.loading import DEPENDENT_IMPORT
from tftool.smoke.testing.dependents.tests import DEPENDENT_TEST
from tftool.smoke.testing.own import SUITE
from tftool.wheels.targets import Target

_OF_DEPENDENTS = (DEPENDENT_IMPORT.id, DEPENDENT_TEST.id)


def run_tests_alone(
    target: Target, config: Config, *, shard: Shard | None = None, progress: Progress = silent
) -> Report:
    """Run the project's tests, the previous release's and the dependents' on a target's wheels."""
    config = structs.replace(
        config, quick=True, tests=structs.replace(config.tests, enabled=True, required=True)
    )
    stages = ("build", "tests", "downstream")
    report = gate(target, config, stages=stages, shard=shard, progress=progress)
    wanted = ["tests", "downstream"] if config.downstream else ["tests"]
    results = [
        result
        for result in report.results
        if result.id != RAN.id and (not is_skipped_stage(result) or result.subject in wanted)
    ]
    if any(r.id in _OF_DEPENDENTS and r.status in (Status.PASS, Status.FAIL) for r in results):
        results = [
            each for each in results if each.subject != NO_TEST_RAN.subject or each.id != SUITE.id
        ]
    return replace(report, results=tuple(results))


def run_replay_alone(target: Target, config: Config, *, progress: Progress = silent) -> Report:
    """Make the same calls on a target and on the previous release."""
    config = structs.replace(config, replay=structs.replace(config.replay, enabled=True))
    report = gate(target, config, stages=("build", "replay"), progress=progress)
    results = [r for r in report.results if not is_skipped_stage(r) or r.subject == "replay"]
    results = [each for each in results if each.id != RAN.id]
    if all(each.status is Status.SKIP for each in results if each.stage != "build"):
        results.append(CALLS.found("replay", "A replay was asked for, and no call was made."))
    return replace(report, results=tuple(results))
