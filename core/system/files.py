"""Locking, reading, linking and renaming files."""

import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":
    from tftool.system.windows import try_lock
else:
    from tftool.system.posix import try_lock

__all__ = ["try_lock"]

HAS_SYMBOLIC_LINKS = sys.platform != "win32"
"""On Windows they need a privilege that most users lack."""

HINT_IF_DENIED = "Close any program that has it open." if sys.platform == "win32" else ""

_TRIES_TO_RENAME = 20
_seeking = threading.Lock()


def read_at(descriptor: int, size: int, offset: int) -> bytes:
    """Read from a file that threads share, and leave its position as it is."""
    if sys.platform != "win32":
        return os.pread(descriptor, size, offset)
    with _seeking:
        position = os.lseek(descriptor, 0, os.SEEK_CUR)
        os.lseek(descriptor, offset, os.SEEK_SET)
        content = os.read(descriptor, size)
        os.lseek(descriptor, position, os.SEEK_SET)
        return content


def change_time(path: Path) -> int:
    """Return when a file was last written, in nanoseconds, even if its writer backdated it."""
    status = path.stat()
    # On Windows, the first is when the file was created.
    return max(status.st_ctime_ns, status.st_mtime_ns if sys.platform == "win32" else 0)


def link(target: Path, place: Path) -> None:
    """Make a symbolic link. Where there are none, the target's files get a second name."""
    if HAS_SYMBOLIC_LINKS:
        place.symlink_to(target)
    elif (found := place.parent / target).is_dir():
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(any_length(found), any_length(place), copy_function=share, ignore=ignore)
    elif found.exists():
        share(any_length(found), any_length(place))


def share(source: str, destination: str) -> None:
    """Make a hard link, or a copy if the file system refuses."""
    try:
        os.link(source, destination)
    except FileExistsError:
        raise
    except OSError:
        shutil.copy2(source, destination)


def move_into_place(source: Path, destination: Path) -> None:
    """Rename in one step. On Windows, wait a moment for a virus scanner to close the files."""
    for _ in range(_TRIES_TO_RENAME if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(0.05)
    source.replace(destination)


def inherit_permissions(folder: Path) -> None:
    """Keep an empty private folder from making the files that are moved out of it private."""
    if sys.platform == "win32":  # a file keeps the access list of the folder it was made in
        folder.rmdir()
        folder.mkdir()


def any_length(path: Path) -> str:
    """Spell a path so that Windows takes it, and all below it, beyond 260 characters."""
    if sys.platform != "win32":
        return str(path)
    text = os.path.abspath(path)
    if text.startswith("\\\\?\\"):
        return text
    return rf"\\?\UNC{text[1:]}" if text.startswith("\\\\") else rf"\\?\{text}"
