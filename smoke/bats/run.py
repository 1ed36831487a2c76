"""Running `.bats` files in one bats process, and turning what happened into results."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tftool.results import Result, Status
from tftool.smoke.bats.line_ends import mirror_if_needed
from tftool.smoke.bats.transcript import Case, Transcript
from tftool.smoke.bats.watchdog import Watchdog
from tftool.smoke.causes import python_failure, signal_name
from tftool.smoke.sandbox import Sandbox
from tftool.text import last_lines, plural, shorten, some

_UNREADABLE = ("bats-gather-tests", "source")


def run_bats(
    bats: Path, expected: Mapping[Path, Sequence[str]], filters: Sequence[str], sandbox: Sandbox
) -> list[Result]:
    """Run the files in `expected`, which also gives the titles that each is known to hold."""
    folder = sandbox.new_folder()
    root = mirror_if_needed(expected, folder / "mirror")
    files = {str(root / path.relative_to("/")): titles for path, titles in expected.items()}
    transcript = Transcript(list(files))
    flags = ["--formatter", "cat", "--timing", "--print-output-on-failure"]
    with (
        sandbox.start([bats, *flags, "--tempdir", folder / "bats", *filters, *files]) as child,
        Watchdog(child, transcript, folder / "bats", sandbox.timeout) as watchdog,
    ):
        for chunk in child.output():
            transcript.feed(chunk)
            watchdog.look()
        transcript.feed(b"\n")
        status = child.wait()

    def detail(case: Case) -> str:
        text = str(case.output)
        if root != Path("/"):
            text = text.replace(str(root), "")
        return _abridge(text)

    results = [_test_result(case, detail(case)) for case in transcript.tests.values()]
    results += [_hook_result(case, detail(case)) for case in transcript.hooks]
    results += _tests_not_run(transcript, files)
    if not any(result.status is Status.FAIL for result in results):
        results += _unexplained_trouble(transcript, status)
    return results


def title_pattern(titles: Sequence[str]) -> str:
    """A `--filter` for exactly these titles."""
    escaped = [re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", title) for title in titles]
    return f"^{escaped[0]}$" if len(escaped) == 1 else f"^({'|'.join(escaped)})$"


def _abridge(output: str) -> str:
    """Bats names the failed line first, and the cause tends to come last."""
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
        return Result("smoke.test", case.title, case.status, case.message, seconds=case.seconds)
    cause = _cause(case, detail)
    hint = "If it only needs longer, raise --timeout." if cause.startswith("Timed out") else ""
    return Result("smoke.test", case.title, Status.FAIL, cause, hint, detail, seconds=case.seconds)


def _hook_result(case: Case, detail: str) -> Result:
    name = Path(case.file).name
    if case.title in _UNREADABLE:
        errors = re.findall(r"line \d+: .*", detail)
        message = f"bats cannot load the file: {shorten(errors[0]) if errors else 'see below'}"
        return Result("smoke.suite", name, Status.FAIL, message, detail=detail)
    message = f"{case.title} failed: {_cause(case, detail)}"
    return Result("smoke.suite", f"{name}: {case.title}", Status.FAIL, message, detail=detail)


def _tests_not_run(transcript: Transcript, files: Mapping[str, Sequence[str]]) -> Iterator[Result]:
    """Bats says nothing of the tests behind a failed hook, or behind an `exit` in the file."""
    for file, titles in files.items():
        name = Path(file).name
        started = [case.title for case in transcript.tests.values() if case.file == file]
        if transcript.hooks and len(transcript.tests) != transcript.planned:
            for title in titles[len(started) :]:
                message = f"Did not run, because {name} failed before it."
                yield Result("smoke.test", title, Status.FAIL, message)
        elif len(started) < len(titles):
            absent = some([repr(title) for title in titles if title not in started])
            message = f"bats never saw {absent or 'some of its tests'}."
            hint = "Call `skip` in setup_file, instead of leaving the file early."
            yield Result("smoke.suite", name, Status.WARN, message, hint)


def _unexplained_trouble(transcript: Transcript, status: int) -> Iterator[Result]:
    """Neither the stream nor the exit status is enough by itself."""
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
    yield Result("smoke.suite", Path(transcript.file).name, Status.FAIL, message, detail=detail)
