"""Running pytest in several processes, and carrying on after a test that crashes or hangs."""

import json
import math
import re
import shutil
import signal
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tftool.process import Finished
from tftool.progress import Advance
from tftool.results import Status
from tftool.smoke.probes.causes import python_failure, timed_out, why_it_failed
from tftool.smoke.testing.environment import SuiteEnvironment
from tftool.tasks import in_parallel, raise_if_cancelled
from tftool.text import last_lines, shorten

WHOLE_SUITE = "pytest"
"""Takes the place of a node id if pytest fails before it has collected anything."""

_ERROR_LINE = re.compile(r"^(E  |ERROR: |[\w.]+Error: )|error: ")
_MOST_RESTARTS = 25
_SECONDS_TO_EXIT = 10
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
    """Exact node ids. A file or a folder among them is only collected."""
    left_out: Sequence[str] = ()
    first: Sequence[str] = ()
    """The files to begin with."""
    share: slice | None = None


@dataclass
class PytestRun:
    """What has been found so far. The workers' threads fill it in."""

    tried: dict[str, Tried] = field(default_factory=dict)
    collected: int | None = None
    """How many tests were chosen. It is None if the collection did not end."""
    files: dict[str, bool] = field(default_factory=dict)
    """Each test file, and whether it is in this machine's share."""
    is_complete: bool = True
    has_used_its_budget: bool = False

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
    *,
    jobs: int = 1,
    budget: float | None = None,
    advance: Advance = lambda completed, total: None,
) -> PytestRun:
    """Run the chosen tests. Up to `jobs` processes divide the files among them as they go."""
    site = environment.sandbox.venv.site_packages
    shutil.copyfile(environment.sandbox.guest / "pytest_plugin.py", site / "_tftool_pytest.py")
    team = _Team(environment, choice, budget or math.inf, advance)
    in_parallel(team.work, range(jobs), jobs)
    run = team.run
    # Each file keeps its own order, and the result does not depend on which worker was faster.
    run.tried = dict(sorted(run.tried.items(), key=lambda item: item[0].partition("::")[0]))
    return run


class _Team:
    """What the workers of one run share."""

    def __init__(
        self, environment: SuiteEnvironment, choice: Choice, budget: float, advance: Advance
    ) -> None:
        self.environment, self.choice, self.advance = environment, choice, advance
        self.run, self.claims = PytestRun(), environment.sandbox.new_folder()
        self.deadline = time.monotonic() + budget
        self.collected_at, self.busy_files = math.inf, 0
        self.has_no_more_work = threading.Event()

    def work(self, number: int) -> None:
        """Run pytest until no file is left, and start it again after each crash."""
        while number > 0 and time.monotonic() < self.collected_at + _SECONDS_ALONE:
            raise_if_cancelled()
            if self.has_no_more_work.wait(0.05):
                return
        if number > 0 and (number >= self.busy_files or self.has_no_more_work.is_set()):
            return
        try:
            if not any(_Worker(self, number).run_to_the_end() for _ in range(_MOST_RESTARTS)):
                self.run.is_complete = False
        finally:
            self.has_no_more_work.set()


class _Worker:
    """One pytest process."""

    def __init__(self, team: _Team, number: int) -> None:
        self._team, self._number = team, number
        self._sandbox = team.environment.sandbox
        self._folder = self._sandbox.new_folder()
        self._current, self._since = WHOLE_SUITE, time.monotonic()
        self._has_collected = self._has_ended = False
        self._position = 0

    def run_to_the_end(self) -> bool:
        """Run the process, and return False if another one must go on where it stopped."""
        run = self._team.run
        sandbox = self._sandbox.with_variables(TFTOOL_PYTEST_ORDERS=str(self._write_orders()))
        with sandbox.start(self._command(), cwd=self._team.environment.folder) as child:
            done = child.finish(math.inf, stop_with=signal.SIGABRT, give_up=self._must_stop)
        self._read_journal()
        if self._has_ended or (self._number > 0 and not self._has_collected):
            return True
        if time.monotonic() > self._team.deadline:
            run.is_complete, run.has_used_its_budget = False, True
            return True
        is_first_failure = self._current not in run.tried
        run.tried[self._current] = self._abrupt_end(done)
        if self._current == WHOLE_SUITE or not is_first_failure:
            run.is_complete = False
            return True
        return False

    def _write_orders(self) -> Path:
        choice = self._team.choice
        (self._folder / "journal").touch()
        orders = {
            **vars(choice),
            "share": (choice.share.start, choice.share.step) if choice.share else (0, 1),
            "done": list(self._team.run.tried),
            "journal": str(self._folder / "journal"),
            "claims": str(self._team.claims),
            "worker": str(self._number),
        }
        (self._folder / "orders").write_text(json.dumps(orders))
        return self._folder / "orders"

    def _command(self) -> list[str | Path]:
        suite, venv = self._team.environment.suite, self._sandbox.venv
        own_options = [*suite.settings.get("addopts", "").split(), *suite.config.args]
        options = [f"--rootdir={self._team.environment.folder}", "--tb=short", "--color=no"]
        options += [f"--basetemp={self._folder / 'tmp'}", *suite.options, *suite.config.args]
        options += [word for name in suite.disabled_plugins for word in ("-p", f"no:{name}")]
        # The workers divide the tests themselves, and nobody would see the coverage.
        if any(each.startswith(("-n", "--numprocesses", "--dist")) for each in own_options):
            options += ["-n0", "--dist=no"] if "pytest-xdist" in venv.distributions else []
        if any(each.startswith("--cov") for each in own_options):
            options += ["--no-cov"] if "pytest-cov" in venv.distributions else []
        return [venv.python, "-m", "pytest", "-p", "_tftool_pytest", *suite.paths, *options]

    def _must_stop(self) -> bool:
        self._read_journal()
        now, team = time.monotonic(), self._team
        if self._has_ended:
            return now > self._since + _SECONDS_TO_EXIT
        is_too_late = self._number > 0 and team.has_no_more_work.is_set()
        if is_too_late and not self._has_collected:
            return True
        # Starting pytest and importing a file are not tests, so a short --timeout spares them.
        limit = self._sandbox.timeout if self._has_collected else max(self._sandbox.timeout, 60)
        return now > team.deadline or now > self._since + limit

    def _read_journal(self) -> None:
        with (self._folder / "journal").open("rb") as journal:
            journal.seek(self._position)
            whole_lines = journal.read().rpartition(b"\n")[0]
        if whole_lines:
            self._position += len(whole_lines) + 1
            for line in whole_lines.split(b"\n"):
                self._note(**json.loads(line))
            self._since = time.monotonic()
            self._team.advance(len(self._team.run.tried), self._team.run.collected)

    def _note(self, event: str, id: str = "", **fields: Any) -> None:
        team, run = self._team, self._team.run
        if event == "start":
            self._current = id
        elif event == "outcome":
            tried = Tried(Status(fields.pop("status")), **fields)
            run.tried.setdefault(id if id not in ("", ".") else WHOLE_SUITE, tried)
        elif event == "collected":
            self._has_collected, self._current = True, WHOLE_SUITE
            if run.collected is None:
                run.collected, run.files = fields["tests"], fields["files"]
                team.busy_files, team.collected_at = fields["busy_files"], time.monotonic()
        else:
            self._has_ended = True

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
    start = output.find("Fatal Python error: ")
    return last_lines(output) if start < 0 else "\n".join(output[start:].split("\n")[:20])
