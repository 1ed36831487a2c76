"""The source file and the line that a finding is about."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from tftool.git import Git
from tftool.outcome import Outcome
from tftool.results import Result, Status
from tftool.system.paths import relative_path
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.targets import Release

# A frame as Python prints it, and then as pytest does.
_FRAME = re.compile(r'(?m)^E? *File "([^"]+)", line (\d+)|^\S*site-packages[/\\](\S+\.py):(\d+): ')
_BATS_FRAME = re.compile(r"in test file (.+?), line (\d+)")
_OF_OWN_TESTS = "tests.own"


def with_places(outcome: Outcome, release: Release) -> Outcome:
    """Give each finding its file and line. If the checkout has the file, give its path there."""
    wheels = {wheel.path.name: wheel for wheel in release.wheels}

    @cache
    def checkout_files(artifact: str) -> dict[str, list[str]]:
        folder = release.target.source_of(wheels[artifact])
        listed = Git(folder).maybe("ls-files", "-z").split("\0") if folder else []
        by_name: dict[str, list[str]] = {}
        for path in sorted(listed, key=len):
            by_name.setdefault(os.path.basename(path), []).append(path)
        return by_name

    def in_checkout(file: str, wheel: Wheel) -> str:
        if not (folder := release.target.source_of(wheel)):
            return file
        tracked = checkout_files(wheel.path.name).get(os.path.basename(file), [])
        paths = [f"src/{file}", file, *(each for each in tracked if each.endswith(f"/{file}"))]
        found = next((folder / each for each in paths if os.path.isfile(folder / each)), None)
        return relative_path(found) if found else file

    def placed(result: Result) -> Result:
        wheel = wheels.get(result.artifact or "")
        if not wheel or (result.status not in (Status.FAIL, Status.WARN) and not result.file):
            return result
        file, line = next(_places(result, wheel), ("", None))
        return replace(result, file=in_checkout(file, wheel), line=line) if file else result

    return replace(outcome, results=tuple(map(placed, outcome.results)))


def frames_of(result: Result) -> list[tuple[str, int]]:
    """Return the file and the line of each frame in a finding's output, the innermost last."""
    frames = _FRAME.findall(result.detail)
    return [((each[0] or each[2]).replace("\\", "/"), int(each[1] or each[3])) for each in frames]


def _places(result: Result, wheel: Wheel) -> Iterator[tuple[str, int | None]]:
    """Yield the places that a finding shows, the most telling first."""
    if result.file:
        yield result.file, result.line
    yield from (each for each in reversed(frames_of(result)) if each[0] in wheel.installed_paths)
    if result.id == _OF_OWN_TESTS and (file := result.subject.partition("::")[0]).endswith(".py"):
        lines = re.findall(rf"(?m)^{re.escape(file)}:(\d+):", result.detail)
        yield file, int(lines[-1]) if lines else None
    for file, line in _BATS_FRAME.findall(result.detail):
        if os.path.isfile(file):
            yield relative_path(file), int(line)
    if result.subject in wheel.installed_paths:
        line = re.search(r"\b[io]n line (\d+)", result.message)
        yield result.subject, int(line[1]) if line else None
