"""The cache of downloads, unpacked wheels and bytecode. It never holds a verdict.

An entry is a folder that appears and disappears by one rename, so a killed run cannot leave half
of one. Its modification time says when it was last used.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from tftool.errors import MachineError
from tftool.files import temporary_folder
from tftool.progress import Event, Progress, silent
from tftool.system.files import move_into_place, try_lock
from tftool.tasks import raise_if_cancelled


class Cache:
    """A cache folder, which several runs may use at once."""

    def __init__(self, root: Path | None = None) -> None:
        # The options keep it short on Windows, where paths have a limit.
        default = platformdirs.user_cache_dir("tftool", appauthor=False, opinion=False)
        chosen = root or os.environ.get("TFTOOL_CACHE_DIR") or default
        self.root = Path(chosen).expanduser().resolve()
        # The extra level keeps pruning away from whatever else a user's folder holds.
        self.store = self.root / "tftool-v1"

    def folder(self, kind: str) -> Path:
        """Return the folder for one kind of entry, creating it if need be."""
        path = self.store / kind
        path.mkdir(parents=True, exist_ok=True)
        return path

    @contextmanager
    def lock(self, name: str, *, exclusive: bool, progress: Progress = silent) -> Iterator[None]:
        """Hold a lock across processes. The kernel frees it if its holder is killed."""
        try:
            file = (self.folder(".locks") / name).open("a")
        except OSError as error:
            raise MachineError(
                f"Cannot write to the cache in {self.root}: {error.strerror}.",
                "Set TFTOOL_CACHE_DIR to a folder that you can write to.",
            ) from error
        with file:
            waiting = False
            while not try_lock(file.fileno(), exclusive=exclusive):
                if not waiting:
                    progress(Event("note", "Waiting for another tftool to finish with the cache"))
                waiting = True
                raise_if_cancelled()
                time.sleep(0.05)
            yield

    @contextmanager
    def in_use(self, progress: Progress = silent) -> Iterator[None]:
        """Keep `tftool cache prune` waiting until the block ends."""
        with self.lock("use", exclusive=False, progress=progress):
            yield

    @contextmanager
    def exclusively(self, progress: Progress = silent) -> Iterator[None]:
        """Wait until no run uses the cache, and keep new runs waiting until the block ends."""
        with self.lock("use", exclusive=True, progress=progress):
            yield

    def find(self, kind: str, key: str) -> Path | None:
        """Return an entry and mark it as used, or return None if there is no such entry."""
        path = self.folder(kind) / key
        if not path.exists():
            return None
        os.utime(path)
        return path

    @contextmanager
    def scratch(self, *, keep: bool = False) -> Iterator[Path]:
        """Make a temporary folder on the cache's file system, so that hard links work."""
        with temporary_folder(self.folder("runs"), keep=keep) as path:
            yield path

    def publish(self, draft: Path, kind: str, key: str) -> Path:
        """Make a scratch folder an entry, unless another run has just made the same one."""
        path = self.folder(kind) / key
        try:
            if not path.exists():
                move_into_place(draft, path)
        except OSError:
            if not path.exists():
                raise
        os.utime(path)
        return path

    def discard(self, *paths: Path) -> None:
        """Remove entries. Each disappears in one step."""
        for path in paths:
            with self.scratch() as trash, suppress(FileNotFoundError):
                move_into_place(path, trash / "discarded")


def file_system_time(folder: Path | None = None) -> int:
    """Return the time in nanoseconds by the clock that stamps files, which lags a little."""
    with tempfile.TemporaryFile(dir=folder) as file:
        return os.fstat(file.fileno()).st_mtime_ns
