"""What a diagram source is given, and how it gets a wheel where it needs one."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from tftool.config import Config, DiagramConfig
from tftool.diagrams.graph import EditedIds
from tftool.progress import Progress, silent
from tftool.results import CheckFailedError
from tftool.wheels.archive.wheel import Wheel, open_wheel
from tftool.wheels.compare.previous import AUTO, fetch_previous
from tftool.wheels.envs.context import RunContext, open_context
from tftool.wheels.envs.interpreters import Interpreter, find_interpreter
from tftool.wheels.targets import Release, Target, obtain, parse_target


@dataclass(frozen=True, kw_only=True)
class StageBox:
    """One stage of the gate, as the pipeline diagram shows it."""

    name: str
    summary: str | None
    """A few words on what it does. It is None if the project has not configured the stage."""
    after: str | None
    runs_on_each_python: bool


@dataclass(kw_only=True)
class DiagramProject:
    """The project whose diagrams are drawn. All its diagrams share one build of its wheel."""

    config: Config
    home: Path
    """The project's folder, from which the settings' paths count."""
    stage_boxes: Callable[[Config], Sequence[StageBox]]
    """Describes the gate's stages. It is passed in, because this package lies below the gate."""
    progress: Progress = silent
    own_wheel: Wheel | None = None
    """The project's wheel, if it has been built already."""
    resources: ExitStack = field(default_factory=ExitStack)
    _context: RunContext | None = None
    _obtained: dict[tuple[str, str | None], list[Wheel]] = field(default_factory=dict)

    @property
    def context(self) -> RunContext:
        """The cache and the index. They are opened on first use, as most diagrams need neither."""
        if not self._context:
            self._context = self.resources.enter_context(
                open_context(self.config, self.progress, home=self.home)
            )
        return self._context

    def target(self, text: str) -> Target:
        """Parse a TARGET from the settings, in which a path counts from the project's folder."""
        return parse_target(str(self.home / text) if os.path.exists(self.home / text) else text)

    def wheels(self, text: str, python: str | None) -> list[Wheel]:
        """Return one wheel of each project in a target. One that fits the Python is preferred."""
        if text == "." and self.own_wheel:
            return [self.own_wheel]
        if text.endswith(".whl") and os.path.isfile(self.home / text):
            return [open_wheel(self.home / text)]
        if (text, python) not in self._obtained:
            interpreter = find_interpreter(python)
            release = obtain(self.target(text), [interpreter], self.context)
            self._obtained[text, python] = _one_of_each_project(release, interpreter)
        return self._obtained[text, python]

    def last_release(self, new: list[Wheel], python: str | None) -> list[Wheel]:
        """Return the wheel of each project's release before this one, if the index has any."""
        interpreter, release = find_interpreter(python), Release(Target("wheels", "."), new)
        old = fetch_previous(AUTO, release, interpreter, self.context).release
        return _one_of_each_project(old, interpreter)


def _one_of_each_project(release: Release, interpreter: Interpreter) -> list[Wheel]:
    if release.errors and not release.wheels:
        raise CheckFailedError(release.errors[-1])
    by_project: dict[str, Wheel] = {}
    for wheel in [*release.wheels_for(interpreter), *release.wheels]:
        by_project.setdefault(wheel.name, wheel)
    return list(by_project.values())


@dataclass(frozen=True)
class DiagramRequest:
    """One diagram to draw. A source's `graphs` function is given this."""

    settings: DiagramConfig
    project: DiagramProject
    edited: EditedIds
    """The boxes that a person has edited, which a source should not fold away."""
    remarks: list[str] = field(default_factory=list)
    """A source adds to this what it could not do as asked, for the result's message."""

    @property
    def target(self) -> str:
        """The TARGET to draw, which is the project itself unless the settings name another."""
        return self.settings.input or "."

    @property
    def input_file(self) -> Path:
        return self.project.home / self.settings.input

    def wheel(self) -> Wheel:
        """Return the target's wheel, after building or downloading it if need be."""
        return self.project.wheels(self.target, self.settings.python)[0]
