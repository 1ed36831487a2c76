"""The work of `tftool test`: the gate's two pytest stages, on their own."""

from dataclasses import replace

from msgspec import structs

from tftool.config import Config
from tftool.gate.run import gate
from tftool.gate.shards.matrix import Shard
from tftool.outcome import is_skipped_stage
from tftool.progress import Progress, silent
from tftool.results import Report, Status
from tftool.smoke.checks import RAN
from tftool.smoke.testing.dependents.loading import DEPENDENT_IMPORT
from tftool.smoke.testing.dependents.tests import DEPENDENT_TEST
from tftool.smoke.testing.own import SUITE
from tftool.smoke.testing.previous import PREVIOUS_TEST
from tftool.wheels.targets import Target

_PROOF_OF_A_RUN = (SUITE.id, PREVIOUS_TEST.id, DEPENDENT_IMPORT.id, DEPENDENT_TEST.id)


def run_tests_alone(
    target: Target, config: Config, *, shard: Shard | None = None, progress: Progress = silent
) -> Report:
    """Run the project's tests, the previous release's and the dependents' on a target's wheels."""
    config = structs.replace(config, tests=structs.replace(config.tests, enabled=True))
    stages = ("build", "tests", "downstream")
    report = gate(target, config, stages=stages, shard=shard, progress=progress)
    wanted = ["tests", "downstream"] if config.downstream else ["tests"]
    results = [
        result
        for result in report.results
        if result.id != RAN.id and (not is_skipped_stage(result) or result.subject in wanted)
    ]
    has_run = any(r.id in _PROOF_OF_A_RUN and r.status is Status.PASS for r in results)
    if not (has_run or shard or any(result.status is Status.FAIL for result in results)):
        results.append(SUITE.found("tests", "No test ran, so nothing is known of the wheel."))
    return replace(report, results=tuple(results))
