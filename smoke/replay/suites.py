"""The suites from which a replay takes its calls: those of both releases and of dependents."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from packaging.requirements import Requirement

from tftool.errors import MachineError
from tftool.results import Result
from tftool.smoke.replay import checks
from tftool.smoke.replay.cases import (
    CaseOutcome,
    ReplayCase,
    StepOutcome,
)
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.gathering import (
    Recording,
    record_suite,
    seeds_of,
)
from tftool.smoke.replay.ordering import RecordingOrder, order_of, tests_in
from tftool.smoke.replay.search import Search
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.smoke.task import SmokeTask
from tftool.smoke.testing.budget import DEFAULT_BUDGET, Budget
from tftool.smoke.testing.dependents.fetch import UnavailableError, fetch, short_name
from tftool.smoke.testing.dependents.tests import suite_of
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.previous import differs
from tftool.smoke.testing.pytest_run import Choice
from tftool.smoke.testing.suite import Suite
from tftool.smoke.testing.task import PytestTask
from tftool.tasks import in_parallel
from tftool.wheels.envs.install import NotInstallableError

_OLDER_PYTEST = "pytest<8"
"""Later versions dropped hooks and internals that many suites of earlier releases use."""


@dataclass
class SourceSuites:
    """They run on the previous release, since only what ran there can differ."""

    task: PytestTask
    old: SmokeTask
    suites: Sequence[Suite]
    """This release's tests and the previous one's, as far as there are any."""
    changes: Changes
    cleanup: ExitStack
    gaps: list[Result] = field(default_factory=list)
    has_unfinished_tests: bool = False
    """Whether a test that may ask for a change did not run."""
    _environments: list[SuiteEnvironment] = field(default_factory=list)
    """The first suite with the new wheel and with the old one, and the other with the old."""

    def install(self, budget: Budget, *also: str) -> tuple[Sandbox, Sandbox] | None:
        """Return sandboxes with the old wheel and the new one, and with what the tests need."""
        if not self.suites:
            return None
        installer = replace(self.task.installer_for(self.suites[0], also), budget=budget)
        enter = self.cleanup.enter_context
        try:
            new = enter(installer.open(self.task.wheel))
            old = enter(installer.open(self.old.wheel, like=new))
            earlier = (s for s in self.suites[1:] if len(self._unchanged(s)) < len(s.test_files))
            others = [replace(installer, suite=s).open(self.old.wheel, like=old) for s in earlier]
            self._environments = [new, old, *map(enter, others)]
        except (NotInstallableError, MachineError) as error:
            self._gap("tests", f"No calls were taken from the tests, which do not install: {error}")
            return None
        return old.sandbox, new.sandbox

    def record(self, budget: Budget) -> tuple[list[Recording], set[str]]:
        """Return the recordings of the suites, and the tests that ask for a change."""
        on_old = [*self._environments[1:], *self._install_dependents()]
        recordings = self._record_all(on_old, Budget(budget.seconds / 3))
        if self._pytest_may_be_too_new(recordings) and self.install(budget, _OLDER_PYTEST):
            again = self._environments[1:]
            on_old[: len(again)] = again
            recordings[: len(again)] = self._record_all(again, budget.share(0.35))
        for environment, each in zip(on_old, recordings, strict=True):
            if each.problem:
                release = f"{environment.suite.wheel.name} {environment.suite.wheel.version}"
                self._gap(release, f"Its tests gave no calls: {each.problem}")
        is_own = self._environments and self.suites[0].wheel is self.task.wheel
        own = recordings[0] if is_own else Recording()
        self.has_unfinished_tests = not own.has_run_edited_tests
        if not (failed := sorted({test for test, _ in own.failures if test})):
            return recordings, set()
        # A test that failed as a whole may have done so only for its place in the run.
        doubtful = sorted(set(failed) - {test for test, line in own.failures if line})
        share = Budget(budget.seconds / 4)
        runs = [(self._environments[0], failed), (self._environments[1], doubtful)]
        now, alone = in_parallel(lambda run: self._record_one(run[0], share, run[1]), runs)
        self.has_unfinished_tests |= not (now.is_complete and alone.is_complete)
        return recordings, own.tests_cured_in(now) - alone.finished_tests

    def removed_tests(self) -> set[str]:
        """Return the test functions of the previous release that this release's suite lacks."""
        names = [{n for text in s.code.values() for n, _ in tests_in(text)} for s in self.suites]
        return names[1] - names[0] if len(names) == 2 else set()

    def compare_inside_tests(self, search: Search, budget: Budget) -> list[ReplayCase]:
        """Without confinement, a call is safe only in its test, among that test's mocks."""
        if not self._environments:
            return []
        new, old = self._environments[:2]
        order = (old, new, old)  # the second run of the old release shows what is left to chance
        was, now, again = (self._record_one(e, Budget(budget.seconds / 3)) for e in order)
        search.is_complete = was.is_complete and now.is_complete and again.is_complete
        seeds = seeds_of([was], was.tests_cured_in(now))
        for case in seeds:
            key = replace(case, is_asked_for=False)
            if key in now.values and was.values[key] == again.values.get(key):
                steps = (tuple(map(StepOutcome, each.values[key])) for each in (was, now))
                search.note(case, *map(CaseOutcome, steps))
        return seeds

    def _unchanged(self, suite: Suite) -> list[str]:
        """Return the files of the previous release's suite that this release's has too."""
        files = suite.test_files if any(suite is each for each in self.suites[1:]) else ()
        return [each for each in files if not differs(each, suite, self.suites[0])]

    def _order(self, suite: Suite) -> RecordingOrder:
        is_first = suite is self.suites[0] if self.suites else False
        others = (each for each in self.suites if each is not suite)
        other = next(others, None) if suite.wheel.name == self.task.wheel.name else None
        if other and not is_first:  # the files that it shares with the first suite do not run
            files = set(suite.test_files) - set(self._unchanged(suite))
            suite = replace(suite, test_files=tuple(sorted(files)))
        return order_of(suite, other, self.changes.words, half=is_first)

    def _pytest_may_be_too_new(self, recordings: Sequence[Recording]) -> bool:
        if not (self._environments and recordings[0].problem):
            return False
        version = self._environments[0].sandbox.venv.versions().get("pytest", "0")
        return version not in Requirement(_OLDER_PYTEST).specifier

    def _record_all(self, where: Sequence[SuiteEnvironment], budget: Budget) -> list[Recording]:
        return in_parallel(lambda each: self._record_one(each, budget), where)

    def _record_one(
        self, environment: SuiteEnvironment, budget: Budget, only: Sequence[str] | None = None
    ) -> Recording:
        if only == []:
            return Recording()
        suite, modules = environment.suite, self.task.run.config.modules
        order = self._order(suite)
        choice = Choice(only=only, left_out=[*self._unchanged(suite), *order.left_out])
        return record_suite(environment, order, modules, budget, choice)

    def _install_dependents(self) -> Iterator[SuiteEnvironment]:
        task = self.task
        for config in (each for each in task.run.config.downstream if each.tests):
            try:
                dependent = fetch(config, task.interpreter, task.run)
                if suite := suite_of(dependent):
                    installer = SuiteInstaller(
                        suite=suite,
                        interpreter=task.interpreter,
                        run=dependent.run,
                        budget=Budget(DEFAULT_BUDGET),
                        is_of_dependent=True,
                    )
                    yield self.cleanup.enter_context(installer.open(self.old.wheel))
            except (UnavailableError, NotInstallableError) as error:
                self._gap(short_name(config.requirement), f"No calls were taken from it: {error}")

    def _gap(self, subject: str, reason: str) -> None:
        self.gaps.append(checks.CALLS.skipped(subject, reason))
