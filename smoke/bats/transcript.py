"""Following bats' extended TAP stream, in which a test's own output on fd 3 may be mixed."""

import re
import time
from dataclasses import dataclass, field

from tftool.process import Tail
from tftool.results import Status

_LONGEST_LINE = 4096
_PLAN = re.compile(r"1\.\.(\d{1,9})")
_BEGIN = re.compile(r"begin (\d{1,9}) (.*)")
_END = re.compile(r"(?P<failed>not )?ok (?P<number>\d{1,9}) (?P<rest>.* in \d{1,12}ms( # .*)?)$")
_AFTER_TITLE = re.compile(r" in (?P<ms>\d{1,12})ms( # (?P<kind>skip|timeout) ?(?P<why>.*))?$")
_HOOK_FAILED = re.compile(
    r"not ok \d+ (?:(setup_file|teardown_file|source|unknown internal) failed"
    r"|(setup_suite|teardown_suite|bats-gather-tests))$"
)


@dataclass
class Case:
    """A test, or a hook such as `setup_file` that failed. It has no status while it runs."""

    title: str
    file: str
    status: Status | None = None
    message: str = ""
    seconds: float = 0.0
    output: Tail = field(default_factory=Tail)


class Transcript:
    """What bats has reported so far."""

    def __init__(self, files: list[str]) -> None:
        self.planned: int | None = None
        self.tests: dict[int, Case] = {}
        self.hooks: list[Case] = []
        self.file = files[0]
        self.began = False
        """Whether bats has got past `setup_suite`, to the first file."""
        self.latest: Case | None = None
        self.loose_output = Tail()
        self.miscounted = False
        """Whether output on fd 3 confused bats' count of results, for which it fails the run."""
        self.last_event = time.monotonic()
        self._files = files
        self._unfinished_line = b""

    @property
    def running(self) -> Case | None:
        return self.latest if self.latest and self.latest.status is None else None

    def titles_in(self, file: str) -> list[str]:
        """Return the titles of the tests of one file that have started."""
        return [case.title for case in self.tests.values() if case.file == file]

    def feed(self, chunk: bytes) -> None:
        """Take in the next chunk of bats' output."""
        *lines, rest = (self._unfinished_line + chunk).split(b"\n")
        self._unfinished_line = rest[-_LONGEST_LINE:]
        for raw in lines:
            line = raw[-_LONGEST_LINE:].decode(errors="replace")
            # Bats quotes a failed test's output, which must not be taken for events.
            is_quoted = raw.startswith(b"#") and not self.running
            if not is_quoted and self._take_event(line):
                self.last_event = time.monotonic()
            elif line.startswith("# bats warning: Executed "):
                self.miscounted = True
            elif not line.startswith("# tags: "):
                is_wanted = self.latest and self.latest.status in (None, Status.FAIL)
                output = self.latest.output if self.latest and is_wanted else self.loose_output
                output.add(re.sub(r"^# ?", "", line).encode() + b"\n")

    def _take_event(self, line: str) -> bool:
        if self.planned is None and (plan := _PLAN.fullmatch(line)):
            self.planned = int(plan[1])
        elif line.startswith("suite ") and line[6:] in self._files:
            self.file, self.began = line[6:], True
        elif (end := _END.search(line)) and int(end["number"]) in self.tests:
            self._end(self.tests[int(end["number"])], end)
        elif (begin := _BEGIN.search(line)) and self._may_begin(int(begin[1]), begin.start()):
            self.latest = self.tests[int(begin[1])] = Case(begin[2], self.file)
        elif (hook := _HOOK_FAILED.search(line)) and not self.running:
            self.latest = Case(hook[1] or hook[2], self.file, Status.FAIL)
            self.hooks.append(self.latest)
        else:
            return False
        return True

    def _may_begin(self, number: int, column: int) -> bool:
        """Return whether a `begin` line is real. A retry may repeat an unfinished test's number."""
        earlier = self.tests.get(number)
        is_open = 0 < number <= (self.planned or 0) and not (earlier and earlier.status)
        return is_open and (column == 0 or not self.running)

    def _end(self, case: Case, line: re.Match[str]) -> None:
        # The title and the reason for a skip may both look like the rest of the line.
        ending = _AFTER_TITLE.search(line["rest"].removeprefix(case.title))
        if not ending:
            return
        self.latest, case.seconds = case, int(ending["ms"]) / 1000
        if case.status is Status.FAIL:
            return
        if line["failed"]:
            case.status = Status.FAIL
            case.message = f"Timed out {ending['why']}" if ending["kind"] == "timeout" else ""
        elif ending["kind"] == "skip":
            case.status, case.message = Status.SKIP, ending["why"] or "The test gives no reason."
        else:
            case.status = Status.PASS
