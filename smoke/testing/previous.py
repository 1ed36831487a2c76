"""The previous release's tests on the new wheel. They show how its behaviour has changed."""

import filecmp
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from msgspec import structs
from packaging.version import Version

from tftool.checks import define
from tftool.config import TestsConfig
from tftool.errors import UsageError
from tftool.policy import NEW, WARN
from tftool.results import Result, Status
from tftool.smoke.testing.environment import SuiteInstaller
from tftool.smoke.testing.failures import (
    NOT_SETTLED,
    FailedTest,
    examine_failures,
    with_few_outputs,
)
from tftool.smoke.testing.own import OwnTests
from tftool.smoke.testing.pytest_run import Choice
from tftool.smoke.testing.requirements import lacking_with, needs_of
from tftool.smoke.testing.suite import Suite, is_for_tests
from tftool.smoke.testing.task import (
    UNFINISHED,
    PytestTask,
    first_suite,
    report_unfinished,
    trees_of,
)
from tftool.smoke.testing.tree import SourceTree
from tftool.tasks import Jobs
from tftool.text import plural, some
from tftool.versions import is_patch_release
from tftool.wheels.archive.modules import Module
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import roles_of_wheel

_NO_PATCH = "this is not a patch release, such as 1.4.2 after 1.4.1"
_UNKNOWN_CAUSE = "the budget ended before its cause was known"
_NOT_INSTALLED = "the previous release's tests cannot be installed with the new wheel"
_ONLY_INTERNALS = "the test's file imports nothing but the wheel's private or internal modules"
PREVIOUS_TEST = define(
    "tests.previous",
    """A test of the previous release, which passed on that release, passes on the new wheel too.

    A test that was changed along with the code shows a change of behaviour that users will meet.

    A test is listed as a skip if its own code, and not the wheel's, misses a private name or
    expects the old version number. A test that fails on both releases is only counted.

    Fix: Restore the behaviour. If the change is meant, raise the minor version or waive this.
    """,
    {_NO_PATCH: WARN, _ONLY_INTERNALS: WARN, _UNKNOWN_CAUSE: WARN, _NOT_INSTALLED: WARN},
)
_ANNOUNCE_IT = "If the change is meant, say so in the release notes."
_INTERNAL = (Role.PRIVATE, Role.INTERNAL)
_MISSING_NAME = re.compile(
    r"cannot import name '(?P<imported>\w+)' from [\w ]*'(?P<from>[\w.]+)'"
    r"|No module named '(?P<module>[\w.]+)'"
    r"|(module '(?P<owner>[\w.]+)'.*)?(has no|does not have the) attribute '(?P<attribute>\w+)'"
    r"|^TypeError: (?P<called>[\w.]+)\(\) (missing|takes|got) "
)


@dataclass(frozen=True)
class PreviousTests:
    """What the previous release's tests found."""

    results: list[Result]
    changes: list[FailedTest]
    """The changes of behaviour, sorted by their cause."""
    gaps: Sequence[str] = ()
    """Why tests that were found did not run."""


def run_previous_tests(
    task: PytestTask, suite: Suite | None, own: OwnTests | None = None
) -> PreviousTests:
    """Run the previous release's suite, except the files that `own` has passed unchanged."""
    if not (old := task.previous_wheel()):
        return PreviousTests([], [])
    subject, config = f"{old.name} {old.version}", task.run.config.tests
    if not suite:
        reason = "Its tests were not found in its sdist, at its tag or in its wheel."
        return PreviousTests([PREVIOUS_TEST.skipped(subject, reason)], [])
    unchanged = _passed_unchanged(suite, own) if own else []
    if suite.test_files and len(unchanged) == len(suite.test_files):
        return PreviousTests([PREVIOUS_TEST.passed(subject, "Its tests are this release's.")], [])

    if own and own.suite:
        suite = replace(suite, disabled_plugins=own.suite.disabled_plugins)
    installer = _installer_for(suite, task, own.also if own else ())
    edited = [f for f in suite.test_files if own and own.suite and differs(f, suite, own.suite)]
    choice = Choice(select=config.select, left_out=unchanged, first=edited, share=task.share)
    try:
        with installer.open(task.wheel) as environment, Jobs() as jobs:
            if edited:  # such a test is likely to fail, and is then run on its own release
                jobs.start(installer.install_ahead, old, like=environment)
            run = task.run_suite(installer, environment, choice)
            failures = examine_failures(run, environment, installer, get_previous=lambda: old)
    except NotInstallableError as error:
        reason = f"Its tests cannot be installed with the new wheel: {error}"
        result = PREVIOUS_TEST.found(subject, reason, {_NOT_INSTALLED: True}, detail=error.detail)
        return PreviousTests([result], [], [reason])

    unsettled = [each.id for each in failures if not each.is_settled and each.history != NEW]
    new = [each for each in failures if each.history == NEW]
    reasons = {each.id: why_harmless(each, old.version, task.wheel.version) for each in new}
    changes = [each for each in new if not reasons[each.id]]
    passed, other = run.count(Status.PASS), len(failures) - len(new) - len(unsettled)
    message = f"{plural(passed, 'test')} from {suite.tree.origin} passed on the new wheel."
    if unchanged:
        message += f" {plural(len(unchanged), 'unchanged file')} had passed already."
    if other:
        message += f" {other:,} did not pass steadily on {old.version} either."
    results = [
        PREVIOUS_TEST.passed(subject, message)
        if passed or unchanged
        else PREVIOUS_TEST.skipped(subject, message, no_gap=bool(changes) and not other),
        *(PREVIOUS_TEST.skipped(id, reason) for id, reason in reasons.items() if reason),
        *_report_changes(changes, suite, task),
    ]
    if unsettled:
        message = f"{some(unsettled)} failed. {NOT_SETTLED}"
        results.append(
            PREVIOUS_TEST.found(subject, message, {_UNKNOWN_CAUSE: True}, hint=UNFINISHED.fix)
        )
    unfinished = list(report_unfinished(run, stage="tests", subject=subject))
    return PreviousTests([*results, *unfinished], changes, [each.message for each in unfinished])


