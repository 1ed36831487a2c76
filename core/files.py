"""Reading and replacing the files that users keep."""

import os
import shutil
import tempfile
from pathlib import Path

from tftool.errors import UsageError
from tftool.units import format_size


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise UsageError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        if path.stat().st_size > limit:
            raise UsageError(f"{path} is larger than the limit of {format_size(limit)}.")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path, limit: int) -> str:
    """With its line ends and any byte order mark as they are."""
    try:
        return read_bytes(path, limit).decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path} is not UTF-8 text (line {line}).", "Save it as UTF-8.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """The file is whole, old or new, whatever happens. A link and the permissions are kept."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".tftool-") as folder:
            with (draft := Path(folder, "draft")).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
