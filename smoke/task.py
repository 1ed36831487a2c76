"""One unit of the smoke stage's work: a wheel to test on one Python."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from msgspec import structs

from tftool.config import Config
from tftool.results import Result
from tftool.smoke.repeat import repeat_command
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.required_wheels import RequiredWheels
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pool import in_the_cache, shared_venv
from tftool.wheels.envs.spec import as_for_users
from tftool.wheels.envs.venv import Venv
from tftool.wheels.targets import Release, Target

GetPrevious = Callable[[], Release | None]
"""Returns the previous release, if there is one. It waits while that is being downloaded."""


@dataclass(frozen=True, kw_only=True)
class SmokeTask:
    """A wheel to install and test on one Python."""

    wheel: Wheel
    interpreter: Interpreter
    release: Release
    run: RunContext
    get_previous: GetPrevious
    share: slice | None = None
    """Which of the plan's jobs to run, if other machines run the rest."""

    @property
    def target(self) -> Target:
        return self.release.target

    def previous_wheel(self) -> Wheel | None:
        """Return the previous release's wheel for this project and this Python, if it has one."""
        old = previous.wheels if (previous := self.get_previous()) else []
        same_project = [each for each in old if each.name == self.wheel.name]
        # A single wheel of another name is the project before it was renamed.
        candidates = same_project or (old if len(old) == 1 else [])
        return next(filter(self.interpreter.fits, candidates), None)

    def previous(self) -> Self | None:
        """Return the same task for the previous release, if that has a wheel for this Python."""
        old = self.previous_wheel()
        return replace(self, wheel=in_the_cache(old, self.run)) if old else None

    def venv(self) -> Venv:
        """Return the shared venv that users would have, or raise `NotInstallableError`."""
        spec = as_for_users(self.wheel, self.interpreter, self.run.config.smoke)
        return shared_venv(spec, self.run)

    def required_wheels(self) -> RequiredWheels:
        """Return what asks the index which modules the requirements have. Close it afterwards."""
        return RequiredWheels(self.run.index, self.run.siblings)

    def is_shipped_elsewhere(self, module: str) -> bool:
        """Return whether the release's wheel for another system has a module."""
        is_pure = all(tag.platform == "any" for tag in self.wheel.tags)
        index = self.run.index if self.target.is_on_index else None
        with RequiredWheels(index, self.release.wheels) as wheels:
            others = () if is_pure else wheels.of_other_systems(self.wheel)
            return any(module in each.modules for each in others)

    def located(self, result: Result) -> Result:
        """Return a result that says which wheel and which Python it is about."""
        return replace(result, artifact=self.wheel.path.name, python=self.interpreter.label)

    def repeat_command(self, titles: Sequence[str] = ()) -> str:
        """Return the command that runs the tests with these titles again, or the whole task."""
        python = self.interpreter.request
        return repeat_command(self.target, self.config_to_repeat(), python=python, titles=titles)

    def config_to_repeat(self) -> Config:
        """Return the settings, with the previous release named if the gate found it by itself."""
        config = self.run.config
        if config.previous or not (old := self.previous_wheel()):
            return config
        return structs.replace(config, previous=f"{old.name}=={old.version}")
