"""What the gate knows better about a smoke test's result, once all stages have run."""

from dataclasses import replace

from tftool.config import Config
from tftool.outcome import Outcome
from tftool.results import Result, Status
from tftool.smoke.checks import LOADING_CHECKS
from tftool.smoke.repeat import bounds_command
from tftool.wheels.targets import Target


def amend_smoke_results(outcome: Outcome, target: Target, config: Config) -> Outcome:
    """Settle the warnings that an extra cures, and point a failed import to `tftool bounds`."""
    cures = dict(outcome.cured_by_extras)
    has_dependencies = any(each.dependencies for each in outcome.environments)

    def amended(result: Result) -> Result:
        if result.id not in LOADING_CHECKS:
            return result
        if result.status is Status.WARN and (extra := cures.get(result.subject)):
            message = f"It needs the extra {extra}, and works with that."
            return replace(result, status=Status.SKIP, message=message, hint="", command="")
        if result.status is Status.FAIL and has_dependencies:
            python = result.python if config.smoke.python else None
            command = bounds_command(target, config, python=python)
            hint = f"{result.hint} To see if a bound on a version cures it, run `{command}`."
            return replace(result, hint=hint)
        return result

    return replace(outcome, results=tuple(map(amended, outcome.results)))
