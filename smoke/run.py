"""The smoke stage, and the work of `tftool smoke`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from tftool.config import Config
from tftool.errors import UsageError
from tftool.masking import masked
from tftool.outcome import Outcome
from tftool.progress import Progress, silent
from tftool.results import Report, Status
from tftool.smoke.bats.selection import Selection
from tftool.smoke.checks import RAN, SUITE
from tftool.smoke.from_sdist import check_sdists
from tftool.smoke.one_wheel import run_task
from tftool.smoke.plan import Plan, make_plan, named_suites
from tftool.smoke.root_causes import explain_findings
from tftool.smoke.sandboxing.emulator import emulator_for
from tftool.smoke.task import GetPrevious, SmokeTask
from tftool.tasks import Jobs
from tftool.waivers import conclude
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.background import audit_in_background
from tftool.wheels.envs.checks import COMPATIBLE
from tftool.wheels.envs.context import RunContext, open_context
from tftool.wheels.envs.interpreters import Interpreter, find_interpreters
from tftool.wheels.envs.spec import check_install_options
from tftool.wheels.fitting import obtain_for_pythons
from tftool.wheels.targets import Release, Target


def smoke(target: Target, config: Config, progress: Progress = silent) -> Report:
    """Build or fetch the target's wheels, audit them, and test those that fit each Python."""
    config = structs.replace(prepare_settings(target, config), previous=None)
    asked_for = find_interpreters(config.smoke.python)
    with (
        open_context(
            config, progress, home=target.home, more_links=target.sibling_folders
        ) as context,
        Jobs() as jobs,
    ):
        release, interpreters = obtain_for_pythons(
            target, asked_for, context, for_install=True, with_sdist=True
        )
        audit = jobs.start(audit_in_background, release, context) if config.smoke.audit else None
        tested = smoke_release(release, interpreters, context)
        outcome = release.outcome + (audit.result() if audit else Outcome()) + tested
    outcome = explain_findings(outcome, release)
    report = conclude(outcome, config, is_partial=config.smoke.chooses_tests)
    return masked(require_an_install(report, outcome))


def smoke_release(
    release: Release,
    interpreters: Sequence[Interpreter],
    context: RunContext,
    get_previous: GetPrevious = lambda: None,
) -> Outcome:
    """Test each of a release's wheels on each of the Pythons that it fits, and build its sdist."""
    with Jobs() as jobs:
        built = jobs.start(check_sdists, release, interpreters[0], context)
        tested = _test_wheels(release, interpreters, context, get_previous)
        return tested + built.result()


def _test_wheels(
    release: Release,
    interpreters: Sequence[Interpreter],
    context: RunContext,
    get_previous: GetPrevious,
) -> Outcome:
    outcome, used = note_selection(context.config), set()
    for interpreter in interpreters:
        wheels = release.wheels_for(interpreter)
        if release.wheels and not wheels:
            outcome += nothing_fits(release.wheels, interpreter)
        for wheel in wheels:
            used.add(wheel.path)
            task = SmokeTask(
                wheel=wheel,
                interpreter=interpreter,
                release=release,
                run=context,
                get_previous=get_previous,
            )
            outcome += run_task(task)
    # A lone wheel that fits nothing has failed already.
    for wheel in release.wheels if len(release.wheels) > 1 else ():
        if wheel.path not in used:
            outcome += skip_wheel(wheel, interpreters[0])
    return outcome


def plan_smoke(target: Target, config: Config, progress: Progress = silent) -> Plan | Report:
    """Return the tests that `smoke` would run, or a failed report if there is no wheel to test."""
    config = prepare_settings(target, config)
    interpreter = find_interpreters(config.smoke.python)[0]
    with open_context(config, progress, home=target.home) as context:
        release, [interpreter] = obtain_for_pythons(target, [interpreter], context)
        if wheels := release.wheels_for(interpreter) or release.wheels:
            return make_plan(wheels[0], config.smoke, target)
    return conclude(release.outcome, config, is_partial=True)


def prepare_settings(target: Target, config: Config) -> Config:
    """Refuse mistakes before any slow work, and add the extras that the target asks for."""
    options = config.smoke
    check_install_options(options)
    named_suites(options, target.home)
    Selection(options.tags, options.filter)
    if options.cpu:
        emulator_for(options.cpu)
    if options.cwd and not os.path.isdir(options.cwd):
        raise UsageError(f"--cwd {options.cwd} is not a folder.")
    for name, value in options.env.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or "\0" in value:
            raise UsageError(f"{name!r} cannot be set as an environment variable.")
    extras = tuple(dict.fromkeys(options.extras + target.extras))
    return structs.replace(config, smoke=structs.replace(options, extras=extras))


def require_an_install(report: Report, outcome: Outcome) -> Report:
    """Fail a report that passes although no wheel was installed, as after a waived build."""
    if outcome.environments or report.status is Status.FAIL:
        return report
    hint = "Correct the failure that was waived. A waiver cannot stand in for the tests."
    nothing = RAN.found("tests", "No test ran: nothing was installed.", hint=hint)
    return replace(report, results=(*report.results, nothing))


def note_selection(config: Config) -> Outcome:
    """Say that some tests were not chosen, if that is so."""
    message = "--tags or --filter chose the tests, and the rest did not run."
    return Outcome((SUITE.skipped("selection", message),) if config.smoke.chooses_tests else ())


def nothing_fits(wheels: Sequence[Wheel], interpreter: Interpreter) -> Outcome:
    """Fail a Python that none of the wheels can be installed on."""
    result = COMPATIBLE.found(
        wheels[0].name,
        f"No wheel fits Python {interpreter.label} on this machine.",
        detail="\n".join(f"{each.path.name}: {interpreter.why_unfit(each)}" for each in wheels),
        python=interpreter.label,
    )
    return Outcome((result,))


def skip_wheel(wheel: Wheel, interpreter: Interpreter) -> Outcome:
    """Report that a wheel was not tested because it does not fit."""
    reason = interpreter.why_unfit(wheel)
    return Outcome((COMPATIBLE.skipped(wheel.name, reason, artifact=wheel.path.name),))
