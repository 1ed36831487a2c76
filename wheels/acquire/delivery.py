"""Putting finished files in the user's output folder."""

import filecmp
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from tftool.cache import Cache
from tftool.checks import define
from tftool.errors import UsageError
from tftool.files import draft_of
from tftool.policy import ONLY_WARNS
from tftool.results import Result
from tftool.system.files import move_into_place
from tftool.wheels.archive.wheel import project_name
from tftool.wheels.store.snapshots import snapshot

REPLACED = define(
    "build.replaced",
    """`-o` replaces no file that has other contents.

    The folder may hold a file of the same name that was repaired, signed or tested, and that cannot
    be made again. The message says where tftool has kept a copy of it. With `--strict` nothing is
    replaced.

    Fix: If you need the earlier file, copy it out of the cache. To avoid this, give -o an empty
    folder.
    """,
    ONLY_WARNS,
)


def check_destination(output: Path) -> None:
    """Refuse a folder that cannot be written, before the work starts and without creating it."""
    nearest = next(each for each in (output, *output.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir():
        raise UsageError(f"{nearest} is not a folder.")
    if not os.access(nearest, os.W_OK):
        raise UsageError(f"Cannot write in {nearest}.")


def keep_replaced(output: Path, files: Sequence[Path], cache: Cache) -> Iterator[Result]:
    """Copy into the cache each file that delivering these would overwrite, and warn of it."""
    for file in files:
        old = output / file.name
        if old.is_file() and not filecmp.cmp(old, file, shallow=False):
            copy, _ = snapshot(old, cache)
            message = f"{output} had another file of this name. A copy of it is kept as {copy}."
            yield REPLACED.found(project_name(file), message, artifact=file.name)


def deliver(file: Path, output: Path) -> Path:
    """Copy a file into a folder in one step, so that an interrupted run leaves no half of it."""
    output.mkdir(parents=True, exist_ok=True)
    with draft_of(place := output / file.name) as draft:
        move_into_place(shutil.copyfile(file, draft), place)
    return place
