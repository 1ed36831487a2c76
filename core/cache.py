"""The cache of downloads, unpacked wheels and bytecode. It never holds a verdict.

An entry is a folder that appears and disappears by one rename, so a killed run cannot leave half
of one. Its modification time says when it was last used.
"""

import fcntl
import glob
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from tftool.errors import MachineError
from tftool.files import temporary_folder
from tftool.progress import Event, Progress, silent
from tftool.tasks import raise_if_cancelled


@dataclass(frozen=True)
class CacheEntry:
    kind: str
    path: Path
    size: int
    last_used: float


class Cache:
    def __init__(self, root: Path | None = None) -> None:
        chosen = root or os.environ.get("TFTOOL_CACHE_DIR") or platformdirs.user_cache_dir("tftool")
        self.root = Path(chosen).expanduser().resolve()
        # The extra level keeps pruning away from whatever else a user's folder holds.
        self._store = self.root / "tftool-v1"

    def folder(self, kind: str) -> Path:
        path = self._store / kind
        path.mkdir(parents=True, exist_ok=True)
        return path

    @contextmanager
    def lock(self, name: str, *, exclusive: bool, progress: Progress = silent) -> Iterator[None]:
        """A lock across processes, which the kernel frees if its holder is killed."""
        try:
            file = (self.folder(".locks") / name).open("a")
        except OSError as error:
            raise MachineError(
                f"Cannot write to the cache in {self.root}: {error.strerror}.",
                "Set TFTOOL_CACHE_DIR to a folder that you can write to.",
            ) from error
        with file:
            waiting = False
            while not _try_lock(file.fileno(), exclusive):
                if not waiting:
                    progress(Event("note", "Waiting for another tftool to finish with the cache"))
                waiting = True
                raise_if_cancelled()
                time.sleep(0.05)
            yield

    @contextmanager
    def in_use(self, progress: Progress = silent) -> Iterator[None]:
        """Keeps `prune` out."""
        with self.lock("use", exclusive=False, progress=progress):
            yield

    def find(self, kind: str, key: str) -> Path | None:
        path = self.folder(kind) / key
        if not path.exists():
            return None
        os.utime(path)
        return path

    @contextmanager
    def scratch(self, *, keep: bool = False) -> Iterator[Path]:
        """A temporary folder on the cache's file system, where hard links and renames reach."""
        with temporary_folder(self.folder("runs"), keep=keep) as path:
            yield path

    def publish(self, draft: Path, kind: str, key: str) -> Path:
        """Make a scratch folder an entry, unless another run has just made the same one."""
        path = self.folder(kind) / key
        try:
            draft.rename(path)
        except OSError:
            if not path.exists():
                raise
        os.utime(path)
        return path

    def discard(self, *paths: Path) -> None:
        self._forget_in_uv(set(paths) & set(self.unpacked_wheels()))
        for path in paths:
            with self.scratch() as bin_, suppress(FileNotFoundError):
                path.rename(bin_ / "discarded")

    def unpacked_wheels(self) -> list[Path]:
        """The folders from which uv links files into venvs."""
        return list(self._store.glob("uv/archive-*/*"))

    def _forget_in_uv(self, unpacked: set[Path]) -> None:
        """uv evicts only whole projects, and fails if its records name a folder that is gone."""
        for link in list(self._store.glob("uv/wheels-*/**/*")) if unpacked else ():
            if link.is_symlink() and link.resolve() in unpacked:
                for record in [*link.parent.glob(f"{glob.escape(link.name)}.*"), link]:
                    record.unlink(missing_ok=True)

    def entries(self) -> list[CacheEntry]:
        """Everything that can be evicted, least recently used first."""
        found = []
        for path in [*self.unpacked_wheels(), *self._store.glob("[!.]*/*")]:
            kind = path.relative_to(self._store).parts[0]
            # uv's records serve all that it has unpacked, so they are as recent as its last run.
            stamp = path.parent if path.parent == self._store / "uv" else path
            with suppress(FileNotFoundError):
                if path.is_dir() and not path.match("uv/archive-*"):
                    found.append(CacheEntry(kind, path, _size(path), stamp.stat().st_mtime))
        return sorted(found, key=lambda entry: entry.last_used)

    def prune(
        self, *, max_age: float, max_size: int, progress: Progress = silent
    ) -> list[CacheEntry]:
        """Evict what was unused for `max_age` seconds, then more until the rest fits."""
        with self.lock("use", exclusive=True, progress=progress):
            entries = self.entries()
            size = sum(entry.size for entry in entries)
            evicted = []
            for entry in entries:
                if size > max_size or time.time() - entry.last_used >= max_age:
                    size -= entry.size
                    evicted.append(entry)
            self.discard(*(entry.path for entry in evicted))
            return evicted


def file_system_time(folder: Path | None = None) -> int:
    """Now in nanoseconds, by the clock that stamps files, which lags behind the system's."""
    with tempfile.TemporaryFile(dir=folder) as file:
        return os.fstat(file.fileno()).st_mtime_ns


def _try_lock(descriptor: int, exclusive: bool) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _size(folder: Path) -> int:
    return sum(
        os.lstat(os.path.join(parent, name)).st_size
        for parent, _, names in os.walk(folder)
        for name in names
    )
