"""Whether a suite tested the installed wheel."""

from collections.abc import Iterator

from tftool.checks import define
from tftool.policy import WARN
from tftool.results import Result, Status
from tftool.smoke.sandboxing.origins import Origin, origins_seen, outside_the_venv
from tftool.smoke.testing.environment import SuiteEnvironment
from tftool.smoke.testing.pytest_run import PytestRun
from tftool.smoke.testing.suite import is_for_tests

_NOT_IMPORTED = "no test imported any of the wheel's packages"
_ORIGIN = define(
    "tests.origin",
    """The tests imported the installed wheel, and no other copy of its packages.

    Tests that import the source pass even if the wheel is broken.

    A program that a test starts may import a copy from a temporary folder. It may also import a
    single file among the tests that only shares a package's name.

    Fix: Remove the line that puts that folder on `sys.path` or `PYTHONPATH`.
    """,
    {_NOT_IMPORTED: WARN},
)


def check_origins(environment: SuiteEnvironment, run: PytestRun) -> Iterator[Result]:
    """Report each of the wheel's packages that the tests took from elsewhere."""
    sandbox = environment.sandbox
    origins = [each for each in origins_seen(sandbox) if not _is_fixture(each, environment)]
    if foreign := outside_the_venv(origins, sandbox):
        for package, file in foreign.items():
            yield _ORIGIN.found(package, f"The tests imported {environment.scrub(str(file))}.")
    elif origins:
        yield _ORIGIN.passed(sandbox.wheel.name, "The tests imported the installed wheel.")
    elif run.count(Status.PASS) and sandbox.wheel.modules:
        message = "No test imported any of the wheel's packages."
        hint = "Check that the wheel has the package that the tests are for."
        yield _ORIGIN.found(sandbox.wheel.name, message, {_NOT_IMPORTED: True}, hint=hint)


def _is_fixture(origin: Origin, environment: SuiteEnvironment) -> bool:
    """Return whether a test started a program and gave it something else under that name."""
    if origin.is_in_pytest:
        return False
    if not origin.file.is_relative_to(environment.folder):
        return origin.file.is_relative_to(environment.sandbox.root)  # a temporary folder
    # A single file among the tests, such as `build.py`, is no copy of a package `build`.
    file = origin.file.relative_to(environment.folder)
    is_package = f"{origin.package}/__init__.py" in environment.sandbox.wheel.installed_paths
    return is_package and file.stem == origin.package and is_for_tests(file.as_posix())
