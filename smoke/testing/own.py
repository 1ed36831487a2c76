"""The project's own tests, on its installed wheel."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tftool.checks import define
from tftool.errors import UsageError
from tftool.outcome import Outcome
from tftool.policy import FAIL, FLAKY, OLD, ONLY_WARNS, WARN
from tftool.results import FileRecord, Result, Status
from tftool.smoke.probes.compare import REMARKS
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.failures import (
    NOT_SETTLED,
    FailedTest,
    examine_failures,
    with_few_outputs,
)
from tftool.smoke.testing.new_tests import NEW_AND_UNMET, mark_new_tests
from tftool.smoke.testing.origin import check_origins
from tftool.smoke.testing.pytest_run import Choice, PytestRun
from tftool.smoke.testing.requirements import suppliers_of
from tftool.smoke.testing.suite import Suite
from tftool.smoke.testing.task import (
    PytestTask,
    first_suite,
    in_its_workspace,
    report_unfinished,
    trees_of,
)
from tftool.smoke.testing.tree import SourceTree
from tftool.text import plural, some
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.envs.venv import as_pins
from tftool.wheels.projects.declared import PROJECT_FILES, name_in_any_file

_OWN = define(
    "tests.own",
    """A test of this release passes on its installed wheel.

    The subject is pytest's node id. For a file that cannot be collected it is the file. It is
    `pytest` if pytest does not start, and `pytest (exit)` if it fails after its last test.

    If a test fails, the same run is repeated from a clean state: on the previous release, and then
    on the wheel. If you configured the suite, the previous release is not tried.

    Fix: Read the test's output, and run it alone with the command that repeats it.
    """,
    {NEW_AND_UNMET: FAIL, FLAKY: WARN, OLD: WARN},
)
NOT_ASKED_FOR = "the gate runs the tests only because it does so by default"
_FAILS_ALREADY = "no test passed, and the failure of one blocks already"
SUITE = define(
    "tests.suite",
    """The release's tests were found and installed, and at least one of them passed.

    The result says where the tests and their requirements came from. It is a skip for a release
    that has no tests, and for the tests of another project that lies inside this one. If you asked
    for tests and no suite has one that passes, it fails.

    Fix: Name the tests and what they need under [tool.tftool.tests].
    """,
    {NOT_ASKED_FOR: WARN, _FAILS_ALREADY: WARN},
)
_REQUIREMENTS = define(
    "tests.requirements",
    """The tests got all that the project declares for them, at the declared versions.

    Without a package, the tests that need it may skip and so hide a fault. A list that you
    configure is never changed: it is installed whole, or the suite fails.

    Fix: Correct the list, or name another under [tool.tftool.tests].
    """,
    ONLY_WARNS,
)
_REMARKS = {**REMARKS, NEW_AND_UNMET: "The previous release fails it too, but had no such test."}
GetSuite = Callable[[], Suite | None]
_HINTS = {FLAKY: "It depends on chance or on timing."}


@dataclass(frozen=True)
class OwnTests:
    """What running the project's tests found."""

    outcome: Outcome
    suite: Suite | None = None
    run: PytestRun | None = None
    also: tuple[str, ...] = ()
    """What had to be installed for the suite to start, beyond its list of requirements."""


def run_own_tests(task: PytestTask, get_old_suite: GetSuite = lambda: None) -> OwnTests:
    """Find, install and run the tests of a wheel's own release."""
    wheel, config = task.wheel, task.run.config.tests
    if not (suite := find_own_suite(task)):
        message = "No tests were found in the checkout, the sdist or the wheel."
        report = SUITE.found if config.is_configured else SUITE.skipped
        return OwnTests(Outcome((report(wheel.name, message, hint=SUITE.fix),)))
    return run_as_own(suite, task, get_old_suite)


def own_trees(task: PytestTask) -> Iterator[SourceTree]:
    """Yield the checkout and the sdist of the task's wheel, where it has them."""
    return trees_of(task.wheel, task.release, task.run, _checkout(task))


def find_own_suite(task: PytestTask) -> Suite | None:
    """Return the tests of a wheel's own release, if it has any."""
    suite = first_suite(own_trees(task), task.wheel, task.run.config.tests, task.run)
    return suite and in_its_workspace(suite, task.run)


def run_as_own(suite: Suite, task: PytestTask, get_old_suite: GetSuite = lambda: None) -> OwnTests:
    """Install and run a suite in which every test should pass."""
    for path in suite.config.paths:
        if path.strip("/") != "." and not any(suite.home.root.glob(path.lstrip("/"))):
            raise UsageError(f"The tests' path {path} is not in {suite.tree.origin}.")
    try:
        return _run(task.installer_for(suite), task, get_old_suite)
    except NotInstallableError as error:
        message = f"The wheel and what its tests need cannot be installed: {error}"
        facts = {NOT_ASKED_FOR: not task.is_asked_for}
        return OwnTests(
            Outcome((SUITE.found(task.wheel.name, message, facts, detail=error.detail),))
        )


