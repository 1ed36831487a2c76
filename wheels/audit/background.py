"""Auditing beside a smoke run, in a process that yields the cores to the install and the tests."""

import os
import pickle
import sys
from pathlib import Path
from typing import Any

from tftool import process
from tftool.errors import MachineError, TftoolError
from tftool.files import temporary_folder
from tftool.outcome import Outcome
from tftool.progress import step
from tftool.system.layout import temporary_variables
from tftool.text import last_lines, plural
from tftool.wheels.audit.release_files import finish_audit
from tftool.wheels.audit.run import audit_wheels
from tftool.wheels.envs.context import RunContext
from tftool.wheels.targets import Release

_TIMEOUT = 3600
_WORTH_A_PROCESS = 1024**2
"""A smaller release is audited in less time than a process takes to start."""


def audit_in_background(
    release: Release, context: RunContext, *, is_to_be_released: bool = False
) -> Outcome:
    """Run `audit_wheels` and wait for it. A large release gets a process of low priority."""
    if not (wheels := release.wheels):
        return Outcome()
    title = wheels[0].name if len(wheels) == 1 else plural(len(wheels), "wheel")
    with step(context.progress, f"Audit {title}"):
        options: dict[str, Any] = {
            "config": context.config,
            "local_builds": release.local_builds,
            "published": release.published_files,
            "checkouts": dict.fromkeys(release.files, release.checkout),
            "index": context.index,
        }
        if sum(wheel.path.stat().st_size for wheel in wheels) > _WORTH_A_PROCESS:
            outcome = _audit_in_a_process([wheel.path for wheel in wheels], options)
        else:
            outcome = audit_wheels(wheels, **options)
        return outcome + finish_audit(release, context.config, is_to_be_released=is_to_be_released)


def _audit_in_a_process(paths: list[Path], options: dict[str, Any]) -> Outcome:
    with temporary_folder() as folder:
        exchange = folder / "exchange"
        exchange.write_bytes(pickle.dumps((paths, options)))
        # The worker's own temporary files go where they are removed however it ends.
        env = os.environ | temporary_variables(folder)
        command = [sys.executable, "-Pm", "tftool.wheels.audit.worker", str(exchange)]
        done = process.run(command, env=env, timeout=_TIMEOUT)
        if not done.ok:
            raise MachineError(f"The audit did not finish.\n{last_lines(done.output, 8)}")
        answer: Outcome | TftoolError = pickle.loads(exchange.read_bytes())
    if isinstance(answer, TftoolError):
        raise answer
    return answer
