"""Running pytest in several processes, and carrying on after a test that crashes or hangs."""

import json
import math
import re
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tftool.process import Finished
from tftool.progress import Advance
from tftool.results import Status
from tftool.smoke.probes.asking import patience
from tftool.smoke.probes.causes import python_failure, timed_out, why_it_failed
from tftool.smoke.testing.budget import Budget
from tftool.smoke.testing.environment import SuiteEnvironment
from tftool.system.paths import spellings
from tftool.tasks import in_parallel, jobs_at_once, raise_if_cancelled
from tftool.text import last_lines, shorten

WHOLE_SUITE = "pytest"
"""Takes the place of a node id if pytest fails before it has collected anything."""
AT_EXIT = "pytest (exit)"
"""Takes the place of a node id if pytest fails after its last test."""

_ERROR_LINE = re.compile(r"^(E  |ERROR: |[\w.]+Error: )|error: ")
_MOST_RESTARTS = 25
_ALL_PASSED, _SOME_FAILED, _NO_TESTS = 0, 1, 5
_SECONDS_ALONE = 1
"""How long the first worker runs tests before others join it. A short suite needs no others."""


@dataclass(frozen=True, slots=True)
class Tried:
    """How one test went, or the collection of one file or folder."""

    status: Status
    seconds: float = 0
    cause: str = ""
    detail: str = ""
    is_test: bool = True


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Which tests to run, and in what order."""

    select: Sequence[str] = ()
    """Node ids, files or folders. If there are any, nothing else runs."""
    only: Sequence[str] | None = None
    """Exact node ids. No other file is collected."""
    until: Sequence[str] = ()
    """The node ids after the last of which the run ends. A file among them is only collected."""
    order: Sequence[str] = ()
    """The node ids in the order of an earlier run, since a plug-in may shuffle them."""
    left_out: Sequence[str] = ()
    first: Sequence[str] = ()
    """The files to begin with."""
    ranks: Mapping[str, int] = field(default_factory=dict)
    """An order by the functions' names. With it, most cases of a parametrized test come last."""
    share: slice | None = None
    keeps_time_for_failures: bool = True
    """Whether it ends early after a failure, so that the failure can be examined."""


@dataclass
class PytestRun:
    """What has been found so far. The workers' threads fill it in."""

    tried: dict[str, Tried] = field(default_factory=dict)
    choice: Choice = Choice()
    order: list[str] | None = None
    """The tests that were chosen. It is None if the collection did not end."""
    seconds_to_start: float = 0
    files: dict[str, bool] = field(default_factory=dict)
    """Each test file, and whether it is in this machine's share."""
    ignored: Sequence[str] = ()
    """The folders whose tests were left out, since they are another project's."""
    is_complete: bool = True
    has_used_its_budget: bool = False
    interrupted: str = ""
    """The test that was running when the budget ended."""
    is_stuck: bool = False
    """Whether that test had taken a third of the budget."""

    @property
    def failed(self) -> list[str]:
        return [id for id, each in self.tried.items() if each.status is Status.FAIL]

    def may_have(self, selection: str) -> bool:
        """Return False if the suite surely has no test with this node id, or below it."""
        starts = tuple(selection.rstrip("/") + mark for mark in ("/", "::", "["))
        holders = (selection, selection.partition("::")[0])
        return not self.is_complete or any(
            id in holders or id.startswith(starts) for id in self.tried
        )

    def count(self, *statuses: Status) -> int:
        """Return how many tests have one of the statuses."""
        return len([t for t in self.tried.values() if t.is_test and t.status in statuses])


def run_pytest(
    environment: SuiteEnvironment,
    choice: Choice,
    budget: Budget,
    *,
    side_by_side: bool = False,
    advance: Advance = lambda completed, total: None,
) -> PytestRun:
    """Run the chosen tests in one process, as plain pytest does, since one may affect the next.

    More processes divide the files among them with `side_by_side`, if pytest's settings have `-n`,
    or if the budget would not suffice. A run that repeats failures always stays in one process.
    """
    for module in ("pytest_plugin", *environment.set_up.guest_modules):
        environment.sandbox.install_guest(module)
    team = _Team(environment, choice, budget, advance)
    team.side_by_side, jobs = side_by_side, 1 if choice.until else jobs_at_once()
    in_parallel(team.work, range(jobs), jobs)
    run = team.run
    # Each file keeps its own order, and the result does not depend on which worker was faster.
    run.tried = dict(sorted(run.tried.items(), key=lambda item: item[0].partition("::")[0]))
    return run


