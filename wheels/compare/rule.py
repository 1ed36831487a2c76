"""The decorators that make a function a rule of the comparison, and what such rules are given."""

from dataclasses import dataclass
from functools import cached_property

from tftool.checks import RuleSet
from tftool.config import DiffConfig
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.compare.api.changes import ApiChanges, find_api_changes
from tftool.wheels.compare.api.walk import Api
from tftool.wheels.compare.change import Change


@dataclass(frozen=True)
class WheelPair:
    """A new wheel, and the wheel of the previous release that is most like it."""

    old_api: Api
    new_api: Api
    config: DiffConfig

    @property
    def old(self) -> Wheel:
        return self.old_api.sources.wheel

    @property
    def new(self) -> Wheel:
        return self.new_api.sources.wheel

    @cached_property
    def api_changes(self) -> ApiChanges:
        return find_api_changes(self.old_api, self.new_api)

    @cached_property
    def vanished_files(self) -> list[str]:
        return sorted(files_of(self.old) - files_of(self.new))

    @cached_property
    def added_files(self) -> list[str]:
        return sorted(files_of(self.new) - files_of(self.old))


@dataclass(frozen=True)
class ReleasePair:
    """The wheels of one project in two releases."""

    old: list[Wheel]
    new: list[Wheel]
    are_whole: bool
    """Whether both lists have all the wheels of their release, as folders do."""


def files_of(wheel: Wheel) -> set[str]:
    """Return the paths that a wheel installs in site-packages, without its metadata."""
    return {path for path in wheel.installed_paths if ".dist-info/" not in path}


rule = RuleSet[WheelPair, Change]("tftool.wheels.compare.rules")
"""For a rule that compares two wheels."""

release_rule = RuleSet[ReleasePair, Change]("tftool.wheels.compare.rules")
"""For a rule that compares all the wheels of two releases."""
