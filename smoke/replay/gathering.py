"""Gathering the real calls that the tests and the examples make."""

import ast
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path

import msgspec
from msgspec import structs

from tftool.config import ModulesConfig
from tftool.results import Status
from tftool.smoke.replay.cases import CaseStep, ReplayCase, Replayer, public_modules
from tftool.smoke.replay.instrumenting import first_line, instrument
from tftool.smoke.replay.known import CallParameter
from tftool.smoke.replay.ordering import RecordingOrder
from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.smoke.testing.budget import Budget
from tftool.smoke.testing.environment import SuiteEnvironment
from tftool.smoke.testing.pytest_run import Choice, PytestRun, run_pytest
from tftool.wheels.source.text import parse_module, read_source

_NEW_NAME = re.compile(r"(Name|Import|ModuleNotFound|Attribute)Error|fixture .* not found")
_MOST_SEEDS, _SECONDS_FOR_A_TEST = 4000, 10


class _Record(msgspec.Struct):
    """A line of the recorder's journal: a program, a function's parameters, or a failure."""

    test: str = ""
    steps: list[CaseStep] = []
    values: list[str] = []
    subject: str = ""
    parameters: list[CallParameter] = []
    failed_line: int = 0


@dataclass
class Recording:
    """What some tests or examples did on one release."""

    cases: list[tuple[str, ReplayCase]] = field(default_factory=list)
    """Each with the id of its test."""
    values: dict[ReplayCase, list[str]] = field(default_factory=dict)
    """What each step gave."""
    parameters: dict[str, list[CallParameter]] = field(default_factory=dict)
    failures: set[tuple[str, int]] = field(default_factory=set)
    """The test and the line of each statement that failed. A whole test has line 0."""
    finished_tests: set[str] = field(default_factory=set)
    has_run_edited_tests: bool = True
    problem: str = ""
    """Why pytest ran no test at all."""
    is_complete: bool = True

    def tests_cured_in(self, later: "Recording") -> set[str]:
        """Return the tests with a statement that failed here, and passed on a later release.

        A statement that fails on both may do so only because it was rewritten.
        """
        return {test for test, _ in self.failures - later.failures} & later.finished_tests


def record_suite(
    environment: SuiteEnvironment,
    order: RecordingOrder,
    config: ModulesConfig,
    budget: Budget,
    choice: Choice,
) -> Recording:
    """Rewrite the copy of a suite, and run it."""
    sandbox, code = environment.sandbox, environment.suite.code
    sources = {environment.folder / f: text for f, text in code.items() if f not in choice.left_out}
    dependent = environment.suite.wheel
    # A dependent's tests call its own modules, and those call the wheel.
    callers = dependent.modules if dependent.name != sandbox.wheel.name else {}
    for module in (each for each in callers.values() if not each.is_extension):
        sources[sandbox.venv.site_packages / module.path] = read_source(dependent, module.path)
    folder, start = _start_recording(sandbox, config, callers, order.edited), first_line(sandbox)
    for path, source in sources.items():
        if path.is_file() and (tree := parse_module(source)):
            path.unlink()  # it may be a link to an installed file
            path.write_text(instrument(tree, start), encoding="utf-8")
    sandbox = replace(sandbox.with_variables(PYTHONHASHSEED="1"), timeout=_SECONDS_FOR_A_TEST)
    runs = _run(replace(environment, sandbox=sandbox), replace(choice, ranks=order.ranks), budget)
    recording = _read(folder)
    statuses = {id: each.status for run in runs for id, each in run.tried.items()}
    recording.finished_tests = {id for id, status in statuses.items() if status is Status.PASS}
    # A test that only uses a new name asks for no change in the old ones.
    failed = (id for id, each in runs[-1].tried.items() if not _NEW_NAME.search(each.cause))
    recording.failures |= {(id, 0) for id in failed if statuses[id] is Status.FAIL}
    recording.is_complete = not any(each.has_used_its_budget for each in runs)
    missed = {_function_of(id) for run in runs for id in run.order or () if id not in statuses}
    missed.update(*order.left_out.values())
    if runs[-1].order is None:
        missed = set(order.edited)
    recording.has_run_edited_tests = missed.isdisjoint(order.edited)
    if not (recording.cases or recording.finished_tests):
        causes = (each.cause for each in runs[-1].tried.values() if each.status is Status.FAIL)
        recording.problem = next(causes, "" if statuses else "pytest ran none.")
    return recording


