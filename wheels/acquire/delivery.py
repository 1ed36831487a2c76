"""Putting finished files in the user's output folder."""

import os
import shutil
from pathlib import Path

from tftool.errors import UsageError
from tftool.files import temporary_folder


def check_destination(output: Path) -> None:
    """Refuse a folder that cannot be written, before the work starts and without creating it."""
    nearest = next(each for each in (output, *output.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise UsageError(f"{nearest} is not a folder.")
    if not os.access(nearest, os.W_OK):
        raise UsageError(f"Cannot write in {nearest}.")


def deliver(file: Path, output: Path) -> Path:
    """Copy a file into a folder in one step, so that an interrupted run leaves no half of it."""
    output.mkdir(parents=True, exist_ok=True)
    with temporary_folder(output, prefix=".tftool-") as draft:
        return Path(shutil.copyfile(file, draft / file.name)).replace(output / file.name)
