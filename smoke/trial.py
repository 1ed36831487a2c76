"""One wheel on one Python: install it in a new venv and test it there."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tftool.config import SmokeConfig
from tftool.progress import Event, step
from tftool.results import CheckFailedError, Result, Status
from tftool.smoke.anywheel.context import Context
from tftool.smoke.bats.install import find_bats
from tftool.smoke.plan import Plan
from tftool.smoke.repeat import Repeat
from tftool.smoke.runner import Runner
from tftool.smoke.sandbox import open_sandbox
from tftool.tasks import thread_pool
from tftool.text import last_lines, some
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import install
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.tools import Tools
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store.bytecode import save_bytecode
from tftool.wheels.store.seals import changed_files


def run_trial(
    wheel: Wheel,
    interpreter: Interpreter,
    plan: Plan,
    repeat: Repeat,
    tools: Tools,
    previous: Callable[[], Wheel | None],
) -> list[Result]:
    config = repeat.config
    with tools.cache.scratch(keep=config.keep) as scratch, thread_pool(1) as pool:
        needs_bats = not all(job.check for job in plan.jobs)
        bats = pool.submit(lambda: find_bats(tools.cache, tools.progress) if needs_bats else None)
        try:
            venv, installed = _install(wheel, interpreter, scratch / "venv", config, tools)
        except CheckFailedError as failure:
            return [failure.result]
        if not all(job.built_in for job in plan.jobs):
            # Users' tests may move or rewrite it, while the audit and other runs read the cache's.
            wheel = replace(wheel, path=Path(shutil.copy(wheel.path, scratch)))
        with open_sandbox(venv, wheel, config) as (sandbox, isolation):
            project = repeat.target.path if repeat.target.kind == "project" else None
            context = Context(sandbox, config, tools, project, previous)
            tested = Runner(plan, context, bats.result(), repeat).run()
            if config.keep:
                kept = f"Kept the venv in {venv.root} and the tests' files in {sandbox.root}"
                tools.progress(Event("note", kept))
        changes = _report_changes(venv)
        if config.installer == "uv":
            save_bytecode(venv, tools.cache)
    return [installed, isolation, *plan.remarks, *tested, *changes]


def _install(
    wheel: Wheel, interpreter: Interpreter, root: Path, config: SmokeConfig, tools: Tools
) -> tuple[Venv, Result]:
    start = time.monotonic()
    with step(tools.progress, f"Install {wheel.name} {wheel.version} on {interpreter.label}"):
        venv = install(wheel, interpreter, root, config, tools)
    message, seconds = f"Installed with {config.installer}.", time.monotonic() - start
    others = (each for each in venv.distributions.values() if each.name != wheel.name)
    pins = "\n".join(f"{each.name}=={each.dist_info.stem.rpartition('-')[2]}" for each in others)
    return venv, Result(
        "install.wheel", wheel.name, Status.PASS, message, detail=pins, seconds=seconds
    )


def _report_changes(venv: Venv) -> list[Result]:
    if not (changed := changed_files(venv)):
        return []
    message = f"Installed files were changed while the tests ran: {some(changed)}."
    hint = "Later tests saw the change. Write to $BATS_TEST_TMPDIR instead."
    detail = last_lines("\n".join(changed))
    return [Result("smoke.modified", "site-packages", Status.WARN, message, hint, detail)]
