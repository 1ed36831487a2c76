"""The suite that every wheel gets. Its subjects come from the wheel, so it is Python, not bats."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tftool.results import Result
from tftool.smoke.anywheel import extras, imports, scripts, source, version
from tftool.smoke.anywheel.context import Context
from tftool.smoke.bats.source import Test
from tftool.wheels.envs.consistency import check_dependencies


@dataclass(frozen=True)
class Check:
    title: str
    tags: str
    run: Callable[[Context], Iterable[Result]]
    needs_import: bool = True

    @property
    def test(self) -> Test:
        return Test(self.title, frozenset(self.tags.split()))


def _dependencies(context: Context) -> list[Result]:
    return check_dependencies(context.sandbox.venv, context.wheel.name, context.config.extras)


CHECKS = (
    Check("Top-level packages import", "core import", imports.check_top_level),
    Check("Public modules import", "modules", imports.check_modules),
    Check("Console scripts start", "scripts", scripts.check_scripts),
    Check("Entry points load", "scripts", scripts.check_entry_points),
    Check("__version__ agrees with the metadata", "version", version.check_version),
    Check("Dependencies are consistent", "core", _dependencies, needs_import=False),
    Check("Extras resolve", "extras", extras.check_extras, needs_import=False),
    Check("The wheel matches the source", "source", source.check_source, needs_import=False),
)
