"""The replay of one wheel, from finding what changed to the results."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from tftool.errors import MachineError
from tftool.outcome import Outcome, skipped_stage
from tftool.progress import Advance, step
from tftool.results import Result
from tftool.smoke.probes.asking import ask
from tftool.smoke.replay import checks
from tftool.smoke.replay.cases import (
    BothReleases,
    CaseOutcome,
    Names,
    ReplayCase,
    StepOutcome,
    open_releases,
    public_modules,
)
from tftool.smoke.replay.changes import Changes, find_changes
from tftool.smoke.replay.differences import Comparer
from tftool.smoke.replay.examples import find_examples
from tftool.smoke.replay.findings import Findings
from tftool.smoke.replay.gathering import (
    Recording,
    calls_by_annotation,
    record_examples,
    record_suite,
    seeds_of,
)
from tftool.smoke.replay.search import Search
from tftool.smoke.replay.witnesses import confirmed, unconfirmed
from tftool.smoke.sandboxing.sandbox import Sandbox, open_sandbox
from tftool.smoke.task import SmokeTask
from tftool.smoke.testing.budget import DEFAULT_BUDGET, Budget
from tftool.smoke.testing.dependents.fetch import UnavailableError, fetch, short_name
from tftool.smoke.testing.dependents.tests import suite_of
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.own import find_own_suite, own_trees
from tftool.smoke.testing.previous import differs, find_previous_suite
from tftool.smoke.testing.pytest_run import Choice
from tftool.smoke.testing.suite import Suite
from tftool.smoke.testing.task import PytestTask
from tftool.tasks import in_parallel
from tftool.text import plural
from tftool.versions import is_patch_release
from tftool.wheels.archive.modules import top_level_modules
from tftool.wheels.envs.install import NotInstallableError
from tftool.wheels.source.roles import roles_of_wheel

_STAGE = "replay"
_MOST_UNREACHED, _SECONDS_TO_INSTALL = 50, 120
_SILENT_CHECKS = (checks.CRASH.id, checks.RESULT.id, checks.COST.id, checks.EXAMPLE.id)


def replay(
    task: PytestTask, entry_naming: Callable[[str], str], *, shares_venvs: bool = True
) -> Outcome:
    """Make the same calls on a wheel and on the previous release, and report what differs.

    With `shares_venvs` the tests run too, so that their venvs get the time that the tests have.
    """
    if not (old := task.previous()):
        return skipped_stage(_STAGE, "The previous release has no wheel for this Python.")
    wheel, config = task.wheel, task.run.config
    if not (changes := find_changes(old.wheel, wheel, config.modules)):
        message = f"No code has changed since {old.wheel.version}."
        return Outcome((checks.CALLS.passed(wheel.name, message),), _SILENT_CHECKS)
    roles = roles_of_wheel(wheel, config.modules)
    public = {name: each for name, each in wheel.modules.items() if roles.is_api(name)}
    package = next(iter(top_level_modules(public, wheel.name)), "")
    edited = {each.path for each in changes.functions}
    modules = [e for e in wheel.modules.values() if not roles.of_module(e.name).is_left_out]
    modules.sort(key=lambda each: each.path not in edited)
    examples = find_examples(wheel, next(own_trees(task), None), modules, package)
    has_tests = config.tests.enabled is not False
    suites = (find_own_suite(task), find_previous_suite(task)) if has_tests else ()
    has_signature = any(calls_by_annotation(changes, public, ()))
    if not (package and (examples or any(suites) or config.downstream or has_signature)):
        return skipped_stage(_STAGE, "No test and no example was found to take calls from.")
    try:
        with ExitStack() as cleanup:
            installing = task.new_budget() if shares_venvs else Budget(_SECONDS_TO_INSTALL)
            found = list(filter(None, suites))
            run = _Replay(task, old, changes, package, found, examples, installing, cleanup)
            return Outcome(tuple(run.results(entry_naming)), _SILENT_CHECKS)
    except NotInstallableError as error:  # the smoke stage reports that of the new wheel
        return skipped_stage(_STAGE, f"One of the releases does not install: {error}")


@dataclass
class _Replay:
    """One replay. The tests run on the previous release, since only what ran there can differ."""

    task: PytestTask
    old: SmokeTask
    changes: Changes
    package: str
    suites: Sequence[Suite]
    """This release's tests, and the previous one's."""
    examples: Sequence[ReplayCase]
    installing: Budget
    cleanup: ExitStack
    has_unfinished_tests: bool = False
    """Whether a test that may ask for a change did not run."""
    gaps: list[Result] = field(default_factory=list)

    def results(self, entry_naming: Callable[[str], str]) -> Iterator[Result]:
        was, now = self.old.wheel.version, self.task.wheel.version
        search = Search(self.changes, Comparer(str(was), str(now)))
        findings = Findings(search, is_patch_release(was, now), entry_naming)
        environments = self._install_suites()
        sandboxes = [each.sandbox for each in environments[1::-1]] or [
            self.cleanup.enter_context(open_sandbox(each.venv(), each.wheel, each.run))
            for each in (self.old, self.task)
        ]
        budget = Budget(self.task.run.config.replay.budget)
        if obstacle := _why_not_confined(sandboxes[1]):
            self._gap("confinement", f"Only the tests' own calls were compared, since {obstacle}.")
            seeds = self._compare_inside_tests(environments, search, budget)
            yield from findings.results(unconfirmed)
        else:
            recordings, asking = self._record(environments, budget)
            findings.has_unfinished_tests = self.has_unfinished_tests
            with open_releases(sandboxes[0], sandboxes[1], self.changes, self._names) as releases:
                with step(self.task.run.progress, f"Replay calls on {was} and {now}") as advance:
                    seeds = self._search(search, recordings, asking, releases, budget, advance)
                with step(self.task.run.progress, "Confirm the differences"):
                    yield from findings.results(
                        partial(confirmed, releases=releases, search=search, budget=budget)
                    )
        yield from self._summary(search, seeds)

    @cached_property
    def _names(self) -> Names:
        texts = [text for suite in self.suites for text in suite.code.values()]
        texts += [each.code for case in self.examples for each in case.steps]
        attributes = self.changes.words.union(*(re.findall(r"\.(\w+)", each) for each in texts))
        public = public_modules(self.old.wheel, self.task.run.config.modules)
        return Names(self.package, public, attributes)

    def _search(
        self,
        search: Search,
        recordings: list[Recording],
        asking: set[str],
        releases: BothReleases,
        budget: Budget,
        advance: Advance,
    ) -> list[ReplayCase]:
        """Add the examples' calls to those of the tests, search near them, and return them."""
        modules = self.task.run.config.modules
        recordings = [
            *recordings,
            record_examples(self.examples, releases.old, modules, budget.share(0.25)),
        ]
        seeds = seeds_of(recordings, asking)
        more = [*calls_by_annotation(self.changes, self._names.modules, seeds), *self.examples]
        parameters = {name: each for r in recordings for name, each in r.parameters.items()}
        search.run([*seeds, *more], parameters, releases, budget.share(0.85), advance)
        search.is_complete &= all(each.is_complete for each in recordings)
        return seeds

    def _install_suites(self) -> list[SuiteEnvironment]:
        """Set up the first suite with the new wheel and the old one, and the other with the old."""
        if not self.suites:
            return []
        installer = replace(self.task.installer_for(self.suites[0]), budget=self.installing)
        enter = self.cleanup.enter_context
        try:
            new = enter(installer.open(self.task.wheel))
            old = enter(installer.open(self.old.wheel, like=new))
            earlier = (s for s in self.suites[1:] if len(self._unchanged(s)) < len(s.test_files))
            others = [replace(installer, suite=s).open(self.old.wheel, like=old) for s in earlier]
            return [new, old, *map(enter, others)]
        except (NotInstallableError, MachineError) as error:
            self._gap("tests", f"No calls were taken from the tests, which do not install: {error}")
            return []

    def _unchanged(self, suite: Suite) -> list[str]:
        """Return the files of the previous release's suite that this release's has too."""
        files = suite.test_files if any(suite is each for each in self.suites[1:]) else ()
        return [each for each in files if not differs(each, suite, self.suites[0])]

    @cached_property
    def _changed_files(self) -> list[str]:
        """The test files that may ask for a change. Without the earlier tests, all of them may."""
        files = [each for suite in self.suites[:1] for each in suite.test_files]
        return [f for f in files if all(differs(f, self.suites[0], old) for old in self.suites[1:])]

    def _record_one(
        self, environment: SuiteEnvironment, budget: Budget, only: Sequence[str] | None = None
    ) -> Recording:
        choice = Choice(
            only=only, first=self._changed_files, left_out=self._unchanged(environment.suite)
        )
        return record_suite(environment, self.changes, self.task.run.config.modules, budget, choice)

    def _record(
        self, environments: Sequence[SuiteEnvironment], budget: Budget
    ) -> tuple[list[Recording], set[str]]:
        """Return the recordings of the suites, and the tests that ask for a change."""
        with step(self.task.run.progress, "Gather the tests' calls"):
            on_old = [*environments[1:], *self._install_dependents()]
            share = Budget(budget.seconds / 3)
            recordings = in_parallel(lambda each: self._record_one(each, share), on_old)
            is_own = environments and self.suites[0].wheel is self.task.wheel
            own = recordings[0] if is_own else Recording()
            self.has_unfinished_tests = not own.unfinished_files.isdisjoint(self._changed_files)
            if not (failed := sorted(filter(None, own.failed_tests))):
                return recordings, set()
            # They are rewritten there too, so one that fails from that alone asks for nothing.
            now = self._record_one(environments[0], Budget(budget.seconds / 4), only=failed)
            self.has_unfinished_tests |= not now.is_complete
            return recordings, now.passed_tests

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

    def _compare_inside_tests(
        self, environments: Sequence[SuiteEnvironment], search: Search, budget: Budget
    ) -> list[ReplayCase]:
        """Without confinement, a call is safe only in its test, among that test's mocks."""
        if not environments:
            return []
        new, old = environments[:2]
        order = (old, new, old)  # the second run of the old release shows what is left to chance
        was, now, again = (self._record_one(e, Budget(budget.seconds / 3)) for e in order)
        search.is_complete = was.is_complete and now.is_complete and again.is_complete
        seeds = seeds_of([was], was.failed_tests & now.passed_tests)
        for case in seeds:
            key = replace(case, is_asked_for=False)
            if key in now.values and was.values[key] == again.values.get(key):
                steps = (tuple(map(StepOutcome, each.values[key])) for each in (was, now))
                search.note(case, *map(CaseOutcome, steps))
        return seeds

    def _gap(self, subject: str, reason: str) -> None:
        self.gaps.append(checks.CALLS.skipped(subject, reason))

    def _summary(self, search: Search, seeds: Sequence[ReplayCase]) -> Iterator[Result]:
        changed = {each.name: each for each in self.changes.functions}
        # A new function that nothing reaches has no earlier behaviour to differ from.
        changed = {n: each for n, each in changed.items() if each.before or n in search.reached}
        unreached = sorted(changed.keys() - search.reached)
        message = (
            f"{plural(search.compared, 'call')} ran on both releases, from {len(seeds):,} in the "
            f"tests and examples. They reached {len(changed) - len(unreached):,} of "
            f"{plural(len(changed), 'changed function')}."
        )
        name = self.task.wheel.name
        yield (checks.CALLS.passed if search.compared else checks.CALLS.skipped)(name, message)
        yield from self.gaps
        if search.import_error and not search.compared:
            reason = f"The previous release does not import: {search.import_error}"
            yield checks.CALLS.skipped("previous release", reason)
        if not search.is_complete:
            reason = "The budget ended before all calls were made, so another run may find more."
            yield checks.CALLS.skipped("budget", reason)
        for each in map(changed.__getitem__, unreached[:_MOST_UNREACHED]):
            reason, line = "It changed, and no call reached the change.", min(each.lines)
            yield checks.UNREACHED.skipped(
                each.name, reason, file=each.path, line=line, group=reason
            )


def _why_not_confined(sandbox: Sandbox) -> str:
    [attempt] = ask(sandbox, "confinement", [""]).values()
    return str(attempt.message or attempt.value or "")
