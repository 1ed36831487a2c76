"""The built-in suites. Each is a folder in `suites/`, with `.bats` files and a `suite.toml`."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint
from pathlib import Path

import msgspec

from tftool.config import read_toml
from tftool.errors import UsageError
from tftool.plug_ins import SUITES_GROUP, broken_plug_in, load_plug_in, plug_ins
from tftool.wheels.archive.wheel import Wheel

ANY_WHEEL = "any-wheel"
"""The name of the suite that every wheel gets. It is Python code, and has no folder."""

OWN_SUITES = Path(__file__).resolve().with_name("suites")


class SuiteSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The content of a `suite.toml`."""

    wheels: tuple[str, ...] = ()
    """Regular expressions. The suite is for a wheel whose whole normalised name matches one."""
    files: tuple[str, ...] = ()
    """The suite is also for any wheel that installs one of these paths."""
    preload: tuple[str, ...] = ()
    """What `py` has already imported. The default is the wheel's main package."""


@dataclass(frozen=True)
class BuiltInSuite:
    """A suite for one framework, which ships with tftool or with a plug-in."""

    folder: Path
    settings: SuiteSettings

    def is_for(self, wheel: Wheel) -> bool:
        """Return whether a wheel gets this suite without asking for it."""
        has_name = any(re.fullmatch(pattern, wheel.name) for pattern in self.settings.wheels)
        return has_name or any(path in wheel.installed_paths for path in self.settings.files)


@cache
def built_in_suites() -> dict[str, BuiltInSuite]:
    """Return tftool's suites by their folder's name, and plug-ins' by their entry point's."""
    suites = {
        file.parent.name: _read(file.parent) for file in sorted(OWN_SUITES.glob("*/suite.toml"))
    }
    for entry in plug_ins(SUITES_GROUP):
        if entry.name in (ANY_WHEEL, *suites):
            raise broken_plug_in(entry, "another suite has that name")
        try:
            suites[entry.name] = _read(_folder_of(entry))
        except UsageError as error:
            raise broken_plug_in(entry, str(error)) from error
    return suites


def _read(folder: Path) -> BuiltInSuite:
    try:
        settings = msgspec.convert(read_toml(folder / "suite.toml"), SuiteSettings)
        for pattern in settings.wheels:
            re.compile(pattern)
    except (msgspec.ValidationError, re.error) as error:
        raise UsageError(f"{folder / 'suite.toml'}: {error}") from error
    return BuiltInSuite(folder, settings)


def _folder_of(entry: EntryPoint) -> Path:
    for folder in map(Path, getattr(load_plug_in(entry), "__path__", ())):
        if (folder / "suite.toml").is_file() and any(folder.glob("*.bats")):
            return folder
    raise broken_plug_in(entry, "it names no package that holds a suite.toml and .bats files")


def built_in_names() -> list[str]:
    """Return every name that `--suite` takes for a built-in suite, and not for a path."""
    return [ANY_WHEEL, *built_in_suites()]
