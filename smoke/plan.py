"""Which suites apply to a wheel, and how their tests divide into jobs that can run side by side."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tftool.config import SmokeConfig
from tftool.errors import UsageError
from tftool.results import Result, Status
from tftool.smoke.anywheel import CHECKS, Check
from tftool.smoke.bats.source import Test, declared_tests, toothless_assertions
from tftool.smoke.selection import Selection
from tftool.text import suggest
from tftool.wheels.acquire.build import declared_name, is_built_from
from tftool.wheels.archive.wheel import Wheel

ANY_WHEEL, TENSORFLOW = BUILT_IN = ("any-wheel", "tensorflow")
PROJECT_SUITE = "tests/smoke"

_TENSORFLOW_NAMES = re.compile(
    r"(intel-)?(tensorflow|tf-nightly)(-(cpu|gpu|rocm|macos|intel|aarch64|aws|tpu|avx512))*"
)


@dataclass(frozen=True)
class Job:
    """A check of the any-wheel suite, or the files for one bats process."""

    suite: str
    files: dict[Path, list[Test]] = field(default_factory=dict)
    check: Check | None = None

    @property
    def built_in(self) -> bool:
        return self.suite in BUILT_IN

    @property
    def tests(self) -> list[Test]:
        if self.check:
            return [self.check.test]
        return [test for tests in self.files.values() for test in tests]


@dataclass(frozen=True)
class Plan:
    jobs: tuple[Job, ...]
    selection: Selection
    remarks: tuple[Result, ...]
    """What is wrong with the suites themselves, or was left out."""


def find_suites(config: SmokeConfig, home: Path) -> dict[str, list[Path]]:
    """The files of each suite that is named. A path counts from `home`."""
    suites = {}
    for suite in config.suites:
        path = _built_in_folder(suite) if suite in BUILT_IN else home / suite
        if suite != ANY_WHEEL and not path.exists():
            hint = "" if "/" in suite or "." in suite else suggest(suite, BUILT_IN)
            raise UsageError(f"The suite {suite} is not built in, and no such path exists.", hint)
        suites[suite] = _bats_files(path)
    return suites


def make_plan(wheel: Wheel, config: SmokeConfig, home: Path) -> Plan:
    selection = Selection(config.tags, config.filter)
    suites = find_suites(config, home) or _automatic_suites(wheel, home)
    jobs, remarks = [], []
    if suites.keys() & BUILT_IN:
        chosen = selection.choose([check.test for check in CHECKS], built_in=True)
        jobs += [Job(ANY_WHEEL, check=check) for check in CHECKS if check.test in chosen]
    else:
        message = "The suites that were named replace it."
        remarks.append(Result("smoke.suite", ANY_WHEEL, Status.SKIP, message))
    for suite, files in suites.items():
        jobs += _bats_jobs(suite, files, selection)
        if suite not in BUILT_IN:
            remarks += [result for file in files for result in toothless_assertions(file)]
            if not files:
                remarks.append(Result("smoke.suite", suite, Status.FAIL, "It has no .bats file."))
    if not config.suites and PROJECT_SUITE not in suites and _bats_files(home / PROJECT_SUITE):
        message = f"It tests {declared_name(home)}. Name it with --suite to run it on this wheel."
        remarks.append(Result("smoke.suite", PROJECT_SUITE, Status.SKIP, message))
    return Plan(tuple(jobs), selection, tuple(remarks))


def _automatic_suites(wheel: Wheel, home: Path) -> dict[str, list[Path]]:
    suites: dict[str, list[Path]] = {ANY_WHEEL: []}
    if _TENSORFLOW_NAMES.fullmatch(wheel.name) or "tensorflow/__init__.py" in wheel.installed_paths:
        suites[TENSORFLOW] = _bats_files(_built_in_folder(TENSORFLOW))
    if (files := _bats_files(home / PROJECT_SUITE)) and is_built_from(wheel.name, home):
        suites[PROJECT_SUITE] = files
    return suites


def _built_in_folder(name: str) -> Path:
    return Path(__file__).with_name("suites") / name


def _bats_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path.parent.resolve() / path.name]
    found = path.resolve().glob("[!.]*")
    return sorted(file for file in found if file.suffix.lower() == ".bats" and file.is_file())


def _bats_jobs(suite: str, files: list[Path], selection: Selection) -> Iterator[Job]:
    built_in = suite in BUILT_IN
    chosen = {file: selection.choose(declared_tests(file), built_in=built_in) for file in files}
    if files and files[0].with_name("setup_suite.bash").exists():
        yield Job(suite, chosen)  # it must run once, around all of them
    else:
        # Only bats can tell that a user's file generates no test that is chosen.
        yield from (Job(suite, {f: tests}) for f, tests in chosen.items() if tests or not built_in)
