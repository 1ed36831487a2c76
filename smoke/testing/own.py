"""The project's own tests, on its installed wheel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tftool.checks import define, fail_if
from tftool.errors import UsageError
from tftool.outcome import Outcome
from tftool.results import FileRecord, Result, Status
from tftool.smoke.sandboxing.origins import Origin, origins_seen, outside_the_venv
from tftool.smoke.testing.blame import Failure, History, examine_failures, with_few_outputs
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.pytest_run import Choice, PytestRun
from tftool.smoke.testing.requirements import suppliers_of
from tftool.smoke.testing.suite import Suite, is_for_tests
from tftool.smoke.testing.task import PytestTask, first_suite, report_unfinished, trees_of
from tftool.text import plural, some
from tftool.wheels.envs.together import NotInstallableError, versions_in
from tftool.wheels.projects.declared import PROJECT_FILES, name_in_any_file

_OWN = define(
    "tests.own",
    """A test of this release passes on its installed wheel.

    The subject is pytest's node id. For a file that cannot be collected it is the file, and if
    pytest does not start it is `pytest`.

    A test that fails is run again, and then on the previous release. It only warns if it passes the
    second time, or if it does not pass on the previous release either. If you configured the suite,
    or there is no previous release, every test that fails twice is a failure.

    Fix: Read the test's output, and run it alone with the command that repeats it.
    """,
)
SUITE = define(
    "tests.suite",
    """The release's tests were found and installed, and at least one of them passed.

    The result says where the tests and their requirements came from. It is a skip if the release
    has no tests. It warns if the tests that were found cannot run, and fails if you configured
    them. `tftool test` fails if it ran nothing at all.

    Fix: Name the tests and what they need under [tool.tftool.tests].
    """,
)
_ORIGIN = define(
    "tests.origin",
    """The tests imported the installed wheel, and no other copy of its packages.

    Tests that import the source pass even if the wheel is broken. This fails if a package came from
    outside the venv, and warns if no test imported any of the wheel's packages.

    A program that a test starts may import a copy from a temporary folder. It may also import a
    single file among the tests that only shares a package's name.

    Fix: Remove the line that puts that folder on `sys.path` or `PYTHONPATH`.
    """,
)
_REMARKS = {
    History.FLAKY: "It passed when it was run again.",
    History.PASSED_BEFORE: "It passes on the previous release.",
    History.FAILED_BEFORE: "It fails on the previous release too.",
    History.NOT_RUN_BEFORE: "It did not run on the previous release.",
    History.NOTHING_TO_COMPARE: "",
}
_IS_NEW = {History.PASSED_BEFORE: True, History.FAILED_BEFORE: False}
_HINTS = {
    History.FLAKY: "It depends on chance, on timing or on other tests.",
    History.FAILED_BEFORE: "It may need the network, or more under [tool.tftool.tests].",
}


@dataclass(frozen=True)
class OwnTests:
    """What running the project's tests found."""

    outcome: Outcome
    suite: Suite | None = None
    run: PytestRun | None = None
    also: tuple[str, ...] = ()
    """What had to be installed for the suite to start, beyond its list of requirements."""


def run_own_tests(task: PytestTask) -> OwnTests:
    """Find, install and run the tests of a wheel's own release."""
    wheel, config = task.wheel, task.run.config.tests
    trees = trees_of(wheel, task.release, task.run, _checkout(task))
    if not (suite := first_suite(trees, wheel, config, task.run)):
        message = "No tests were found in the checkout, the sdist or the wheel."
        status = Status.FAIL if config.is_configured else Status.SKIP
        return OwnTests(Outcome((SUITE.result(status, wheel.name, message),)))
    for path in config.paths:
        if path.strip("/") != "." and not any(suite.tree.root.glob(path.lstrip("/"))):
            raise UsageError(f"The tests' path {path} is not in {suite.tree.origin}.")

    try:
        return _run(
            SuiteInstaller(
                suite=suite,
                interpreter=task.interpreter,
                run=task.run,
                checkout=task.release.checkout,
            ),
            task,
        )
    except NotInstallableError as error:
        message = f"The wheel and what its tests need cannot be installed: {error}"
        return OwnTests(Outcome((SUITE.failed(wheel.name, message, detail=error.detail),)))


def _run(installer: SuiteInstaller, task: PytestTask) -> OwnTests:
    wheel, config = task.wheel, task.run.config.tests
    with installer.open(wheel) as environment:
        choice = Choice(select=config.select, share=task.share)
        run = task.run_suite(installer, environment, choice, config.budget)
        origins = list(_check_origins(environment, run))
        failures = examine_failures(
            run,
            environment,
            installer,
            get_previous=(lambda: None) if config.is_configured else task.previous_wheel,
            budget=config.budget,
        )
        summary = _summary(environment, run, is_partial=bool(task.share or config.select))
    if not run.count(Status.PASS) and (more := _lacking(failures, installer)):
        return _run(replace(installer, also=(*installer.also, *more)), task)
    if not run.count(Status.PASS) and (plugins := _broken_plugins(failures, installer.suite)):
        suite = replace(installer.suite, disabled_plugins=plugins)
        return _run(replace(installer, suite=suite), task)

    results = (
        *([] if environment.isolation.status is Status.PASS else [environment.isolation]),
        summary,
        *origins,
        *_passes_and_skips(run),
        *_judge(failures, task, installer.suite),
        *report_unfinished(run, stage="tests", subject=wheel.name),
    )
    record = FileRecord(
        file=wheel.path.name,
        sha256=task.release.sha256_of(wheel.path),
        stage="tests",
        python=task.interpreter.label,
        planned=tuple(run.files),
        ran=tuple(file for file, is_mine in run.files.items() if is_mine),
    )
    return OwnTests(Outcome(results, records=(record,)), installer.suite, run, installer.also)


