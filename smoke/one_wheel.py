"""One wheel on one Python: install it in a new venv and test it there."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from tftool.checks import define
from tftool.outcome import Outcome
from tftool.policy import ONLY_WARNS
from tftool.progress import Event
from tftool.results import CheckFailedError, Environment, FileRecord, Result, Status
from tftool.smoke.bats.install import find_bats
from tftool.smoke.plan import Plan, make_plan
from tftool.smoke.previous_venv import PreviousVenv, install_previous
from tftool.smoke.probes.context import SmokeContext
from tftool.smoke.runner import PlanResults, Runner
from tftool.smoke.sandboxing.origins import (
    origins_seen,
    outside_the_venv,
    packages_of,
    watching_imports,
)
from tftool.smoke.sandboxing.sandbox import open_sandbox
from tftool.smoke.task import SmokeTask
from tftool.system.bash import BASH_IS_OPTIONAL, find_bash
from tftool.tasks import Jobs, Memo
from tftool.text import last_lines, some
from tftool.wheels.envs.checks import INSTALL
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.failed_install import install_or_fail
from tftool.wheels.envs.linking import save_bytecode, share_bytecode
from tftool.wheels.envs.pool import copy_venv
from tftool.wheels.envs.venv import Venv, as_pins
from tftool.wheels.store.seals import changed_files

_MODIFIED = define(
    "smoke.modified",
    """No installed file was changed while the tests ran.

    The tests after such a change do not test the wheel that users get.

    Fix: Later tests saw the change. Write to $BATS_TEST_TMPDIR instead.
    """,
    ONLY_WARNS,
)
_ORIGIN = define(
    "smoke.origin",
    """Your bats tests imported the installed wheel, and no other copy of its packages.

    `python -m pytest` and `python -c` look in the current folder first. In the project's folder
    they find the source, so the tests pass even if the wheel is broken.

    Fix: Run the test from another folder. For a pytest suite, use `tftool test`.
    """,
)


def run_task(task: SmokeTask) -> Outcome:
    """Install and test one wheel. Each result says which wheel and Python it is about."""
    with Jobs() as jobs:
        installed = jobs.start(_install, task)
        outcome = _test(task, installed.result)

    def located(result: Result) -> Result:
        if result.status is Status.FAIL and not result.command:
            result = replace(result, command=task.repeat_command())
        return task.located(result)

    return replace(outcome, results=tuple(map(located, outcome.results)))


def _plan(task: SmokeTask) -> tuple[Plan, FileRecord]:
    """Return this machine's share of the tests, and a record that lists them all."""
    plan = make_plan(task.wheel, task.run.config.smoke, task.target)
    record = FileRecord(
        file=task.wheel.path.name,
        sha256=task.release.sha256_of(task.wheel.path),
        stage="smoke",
        python=task.interpreter.label,
        planned=tuple(name for job in plan.jobs for name in job.names),
    )
    if task.share:
        plan = replace(plan, jobs=plan.jobs[task.share])
    return plan, record


def _test(task: SmokeTask, wait_for_install: Callable[[], tuple[Venv, Outcome]]) -> Outcome:
    plan, record = _plan(task)
    run, wheel, config = task.run, task.wheel, task.run.config.smoke
    with run.cache.scratch(keep=config.keep) as scratch, Jobs() as jobs:
        # Fetch bats, if it is needed, while the wheel installs.
        needs_bats = any(job.files for job in plan.jobs) and (find_bash() or not BASH_IS_OPTIONAL)
        fetch = partial(find_bats, run.cache, run.progress, offline=run.index.offline)
        bats = jobs.start(lambda: fetch() if needs_bats else None)
        try:
            shared, installed = wait_for_install()
        except CheckFailedError as failure:
            return Outcome((failure.result,), records=(record,))
        # Other people's tests may write in the venv, and move or rewrite the wheel.
        own_folder = scratch if config.keep or plan.has_tests_of_others else None
        venv = shared
        if own_folder:
            venv = copy_venv(shared, wheel, own_folder / "venv", run)
            wheel = replace(wheel, path=Path(shutil.copy(wheel.path, own_folder)))
        previous = jobs.start(install_previous, task, plan, own_folder)

        with open_sandbox(venv, wheel, run) as sandbox:
            context = SmokeContext(task, sandbox, suite_preload=plan.preload)
            is_ready = Memo[None, PreviousVenv]()
            prepare = partial(_with_bytecode_of, sandbox.venv, previous.result, run)
            runner = Runner(plan, context, bats.result(), lambda: is_ready.get(None, prepare))
            tested = _run_and_watch_imports(runner) if plan.has_tests_of_others else runner.run()
            if config.keep:
                kept = f"Kept the venv in {venv.root} and the tests' files in {sandbox.root}"
                run.progress(Event("note", kept))
            changes = _report_changes(shared, sandbox.venv)
        if old := previous.result().venv:
            save_bytecode(old, run)
    record = replace(record, imports=tested.imports, ran=tested.ran, skipped=tested.skipped)
    remarks = (sandbox.isolation, *plan.remarks, *previous.result().remarks)
    return installed + Outcome((*remarks, *tested.results, *changes), records=(record,))


def _with_bytecode_of(
    venv: Venv, wait: Callable[[], PreviousVenv], run: RunContext
) -> PreviousVenv:
    if (previous := wait()).venv:
        share_bytecode(venv, previous.venv, run)
    return previous


def _run_and_watch_imports(runner: Runner) -> PlanResults:
    context = runner.context
    with watching_imports(packages_of(context.wheel, context.roles), context.sandbox):
        tested = runner.run()
    failures = [
        _ORIGIN.found(package, f"A test imported it from {context.sandbox.scrub(str(file))}.")
        for package, file in outside_the_venv(
            origins_seen(context.sandbox), context.sandbox
        ).items()
    ]
    return replace(tested, results=[*tested.results, *failures])


def _install(task: SmokeTask) -> tuple[Venv, Outcome]:
    wheel, interpreter, start = task.wheel, task.interpreter, time.monotonic()
    venv = install_or_fail(wheel, interpreter, task.run)
    environment = Environment(
        artifact=wheel.path.name,
        python=interpreter.label,
        python_version=interpreter.markers["python_full_version"],
        dependencies=tuple(as_pins(venv.versions(without=[wheel.name]))),
    )
    result = INSTALL.passed(
        wheel.name,
        f"Installed with {task.run.config.smoke.installer}.",
        detail="\n".join(environment.dependencies),
        seconds=time.monotonic() - start,
    )
    return venv, Outcome((result,), environments=(environment,))


def _report_changes(shared: Venv, used: Venv) -> list[Result]:
    if not (changed := changed_files(shared.distributions.values(), used.site_packages)):
        return []
    message = f"Installed files were changed while the tests ran: {some(changed)}."
    return [_MODIFIED.found("site-packages", message, detail=last_lines("\n".join(changed)))]
