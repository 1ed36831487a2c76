"""The tests of the any-wheel suite. A function under `@any_wheel_test` here is one of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tftool.checks import import_modules_of
from tftool.results import Result
from tftool.smoke.bats.source import Test
from tftool.smoke.probes.context import SmokeContext

TestFunction = Callable[[SmokeContext], Iterable[Result]]


@dataclass(frozen=True)
class AnyWheelTest:
    """A test's title and tags, and the function that carries it out."""

    test: Test
    run: TestFunction
    needs_import: bool


_tests: list[AnyWheelTest] = []


def any_wheel_test(
    title: str, *, tags: Iterable[str], needs_import: bool = True
) -> Callable[[TestFunction], TestFunction]:
    """Add a function to the suite.

    With `needs_import`, the test is skipped if the main package does not import.
    """

    def add(run: TestFunction) -> TestFunction:
        _tests.append(AnyWheelTest(Test(title, frozenset(tags)), run, needs_import=needs_import))
        return run

    return add


def any_wheel_tests() -> list[AnyWheelTest]:
    """Return the suite's tests, the imports first. The order is the same on every machine."""
    import_modules_of(__package__)
    return sorted(_tests, key=lambda each: ("import" not in each.test.tags, each.run.__module__))
