"""Copies of wheels, named by their content.

uv knows a local wheel by its path and timestamps. Installing from a path that holds the hash means
that a rebuilt wheel is never served stale, and that the report's hash is of what was tested.
"""

import hashlib
import shutil
from dataclasses import replace
from pathlib import Path

from tftool.cache import Cache
from tftool.results import Artifact
from tftool.system.files import change_time
from tftool.wheels.archive.wheel import Wheel, describe_file, sha256_of
from tftool.wheels.store.seals import is_sealed, seal


def entry_key(sha256: str, filename: str) -> str:
    """Return the name of the cache entry for a file with this hash and this name."""
    return f"{sha256[:32]}-{hashlib.sha256(filename.encode(errors='replace')).hexdigest()[:8]}"


def snapshot(path: Path, cache: Cache) -> tuple[Path, Artifact]:
    """Copy a wheel into the cache, and return the copy's path and its description."""
    before, sha256 = change_time(path), sha256_of(path)
    key = entry_key(sha256, path.name)
    entry = cache.find("wheels", key)
    if entry and not is_intact(entry / path.name):
        cache.discard(entry)
        entry = None
    if not entry:
        with cache.scratch() as draft:
            shutil.copyfile(path, draft / path.name)
            if change_time(path) != before:
                return snapshot(path, cache)  # it was still being written
            seal(draft / path.name)
            entry = cache.publish(draft, "wheels", key)
    return entry / path.name, describe_file(entry / path.name, sha256)


def wheel_to_install(wheel: Wheel, cache: Cache) -> Wheel:
    """Return the same wheel, as a copy in the cache."""
    if wheel.path.is_relative_to(cache.folder("wheels")) and is_intact(wheel.path):
        return wheel
    return replace(wheel, path=snapshot(wheel.path, cache)[0])


def is_intact(copy: Path) -> bool:
    """Return whether a copy is unchanged. Code under test can learn its path and alter it."""
    return copy.exists() and is_sealed(copy.stat())
