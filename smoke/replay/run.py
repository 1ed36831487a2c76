"""The replay of one wheel, from finding what changed to the results."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial

from tftool.outcome import Outcome, skipped_stage
from tftool.progress import Advance, step
from tftool.results import Result
from tftool.smoke.probes.asking import ask
from tftool.smoke.replay import checks
from tftool.smoke.replay.cases import (
    BothReleases,
    Names,
    ReplayCase,
    open_releases,
    public_modules,
)
from tftool.smoke.replay.changes import Changes, find_changes
from tftool.smoke.replay.differences import Comparer
from tftool.smoke.replay.examples import find_examples
from tftool.smoke.replay.findings import Findings
from tftool.smoke.replay.gathering import (
    Recording,
    record_examples,
    seeds_of,
)
from tftool.smoke.replay.search import Search
from tftool.smoke.replay.suites import SourceSuites
from tftool.smoke.replay.witnesses import confirmed, unconfirmed
from tftool.smoke.sandboxing.sandbox import Sandbox, open_sandbox
from tftool.smoke.testing.budget import Budget
from tftool.smoke.testing.own import find_own_suite, own_trees
from tftool.smoke.testing.previous import find_previous_suite
from tftool.smoke.testing.task import PytestTask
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
    if not (package and (examples or any(suites) or config.downstream or changes.ways_in)):
        return skipped_stage(_STAGE, "There is no test, no example and no changed public function.")
    installing = task.new_budget() if shares_venvs else Budget(_SECONDS_TO_INSTALL)
    try:
        with ExitStack() as cleanup:
            sources = SourceSuites(task, old, list(filter(None, suites)), changes, cleanup)
            before, after = sources.install(installing) or (
                cleanup.enter_context(open_sandbox(each.venv(), each.wheel, each.run))
                for each in (old, task)
            )
            run = _Replay(task, (before, after), changes, package, sources, examples)
            return Outcome(tuple(run.results(entry_naming)), _SILENT_CHECKS)
    except NotInstallableError as error:  # the smoke stage reports that of the new wheel
        return skipped_stage(_STAGE, f"One of the releases does not install: {error}")


@dataclass
class _Replay:
    """One replay, once both releases are installed."""

    task: PytestTask
    sandboxes: tuple[Sandbox, Sandbox]
    """With the previous release, and with this one."""
    changes: Changes
    package: str
    sources: SourceSuites
    examples: Sequence[ReplayCase]

    def results(self, entry_naming: Callable[[str], str]) -> Iterator[Result]:
        was, now = (each.wheel.version for each in self.sandboxes)
        search = Search(self.changes, Comparer(str(was), str(now)))
        is_patch, attributes = is_patch_release(was, now), self._names.attributes
        findings = Findings(search, is_patch, entry_naming, attributes=attributes)
        budget, progress = Budget(self.task.run.config.replay.budget), self.task.run.progress
        if obstacle := _why_not_confined(self.sandboxes[1]):
            with step(progress, f"Compare the tests' calls on {was} and {now}"):
                seeds = self.sources.compare_inside_tests(search, budget)
            yield from findings.results(unconfirmed)
            reason = f"Only the tests' own calls were compared, since {obstacle}."
            yield checks.CALLS.skipped("confinement", reason)
        else:
            with step(progress, "Record the calls that the tests make"):
                recordings, asking = self.sources.record(budget)
            findings.has_unfinished_tests = self.sources.has_unfinished_tests
            with open_releases(*self.sandboxes, self.changes, self._names) as releases:
                with step(progress, f"Replay calls on {was} and {now}") as advance:
                    seeds = self._search(search, recordings, asking, releases, budget, advance)
                with step(progress, "Confirm the differences"):
                    confirm = partial(confirmed, releases=releases, search=search, budget=budget)
                    yield from findings.results(confirm)
        yield from self._summary(search, seeds)

    @cached_property
    def _names(self) -> Names:
        texts = [text for suite in self.sources.suites for text in suite.code.values()]
        texts += [each.code for case in self.examples for each in case.steps]
        attributes = self.changes.words.union(*(re.findall(r"\.(\w+)", each) for each in texts))
        public = public_modules(self.sandboxes[0].wheel, self.task.run.config.modules)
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
        seeds = seeds_of(recordings, asking, self.sources.removed_tests())
        parameters = {name: each for r in recordings for name, each in r.parameters.items()}
        search.run([*seeds, *self.examples], parameters, releases, budget.share(0.85), advance)
        search.is_complete &= all(each.is_complete for each in recordings)
        return seeds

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
        report = checks.CALLS.passed if search.compared else checks.CALLS.skipped
        yield report(name, message, count=len(changed) - len(unreached), total=len(changed))
        yield from self.sources.gaps
        if search.import_error and not search.compared:
            reason = f"The previous release does not import: {search.import_error}"
            yield checks.CALLS.skipped("previous release", reason)
        if not search.is_complete:
            seconds = self.task.run.config.replay.budget
            reason = f"Its {seconds:g} s ended before all calls were made."
            hint = "Raise `replay.budget`, or run `tftool replay --budget SECONDS`."
            yield checks.CALLS.skipped("budget", reason, hint=hint)
        if self.changes.has_compiled:
            reason = "It differs, and the replay cannot see which of it ran."
            yield checks.CALLS.skipped("compiled code", reason)
        for each in map(changed.__getitem__, unreached[:_MOST_UNREACHED]):
            reason, line = "No call that could be replayed reached the change.", min(each.lines)
            yield checks.UNREACHED.skipped(
                each.name,
                reason,
                file=each.path,
                line=line,
                group=reason,
                hint="A test or an example with plain arguments would give one.",
            )


def _why_not_confined(sandbox: Sandbox) -> str:
    [attempt] = ask(sandbox, "confinement", [""]).values()
    return str(attempt.message or attempt.value or "")
