"""What every stage of the gate is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tftool.config import Config
from tftool.errors import MachineError
from tftool.gate.shards.matrix import Shard
from tftool.gate.workspace.members import ProjectSet
from tftool.outcome import Outcome
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.previous import PreviousRelease
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.projects.declared import name_in_any_file
from tftool.wheels.targets import Release


@dataclass(frozen=True, kw_only=True)
class StageInputs:
    """The release to judge, and the run that judges it. The stages share this, in threads."""

    release: Release
    context: RunContext
    interpreters: Sequence[Interpreter]
    stages: Sequence[str]
    """The names of the stages that were chosen."""
    runs_tests: bool
    """Whether the stage `tests` is among them, and the settings allow it to run."""
    shard: Shard | None
    delivers: bool
    """Whether the files go to `-o` if they pass, and so are about to be uploaded."""
    previous: Callable[[], PreviousRelease | None]
    """Waits for the previous release. It raises `MachineError` if that could not be fetched."""
    needed: Mapping[str, Callable[[], Outcome]] = field(default_factory=dict)
    """Waits for the outcome of each stage that this one's row in the table `needs`."""
    projects: ProjectSet
    is_first: bool
    """Whether this is the first member, which also does what concerns them all."""

    @property
    def config(self) -> Config:
        return self.context.config

    @property
    def own_wheel(self) -> Wheel | None:
        """The wheel of the project whose files are at hand, if the release has one."""
        return next(filter(self.release.target.owns, self.release.wheels), None)

    @property
    def why_files_do_not_apply(self) -> str:
        """Why the notes and diagrams at hand are not this release's. Empty if they are."""
        if self.own_wheel or not self.release.wheels:
            return ""
        return f"The files here are those of {name_in_any_file(self.release.target.home)}."

    def can_run(self, wheel: Wheel) -> bool:
        """Return whether a wheel fits one of the chosen Pythons."""
        return any(each.fits(wheel) for each in self.interpreters)

    def previous_if_available(self) -> Release | None:
        """Wait for the previous release, for a stage that can also do without it."""
        try:
            previous = self.previous()
        except MachineError:
            return None
        return previous.release if previous else None
