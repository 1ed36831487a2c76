"""Whether a failed test is old, flaky, or the new release's fault."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from tftool.policy import FLAKY, OLD, UNKNOWN, Condition
from tftool.progress import step
from tftool.results import Status
from tftool.smoke.probes.compare import compare, history_of
from tftool.smoke.probes.observation import Failure, Observation, place_in
from tftool.smoke.testing.budget import Budget
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.pytest_run import AT_EXIT, WHOLE_SUITE, Choice, PytestRun, run_pytest
from tftool.text import last_lines, plural
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.install import NotInstallableError

_MOST_OUTPUTS, _OUTPUTS_FOR_EACH_CAUSE = 200, 3
_QUICK_SECONDS = 30
NOT_SETTLED = "The budget ended before its cause was known."


@dataclass(frozen=True, kw_only=True)
class FailedTest(Failure):
    """A test that failed on the new wheel."""

    id: str
    seconds: float
    history: Condition
    is_settled: bool
    """Whether the runs that were needed to know its history took place."""

    @property
    def steady_message(self) -> str:
        """Its message, without the addresses and temporary names that differ from test to test."""
        return re.sub(r"0x[0-9a-f]+|\$SANDBOX\S*", "…", self.message)

    @property
    def group(self) -> str:
        """The cases of one test that fail at one assertion are a group, whatever they compare."""
        test, has_cases, _ = self.id.partition("[")
        frames = re.findall(r"(?m)^\S+:\d+(?=:)", self.detail)
        if has_cases and frames and self.message.lower().startswith("assert"):
            return f"{test} fails at {frames[-1]}"
        return self.steady_message


def examine_failures(
    run: PytestRun,
    environment: SuiteEnvironment,
    installer: SuiteInstaller,
    *,
    get_previous: Callable[[], Wheel | None],
) -> list[FailedTest]:
    """Repeat the run on the previous release, and then on the wheel. Sort the failures by cause.

    In a long suite, only the failures' files are repeated at first. That can confirm a failure.
    A test that passes there may fail after other tests, so it takes the whole run to call it flaky.
    """
    failures = _observed(run, run.failed, environment).failures
    previous = get_previous() if failures else None
    histories, settled = dict.fromkeys(failures, UNKNOWN), set[str]()

    def repeat(ids: list[str], choice: Choice, wheel: Wheel | None) -> Observation[Failure] | None:
        if not (ids and wheel and installer.budget.left):
            return None
        title = f"Run {plural(len(ids), 'failure')} again: {installer.title(wheel)}"
        with (
            suppress(NotInstallableError),
            installer.open(wheel, like=environment) as clean,
            step(installer.run.progress, title) as advance,
        ):
            # Hypothesis replays the examples that failed. Each run must get the same ones.
            if (examples := environment.folder / ".hypothesis").is_dir():
                shutil.copytree(examples, clean.folder / examples.name, dirs_exist_ok=True)
            if wheel is not previous:
                clean = _with_new_hash_seed(clean, installer)
            again = run_pytest(clean, replace(choice, until=ids), installer.budget, advance=advance)
            return _observed(again, ids, clean)
        return None

    pending = list(failures)
    for choice in _repeats(run, pending, installer.budget) if pending else ():
        before = repeat(pending, choice, previous)
        not_old = [id for id in pending if history_of(id, failures[id], before) != OLD]
        again = repeat(not_old, choice, environment.sandbox.wheel)
        found = compare({id: failures[id] for id in pending}, before, again)
        pending = [id for id in found if found[id] == FLAKY and choice.only is not None]
        histories |= {id: history for id, history in found.items() if id not in pending}
        settled |= {
            id
            for id in found.keys() - pending
            if found[id] in (OLD, FLAKY) or installer.budget.left or _fails_in(again, id)
        }
    examined = (
        FailedTest(
            **vars(failures[id]),
            id=id,
            seconds=run.tried[id].seconds,
            history=history,
            is_settled=id in settled,
        )
        for id, history in histories.items()
    )
    return sorted(examined, key=lambda failure: failure.group)


def _repeats(run: PytestRun, failed: Sequence[str], budget: Budget) -> list[Choice]:
    """Return the ways to repeat the failures, the quickest first. The last is the same run."""
    order, wanted = run.order or [], set(failed)
    same = replace(run.choice, order=order)
    last = max((n for n, id in enumerate(order, 1) if id in wanted), default=0)
    files = {id.partition("::")[0] for id in failed}

    def seconds(ids: Iterable[str]) -> float:
        return sum(run.tried[id].seconds for id in ids if id in run.tried)

    affordable = min(_QUICK_SECONDS, budget.left / 4)
    if AT_EXIT in wanted or run.seconds_to_start + seconds(order[:last]) < affordable:
        return [same]
    part = [id for id in order[:last] if id.partition("::")[0] in files]
    if seconds(part) > affordable:
        part = sorted(failed, key=lambda id: run.tried[id].seconds)
    return [Choice(only=[*part, *failed], order=part), same]


def _with_new_hash_seed(where: SuiteEnvironment, installer: SuiteInstaller) -> SuiteEnvironment:
    seed = installer.run.config.smoke.env.get("PYTHONHASHSEED", "random")
    return replace(where, sandbox=where.sandbox.with_variables(PYTHONHASHSEED=seed))


def _fails_in(observation: Observation[Failure] | None, id: str) -> bool:
    return bool(observation and id in observation.failures)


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
            has_started = id == WHOLE_SUITE and run.order is not None
            if has_started or (id == AT_EXIT and run.is_complete):
                passed.add(id)
        elif tried.status is Status.PASS:
            passed.add(id)
        elif tried.status is Status.FAIL:
            message, detail = where.scrub(tried.cause).rstrip(". "), where.scrub(tried.detail)
            place = place_in(where.sandbox.wheel, detail, without=where.suite.code)
            failures[id] = Failure(message, last_lines(detail, 80), place)
    return Observation(frozenset(passed), failures)
