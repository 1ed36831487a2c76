"""The stage `claims`, and what it adds to the smoke stage's results."""

from dataclasses import replace

from tftool.config import Config
from tftool.errors import MachineError
from tftool.gate.inputs import StageInputs
from tftool.outcome import Outcome, skipped_stage
from tftool.results import Result, Status
from tftool.smoke.claims.loading import LOADING_CHECKS
from tftool.smoke.claims.run import check_claims
from tftool.smoke.repeat import bounds_command
from tftool.smoke.task import SmokeTask
from tftool.wheels.targets import Target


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
        loading = (each for each in inputs.outcome_of("smoke").results if each.id in LOADING_CHECKS)
        return [each for each in loading if each.status in (Status.FAIL, Status.WARN)]

    smoke, outcome = smoke_findings if "smoke" in inputs.stages else None, Outcome()
    try:
        for task in tasks.values():
            outcome += check_claims(task, inputs.interpreters, smoke)
    except MachineError as error:
        if set(inputs.stages) <= {"build", "claims"}:
            raise
        # This stage asks the index for more than the wheel needs, and nobody has turned it on.
        outcome += skipped_stage("claims", f"It could not run. {error}")
    return outcome


def amend_smoke_results(outcome: Outcome, target: Target, config: Config) -> Outcome:
    """Settle the warnings that an extra cures, and point a failed import to `tftool bounds`."""
    cures = dict(outcome.cured_by_extras)
    has_dependencies = any(each.dependencies for each in outcome.environments)

    def amended(result: Result) -> Result:
        if result.id not in LOADING_CHECKS:
            return result
        if result.status is Status.WARN and (extra := cures.get(result.subject)):
            message = f"What lacks it here loads with the extra {extra}."
            return replace(result, status=Status.SKIP, message=message, hint="", command="")
        if result.status is Status.FAIL and has_dependencies:
            python = result.python if config.smoke.python else None
            command = bounds_command(target, config, python=python)
            hint = f"{result.hint} To see if a bound on a version cures it, run `{command}`."
            return replace(result, hint=hint)
        return result

    return replace(outcome, results=tuple(map(amended, outcome.results)))
