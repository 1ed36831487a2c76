"""Measuring the cache, and evicting what has not been used."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tftool.cache import Cache
from tftool.progress import Progress, silent
from tftool.system.files import any_length
from tftool.wheels.store import uv_cache


@dataclass(frozen=True)
class CacheEntry:
    """A folder in the cache that can be evicted."""

    kind: str
    path: Path
    size: int
    last_used: float


def list_entries(cache: Cache) -> list[CacheEntry]:
    """Return everything that can be evicted, the least recently used first."""
    own = [path for path in cache.store.glob("[!.]*/*") if path.parent.name != uv_cache.KIND]
    folders = [*uv_cache.evictable_folders(cache), *((path, path) for path in own)]
    entries = []
    for path, stamped in folders:
        with suppress(FileNotFoundError):
            if path.is_dir():
                kind = path.relative_to(cache.store).parts[0]
                entries.append(CacheEntry(kind, path, _size(path), stamped.stat().st_mtime))
    return sorted(entries, key=lambda entry: entry.last_used)


def prune(
    cache: Cache, *, max_age: float, max_size: int, progress: Progress = silent
) -> list[CacheEntry]:
    """Evict what was unused for `max_age` seconds, then more until the rest fits in `max_size`."""
    with cache.exclusively(progress):
        entries = list_entries(cache)
        size = sum(entry.size for entry in entries)
        evicted = []
        for entry in entries:
            if size > max_size or time.time() - entry.last_used >= max_age:
                size -= entry.size
                evicted.append(entry)
        uv_cache.discard([entry.path for entry in evicted], cache)
        return evicted


def _size(folder: Path) -> int:
    return sum(
        os.lstat(os.path.join(parent, name)).st_size
        for parent, _, names in os.walk(any_length(folder))
        for name in names
    )
