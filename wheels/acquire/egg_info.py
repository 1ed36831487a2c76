"""Keeping an earlier build's list of files out of a new sdist, without losing a user's file.

setuptools adds whatever its old `NAME.egg-info/SOURCES.txt` lists. That hides a file which a build
from a clean checkout would lack. A list that belongs to something else, such as a test, must stay.
"""

from pathlib import Path
from typing import Self

from packaging.utils import canonicalize_name

from tftool.files import write_atomically
from tftool.git import Git
from tftool.interrupts import uninterrupted
from tftool.wheels.projects.declared import name_in_any_file

_PATTERNS = ("*.egg-info/SOURCES.txt", "*/*.egg-info/SOURCES.txt", "*/*/*.egg-info/SOURCES.txt")


class OldFileLists:
    """Hides a project's old lists for a `with` block, and then puts back what is the user's."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._change_times: dict[Path, int] = {}
        """The change time of each list that is left in place."""
        self._tracked: dict[Path, bytes] = {}
        self._removed: dict[Path, bytes] = {}

    def __enter__(self) -> Self:
        project = self._project
        if (project / "PKG-INFO").exists():  # an unpacked sdist relies on its list
            return self
        lists = [path for pattern in _PATTERNS for path in project.glob(pattern) if path.is_file()]
        if not lists:
            return self

        # setuptools rewrites its whole folder, and deletes the files that would be empty.
        names = Git(project).maybe("ls-files", "-z", "--", "*.egg-info/*").split("\0")
        folders = {path.parent for path in lists}
        for path in (project / name for name in names):
            if path.parent in folders and path.is_file():
                self._tracked[path] = path.read_bytes()

        # Removing the usual list at once saves a second build.
        own_name = canonicalize_name(name_in_any_file(project) or "")
        for path in lists:
            is_in_usual_place = path.parent.parent in (project, project / "src")
            is_own = is_in_usual_place and canonicalize_name(path.parent.stem) == own_name
            if is_own and path not in self._tracked:
                self._removed[path] = path.read_bytes()
                path.unlink()
            else:
                self._change_times[path] = path.stat().st_ctime_ns
        return self

    def clear_reused(self) -> bool:
        """Empty the lists that a build has just rewritten, and tell whether there were any."""
        reused = [
            path
            for path, changed in self._change_times.items()
            if path.exists() and path.stat().st_ctime_ns != changed
        ]
        for path in reused:
            path.write_bytes(b"")
        return bool(reused)

    def __exit__(self, *_: object) -> None:
        with uninterrupted():
            for path, content in self._tracked.items():
                if not path.exists() or path.read_bytes() != content:
                    write_atomically(path, content)
            for path, content in self._removed.items():
                if not path.exists():
                    write_atomically(path, content)
