"""Running `.bats` files in one bats process, and turning what happened into results."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tftool.results import Result, Status
from tftool.smoke.bats.line_ends import readable_by_bash
from tftool.smoke.bats.transcript import Case, Transcript
from tftool.smoke.bats.watchdog import Watchdog
from tftool.smoke.checks import NEVER_SEEN, SUITE, TEST
from tftool.smoke.probes.causes import python_failure
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.system.bash import command_for_bash, for_bash
from tftool.system.processes import signal_name
from tftool.text import last_lines, plural, shorten, some

_UNREADABLE = ("bats-gather-tests", "source")


@dataclass(frozen=True)
class JobResults:
    """What one job found."""

    tests: list[Result]
    file_problems: list[Result] = field(default_factory=list)
    """What went wrong outside any test, such as a failed hook."""

    @property
    def any_ran(self) -> bool:
        """Whether the job says anything about the wheel."""
        has_test = any(result.status is not Status.SKIP for result in self.tests)
        return has_test or any(result.status is Status.FAIL for result in self.file_problems)

    def did_run(self, title: str) -> bool:
        """Return whether a test ran. If its title was expanded, the job as a whole answers."""
        own = [result for result in self.tests if result.subject == title]
        return any(result.status is not Status.SKIP for result in own) if own else self.any_ran


def run_bats(
    bats: Path,
    expected: Mapping[Path, Sequence[str]],
    filters: Sequence[str],
    sandbox: Sandbox,
    *,
    cwd: Path | None = None,
) -> JobResults:
    """Run the files in `expected`, which also gives the titles that each is known to hold."""
    folder = sandbox.new_folder()
    readable = readable_by_bash(list(expected), folder / "mirror")
    files = dict(zip(map(for_bash, readable), expected.values(), strict=True))
    transcript = Transcript(list(files))
    flags = ["--formatter", "cat", "--timing", "--print-output-on-failure"]
    flags += ["--tempdir", for_bash(folder / "bats"), *filters]
    with (
        _keeping_loader_variables(sandbox, folder).start(
            [*command_for_bash(bats), *flags, *files], cwd=cwd
        ) as child,
        Watchdog(child, transcript, folder / "bats", sandbox.timeout) as watchdog,
    ):
        for chunk in child.output():
            transcript.feed(chunk)
            watchdog.look()
        transcript.feed(b"\n")
        status = child.wait()

    def detail(case: Case) -> str:
        return _abridge(str(case.output).replace(for_bash(folder / "mirror"), ""))

    tests = [_test_result(case, detail(case)) for case in transcript.tests.values()]
    problems = [_hook_result(case, detail(case)) for case in transcript.hooks]
    # bats says nothing of the tests behind a failed hook, or behind an `exit` in the file.
    if transcript.hooks and len(transcript.tests) != transcript.planned:
        tests += _tests_behind_a_hook(transcript, files)
    else:
        problems += _tests_never_seen(transcript, files)
    if not any(result.status is Status.FAIL for result in (*tests, *problems)):
        problems += _unexplained_trouble(transcript, status)
    return JobResults(tests, problems)


def _keeping_loader_variables(sandbox: Sandbox, folder: Path) -> Sandbox:
    """macOS takes `DYLD_*` from its own `env` and `bash`. So each bash sets them again."""
    kept = {name: value for name, value in sandbox.env.items() if name.startswith("DYLD_")}
    if not kept:
        return sandbox
    lines = [f"export {name}={shlex.quote(value)}" for name, value in kept.items()]
    lines += [f". {shlex.quote(own)}"] if (own := sandbox.env.get("BASH_ENV")) else []
    (folder / "variables.bash").write_bytes(os.fsencode("\n".join(lines)))
    return sandbox.with_variables(BASH_ENV=for_bash(folder / "variables.bash"))


def _abridge(output: str) -> str:
    """Keep the first lines, where bats names the failed line, and the last, with the cause."""
    *head, rest = output.split("\n", 3)
    return "\n".join([*head, last_lines(rest, 60)]).strip()


def _cause(case: Case, detail: str) -> str:
    if case.message:
        return case.message
    if case.status is None:
        return "The test's shell ended without giving a result."
    if failure := python_failure(str(case.output)):
        return failure
    command = re.search(r"^  (`.*' failed(?: with status (\d+))?.*)", detail, re.MULTILINE)
    if command and 128 < int(command[2] or 0) < 160:
        return f"Killed by {signal_name(int(command[2]) - 128)}: {shorten(command[1])}"
    return shorten(command[1]) if command else "The test failed."


def _test_result(case: Case, detail: str) -> Result:
    if case.status in (Status.PASS, Status.SKIP):
        return TEST.result(case.status, case.title, case.message, seconds=case.seconds)
    cause = _cause(case, detail)
    hint = "If it only needs longer, raise --timeout." if cause.startswith("Timed out") else ""
    return TEST.found(case.title, cause, hint=hint, detail=detail, seconds=case.seconds)


def _hook_result(case: Case, detail: str) -> Result:
    name = Path(case.file).name
    if case.title in _UNREADABLE:
        errors = re.findall(r"line \d+: .*", detail)
        message = f"bats cannot load the file: {shorten(errors[0]) if errors else 'see below'}"
        return SUITE.found(name, message, detail=detail)
    message = f"{case.title} failed: {_cause(case, detail)}"
    return SUITE.found(f"{name}: {case.title}", message, detail=detail)


def _tests_behind_a_hook(
    transcript: Transcript, files: Mapping[str, Sequence[str]]
) -> Iterator[Result]:
    for file, titles in files.items():
        message = f"Did not run, because {Path(file).name} failed before it."
        for title in titles[len(transcript.titles_in(file)) :]:
            yield TEST.found(title, message, hint="Correct the file or the hook that failed.")


def _tests_never_seen(
    transcript: Transcript, files: Mapping[str, Sequence[str]]
) -> Iterator[Result]:
    for file, titles in files.items():
        if len(started := transcript.titles_in(file)) < len(titles):
            absent = some([repr(title) for title in titles if title not in started])
            message = f"bats never saw {absent or 'some of its tests'}."
            hint = "Call `skip` in setup_file, instead of leaving the file early."
            yield SUITE.found(Path(file).name, message, {NEVER_SEEN: True}, hint=hint)


def _unexplained_trouble(transcript: Transcript, status: int) -> Iterator[Result]:
    """Compare bats' stream with its plan and its exit status. Neither is enough alone."""
    count = len(transcript.tests)
    if transcript.planned is None:
        message = "bats could not start the tests."
    elif count != transcript.planned:
        message = f"bats ran {count} of {plural(transcript.planned, 'test')}."
    elif status and not transcript.miscounted:
        message = f"bats exited with status {status}, although no test failed."
    else:
        return
    detail = last_lines(str(transcript.loose_output))
    yield SUITE.found(Path(transcript.file).name, message, detail=detail)
