"""The Pythons that are on this machine, and having uv fetch one that is not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from uv import find_uv_bin

from tftool import process
from tftool.progress import Progress, step
from tftool.system import layout
from tftool.tasks import Memo
from tftool.wheels.envs.complaints import installer_complaint
from tftool.wheels.envs.interpreters import OLDEST, Interpreter, newest_first, probe_interpreter
from tftool.wheels.source.standard import NEWEST_MINOR

_FETCH_TIMEOUT = 300


class Pythons:
    """Finds the final releases of CPython by their minor version. Each is started only once."""

    def __init__(self, progress: Progress, *, may_fetch: bool = False) -> None:
        self._progress, self._may_fetch = progress, may_fetch
        self._found = Memo[int, Interpreter | None]()
        self.fetch_errors: dict[int, str] = {}

    @property
    def minors(self) -> range:
        """The minor versions that tftool can test, the oldest first."""
        return range(OLDEST[1], max([NEWEST_MINOR, *self._paths]) + 1)

    def find(self, minor: int) -> Interpreter | None:
        """Return Python 3.`minor`, or None if it is not here and cannot be fetched."""
        return self._found.get(minor, lambda: self._installed(minor) or self._fetch(minor))

    @cached_property
    def _paths(self) -> dict[int, list[Path]]:
        paths = defaultdict(list)
        for folder in _folders():
            for minor, path in layout.pythons_in(folder):
                paths[minor].append(path)
        return dict(paths)

    def _installed(self, minor: int) -> Interpreter | None:
        return _first_usable(self._paths.get(minor, []), minor)

    def _fetch(self, minor: int) -> Interpreter | None:
        if not self._may_fetch:
            return None
        with step(self._progress, f"Fetch Python 3.{minor}"):
            command = [find_uv_bin(), "python", "install", "--no-bin", f"cpython@3.{minor}"]
            done = process.run(command, timeout=_FETCH_TIMEOUT)
        if not done.ok:
            self.fetch_errors[minor] = installer_complaint(done.output)
        found = (each for folder in _folders_of_uv() for each in layout.pythons_in(folder))
        return _first_usable([path for its_minor, path in found if its_minor == minor], minor)


def _first_usable(paths: list[Path], minor: int) -> Interpreter | None:
    for found in filter(None, map(probe_interpreter, paths)):
        is_final = re.fullmatch(r"[\d.]+", found.markers["python_full_version"])
        if is_final and found.label == f"3.{minor}":
            return replace(found, request=found.label)
    return None


def _folders() -> Iterator[Path]:
    """Yield the folders that may hold a Python. PATH is last, since its shims start slowly."""
    yield from _folders_in(layout.pyenv_versions(), "3.*")
    yield from _folders_of_uv()
    if tools := os.environ.get("RUNNER_TOOL_CACHE"):  # GitHub's runners
        yield from _folders_in(Path(tools, "Python"), "3.*/*")
    yield from layout.usual_python_folders()
    yield from map(Path, dict.fromkeys(filter(os.path.isabs, os.get_exec_path())))


def _folders_of_uv() -> list[Path]:
    command = [find_uv_bin(), "python", "dir", "--no-config", "--color=never"]
    folder = process.answer(command, timeout=60)
    return _folders_in(Path(folder), "cpython-3.*") if folder else []


def _folders_in(root: Path, pattern: str) -> list[Path]:
    """Return the folder of programs of each Python whose own folder matches."""
    return [(each / layout.INSTALLED_PYTHON).parent for each in newest_first(root, pattern)]
