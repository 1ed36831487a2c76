"""A dependent's own tests, with the new wheel."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tftool.checks import define
from tftool.config import TestsConfig
from tftool.policy import NEW, NO_REFERENCE, UNKNOWN, WARN, holding
from tftool.results import Result, Status
from tftool.smoke.testing.budget import DEFAULT_BUDGET, Budget
from tftool.smoke.testing.dependents.fetch import Dependent
from tftool.smoke.testing.environment import SuiteInstaller
from tftool.smoke.testing.failures import NOT_SETTLED, examine_failures, with_few_outputs
from tftool.smoke.testing.pytest_run import Choice
from tftool.smoke.testing.suite import Suite
from tftool.smoke.testing.task import (
    PytestTask,
    first_suite,
    report_unfinished,
    trees_of,
)
from tftool.text import plural
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import read_source

_NONE_PASSED = "the dependent has tests, and they cannot be installed or none of them passes"
_NOTHING_KNOWN = holding(_NONE_PASSED)
DEPENDENT_TEST = define(
    "downstream.test",
    """A dependent's test, which passes with the previous release, passes with the new wheel too.

    The subject is `DEPENDENT:node id`. If a test fails, the run is repeated with the previous
    release. If it fails in the same way there, or only sometimes, it is only counted.

    Release notes never excuse this failure. Only a waiver does.

    Fix: Restore what the dependent relies on. Or tell its maintainers, and waive this.
    """,
    {NO_REFERENCE: WARN, UNKNOWN: WARN, _NONE_PASSED: WARN},
)
_REMARKS = {
    NEW: "It passes with the previous release.",
    UNKNOWN: "With the previous release it does not run, or fails in another way.",
    NO_REFERENCE: "There is no release to compare with.",
}
_HINTS = {NO_REFERENCE: "Pass --previous to learn whether this release is the cause."}


@dataclass(frozen=True)
class DependentTests:
    """What a dependent's tests found, and a few words on each release for the table."""

    results: Sequence[Result]
    before: str = ""
    after: str = "no tests ran"


def suite_of(dependent: Dependent) -> Suite | None:
    """Return the tests in a dependent's checkout, sdist or wheel."""
    trees = trees_of(dependent.wheel, dependent.release, dependent.run, dependent.checkout)
    return first_suite(trees, dependent.wheel, TestsConfig(), dependent.run)


def run_tests_of(dependent: Dependent, packages: Sequence[str], task: PytestTask) -> DependentTests:
    """Run a dependent's suite, beginning with the files that are closest to `packages`."""
    name, run = dependent.name, dependent.run
    if not dependent.config.tests:
        return DependentTests(
            [DEPENDENT_TEST.skipped(name, "The configuration says `tests = false`.")]
        )
    if not (suite := suite_of(dependent)):
        return DependentTests(
            [DEPENDENT_TEST.skipped(name, "No tests were found in its sdist or its wheel.")]
        )

    budget = Budget(run.config.tests.budget or DEFAULT_BUDGET)
    choice = Choice(select=run.config.tests.select, first=likeliest_first(suite, packages))
    installer = SuiteInstaller(
        suite=suite, interpreter=task.interpreter, run=run, budget=budget, is_of_dependent=True
    )
    try:
        with installer.open(task.wheel) as environment:
            tried = task.run_suite(installer, environment, choice)
            failures = examine_failures(
                tried, environment, installer, get_previous=task.previous_wheel
            )
    except NotInstallableError as error:
        reason = f"Its tests cannot be installed: {error}"
        return DependentTests(
            [DEPENDENT_TEST.found(name, reason, _NOTHING_KNOWN, detail=error.detail)]
        )

    new = [each for each in failures if each.history == NEW]
    unknown = [each for each in failures if each.history in (NO_REFERENCE, UNKNOWN)]
    passed, other = tried.count(Status.PASS), len(failures) - len(new) - len(unknown)
    message = f"{plural(passed, 'test')} passed."
    if other:
        message += f" {other:,} did not pass steadily with the previous release either."
    detail = "\n".join(dict.fromkeys(each.steady_message for each in failures[:40]))
    results = list(report_unfinished(tried, stage="downstream", subject=name))
    if passed:
        results.insert(0, DEPENDENT_TEST.passed(name, message, detail=detail))
    elif not (new or unknown or choice.select):
        results.insert(0, DEPENDENT_TEST.found(name, message, _NOTHING_KNOWN, detail=detail))
    elif not new:
        results.insert(0, DEPENDENT_TEST.skipped(name, message, detail=detail))
    results += [
        DEPENDENT_TEST.found(
            f"{name}:{each.id}",
            f"{each.message}. {_REMARKS[each.history] if each.is_settled else NOT_SETTLED}",
            {each.history: True},
            hint=_HINTS.get(each.history, ""),
            detail=each.detail,
            seconds=each.seconds,
            command=task.command_for(each.id, dependent=dependent.config.requirement),
            group=f"{name}: {each.group}",
        )
        for each in with_few_outputs([*new, *unknown])
    ]
    if not (passed or failures):
        return DependentTests(results)
    return DependentTests(
        results,
        before=f"{other:,} of those tests fail" if failures and not unknown else "",
        after=f"{len(failures):,} of {plural(passed + len(failures), 'test')} fail",
    )


def likeliest_first(suite: Suite, packages: Sequence[str]) -> list[str]:
    """Sort first the test files that name the packages, then those of modules that import them."""
    wheel, tops = suite.wheel, {package.partition(".")[0] for package in packages}
    users = {
        name.rpartition(".")[2]
        for name, module in wheel.modules.items()
        if not module.is_extension
        and read_imports(read_source(wheel, module.path), module, lambda each: each.package in tops)
    }

    def distance(file: str) -> tuple[bool, bool, bool, bool]:
        in_name = set(re.split(r"[\W_]+", file))
        in_text = set(re.findall(r"\w+", suite.code[file]))
        return not tops & in_name, not tops & in_text, not users & in_name, not users & in_text

    return sorted(suite.test_files, key=distance)