def _run(installer: SuiteInstaller, task: PytestTask, get_old_suite: GetSuite) -> OwnTests:
    wheel, config = task.wheel, installer.suite.config
    with installer.open(wheel) as environment:
        choice = Choice(select=config.select, share=task.share)
        run = task.run_suite(installer, environment, choice)
        origins = list(check_origins(environment, run))
        get_previous = (lambda: None) if config.is_configured else task.previous_wheel
        failures = examine_failures(run, environment, installer, get_previous=get_previous)
        failures = mark_new_tests(failures, wheel, get_old_suite)
        summary = _summary(environment, run, failures, task)
    if not run.count(Status.PASS) and (more := _lacking(failures, installer)):
        return _run(replace(installer, also=(*installer.also, *more)), task, get_old_suite)
    if not run.count(Status.PASS) and (plugins := _broken_plugins(failures, installer.suite)):
        suite = replace(installer.suite, disabled_plugins=plugins)
        return _run(replace(installer, suite=suite), task, get_old_suite)

    isolation = environment.sandbox.isolation
    results = (
        *([] if isolation.status is Status.PASS else [isolation]),
        summary,
        *_report_gaps(environment, run),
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


def _lacking(failures: list[FailedTest], installer: SuiteInstaller) -> list[str]:
    """Return the declared packages that the tests miss on the previous release as well.

    One that only the new release misses is that release's fault, and must stay missing.
    """
    causes = "\n".join(each.message for each in failures if each.history == OLD)
    modules = set(re.findall(r"No module named '([\w.]+)'", causes))
    found = suppliers_of(modules, installer.suite, installer.interpreter)
    return [line for line in found if line not in installer.also]


def _broken_plugins(failures: list[FailedTest], suite: Suite) -> tuple[str, ...]:
    """If one more plug-in stops pytest on the previous release as well, return all that do."""
    causes = "\n".join(each.message for each in failures if each.history == OLD)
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


def _summary(
    environment: SuiteEnvironment, run: PytestRun, failures: list[FailedTest], task: PytestTask
) -> Result:
    suite, name = environment.suite, environment.suite.wheel.name
    source = f"from {suite.tree.origin}, with {environment.needs.source}"
    if suite.disabled_plugins:
        source += f", and without the plug-in {some(suite.disabled_plugins)}"
    detail = "\n".join(as_pins(environment.sandbox.venv.versions(without=[name])))
    ran = run.count(Status.PASS, Status.FAIL)
    message = f"{plural(ran, 'test') if ran else 'No test'} ran, {source}."
    if run.count(Status.PASS):
        return SUITE.passed(name, message, detail=detail)
    if task.share or suite.config.select:  # the others may pass
        return SUITE.skipped(name, message, detail=detail)
    blocks = any(each.history not in (OLD, FLAKY) for each in failures)
    facts = {NOT_ASKED_FOR: not task.is_asked_for, _FAILS_ALREADY: blocks}
    found = SUITE.found(name, f"{message} None passed." if ran else message, facts, detail=detail)
    return replace(found, hint="") if blocks and ran else found  # the failures say what is wrong


def _report_gaps(environment: SuiteEnvironment, run: PytestRun) -> Iterator[Result]:
    needs = environment.needs
    if needs.changes:
        yield _REQUIREMENTS.found(environment.suite.wheel.name, " ".join(needs.changes))
    for folder in run.ignored:
        reason = "Its tests were not run, since it holds another project. List it in `testpaths`."
        yield SUITE.skipped(f"{folder}/", reason)


def _passes_and_skips(run: PytestRun) -> Iterator[Result]:
    for id, tried in run.tried.items():
        if tried.status is not Status.FAIL:
            reason = tried.cause.removeprefix("Skipped: ")
            yield _OWN.result(tried.status, id, reason, seconds=tried.seconds)


def _judge(failures: list[FailedTest], task: PytestTask, suite: Suite) -> Iterator[Result]:
    # If there are too many to keep all outputs, those that block keep theirs.
    for each in with_few_outputs(sorted(failures, key=lambda each: each.history in (OLD, FLAKY))):
        remark = _REMARKS[each.history] if each.is_settled else NOT_SETTLED
        found = _OWN.found(
            each.id,
            f"{each.message}. {remark}".rstrip(),
            {each.history: True},
            detail=each.detail,
            seconds=each.seconds,
            group=f"{each.group}. {remark}".rstrip(),
            cause=f"{each.id}: {each.steady_message}",
            command=task.command_for(each.id),
        )
        # The check's own fix would only say to read the output above it.
        hint = _hint_for_missing_file(each, suite) or _HINTS.get(each.history, "")
        yield replace(found, hint=hint)


def _hint_for_missing_file(failure: FailedTest, suite: Suite) -> str:
    missing = re.search(r"No such file or directory: '(.+)'", failure.message)
    if missing and missing[1] in suite.tree.files:
        return f"That file is in {suite.tree.origin}, and the wheel lacks it. Package it."
    return ""
