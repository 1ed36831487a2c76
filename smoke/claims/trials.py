"""Installing a wheel with chosen dependencies and testing it there, once for each choice."""

from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tftool.progress import step
from tftool.smoke.claims.loading import load_parts
from tftool.smoke.claims.problems import Tested
from tftool.smoke.probes.context import open_installed
from tftool.smoke.task import SmokeTask
from tftool.tasks import Memo
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.pool import shared_venv, title_of
from tftool.wheels.envs.spec import VenvSpec, WithExtras
from tftool.wheels.envs.venv import Venv

INSTALL_SECONDS = 180
"""An install that takes longer is most likely compiling an old release, and is given up."""


@dataclass(frozen=True)
class Trial:
    """A wheel, installed with one choice of dependencies."""

    task: SmokeTask
    venv: Venv
    spec: VenvSpec

    @property
    def versions(self) -> dict[str, str]:
        """The version of each dependency, direct or not."""
        return self.venv.versions(without=[self.task.wheel.name])

    def load(self, only: Collection[str] | None = None) -> Tested:
        """Run the import and script checks. This is the default test."""
        with open_installed(self.task, self.venv) as context:
            return load_parts(context, only)


def install_trial(
    task: SmokeTask, pins: Sequence[str] = (), *, timeout: float = INSTALL_SECONDS
) -> Trial:
    """Install the newest dependencies that `pins` allow, or raise `NotInstallableError`."""
    extras = task.run.config.smoke.extras
    wheels = [WithExtras(task.wheel, extras)]
    spec = VenvSpec(wheels, task.interpreter, pins=pins, is_forced=bool(pins or extras))
    # uv has chosen the versions, and its complaints say which of them to pass over.
    run = task.run.with_smoke_settings(installer="uv", resolution="highest")
    return Trial(task, shared_venv(spec, run, timeout=timeout), spec)


class Trials:
    """Runs one test on many trials. Jobs may share it."""

    def __init__(self, test: Callable[[Trial], Tested] = Trial.load) -> None:
        self._test, self._tested = test, Memo[Hashable, Tested]()

    def test(self, trial: Trial) -> Tested:
        """Run the test, unless it has run with the very same packages."""
        task = trial.task

        def run() -> Tested:
            with step(task.run.progress, f"Test {title_of(trial.spec)}"):
                return self._test(trial)

        key = (trial.spec.wheels[0].requirement, task.interpreter.path, *trial.versions.items())
        return self._tested.get(key, run)

    def run(self, task: SmokeTask, pins: Sequence[str] = ()) -> Tested:
        """Install, and then test."""
        return self.test(install_trial(task, pins))

    def run_if_possible(self, task: SmokeTask | None, pins: Sequence[str] = ()) -> Tested | None:
        """Do the same, and return None if there is no task or it does not install."""
        with suppress(NotInstallableError):
            if task:
                return self.run(task, pins)
        return None
