"""One unit of work for the stages that run pytest: a wheel on one Python, and its suites."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tftool.checks import define
from tftool.config import TestsConfig
from tftool.errors import MachineError
from tftool.policy import FAIL, OTHERWISE, WARN
from tftool.progress import step
from tftool.results import Result, Status
from tftool.smoke.repeat import repeat_tests_command
from tftool.smoke.task import SmokeTask
from tftool.smoke.testing.budget import DEFAULT_BUDGET, Budget
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.project_files import pytest_settings
from tftool.smoke.testing.pytest_run import AT_EXIT, WHOLE_SUITE, Choice, PytestRun, run_pytest
from tftool.smoke.testing.suite import Suite, find_suite
from tftool.smoke.testing.tree import SourceTree, tree_of_archive, tree_of_checkout, tree_of_wheel
from tftool.system.paths import for_the_shell
from tftool.text import plural
from tftool.wheels.acquire.download import download_sdist
from tftool.wheels.archive.sdist import UnreadableSdistError
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.projects.workspace import workspace_around
from tftool.wheels.targets import Release

_STUCK = "one test had taken a third of the budget when that ended, and had not finished"
UNFINISHED = define(
    "STAGE.unfinished",
    """Every test of a suite was run.

    This result appears when the budget ends a suite, or pytest crashes too often to go on. It says
    how many tests did not run.

    Fix: Raise --budget, or choose fewer tests with --select.
    """,
    {_STUCK: FAIL, OTHERWISE: WARN},
)


@dataclass(frozen=True, kw_only=True)
class PytestTask(SmokeTask):
    """A wheel to run pytest suites on, with one Python."""

    tree_at_tag: Callable[[Wheel], SourceTree | None] = lambda wheel: None
    """Returns the project's files at the git tag of an earlier wheel's version."""
    is_asked_for: bool = True
    """False if the gate runs the tests only because it does so by default."""
    while_it_runs: Callable[[SuiteInstaller], object] = lambda installer: None
    """Is called when a suite starts, so that other work can start beside it."""
    matched_selections: set[str] = field(default_factory=set)
    """Grows by the values of `--select` for which a suite has a test."""

    def new_budget(self) -> Budget:
        """Start the time for one suite. One that was asked for has no limit by default."""
        return Budget(
            self.run.config.tests.budget or (None if self.is_asked_for else DEFAULT_BUDGET)
        )

    def installer_for(self, suite: Suite, also: tuple[str, ...] = ()) -> SuiteInstaller:
        """Return what sets up one of the project's own suites, with a new budget."""
        return SuiteInstaller(
            suite=suite,
            interpreter=self.interpreter,
            run=self.run,
            budget=self.new_budget(),
            checkout=self.release.checkout,
            also=also,
        )

    def run_suite(
        self, installer: SuiteInstaller, environment: SuiteEnvironment, choice: Choice
    ) -> PytestRun:
        """Run a suite for the first time."""
        self.while_it_runs(installer)
        side_by_side = bool(self.run.config.smoke.jobs)
        with step(self.run.progress, f"Run {installer.title(self.wheel)}") as advance:
            run = run_pytest(
                environment, choice, installer.budget, side_by_side=side_by_side, advance=advance
            )
        self.matched_selections.update(filter(run.may_have, choice.select))
        return run

    def command_for(self, id: str = WHOLE_SUITE, *, dependent: str = "") -> str:
        """Return the command that runs one test again."""
        words = ["--downstream", dependent] if dependent else []
        if id not in (WHOLE_SUITE, AT_EXIT):
            words += ["--select", id]
        python = self.interpreter.request
        command = repeat_tests_command(self.target, self.config_to_repeat(), python=python)
        return f"{command} {for_the_shell(*words)}".rstrip()


def trees_of(
    wheel: Wheel, release: Release, run: RunContext, checkout: Path | None = None
) -> Iterator[SourceTree]:
    """Yield the checkout and the sdist of a wheel, where it has them. Each is read on demand."""
    if checkout:
        yield tree_of_checkout(checkout, run)
    sdist = release.sdist_of(wheel)
    if not sdist and release.target.is_on_index:
        with suppress(MachineError):  # some mirrors serve only wheels
            sdist = download_sdist(wheel.name, wheel.version, run)
    if sdist:
        with suppress(UnreadableSdistError):  # the audit reports that
            yield tree_of_archive(sdist, run)


def first_suite(
    trees: Iterator[SourceTree], wheel: Wheel, config: TestsConfig, run: RunContext
) -> Suite | None:
    """Return the suite of the first tree that has one, or else the one that the wheel ships."""
    found = next(filter(None, (find_suite(tree, wheel, config) for tree in trees)), None)
    return found or find_suite(tree_of_wheel(wheel, run), wheel, config)


def in_its_workspace(suite: Suite, run: RunContext) -> Suite:
    """Give a member's suite what plain pytest and uv would take from the workspace's root."""
    member = suite.tree
    workspace = workspace_around(member.root) if member.origin == "the checkout" else None
    if not workspace or workspace.root.resolve() == member.root:
        return suite
    root = tree_of_checkout(workspace.root, run)
    if suite.settings or not (pytest_settings(root) or "conftest.py" in root.files):
        return replace(suite, more_lists_in=(root,))
    folder = member.root.relative_to(root.root).as_posix()

    def from_the_root(paths: Iterable[str]) -> tuple[str, ...]:
        return tuple(posixpath.normpath(f"{folder}/{each}") for each in paths)

    return replace(
        suite,
        tree=root,
        project=member,
        paths=from_the_root(suite.paths or ["."]),
        test_files=from_the_root(suite.test_files),
        unittest_files=from_the_root(suite.unittest_files),
        other_projects=from_the_root(suite.other_projects),
        more_lists_in=(root,),
    )


def report_unfinished(run: PytestRun, *, stage: str, subject: str) -> Iterator[Result]:
    """Say how many tests did not run, if a suite was cut short."""
    if run.is_complete or WHOLE_SUITE in run.failed:
        return
    ran = run.count(Status.PASS, Status.FAIL, Status.SKIP)
    why = "The budget ended" if run.has_used_its_budget else "pytest crashed too often"
    message = f"{why} before the tests were collected, so none ran."
    if run.order is not None:
        total = len(run.order)
        message = f"{why}: {total - ran:,} of {plural(total, 'test')} did not run."
    message += f" It ended in {run.interrupted}." if run.interrupted else ""
    hint = (
        f"{run.interrupted} may hang. If it is only slow, raise --budget." if run.is_stuck else ""
    )
    yield UNFINISHED.for_stage(stage).found(subject, message, {_STUCK: run.is_stuck}, hint=hint)