class _Team:
    """What the workers of one run share."""

    def __init__(
        self, environment: SuiteEnvironment, choice: Choice, budget: Budget, advance: Advance
    ) -> None:
        self.environment, self.choice, self.advance = environment, choice, advance
        self.run, self.claims = PytestRun(choice=choice), environment.sandbox.new_folder()
        self.budget, self.collected_at = budget, math.inf
        self.side_by_side = self.has_a_failure = False
        self.has_no_more_work = threading.Event()

    @property
    def is_out_of_time(self) -> bool:
        must_examine = (
            self.has_a_failure and self.choice.keeps_time_for_failures and not self.choice.until
        )
        return not self.budget.left or (must_examine and self.budget.is_nearly_used)

    def work(self, number: int) -> None:
        """Run pytest until no file is left, and start it again after each crash."""
        while number > 0 and not self._needs_help():
            raise_if_cancelled()
            if self.has_no_more_work.wait(0.05):
                return
        if number > 0 and (number >= len(self.run.files) or self.has_no_more_work.is_set()):
            return
        try:
            if not any(_Worker(self, number).run_to_the_end() for _ in range(_MOST_RESTARTS)):
                self.run.is_complete = False
        finally:
            self.has_no_more_work.set()

    def _needs_help(self) -> bool:
        spent, done = time.monotonic() - self.collected_at, len(self.run.tried)
        if self.side_by_side or spent < 0:
            return spent > _SECONDS_ALONE
        to_come = spent * (len(self.run.order or ()) - done) / max(done, 1)
        return spent > self.budget.seconds / 10 and to_come > self.budget.left


