"""Whether a failed test is the new release's fault, judged by running it again and on the last."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from tftool.progress import step
from tftool.results import Status
from tftool.smoke.testing.environment import SuiteEnvironment, SuiteInstaller
from tftool.smoke.testing.pytest_run import WHOLE_SUITE, Choice, PytestRun, Tried, run_pytest
from tftool.text import last_lines, plural
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.together import NotInstallableError

_MOST_OUTPUTS, _OUTPUTS_FOR_EACH_CAUSE = 200, 3


class History(Enum):
    """What the further runs of a failed test showed."""

    FLAKY = auto()
    PASSED_BEFORE = auto()
    FAILED_BEFORE = auto()
    NOT_RUN_BEFORE = auto()
    """On the previous release it was skipped, was not found, or was not reached in time."""
    NOTHING_TO_COMPARE = auto()


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A test that failed on the new wheel."""

    id: str
    cause: str
    detail: str
    seconds: float
    history: History

    @property
    def group(self) -> str:
        """Its cause, without the addresses and temporary names that differ from test to test."""
        return re.sub(r"0x[0-9a-f]+|\$SANDBOX\S*", "…", self.cause)


def history_of(id: str, again: PytestRun, before: PytestRun | None) -> History:
    """Judge one failure by the second run, and by the run on the previous release."""
    if _status_in(again, id) is Status.PASS:
        return History.FLAKY
    if before is None:
        return History.NOTHING_TO_COMPARE
    histories = {Status.PASS: History.PASSED_BEFORE, Status.FAIL: History.FAILED_BEFORE}
    return histories.get(_status_in(before, id), History.NOT_RUN_BEFORE)


def examine_failures(
    run: PytestRun,
    environment: SuiteEnvironment,
    installer: SuiteInstaller,
    *,
    get_previous: Callable[[], Wheel | None],
    budget: float | None,
) -> list[Failure]:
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

    again, before = repeat(failed, environment), None
    steady = [id for id in failed if _status_in(again, id) is not Status.PASS]
    if steady and (previous := get_previous()):
        try:
            with installer.open(previous, like=environment) as old:
                # Hypothesis replays the examples that failed. Both releases must get the same ones.
                if (examples := environment.folder / ".hypothesis").is_dir():
                    shutil.copytree(examples, old.folder / examples.name, dirs_exist_ok=True)
                before = repeat(steady, old)
        except NotInstallableError:
            before = None
    failures = [
        _failure(id, run.tried[id], history_of(id, again, before), environment) for id in failed
    ]
    return sorted(failures, key=lambda failure: failure.group)


def with_few_outputs(failures: Sequence[Failure]) -> Iterator[Failure]:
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


def _failure(id: str, tried: Tried, history: History, environment: SuiteEnvironment) -> Failure:
    return Failure(
        id=id,
        cause=environment.scrub(tried.cause).rstrip(". "),
        detail=last_lines(environment.scrub(tried.detail), 80),
        seconds=tried.seconds,
        history=history,
    )


def _status_in(run: PytestRun, id: str) -> Status:
    """Return a test's status. It fails with the class, the file or the folder that holds it."""
    if id in run.tried:
        return run.tried[id].status
    holders = [WHOLE_SUITE, *(id[: mark.start()] for mark in re.finditer("/|::", id))]
    if any(run.tried[each].status is Status.FAIL for each in holders if each in run.tried):
        return Status.FAIL
    return Status.PASS if id == WHOLE_SUITE and run.collected is not None else Status.SKIP
