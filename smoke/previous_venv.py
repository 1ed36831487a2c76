"""The venv of the previous release, in which bats tests run `py --previous`."""

from dataclasses import dataclass, field
from pathlib import Path

from tftool.results import Result
from tftool.smoke.checks import SUITE
from tftool.smoke.plan import Plan, PlannedJob
from tftool.smoke.task import SmokeTask
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.pool import copy_venv
from tftool.wheels.envs.venv import Venv


@dataclass(frozen=True)
class PreviousVenv:
    """The installed previous release. It is empty if no test wants one, or there is none."""

    venv: Venv | None = None
    variables: dict[str, str] = field(default_factory=dict)
    remarks: tuple[Result, ...] = ()


def uses_previous(job: PlannedJob) -> bool:
    """Return whether a job's files, or the helpers beside them, ask for the previous release."""
    helpers = [path for file in list(job.files)[:1] for path in file.parent.glob("*.bash")]
    texts = (path.read_bytes() for path in (*job.files, *helpers) if path.is_file())
    return any(b"py --previous" in text or b"TFTOOL_PREVIOUS_" in text for text in texts)


def install_previous(task: SmokeTask, plan: Plan, own_folder: Path | None) -> PreviousVenv:
    """Install the previous release if a test will use it. With a folder, copy its venv there."""
    if not (old := task.previous() if any(map(uses_previous, plan.jobs)) else None):
        return PreviousVenv()
    try:
        venv = old.venv()
    except NotInstallableError as error:
        skip = SUITE.skipped("py --previous", f"It does not install: {error}")
        return PreviousVenv(remarks=(skip,))
    if own_folder:
        venv = copy_venv(venv, old.wheel, own_folder / "previous", task.run)
    version = str(old.wheel.version)
    return PreviousVenv(
        venv, {"TFTOOL_PREVIOUS_VENV": str(venv.root), "TFTOOL_PREVIOUS_VERSION": version}
    )
