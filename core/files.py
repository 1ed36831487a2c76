"""Reading and replacing files, and temporary folders that do not outlive their use."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tftool.errors import UsageError
from tftool.interrupts import uninterrupted
from tftool.system.files import HINT_IF_DENIED, any_length, inherit_permissions, move_into_place
from tftool.units import format_size


def read_bytes(path: Path, limit: int) -> bytes:
    """Read a user's file, and refuse one that is larger than `limit` bytes."""
    try:
        if not path.is_file():
            raise UsageError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        refuse_oversize(path, limit)
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def refuse_oversize(path: Path, limit: int) -> None:
    """Raise `UsageError` if a file is larger than `limit` bytes."""
    if path.stat().st_size > limit:
        raise UsageError(f"{path} is larger than the limit of {format_size(limit)}.")


def read_text(path: Path, limit: int) -> str:
    """Read a user's UTF-8 file. Its line ends and any byte order mark are kept."""
    try:
        return read_bytes(path, limit).decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path} is not UTF-8 text (line {line}).", "Save it as UTF-8.") from error


def create_file(path: Path, content: bytes) -> None:
    """Write a file that does not exist yet. If the write fails, no file is left."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with uninterrupted(), _naming_in_errors(path):
        path.touch(exist_ok=False)
        try:
            _write_to_disk(path, content)
        except OSError:
            path.unlink()
            raise


def write_atomically(
    path: Path, content: bytes, *, last_check: Callable[[], None] = lambda: None
) -> None:
    """Replace a file's content, so that a failed write leaves the old content.

    The file keeps its owner, its permissions and its links. `last_check` runs just before the
    file changes, and may raise an error to prevent that.
    """
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _naming_in_errors(path), draft_of(target) as draft:
            _write_to_disk(draft, content)
            can_replace = not target.is_file() or _make_like(target, draft)
            last_check()
            if can_replace:
                move_into_place(draft, target)
            else:
                _overwrite(target, content)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        hint = HINT_IF_DENIED if isinstance(error, PermissionError) else ""
        raise UsageError(f"Cannot write {path}: {error.strerror}.", hint) from error


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Give a place in which to write a file, from where one rename takes it to `path`."""
    with temporary_folder(path.parent, prefix=".tftool-") as folder:
        inherit_permissions(folder)
        yield folder / "draft"


def _write_to_disk(path: Path, content: bytes, *, mode: str = "wb") -> None:
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _make_like(original: Path, draft: Path) -> bool:
    """Give the draft the original's owner and permissions, and tell whether it can replace it."""
    old, new = original.stat(), draft.stat()
    if old.st_nlink > 1:
        return False  # the file's other names would keep the old content
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            shutil.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False  # only root may give a file away
    shutil.copystat(original, draft)  # unlike copymode, this includes access control lists
    os.utime(draft)
    return True


def _overwrite(path: Path, content: bytes) -> None:
    """Write into the file itself. It grows first, so a full disk shows before any byte changes."""
    old_size = path.stat().st_size
    with uninterrupted():
        try:
            _write_to_disk(path, content[old_size:], mode="ab")
        except OSError:
            os.truncate(path, old_size)
            raise
        _write_to_disk(path, content, mode="r+b")
        os.truncate(path, len(content))


@contextmanager
def _naming_in_errors(path: Path) -> Iterator[None]:
    """Make an error such as "No space left on device" say which file it is about."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def temporary_folder(
    parent: Path | None = None, *, prefix: str = "tftool-", keep: bool = False
) -> Iterator[Path]:
    """Make a folder, and remove it when the block ends, even after Ctrl-C."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    if keep:
        yield Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
        return
    folder = None
    try:
        with uninterrupted():
            # Unlike rmtree, this also removes what a test has made read-only.
            folder = tempfile.TemporaryDirectory(
                prefix=prefix, dir=any_length(parent), ignore_cleanup_errors=True
            )
        yield parent / os.path.basename(folder.name)
    finally:
        with uninterrupted():
            if folder:
                folder.cleanup()
