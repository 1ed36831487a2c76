"""The user's own bats or pytest selection, as the test that `tftool bounds` repeats."""

import tempfile
from dataclasses import replace
from pathlib import Path

from tftool.outcome import Outcome
from tftool.results import Status
from tftool.smoke.checks import RAN
from tftool.smoke.claims.problems import Problem, Tested
from tftool.smoke.claims.trials import Trial
from tftool.smoke.one_wheel import run_task
from tftool.smoke.probes.causes import missing_module
from tftool.smoke.probes.observation import place_in
from tftool.smoke.task import SmokeTask
from tftool.smoke.testing.own import SUITE, run_own_tests
from tftool.smoke.testing.task import PytestTask
from tftool.wheels.envs.venv import as_pins

NO_TEST = "the selection"
"""The part that fails if no test ran."""


def run_bats(trial: Trial) -> Tested:
    """Run the smoke tests that the settings choose."""
    return _tested(run_task(_with_same_versions(trial)), trial)


def run_pytest(trial: Trial) -> Tested:
    """Run the project's tests that the settings choose."""
    return _tested(run_own_tests(PytestTask(**vars(_with_same_versions(trial)))).outcome, trial)


def _with_same_versions(trial: Trial) -> SmokeTask:
    """Return a task whose venv gets the trial's versions of the dependencies."""
    run = trial.task.run
    file = Path(tempfile.mkdtemp(dir=run.scratch), "versions.txt")
    file.write_text("\n".join(as_pins(trial.versions)), encoding="utf-8")
    constraints = (*run.config.smoke.constraints, str(file))
    return replace(trial.task, run=run.with_smoke_settings(constraints=constraints, cpu=None))


def _tested(outcome: Outcome, trial: Trial) -> Tested:
    problems = {
        each.subject: Problem(
            message=each.message,
            detail=each.detail,
            place=place_in(trial.task.wheel, each.detail),
            missing=missing_module(each.message),
        )
        for each in outcome.results
        if each.status is Status.FAIL and each.id not in (RAN.id, SUITE.id)
    }
    passed = {each.subject for each in outcome.results if each.status is Status.PASS}
    has_run = any(record.ran for record in outcome.records if record.stage == "smoke") or any(
        each.id == "tests.own" and each.status is Status.PASS for each in outcome.results
    )
    if not (problems or has_run):
        return Tested(failures={NO_TEST: Problem("No test ran")})
    return Tested(frozenset(passed - problems.keys()), problems)
