"""One wheel on one Python: install it in a new venv and test it there."""

import shutil
import time
from dataclasses import replace
from pathlib import Path

from tftool.checks import define
from tftool.outcome import Outcome
from tftool.progress import Event, step
from tftool.results import CheckFailedError, Environment, FileRecord, Result, Status
from tftool.smoke.anywheel.context import SmokeContext
from tftool.smoke.bats.install import find_bats
from tftool.smoke.plan import Plan, make_plan
from tftool.smoke.runner import Runner
from tftool.smoke.sandbox import open_sandbox
from tftool.smoke.task import SmokeTask
from tftool.tasks import thread_pool
from tftool.text import last_lines, some
from tftool.wheels.envs.checks import INSTALL
from tftool.wheels.envs.install import install, save_bytecode
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store.seals import changed_files

_MODIFIED = define(
    "smoke.modified",
    """No installed file was changed while the tests ran.

    The tests after such a change do not test the wheel that users get. This check only warns.

    Fix: Later tests saw the change. Write to $BATS_TEST_TMPDIR instead.
    """,
)


def run_task(task: SmokeTask) -> Outcome:
    """Install and test one wheel. Each result says which wheel and Python it is about."""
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
    outcome = _install_and_test(task, plan, record)

    def located(result: Result) -> Result:
        if result.status is Status.FAIL and not result.command:
            result = replace(result, command=task.repeat_command())
        return replace(result, artifact=task.wheel.path.name, python=task.interpreter.label)

    return replace(outcome, results=tuple(map(located, outcome.results)))


def _install_and_test(task: SmokeTask, plan: Plan, record: FileRecord) -> Outcome:
    run, wheel, config = task.run, task.wheel, task.run.config.smoke
    with run.cache.scratch(keep=config.keep) as scratch, thread_pool(1) as pool:
        # Fetch bats, if it is needed, while the wheel installs.
        needs_bats = any(job.files for job in plan.jobs)
        bats = pool.submit(lambda: find_bats(run.cache, run.progress) if needs_bats else None)
        try:
            venv, installed = _install(task, scratch / "venv")
        except CheckFailedError as failure:
            return Outcome((failure.result,), records=(record,))

        # Users' tests may move or rewrite the wheel, while the audit reads the cache's copy.
        if not all(job.is_built_in for job in plan.jobs):
            wheel = replace(wheel, path=Path(shutil.copy(wheel.path, scratch)))
        with open_sandbox(venv, wheel, config) as (sandbox, isolation):
            context = SmokeContext(task, sandbox, suite_preload=plan.preload)
            tested = Runner(plan, context, bats.result()).run()
            if config.keep:
                kept = f"Kept the venv in {venv.root} and the tests' files in {sandbox.root}"
                run.progress(Event("note", kept))
        changes = _report_changes(venv)
        save_bytecode(venv, run)
    record = replace(record, imports=tested.imports, ran=tested.ran, skipped=tested.skipped)
    results = (isolation, *plan.remarks, *tested.results, *changes)
    return installed + Outcome(results, records=(record,))


def _install(task: SmokeTask, root: Path) -> tuple[Venv, Outcome]:
    wheel, interpreter, start = task.wheel, task.interpreter, time.monotonic()
    with step(task.run.progress, f"Install {wheel.name} {wheel.version} on {interpreter.label}"):
        venv = install(wheel, interpreter, root, task.run)
    others = (each for each in venv.distributions.values() if each.name != wheel.name)
    environment = Environment(
        artifact=wheel.path.name,
        python=interpreter.label,
        python_version=interpreter.markers["python_full_version"],
        dependencies=tuple(f"{each.name}=={each.version}" for each in others),
    )
    result = INSTALL.passed(
        wheel.name,
        f"Installed with {task.run.config.smoke.installer}.",
        detail="\n".join(environment.dependencies),
        seconds=time.monotonic() - start,
    )
    return venv, Outcome((result,), environments=(environment,))


def _report_changes(venv: Venv) -> list[Result]:
    if not (changed := changed_files(venv.distributions.values())):
        return []
    message = f"Installed files were changed while the tests ran: {some(changed)}."
    return [_MODIFIED.warned("site-packages", message, detail=last_lines("\n".join(changed)))]