def install_previous_suite(task: PytestTask, suite: Suite | None, own: SuiteInstaller) -> None:
    """Install what the previous release's suite needs, if its files show that it will run."""
    files = filter(is_for_tests, suite.tree.files) if suite else ()
    if suite and any(differs(file, suite, own.suite) for file in (*suite.test_files, *files)):
        _installer_for(suite, task, own.also).install_ahead(task.wheel)


def _installer_for(suite: Suite, task: PytestTask, also: tuple[str, ...]) -> SuiteInstaller:
    return task.installer_for(suite, (*also, *lacking_with(suite, task.wheel, task.interpreter)))


def why_harmless(failure: FailedTest, old: Version, new: Version) -> str:
    """Say why an old test's failure means nothing to users, or return ""."""
    if failure.place:  # the wheel's own code has failed
        return ""
    if found := _MISSING_NAME.search(failure.message):
        parts = [part for name in found.groupdict().values() if name for part in name.split(".")]
        if any(part.startswith("_") and not part.endswith("__") for part in parts):
            return "It only reaches for a private name that has changed."
    numbers = set(re.findall(r"\d+(?:\.\d+)+\w*", failure.message))
    if old != new and {str(old), str(new)} <= numbers:
        return "It expects the previous version number."
    return ""


def find_previous_suite(task: PytestTask) -> Suite | None:
    """Find the old tests as the configuration says, or without it where it did not yet apply."""
    old, release, config = task.previous_wheel(), task.get_previous(), task.run.config.tests
    if not (old and release):
        return None

    def trees() -> Iterator[SourceTree]:
        at_tag = filter(None, map(task.tree_at_tag, [old]))
        return chain(trees_of(old, release, task.run), at_tag)

    suite = first_suite(trees(), old, config, task.run)
    if not suite and config.paths:
        suite = first_suite(trees(), old, TestsConfig(), task.run)
    try:
        if suite and config.names_requirements:
            needs_of(suite, task.interpreter)
    except UsageError:
        undeclared = structs.replace(config, group=None, extras=(), requirements=())
        suite = first_suite(trees(), old, undeclared, task.run)
    return suite


def _passed_unchanged(old: Suite, own: OwnTests) -> list[str]:
    """Return the test files that have just passed, if nothing that supports them has changed."""
    if not (own.suite and own.run and own.run.order is not None):
        return []
    tests = set(old.test_files)
    support = [file for file in old.tree.files if is_for_tests(file) and file not in tests]
    if any(differs(file, old, own.suite) for file in support):
        return []
    unproven = {*own.run.failed, *own.run.order} - (own.run.tried.keys() - own.run.failed)
    ran, failed = ({id.partition("::")[0] for id in ids} for ids in (own.run.tried, unproven))
    passed = ran - failed
    return [f for f in old.test_files if f in passed and not differs(f, old, own.suite)]


def differs(file: str, old: Suite, new: Suite) -> bool:
    """Return whether a file of the previous release's suite was edited or removed."""
    was, now = old.tree.root / file, new.tree.root / file
    return was.is_file() and not (now.is_file() and filecmp.cmp(was, now, shallow=False))


def _report_changes(changes: list[FailedTest], suite: Suite, task: PytestTask) -> Iterator[Result]:
    old, roles = suite.wheel.version, roles_of_wheel(suite.wheel, task.run.config.modules)

    @cache
    def tests_only_internals(file: str) -> bool:
        module = Module(name="tests.module", path=file, suffix=".py", is_package=False)
        imports = read_imports(suite.code.get(file, ""), module)
        used = {e.path if e.path in suite.wheel.modules else e.module for e in imports}
        own = [name for name in used if name in suite.wheel.modules]
        return bool(own) and all(roles.of_module(name) in _INTERNAL for name in own)

    for each in with_few_outputs(changes):
        is_internal = tests_only_internals(each.id.partition("::")[0])
        is_patch = is_patch_release(old, task.wheel.version)
        remark = " Its file imports only private modules." if is_internal else ""
        yield PREVIOUS_TEST.found(
            each.id,
            f"{each.message}. This test passed with {old}, and fails now.{remark}",
            {NEW: True, _NO_PATCH: not is_patch, _ONLY_INTERNALS: is_internal},
            hint="" if is_patch and not is_internal else _ANNOUNCE_IT,
            detail=each.detail,
            seconds=each.seconds,
            command=task.command_for(each.id),
            group=each.group,
            cause=f"{each.id}: {each.steady_message}",
        )
