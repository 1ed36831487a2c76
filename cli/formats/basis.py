"""What a verdict rests on. All of it is read from the report, so a merged or a stored one works."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tftool.migrations import records_of
from tftool.results import Report, Result, Status
from tftool.text import plural, some

_TESTS = {"tests.own": "test", "smoke.test": "smoke test"}
_COMPARISONS = {"diff.api": "API checked", "tests.previous": "its tests were run on this release"}


@dataclass(frozen=True)
class MatrixCell:
    """What was done with one wheel on one Python."""

    wheel: str
    python: str
    imports: bool
    results: list[Result]

    @property
    def label(self) -> str:
        """The gravest finding, or else how far the wheel was tried. Only tests earn a `pass`."""
        statuses = {each.status for each in self.results}
        for status in (Status.FAIL, Status.WARN, Status.WAIVED):
            if status in statuses:
                return status.value
        if any(_passed_tests(self.results)):
            return "pass"
        return "import only" if self.imports else "skip"

    @property
    def text(self) -> str:
        """What worked there, and which checks found something. Otherwise, why nothing counts."""
        found = (r.id for r in self.results if r.status not in (Status.PASS, Status.SKIP))
        checks = some(list(dict.fromkeys(found)))
        parts = ["imported"] if self.imports else []
        parts += [*_passed_tests(self.results), *_replayed(self.results)]
        parts += [f"findings of {checks}"] if checks else []
        skips = (each for each in self.results if each.status is Status.SKIP)
        return "; ".join(parts) or next((each.message for each in skips), "")


def matrix(report: Report) -> list[MatrixCell]:
    """Return a cell for each wheel and Python on which something ran, the oldest Python first."""
    by_place: dict[tuple[str, str], list[Result]] = {}
    for each in report.results:
        if each.artifact and each.python:
            by_place.setdefault((each.artifact, each.python), []).append(each)
    smoked = {(each.file, each.python) for each in records_of(report) if each.imports}

    def imports(place: tuple[str, str]) -> bool:
        passes = [each for each in by_place[place] if each.status is Status.PASS]
        # The record also holds for a wheel that has nothing to import.
        in_smoke = place in smoked and any(each.id == "smoke.import" for each in passes)
        return in_smoke or any(each.id == "claims.python" and each.count for each in passes)

    places = sorted(by_place, key=lambda place: (place[0], _in_order(place[1])))
    return [MatrixCell(*place, imports(place), by_place[place]) for place in places]


def sentences(report: Report) -> list[str]:
    """Say what was seen of the release itself, and then how it was compared with the last one."""
    seen = [*_audited(report), *_imported(report), *_passed_tests(report.results, report)]
    passed = {each.id for each in report.results if each.status is Status.PASS}
    compared = [words for id, words in _COMPARISONS.items() if id in passed]
    compared += _replayed(report.results)
    text = "; ".join(seen)
    lines = [f"{text[0].upper()}{text[1:]}."] if text else []
    previous = dict.fromkeys((a.name, a.version) for run in report.runs for a in run.previous)
    if previous and compared:
        is_one_project = len({each.name for each in report.artifacts}) == 1
        names = [version if is_one_project else f"{name} {version}" for name, version in previous]
        lines.append(f"Compared with {some(names)}: {'; '.join(compared)}.")
    return lines


def _audited(report: Report) -> Iterator[str]:
    if files := {each.file for each in records_of(report) if each.stage == "audit"}:
        yield f"{plural(len(files), 'file')} audited"


def _imported(report: Report) -> Iterator[str]:
    if cells := [each for each in matrix(report) if each.imports]:
        wheels = {each.file for each in report.artifacts if each.file.lower().endswith(".whl")}
        count = len({each.wheel for each in cells})
        which = f"{count} of {len(wheels)} wheels " if len(wheels) > 1 else ""
        yield f"{which}imported on Python {_ranges(each.python for each in cells)}"


def _passed_tests(results: Sequence[Result], report: Report | None = None) -> Iterator[str]:
    """Count each test once, and as passed only if it passed wherever it ran."""
    projects = {each.file: each.name for each in report.artifacts} if report else {}
    for id, noun in _TESTS.items():
        ran = [each for each in results if each.id == id and each.status is not Status.SKIP]
        tests = {(projects.get(each.artifact or ""), each.subject) for each in ran}
        passed = tests - {
            (projects.get(each.artifact or ""), each.subject)
            for each in ran
            if each.status is not Status.PASS
        }
        if passed:
            share = "" if passed == tests else f"{len(passed):,} of "
            pythons = _ranges(each.python for each in ran if each.python) if report else ""
            yield f"{share}{plural(len(tests), noun)} passed{pythons and f' on {pythons}'}"


def _replayed(results: Sequence[Result]) -> Iterator[str]:
    sums = [each for each in results if each.id == "replay.calls" and each.total]
    if reached := sum(each.count or 0 for each in sums if each.status is Status.PASS):
        total = sum(each.total or 0 for each in sums)
        yield f"{reached:,} of {plural(total, 'changed function')} replayed"


def _in_order(python: str) -> tuple[bool, int, str]:
    return not re.fullmatch(r"3\.\d+", python), len(python), python


def _ranges(pythons: Iterable[str]) -> str:
    """List Pythons, with three or more in a row as "3.9 to 3.11"."""
    runs: list[list[str]] = []
    for python in sorted(set(pythons), key=_in_order):
        minor = re.fullmatch(r"3\.(\d+)", python)
        if minor and runs and runs[-1][-1] == f"3.{int(minor[1]) - 1}":
            runs[-1].append(python)
        else:
            runs.append([python])
    return ", ".join(f"{run[0]} to {run[-1]}" if run[2:] else ", ".join(run) for run in runs)
