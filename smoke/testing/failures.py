"""Whether a failed test is the new release's fault, judged by running it again and on the last."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from tftool.policy import Condition
from tftool.progress import step
from tftool.results import Status
from tftool.smoke.probes.compare import compare
from tftool.smoke.probes.observation import Failure, Observation, place_in
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.pytest_run import WHOLE_SUITE, Choice, PytestRun, run_pytest
from tftool.text import last_lines, plural
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import NotInstallableError

_MOST_OUTPUTS, _OUTPUTS_FOR_EACH_CAUSE = 200, 3


@dataclass(frozen=True, kw_only=True)
class FailedTest(Failure):
    """A test that failed on the new wheel."""

    id: str
    seconds: float
    history: Condition
    was_out_of_time: bool = False
    """Whether the budget ended before it was tried on the previous release."""

    @property
    def group(self) -> str:
        """Its message, without the addresses and temporary names that differ from test to test."""
        return re.sub(r"0x[0-9a-f]+|\$SANDBOX\S*", "…", self.message)


def examine_failures(
    run: PytestRun,
    environment: SuiteEnvironment,
    installer: SuiteInstaller,
    *,
    get_previous: Callable[[], Wheel | None],
    budget: float | None,
) -> list[FailedTest]:
    """Run the failed tests again, and then on the previous release. Sort them by their cause."""
    if not (failed := run.failed):
        return []

    def repeat(ids: Sequence[str], where: SuiteEnvironment) -> PytestRun:
        wheel = where.sandbox.wheel
        title = f"Run {plural(len(ids), 'failure')} again: {installer.title(wheel)}"
        files = list(dict.fromkeys(id.partition("::")[0] for id in ids))
        # One at a time, in case the tests failed only because they got in each other's way.
        with step(installer.run.progress, title) as advance:
            return run_pytest(where, Choice(only=ids, first=files), budget=budget, advance=advance)

    seed = installer.run.config.smoke.env.get("PYTHONHASHSEED", "random")
    reseeded = replace(environment, sandbox=environment.sandbox.with_variables(PYTHONHASHSEED=seed))
    again, before = _observed(repeat(failed, reseeded), failed, environment), None
    unreached: set[str] = set()
    steady = [id for id in failed if not again.works(id)]
    if steady and (previous := get_previous()):
        with suppress(NotInstallableError), installer.open(previous, like=environment) as old:
            # Hypothesis replays the examples that failed. Both releases must get the same ones.
            if (examples := environment.folder / ".hypothesis").is_dir():
                shutil.copytree(examples, old.folder / examples.name, dirs_exist_ok=True)
            earlier = repeat(steady, old)
            before = _observed(earlier, steady, old)
            if earlier.has_used_its_budget:
                unreached = {*steady} - earlier.tried.keys() - before.failures.keys()
    failures = _observed(run, failed, environment).failures
    examined = (
        FailedTest(
            **vars(failures[id]),
            id=id,
            seconds=run.tried[id].seconds,
            history=history,
            was_out_of_time=id in unreached,
        )
        for id, history in compare(failures, before, again).items()
    )
    return sorted(examined, key=lambda failure: failure.group)


def with_few_outputs(failures: Sequence[FailedTest]) -> Iterator[FailedTest]:
    """Yield the failures. If they are very many, only the first of each cause keep their output."""
    kept: dict[str, int] = {}
    for failure in failures:
        count = kept.get(failure.group, 0)
        has_room = count < _OUTPUTS_FOR_EACH_CAUSE and len(kept) < _MOST_OUTPUTS
        if has_room or len(failures) <= _MOST_OUTPUTS:
            kept[failure.group] = count + 1
            yield failure
        else:
            yield replace(failure, detail="")


def _observed(run: PytestRun, ids: Sequence[str], where: SuiteEnvironment) -> Observation[Failure]:
    """Return how some tests fared. One fails with the class, file or folder that holds it."""
    passed, failures = set(), {}
    for id in ids:
        holders = [WHOLE_SUITE, *(id[: mark.start()] for mark in re.finditer("/|::", id))]
        broken = (t for t in map(run.tried.get, holders) if t and t.status is Status.FAIL)
        if not (tried := run.tried.get(id) or next(broken, None)):
            if id == WHOLE_SUITE and run.collected is not None:
                passed.add(id)
        elif tried.status is Status.PASS:
            passed.add(id)
        elif tried.status is Status.FAIL:
            message, detail = where.scrub(tried.cause).rstrip(". "), where.scrub(tried.detail)
            place = place_in(where.sandbox.wheel, detail)
            failures[id] = Failure(message, last_lines(detail, 80), place)
    return Observation(frozenset(passed), failures)
