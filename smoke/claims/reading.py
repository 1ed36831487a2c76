"""What the checks inside functions share: which files to read, and looking names up in a venv."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from tftool.policy import NEW, NO_REFERENCE, OLD, Facts, holding
from tftool.smoke.claims.trials import Trial
from tftool.smoke.probes.asking import ask, patience
from tftool.smoke.sandboxing.sandbox import open_sandbox
from tftool.smoke.task import SmokeTask
from tftool.wheels.archive.modules import Module, is_in_package, with_ancestors
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import roles_of_wheel

_FEW_MODULES, _MOST_CRASHES = 200, 3


@dataclass(frozen=True)
class CodeToRead:
    """A small wheel is read whole. Of a larger one, only what has changed is read."""

    task: SmokeTask

    @cached_property
    def previous(self) -> Wheel | None:
        return self.task.previous_wheel()

    @property
    def is_too_large(self) -> bool:
        """Whether nothing is read, because no previous release shows what has changed."""
        return self.task.wheel.is_large and not self.previous

    @cached_property
    def files(self) -> list[str]:
        """The paths of the project's own modules. If there are many, only those that changed."""
        wheel = self.task.wheel
        if self.previous and len(wheel.modules) > _FEW_MODULES:
            return self._paths_of(wheel.modules_unlike_those_of(self.previous))
        return self.all_files

    @cached_property
    def all_files(self) -> list[str]:
        return self._paths_of(self.task.wheel.modules.values())

    def _paths_of(self, modules: Iterable[Module]) -> list[str]:
        paths = (each.path for each in modules if is_in_package(each, self.task.wheel.modules))
        return self._own(path for path in paths if path.endswith(".py"))

    @cached_property
    def stubs(self) -> list[str]:
        """The paths of the project's own stubs. Those in a folder of data describe other code."""
        paths = self.task.wheel.installed_paths

        def is_in_a_package(path: str) -> bool:
            folders = with_ancestors(posixpath.dirname(path))
            return all(
                f"{f}/__init__.py" in paths or f"{f}/__init__.pyi" in paths
                for f in folders
                if "/" in f
            )

        return self._own(path for path in paths if path.endswith(".pyi") and is_in_a_package(path))

    def _own(self, paths: Iterable[str]) -> list[str]:
        roles = roles_of_wheel(self.task.wheel, self.task.run.config.modules)
        with_roles = ((path, roles.of_file(path.removesuffix("i"))) for path in paths)
        return [p for p, role in with_roles if not role.is_left_out and role is not Role.VENDORED]


def history(previous: object | None, *, is_old: bool) -> Facts:
    """Return the fact that says whether a finding is new."""
    return holding((OLD if is_old else NEW) if previous else NO_REFERENCE)


def look_up(trial: Trial, paths: Iterable[str]) -> dict[str, str]:
    """Return the error for each dotted name that a venv does not have."""
    with open_sandbox(trial.venv, trial.task.wheel, trial.task.run, only_imports=True) as sandbox:
        questions = [(path, None) for path in dict.fromkeys(paths)]
        seconds = patience(sandbox)
        asked = ask(sandbox, "lookup", questions, seconds=seconds, most_processes=_MOST_CRASHES)
    return {path: each.message for (path, _), each in asked.items() if each.error}
