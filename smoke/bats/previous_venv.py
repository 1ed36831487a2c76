"""The venv of the previous release, in which bats tests run `py --previous`."""

from dataclasses import dataclass, field
from pathlib import Path

from tftool.progress import step
from tftool.results import CheckFailedError, Result
from tftool.smoke.checks import SUITE
from tftool.smoke.plan import Job, Plan
from tftool.smoke.task import SmokeTask
from tftool.wheels.envs.install import install
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store.snapshots import wheel_to_install


@dataclass(frozen=True)
class PreviousVenv:
    """The installed previous release. It is empty if no test wants one, or there is none."""

    venv: Venv | None = None
    variables: dict[str, str] = field(default_factory=dict)
    remarks: tuple[Result, ...] = ()


def uses_previous(job: Job) -> bool:
    """Return whether a job's files, or the helpers beside them, ask for the previous release."""
    helpers = [path for file in list(job.files)[:1] for path in file.parent.glob("*.bash")]
    texts = (path.read_bytes() for path in (*job.files, *helpers) if path.is_file())
    return any(b"py --previous" in text or b"TFTOOL_PREVIOUS_" in text for text in texts)


def install_previous(task: SmokeTask, plan: Plan, root: Path) -> PreviousVenv:
    """Install the previous release with its own dependencies, if a test will use it."""
    old = task.previous_wheel() if any(map(uses_previous, plan.jobs)) else None
    if not old:
        return PreviousVenv()
    extras = tuple(extra for extra in task.run.config.smoke.extras if extra in old.extras)
    run = task.run.with_smoke_settings(extras=extras)
    try:
        with step(run.progress, f"Install {old.name} {old.version} for `py --previous`"):
            venv = install(wheel_to_install(old, run.cache), task.interpreter, root, run)
    except CheckFailedError as failure:
        return PreviousVenv(remarks=(SUITE.skipped("py --previous", str(failure)),))
    variables = {"TFTOOL_PREVIOUS_VENV": str(root), "TFTOOL_PREVIOUS_VERSION": str(old.version)}
    return PreviousVenv(venv, variables)
