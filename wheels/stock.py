"""The wheels that a command works on, gathered from its targets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from tftool.cache import Cache
from tftool.config import Config
from tftool.progress import Progress
from tftool.results import Artifact, CheckFailedError, Result
from tftool.wheels.archive.wheel import Wheel, describe, open_wheel, sha256_of
from tftool.wheels.envs.index import find_index
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.tools import Tools
from tftool.wheels.store.snapshots import snapshot
from tftool.wheels.targets import Target, obtain


@dataclass
class Stock:
    config: Config
    tools: Tools
    scratch: Path
    for_install: bool
    wheels: list[Wheel] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    """What was found in building and opening them."""
    local_builds: set[Path] = field(default_factory=set)
    sdists: list[Path] = field(default_factory=list)
    """Only the first, where a project is built for several Pythons."""
    _asked: set[Target] = field(default_factory=set)

    def wheels_for(self, target: Target, interpreter: Interpreter) -> list[Wheel]:
        """Those that fit. Each Python gets its own download, and its own build if it needs one."""
        fitting = [wheel for wheel in self.wheels if not interpreter.misfit(wheel)]
        is_rebuilt = target.kind == "sdist" or (
            target.kind == "project" and not self.config.build.command
        )
        if target in self._asked and target.kind != "requirement" and (fitting or not is_rebuilt):
            return fitting
        return [wheel for wheel in self.add(target, interpreter) if not interpreter.misfit(wheel)]

    def add(self, target: Target, interpreter: Interpreter) -> list[Wheel]:
        self._asked.add(target)
        try:
            built = obtain(target, interpreter, self.config.build, self.tools, self.scratch)
        except CheckFailedError as failure:
            self.results.append(replace(failure.result, python=interpreter.label))
            return []
        self.results += built.results
        self.sdists = self.sdists or [*filter(None, [built.sdist])]
        paths = [self._open(path) for path in built.wheels]
        if any(result.id == "build.wheel" for result in built.results):
            self.local_builds.update(paths)
        return [wheel for wheel in self.wheels if wheel.path in paths]

    def _open(self, path: Path) -> Path:
        if self.for_install:
            path, artifact = snapshot(path, self.tools.cache)
        else:
            artifact = describe(path, sha256_of(path))
        if artifact not in self.artifacts:
            self.artifacts.append(artifact)
            try:
                self.wheels.append(open_wheel(path))
            except CheckFailedError as failure:
                self.results.append(replace(failure.result, artifact=path.name))
        return path


@contextmanager
def open_stock(config: Config, progress: Progress, *, for_install: bool) -> Iterator[Stock]:
    tools = Tools(Cache(), find_index(config.smoke), progress)
    with tools.cache.in_use(progress), tools.cache.scratch() as scratch:
        yield Stock(config, tools, scratch, for_install)
