"""The stage `claims`."""

from tftool.errors import MachineError
from tftool.gate.stages.inputs import StageInputs
from tftool.outcome import Outcome, skipped_stage
from tftool.results import Result, Status
from tftool.smoke.checks import LOADING_CHECKS
from tftool.smoke.claims.lowest import BOUND, UNTESTED
from tftool.smoke.claims.run import check_claims
from tftool.smoke.task import SmokeTask


def run_claims(inputs: StageInputs) -> Outcome:
    """Check each project of the release, starting from a wheel that fits a chosen Python."""
    tasks = {
        wheel.name: SmokeTask(
            wheel=wheel,
            interpreter=interpreter,
            release=inputs.release,
            run=inputs.context,
            get_previous=inputs.previous_if_available,
        )
        for interpreter in reversed(inputs.interpreters)
        for wheel in inputs.release.wheels_for(interpreter)
    }
    if not tasks:
        return skipped_stage("claims", "No wheel fits the chosen Pythons on this machine.")

    def smoke_findings() -> list[Result]:
        loading = (each for each in inputs.needed["smoke"]().results if each.id in LOADING_CHECKS)
        return [each for each in loading if each.status in (Status.FAIL, Status.WARN)]

    smoke, outcome = smoke_findings if "smoke" in inputs.stages else None, Outcome()
    try:
        for task in tasks.values():
            outcome += check_claims(task, inputs.interpreters, smoke)
    except MachineError as error:
        if set(inputs.stages) <= {"build", "claims"} or inputs.delivers or inputs.config.strict:
            raise
        # This stage asks the index for more than the wheel needs, and nobody has turned it on.
        message = f"The stage could not run. {error}"
        outcome += Outcome((BOUND.found("index", message, {UNTESTED: True}),))
    return outcome