class _Worker:
    """One pytest process."""

    def __init__(self, team: _Team, number: int) -> None:
        self._team, self._number = team, number
        self._sandbox = team.environment.sandbox
        self._folder = self._sandbox.new_folder()
        self._current, self._since = WHOLE_SUITE, time.monotonic()
        self._has_collected = self._has_ended = False
        self._position, self._started = 0, self._since
        self._sound_statuses = {_ALL_PASSED, _NO_TESTS}

    def run_to_the_end(self) -> bool:
        """Run the process, and return False if another one must go on where it stopped."""
        run = self._team.run
        sandbox = self._sandbox.with_variables(TFTOOL_PYTEST_ORDERS=str(self._write_orders()))
        sandbox = replace(sandbox, prints_utf8=False)  # a test may read its own child's output
        with sandbox.start(self._command(), cwd=self._team.environment.folder) as child:
            done = child.finish(math.inf, stop_with=signal.SIGABRT, give_up=self._must_stop)
        self._read_journal()
        if self._number > 0 and not self._has_collected:
            return True
        if done.timed_out and self._team.is_out_of_time:
            run.is_complete, run.has_used_its_budget = False, True
            if self._has_collected:
                run.interrupted = self._current
                run.is_stuck = time.monotonic() - self._since > self._team.budget.seconds / 3
            return True
        if self._has_ended:
            if done.timed_out or done.status not in self._sound_statuses:
                run.tried[AT_EXIT] = replace(self._abrupt_end(done), is_test=False)
            return True
        self._team.has_a_failure = True
        is_first_failure = self._current not in run.tried
        run.tried[self._current] = self._abrupt_end(done)
        if self._current == WHOLE_SUITE or not is_first_failure:
            run.is_complete = False
            return True
        return False

    def _write_orders(self) -> Path:
        choice, environment, sandbox = self._team.choice, self._team.environment, self._sandbox
        (self._folder / "journal").touch()
        orders = {
            **vars(choice),
            "share": (choice.share.start, choice.share.step) if choice.share else (0, 1),
            "runs_to_the_end": AT_EXIT in choice.until,
            "done": list(self._team.run.tried),
            "journal": str(self._folder / "journal"),
            "claims": str(self._team.claims),
            "worker": str(self._number),
            "unittest_files": environment.suite.unittest_files,
            "other_projects": environment.suite.other_projects,
            "places": environment.places,
            "folders": [str(environment.folder / each) for each in environment.set_up.folders],
            "temporary_folders": [
                (spelling, name)
                for folder, name in (
                    (environment.folder, ""),
                    (environment.folder, "."),
                    (sandbox.venv.root, "$TFTOOL_VENV"),
                    (sandbox.root, "$SANDBOX"),
                )
                for spelling in spellings(folder, "" if name else "/")
            ],
        }
        (self._folder / "orders").write_text(json.dumps(orders))
        return self._folder / "orders"

    def _command(self) -> list[str | Path]:
        suite, venv = self._team.environment.suite, self._sandbox.venv
        options = [f"--rootdir={self._team.environment.folder}", "--tb=short", "--color=no"]
        options += [f"--basetemp={self._folder / 'tmp'}", *suite.config.args]
        options += [word for name in suite.disabled_plugins for word in ("-p", f"no:{name}")]
        return [venv.python, "-m", "pytest", "-p", "_tftool_pytest_plugin", *suite.paths, *options]

    def _must_stop(self) -> bool:
        self._read_journal()
        now, team = time.monotonic(), self._team
        if self._has_ended:
            return not team.budget.left or now > self._since + patience(self._sandbox) + 10
        is_too_late = self._number > 0 and team.has_no_more_work.is_set()
        if is_too_late and not self._has_collected:
            return True
        # Starting pytest and importing a file are not tests, so a short --timeout spares them.
        limit = self._sandbox.timeout if self._has_collected else max(self._sandbox.timeout, 60)
        return team.is_out_of_time or now > self._since + limit

    def _read_journal(self) -> None:
        with (self._folder / "journal").open("rb") as journal:
            journal.seek(self._position)
            whole_lines = journal.read().rpartition(b"\n")[0]
        if whole_lines:
            self._position += len(whole_lines) + 1
            for line in whole_lines.split(b"\n"):
                self._note(**json.loads(line))
            self._since = time.monotonic()
            run = self._team.run
            self._team.advance(len(run.tried), len(run.order) if run.order else None)

    def _note(self, event: str, id: str = "", **fields: Any) -> None:
        team, run = self._team, self._team.run
        if event == "start":
            self._current = id
        elif event == "outcome":
            tried = Tried(Status(fields.pop("status")), **fields)
            run.tried.setdefault(id if id not in ("", ".") else WHOLE_SUITE, tried)
            team.has_a_failure |= tried.status is Status.FAIL
        elif event == "collected":
            self._has_collected, self._current = True, WHOLE_SUITE
            if run.order is None:
                run.order, run.files, run.ignored = (
                    fields["order"],
                    fields["files"],
                    fields["ignored"],
                )
                team.side_by_side |= fields["is_parallel"]
                team.collected_at = time.monotonic()
                run.seconds_to_start = team.collected_at - self._started
        else:
            self._has_ended, self._current = True, AT_EXIT
            self._sound_statuses |= {_SOME_FAILED} if fields["may_fail"] else set()

    def _abrupt_end(self, done: Finished) -> Tried:
        """Describe the failure of whatever the process was doing when it ended."""
        lines = done.output.strip().split("\n")
        errors = list(filter(_ERROR_LINE.search, lines))
        if done.timed_out:
            cause = timed_out(self._sandbox.timeout)
        elif done.status < 0 or not errors:
            cause = why_it_failed(done, self._sandbox.timeout)
        else:
            cause = python_failure(done.output) or errors[-1].removeprefix("E  ").strip()
        return Tried(
            Status.FAIL,
            seconds=time.monotonic() - self._since,
            cause=shorten(cause),
            detail=_from_the_crash(done.output),
            is_test=self._has_collected and self._current != WHOLE_SUITE,
        )


def _from_the_crash(output: str) -> str:
    """Return the end of the output, or the top of a crash's stack, which shows the test."""
    crash = re.search(r"(?s)(Fatal Python error|Windows fatal exception): .*", output)
    return "\n".join(crash[0].split("\n")[:20]) if crash else last_lines(output)
