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
from tftool.wheels.envs.context import RunContext, open_context
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.targets import Target, obtain, parse_target


@dataclass(frozen=True, kw_only=True)
class StageBox:
    """One stage of the gate, as the pipeline diagram shows it."""

    name: str
    summary: str
    """A few words on what it does. It is empty if the project has not configured the stage."""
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
        target, interpreter = self.target(text), find_interpreter(python)
        release = obtain(target, [interpreter], self.context)
        if not release.wheels:
            raise CheckFailedError(release.errors[-1])
        by_project: dict[str, Wheel] = {}
        for wheel in [*release.wheels_for(interpreter), *release.wheels]:
            by_project.setdefault(wheel.name, wheel)
        wheels = list(by_project.values())
        if text == "." and len(wheels) == 1:
            self.own_wheel = wheels[0]
        return wheels


@dataclass(frozen=True)
class DiagramRequest:
    """One diagram to draw. A source's `graphs` function is given this."""

    settings: DiagramConfig
    project: DiagramProject
    edited: EditedIds
    """The boxes that a person has edited, which a source should not fold away."""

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
