"""The suite that every wheel gets. Its subjects come from the wheel, so it is Python, not bats."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tftool.results import Result
from tftool.smoke.anywheel import imports
from tftool.smoke.anywheel.context import Context
from tftool.smoke.bats.source import Test
from tftool.wheels.consistency import check_dependencies


@dataclass(frozen=True)
class Check:
    title: str
    tags: str
    run: Callable[[Context], Iterable[Result]]

    @property
    def test(self) -> Test:
        return Test(self.title, frozenset(self.tags.split()))


def _dependencies(context: Context) -> list[Result]:
    return check_dependencies(context.sandbox.venv, context.wheel.name, context.config.extras)


CHECKS = (
    Check("Dependencies are consistent", "core", _dependencies),
    Check("Top-level packages import", "core import", imports.check_top_level),
)
