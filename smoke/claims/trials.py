"""Installing a wheel with chosen dependencies and testing it there, once for each choice."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tftool.progress import step
from tftool.smoke.anywheel.context import SmokeContext
from tftool.smoke.claims.loading import load
from tftool.smoke.claims.problems import Tested
from tftool.smoke.sandboxing.sandbox import open_sandbox
from tftool.smoke.task import SmokeTask
from tftool.tasks import Memo
from tftool.text import some
from tftool.wheels.envs.install import save_bytecode
from tftool.wheels.envs.together import (
    NotInstallableError,
    WithExtras,
    install_together,
    versions_in,
)
from tftool.wheels.envs.venv import Venv
from tftool.wheels.store.snapshots import wheel_to_install

INSTALL_SECONDS = 180
"""An install that takes longer is most likely compiling an old release, and is given up."""

_Key = tuple[Path | str, ...]


@dataclass(frozen=True)
class Trial:
    """A wheel in a venv of its own."""

    task: SmokeTask
    venv: Venv
    pins: tuple[str, ...]

    @property
    def versions(self) -> dict[str, str]:
        """The version of each dependency, direct or not."""
        installed = self.venv.distributions
        return {
            name: each.version for name, each in installed.items() if name != self.task.wheel.name
        }

    @contextmanager
    def sandbox(self) -> Iterator[SmokeContext]:
        """Open a sandbox in which to run it."""
        with open_sandbox(self.venv, self.task.wheel, self.task.run) as (sandbox, _):
            yield SmokeContext(self.task, sandbox)
        save_bytecode(self.venv, self.task.run)


def load_everything(trial: Trial) -> Tested:
    """Run the import and script checks. This is the default test."""
    with trial.sandbox() as context:
        return load(context)


class Trials:
    """The venvs of one run, which last until `folder` is removed. Threads may share it."""

    def __init__(self, folder: Path, test: Callable[[Trial], Tested] = load_everything) -> None:
        self._folder, self._test = folder, test
        self._installed, self._tested = Memo[_Key, Trial](), Memo[_Key, Tested]()
        self._previous = Memo[_Key, SmokeTask | None]()

    def install(
        self, task: SmokeTask, pins: Sequence[str] = (), *, timeout: float = INSTALL_SECONDS
    ) -> Trial:
        """Install the newest dependencies that `pins` allow, or raise `NotInstallableError`."""
        key = (*_key(task), *sorted(pins))
        return self._installed.get(key, lambda: self._install(task, tuple(pins), timeout))

    def test(self, trial: Trial) -> Tested:
        """Run the test, unless it has run with the very same packages."""

        def run() -> Tested:
            with step(trial.task.run.progress, f"Test {_title(trial.task, trial.pins)}"):
                return self._test(trial)

        return self._tested.get((*_key(trial.task), *versions_in(trial.venv)), run)

    def run(self, task: SmokeTask, pins: Sequence[str] = ()) -> Tested:
        """Install, and then test."""
        return self.test(self.install(task, pins))

    def run_if_possible(self, task: SmokeTask | None) -> Tested:
        """Test the newest dependencies. If there is no task or it does not install, nothing ran."""
        with suppress(NotInstallableError):
            if task:
                return self.run(task)
        return Tested()

    def previous(self, task: SmokeTask) -> SmokeTask | None:
        """Return the same task for the previous release, if that has a wheel for this Python."""

        def find() -> SmokeTask | None:
            old = task.previous_wheel()
            return replace(task, wheel=wheel_to_install(old, task.run.cache)) if old else None

        return self._previous.get(_key(task), find)

    def _install(self, task: SmokeTask, pins: tuple[str, ...], timeout: float) -> Trial:
        with step(task.run.progress, f"Install {_title(task, pins)}"):
            venv = install_together(
                [WithExtras(task.wheel, task.run.config.smoke.extras)],
                task.interpreter,
                task.run,
                folder=self._folder,
                pins=pins,
                timeout=timeout,
            )
        return Trial(task, venv, pins)


def _key(task: SmokeTask) -> _Key:
    return task.wheel.path, task.interpreter.path, *task.run.config.smoke.extras


def _title(task: SmokeTask, pins: Sequence[str]) -> str:
    wheel, extras = task.wheel, ",".join(task.run.config.smoke.extras)
    name = f"{wheel.name}[{extras}]" if extras else wheel.name
    chosen = some(pins) if pins else "the newest dependencies"
    return f"{name} {wheel.version} on {task.interpreter.label} with {chosen}"
