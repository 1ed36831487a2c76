"""Reading and replacing files, and temporary folders that do not outlive their use."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tftool.errors import UsageError
from tftool.interrupts import uninterrupted
from tftool.units import format_size


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a user's file, and refuse one that is larger than `limit` bytes."""
    try:
        if not path.is_file():
            raise UsageError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        if path.stat().st_size > limit:
            raise UsageError(f"{path} is larger than the limit of {format_size(limit)}.")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path, limit: int) -> str:
    """Read a user's UTF-8 file. Its line ends and any byte order mark are kept."""
    try:
        return read_bytes(path, limit).decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path} is not UTF-8 text (line {line}).", "Save it as UTF-8.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that it is never half written.

    If the path is a link, its target is replaced. The permissions are kept.
    """
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporary_folder(target.parent, prefix=".tftool-") as folder:
            with (draft := folder / "draft").open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def temporary_folder(
    parent: Path | None = None, *, prefix: str = "tftool-", keep: bool = False
) -> Iterator[Path]:
    """Make a folder, and remove it when the block ends, even after Ctrl-C."""
    if keep:
        yield Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
        return
    folder = None
    try:
        with uninterrupted():
            # Unlike rmtree, this also removes what a test has made read-only.
            folder = tempfile.TemporaryDirectory(
                prefix=prefix, dir=parent, ignore_cleanup_errors=True
            )
        yield Path(folder.name).resolve()
    finally:
        with uninterrupted():
            if folder:
                folder.cleanup()