def _lacking(failures: list[Failure], installer: SuiteInstaller) -> list[str]:
    """Return the declared packages that the tests miss on the previous release as well.

    One that only the new release misses is that release's fault, and must stay missing.
    """
    causes = "\n".join(each.cause for each in failures if each.history is History.FAILED_BEFORE)
    modules = set(re.findall(r"No module named '([\w.]+)'", causes))
    found = suppliers_of(modules, installer.suite, installer.interpreter)
    return [line for line in found if line not in installer.also]


def _broken_plugins(failures: list[Failure], suite: Suite) -> tuple[str, ...]:
    """If one more plug-in stops pytest on the previous release as well, return all that do."""
    causes = "\n".join(each.cause for each in failures if each.history is History.FAILED_BEFORE)
    named = set(re.findall(r"PluginValidationError: Plugin '([\w.-]+)'", causes))
    new = named - {*suite.disabled_plugins, *(each.name for each in suite.wheel.entry_points)}
    return (*suite.disabled_plugins, *sorted(new)) if new else ()


def _checkout(task: PytestTask) -> Path | None:
    """Return the folder whose tests are meant for the wheel, if there is one."""
    target, wheel = task.target, task.wheel
    if folder := target.source_of(wheel):
        return folder
    is_project = any((target.home / name).exists() for name in (*PROJECT_FILES, "tftool.toml"))
    if not (is_project and target.owns(wheel)):
        return None
    # A folder that states this name and is not the wheel's source is of another version.
    is_local = target.kind in ("wheel", "wheels")
    is_likely = is_local and name_in_any_file(target.home) != wheel.name
    is_needed = not task.release.sdist_of(wheel) and (is_likely or task.run.config.tests.paths)
    return target.home if is_needed else None


def _summary(environment: SuiteEnvironment, run: PytestRun, *, is_partial: bool) -> Result:
    suite, name = environment.suite, environment.suite.wheel.name
    source = f"from {suite.tree.origin}, with {environment.needs.source}"
    if suite.disabled_plugins:
        source += f", and without the plug-in {some(suite.disabled_plugins)}"
    detail = "\n".join(versions_in(environment.sandbox.venv, without=[name]))
    if ran := run.count(Status.PASS, Status.FAIL):
        message = f"{plural(ran, 'test')} ran, {source}."
        if run.count(Status.PASS) or is_partial:
            return SUITE.passed(name, message, detail=detail)
        return SUITE.warned(name, f"{message} None passed.", detail=detail)
    status = Status.SKIP if is_partial else fail_if(suite.config.is_configured)
    return SUITE.result(status, name, f"No test ran, {source}.", detail=detail)


def _check_origins(environment: SuiteEnvironment, run: PytestRun) -> Iterator[Result]:
    sandbox = environment.sandbox
    origins = [each for each in origins_seen(sandbox) if not _is_fixture(each, environment)]
    if foreign := outside_the_venv(origins, sandbox):
        for package, file in foreign.items():
            yield _ORIGIN.failed(package, f"The tests imported {environment.scrub(str(file))}.")
    elif origins:
        yield _ORIGIN.passed(sandbox.wheel.name, "The tests imported the installed wheel.")
    elif run.count(Status.PASS) and sandbox.wheel.modules:
        message = "No test imported any of the wheel's packages."
        hint = "Check that the wheel has the package that the tests are for."
        yield _ORIGIN.warned(sandbox.wheel.name, message, hint=hint)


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


def _passes_and_skips(run: PytestRun) -> Iterator[Result]:
    for id, tried in run.tried.items():
        if tried.status is not Status.FAIL:
            reason = tried.cause.removeprefix("Skipped: ")
            yield _OWN.result(tried.status, id, reason, seconds=tried.seconds)


def _judge(failures: list[Failure], task: PytestTask, suite: Suite) -> Iterator[Result]:
    blocking = (History.PASSED_BEFORE, History.NOTHING_TO_COMPARE)
    for status in (Status.FAIL, Status.WARN):
        chosen = [each for each in failures if fail_if(each.history in blocking) is status]
        for each in with_few_outputs(chosen):
            remark = _REMARKS[each.history]
            yield _OWN.result(
                status,
                each.id,
                f"{each.cause}. {remark}".rstrip(),
                hint=_hint_for_missing_file(each, suite) or _HINTS.get(each.history, ""),
                detail=each.detail,
                seconds=each.seconds,
                is_new=_IS_NEW.get(each.history),
                group=f"{each.group}. {remark}".rstrip(),
                command=task.command_for(each.id),
            )


def _hint_for_missing_file(failure: Failure, suite: Suite) -> str:
    missing = re.search(r"No such file or directory: '(.+)'", failure.cause)
    if missing and missing[1] in suite.tree.files:
        return f"That file is in {suite.tree.origin}, and the wheel lacks it. Package it."
    return ""
