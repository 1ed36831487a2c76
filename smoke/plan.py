"""Which suites apply to a wheel, and how their tests divide into jobs that can run side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tftool.config import SmokeConfig
from tftool.errors import UsageError, refuse_dangling_link
from tftool.results import Result
from tftool.smoke.anywheel.registry import AnyWheelTest, any_wheel_tests
from tftool.smoke.bats.selection import Selection
from tftool.smoke.bats.source import Test, assertions_that_cannot_fail, declared_tests
from tftool.smoke.built_in import ANY_WHEEL, OWN_SUITES, built_in_names, built_in_suites
from tftool.smoke.checks import SUITE
from tftool.text import some, suggest
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.projects.declared import name_in_any_file
from tftool.wheels.targets import Target

PROJECT_SUITE = "tests/smoke"


@dataclass(frozen=True)
class PlannedJob:
    """One test of the any-wheel suite, or the files for one bats process."""

    suite: str
    files: dict[Path, list[Test]] = field(default_factory=dict)
    any_wheel_test: AnyWheelTest | None = None

    @property
    def is_built_in(self) -> bool:
        return self.suite in built_in_names()

    @property
    def tests(self) -> list[Test]:
        if self.any_wheel_test:
            return [self.any_wheel_test.test]
        return [test for tests in self.files.values() for test in tests]

    @property
    def names(self) -> dict[str, str]:
        """Each test's title, by a name that is the same on every machine."""
        if self.any_wheel_test:
            return {f"{ANY_WHEEL}: {test.title}": test.title for test in self.tests}
        # A file that declares no test may still generate some.
        return {
            f"{file.name}: {title}": title
            for file, tests in self.files.items()
            for title in [test.title for test in tests] or ["*"]
        }


@dataclass(frozen=True)
class Plan:
    """The tests to run on one wheel."""

    jobs: tuple[PlannedJob, ...]
    selection: Selection
    preload: tuple[str, ...]
    """The modules that the built-in suites ask to have imported beforehand."""
    remarks: tuple[Result, ...]
    """What is wrong with the suites themselves, or was left out."""

    @property
    def has_tests_of_others(self) -> bool:
        """Whether any test is the user's or a plug-in's, and not tftool's own."""
        return any(not file.is_relative_to(OWN_SUITES) for job in self.jobs for file in job.files)


def named_suites(config: SmokeConfig, home: Path) -> dict[str, list[Path]]:
    """Return the files of each suite that the settings name. A path counts from `home`."""
    suites: dict[str, list[Path]] = {}
    for suite in config.suites:
        if suite == ANY_WHEEL:
            suites[suite] = []
        elif suite in built_in_suites():
            suites[suite] = _bats_files(built_in_suites()[suite].folder)
        elif (home / suite).exists():
            suites[suite] = _bats_files(home / suite)
        else:
            hint = "" if "/" in suite or "." in suite else suggest(suite, built_in_names())
            raise UsageError(f"The suite {suite} is not built in, and no such path exists.", hint)
    return suites


def make_plan(wheel: Wheel, config: SmokeConfig, target: Target) -> Plan:
    """Choose the suites for a wheel, and the tests in them."""
    selection = Selection(config.tags, config.filter)
    suites = named_suites(config, target.home) or _automatic_suites(wheel, target)
    jobs, remarks, preload = [], [], list[str]()
    if suites.keys() & built_in_names():
        jobs += _any_wheel_jobs(selection)
    else:
        remarks.append(SUITE.skipped(ANY_WHEEL, "The suites that were named replace it."))
    if config.cpu and not config.filter:  # it was asked for, whatever else was chosen
        jobs += [job for job in _any_wheel_jobs(Selection(("cpu",), None)) if job not in jobs]
    for suite, files in suites.items():
        jobs += _bats_jobs(suite, files, selection)
        if suite in built_in_suites():
            preload += built_in_suites()[suite].settings.preload
        elif suite != ANY_WHEEL:
            remarks += _problems_of(suite, files)
    chosen = {file for files in suites.values() for file in files}
    for suite in config.suites or [PROJECT_SUITE]:
        if suite not in built_in_names():
            remarks += _in_subfolders(suite, target.home, chosen)
    has_own_tests = bool(_bats_files(target.home / PROJECT_SUITE))
    if has_own_tests and not config.suites and PROJECT_SUITE not in suites:
        project = name_in_any_file(target.home)
        message = f"It tests {project}. Name it with --suite to run it on this wheel."
        remarks.append(SUITE.skipped(PROJECT_SUITE, message))
    return Plan(
        jobs=tuple(jobs), selection=selection, preload=tuple(preload), remarks=tuple(remarks)
    )


def _automatic_suites(wheel: Wheel, target: Target) -> dict[str, list[Path]]:
    suites: dict[str, list[Path]] = {ANY_WHEEL: []}
    for name, suite in built_in_suites().items():
        if suite.is_for(wheel):
            suites[name] = _bats_files(suite.folder)
    if (files := _bats_files(target.home / PROJECT_SUITE)) and target.owns(wheel):
        suites[PROJECT_SUITE] = files
    return suites


def _bats_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path.parent.resolve() / path.name]
    found = sorted(f for f in path.resolve().glob("[!.]*") if f.suffix.lower() == ".bats")
    for each in (path, *found):
        refuse_dangling_link(each)
    return [file for file in found if file.is_file()]


def _problems_of(suite: str, files: list[Path]) -> list[Result]:
    if not files:
        hint = "Put a .bats file in it. Subfolders are not searched."
        return [SUITE.found(suite, "It has no .bats file.", hint=hint)]
    return [result for file in files for result in assertions_that_cannot_fail(file)]


def _in_subfolders(suite: str, home: Path, chosen: set[Path]) -> list[Result]:
    """Say so if a suite's folder has test files further down, since those do not run."""
    folder = (home / suite).resolve()
    nested = [
        f.relative_to(folder).as_posix()
        for f in sorted(folder.glob("*/**/*.bats"))
        if f not in chosen
    ]
    message = f"Subfolders are not searched, so these did not run: {some(nested)}."
    return [SUITE.skipped(suite, message)] if nested else []


def _any_wheel_jobs(selection: Selection) -> list[PlannedJob]:
    chosen = selection.choose([each.test for each in any_wheel_tests()], is_built_in=True)
    return [PlannedJob(ANY_WHEEL, any_wheel_test=e) for e in any_wheel_tests() if e.test in chosen]


def _bats_jobs(suite: str, files: list[Path], selection: Selection) -> Iterator[PlannedJob]:
    is_built_in = suite in built_in_names()
    chosen = {f: selection.choose(declared_tests(f), is_built_in=is_built_in) for f in files}
    # A user's file may generate tests, so only bats can tell that none of them is chosen.
    chosen = {file: tests for file, tests in chosen.items() if tests or not is_built_in}
    if chosen and files[0].with_name("setup_suite.bash").exists():
        yield PlannedJob(suite, chosen)  # that hook must run once, around all the files
    else:
        yield from (PlannedJob(suite, {file: tests}) for file, tests in chosen.items())