def _function_of(id: str) -> str:
    return id.partition("[")[0].rpartition(":")[2]


def record_examples(
    examples: Sequence[ReplayCase], release: Replayer, config: ModulesConfig, budget: Budget
) -> Recording:
    """Run examples under confinement."""
    folder, start = _start_recording(release.sandbox, config), ("", first_line(release.sandbox))
    questions = [
        (case.steps[0].subject, (start, *(("", instrument(ast.parse(s.code))) for s in case.steps)))
        for case in examples
    ]
    release.ask("recording", questions, budget.left)
    return replace(_read(folder), failures=set(), is_complete=bool(budget.left))


def _run(environment: SuiteEnvironment, choice: Choice, budget: Budget) -> list[PytestRun]:
    """Run pytest once or twice.

    Plug-ins such as linters and coverage take long, or keep an old suite from starting. So only
    the files that fail without the plug-ins and the project's options get a run with them.
    """

    def run(sandbox: Sandbox, choice: Choice, *arguments: str) -> PytestRun:
        suite = environment.suite
        arguments = (*suite.config.args, "--assert=plain", "--maxfail=0", "-Wignore", *arguments)
        suite = replace(suite, config=structs.replace(suite.config, args=arguments))
        choice = replace(choice, keeps_time_for_failures=False)
        return run_pytest(replace(environment, suite=suite, sandbox=sandbox), choice, budget)

    bare = environment.sandbox.with_variables(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    runs = [run(bare, choice, "-o", "addopts=", "-o", "required_plugins=", "-o", "filterwarnings=")]
    unsettled = [id for id, each in runs[0].tried.items() if each.status is Status.FAIL]
    if unsettled and budget.left:
        files = sorted({id.partition("::")[0] for id in unsettled} & runs[0].files.keys())
        are_tests = all(runs[0].tried[id].is_test for id in unsettled)
        again = replace(choice, only=unsettled) if are_tests else replace(choice, select=files)
        runs.append(run(environment.sandbox, again))
    return runs


def seeds_of(
    recordings: Sequence[Recording],
    asking_tests: Collection[str],
    removed_tests: Collection[str] = (),
) -> list[ReplayCase]:
    """Return each case once. If there are too many, every test function gets the same share."""
    by_function: dict[str, list[ReplayCase]] = defaultdict(list)
    asked = {case for test, case in recordings[0].cases if test in asking_tests}
    for test, case in sorted(chain(*(r.cases for r in recordings)), key=lambda each: each[0]):
        by_function[test.partition("[")[0]].append(case)
    in_turn = filter(None, chain.from_iterable(zip_longest(*map(_spread, by_function.values()))))
    seeds = sorted(dict.fromkeys(in_turn), key=lambda case: case not in asked)[:_MOST_SEEDS]
    pairs = chain.from_iterable(each.cases for each in recordings)
    kept = {case for test, case in pairs if _function_of(test) not in removed_tests}
    return [replace(e, is_asked_for=e in asked, is_of_a_removed_test=e not in kept) for e in seeds]


def _spread(cases: list[ReplayCase]) -> Iterator[ReplayCase]:
    """Yield the cases in an order in which the first few come from all over the list."""
    return chain.from_iterable(cases[start::16] for start in (0, 8, 4, 12, *range(16)))


def _start_recording(
    sandbox: Sandbox, config: ModulesConfig, callers: Iterable[str] = (), edited: Iterable[str] = ()
) -> Path:
    folder = sandbox.new_folder()
    orders = {
        "folder": str(folder),
        "public_modules": public_modules(sandbox.wheel, config),
        "sandbox": str(sandbox.root),
        "scratch": str(sandbox.venv.root.parent),
        "edited_tests": sorted(edited),
        "callers": sorted({name.partition(".")[0] for name in callers}),
    }
    (sandbox.guest / "recording.json").write_text(json.dumps(orders), encoding="utf-8")
    return folder


def _read(folder: Path) -> Recording:
    recording, decode = Recording(), msgspec.json.Decoder(_Record).decode
    for journal in folder.glob("*.calls"):
        # A process that was killed may have left half a line.
        for record in map(decode, journal.read_bytes().split(b"\n")[:-1]):
            if record.steps:
                case = ReplayCase(tuple(record.steps))
                recording.cases.append((record.test, case))
                recording.values[case] = record.values
            elif record.subject:
                recording.parameters[record.subject] = record.parameters
            else:
                recording.failures.add((record.test, record.failed_line))
    shutil.rmtree(folder)
    return recording
