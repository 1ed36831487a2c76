"""Keeping an earlier build's list of files out of a new sdist, without losing a user's file.

setuptools adds whatever its old `NAME.egg-info/SOURCES.txt` lists. That hides a file which a build
from a clean checkout would lack. A list that belongs to something else, such as a test, must stay.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from packaging.utils import canonicalize_name

from tftool.files import write_atomically
from tftool.git import Git
from tftool.interrupts import uninterrupted
from tftool.system.files import change_time
from tftool.wheels.projects.declared import name_in_any_file

_PATTERNS = ("*.egg-info/SOURCES.txt", "*/*.egg-info/SOURCES.txt", "*/*/*.egg-info/SOURCES.txt")


@contextmanager
def without_old_file_lists(project: Path) -> Iterator[Callable[[], bool]]:
    """Hide a project's old lists, and then put back what is the user's.

    The function that it gives empties the lists that a build has just rewritten, and tells whether
    there were any.
    """
    lists = [path for pattern in _PATTERNS for path in project.glob(pattern) if path.is_file()]
    if not lists or (project / "PKG-INFO").exists():  # an unpacked sdist relies on its list
        yield lambda: False
        return

    # setuptools rewrites its whole folder, and deletes the files that would be empty.
    names = Git(project).maybe("ls-files", "-z", "--", "*.egg-info/*").split("\0")
    folders = {path.parent for path in lists}
    paths = (project / name for name in names)
    tracked = {p: p.read_bytes() for p in paths if p.parent in folders and p.is_file()}

    # Removing the usual list at once saves a second build.
    own_name = canonicalize_name(name_in_any_file(project) or "")
    removed, ctimes = {}, {}
    for path in lists:
        is_in_usual_place = path.parent.parent in (project, project / "src")
        is_own = is_in_usual_place and canonicalize_name(path.parent.stem) == own_name
        if is_own and path not in tracked:
            removed[path] = path.read_bytes()
            path.unlink()
        else:
            ctimes[path] = change_time(path)

    def clear_reused() -> bool:
        reused = [p for p, was in ctimes.items() if p.exists() and change_time(p) != was]
        for path in reused:
            path.write_bytes(b"")
        return bool(reused)

    try:
        yield clear_reused
    finally:
        with uninterrupted():
            for path, content in (tracked | removed).items():
                if not path.exists() or (path in tracked and path.read_bytes() != content):
                    write_atomically(path, content)
