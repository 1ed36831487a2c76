"""All that tftool knows of the layout of uv's cache, which lies inside tftool's own.

uv unpacks each wheel once, into `archive-*/ID/`, and hard-links those files into every venv.
Under `wheels-*/` it keeps a link to that folder for each wheel, with its records beside the link.
"""

import glob
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tftool.cache import Cache
from tftool.wheels.store.installed import Distribution

KIND = "uv"


def uv_cache_folder(cache: Cache) -> Path:
    """Return the folder to give uv as its cache."""
    return cache.folder(KIND)


def uv_temporary_folder(cache: Cache) -> Path:
    """Return the folder to give uv as TMPDIR. uv leaves lock files there."""
    return cache.folder(f"{KIND}/tmp")


def evictable_folders(cache: Cache) -> Iterator[tuple[Path, Path]]:
    """Yield each folder that can be removed, with the path whose time says when it was used."""
    root = cache.store / KIND
    for folder in _unpacked_wheels(cache):
        yield folder, folder
    # uv's records serve all that it has unpacked, so they are as recent as its last run.
    for folder in root.glob("*"):
        if not folder.match("archive-*"):
            yield folder, root


def unpacked_folders_of(distributions: Iterable[Distribution], cache: Cache) -> Iterator[Path]:
    """Yield the folders in uv's cache from which these distributions were linked."""
    archives, unknown = list((cache.store / KIND).glob("archive-*")), {}
    for each in distributions:
        if folder := _remembered_folder(each, archives, cache):
            yield folder
        else:
            unknown[each.dist_info.name] = each
    for folder in _unpacked_wheels(cache) if unknown else ():
        with suppress(OSError):
            for name in unknown.keys() & os.listdir(folder):
                if _is_linked_from(folder, unknown[name]):
                    _mark_of(unknown[name], cache).write_bytes(os.fsencode(folder.name))
                    yield folder


def _remembered_folder(each: Distribution, archives: list[Path], cache: Cache) -> Path | None:
    """Searching a large cache would take longer than the install."""
    with suppress(OSError):
        name = os.fsdecode(_mark_of(each, cache).read_bytes())
        return next((a / name for a in archives if name and _is_linked_from(a / name, each)), None)
    return None


def _is_linked_from(folder: Path, distribution: Distribution) -> bool:
    info = distribution.dist_info
    return (folder / info.name / "WHEEL").samefile(info / "WHEEL")


def has_known_layout(distributions: Collection[Distribution], name: str, cache: Cache) -> bool:
    """Return whether uv has kept an install's files where this module expects them.

    `name` is the distribution that was installed from a wheel's path. The layout is private to
    uv. In another one, tftool could not evict a file that a test has changed through a hard link.
    """
    linked = [each for each in distributions if (each.dist_info / "WHEEL").stat().st_nlink > 1]
    if not linked:
        return True  # this file system has no hard links, so uv has copied
    folders = set(unpacked_folders_of(linked, cache))
    records = (cache.store / KIND).glob(f"wheels-*/*/*/{name}/*")
    return len(folders) == len(linked) and any(_target(each, cache) in folders for each in records)


def mark_as_used(distributions: Iterable[Distribution], cache: Cache) -> None:
    """Record an install, so that pruning keeps what it needed."""
    for folder in (*unpacked_folders_of(distributions, cache), uv_cache_folder(cache)):
        os.utime(folder)


def mark_as_handed_out(distributions: Iterable[Distribution], cache: Cache) -> None:
    """Record that these unpacked files are in a venv, where tests may change them."""
    for each in distributions:
        _mark_of(each, cache).touch()


def was_handed_out(distribution: Distribution, cache: Cache) -> bool:
    """Return whether a test may have had these very files."""
    return _mark_of(distribution, cache).exists()


def _mark_of(distribution: Distribution, cache: Cache) -> Path:
    inode = (distribution.dist_info / "WHEEL").stat().st_ino
    return cache.folder(f"{KIND}/handed-out") / f"{distribution.name}-{inode}"


def discard(folders: Collection[Path], cache: Cache) -> None:
    """Remove folders from the cache, together with uv's records of any that it had unpacked.

    uv itself evicts only whole projects, and it fails if a record names a folder that is gone.
    """
    if unpacked := set(folders).intersection(_unpacked_wheels(cache)):
        for link in list((cache.store / KIND).glob("wheels-*/**/*")):
            if _target(link, cache) in unpacked:
                for record in [*link.parent.glob(f"{glob.escape(link.name)}.*"), link]:
                    record.unlink(missing_ok=True)
    cache.discard(*folders)


def _target(link: Path, cache: Cache) -> Path | None:
    """Return the folder that a link names. On Windows, uv writes its name into a small file."""
    if link.is_symlink():
        return link.resolve()
    with suppress(OSError), link.open("rb") as file:
        if (name := file.read(256)).startswith(b"archive-"):
            return cache.store / KIND / os.fsdecode(name)
    return None


def _unpacked_wheels(cache: Cache) -> list[Path]:
    return list((cache.store / KIND).glob("archive-*/*"))
