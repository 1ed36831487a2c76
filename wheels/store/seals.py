"""Noticing that a test has changed a file which the venv shares with uv's cache.

uv installs by hard link, ten times faster than by copy, so writing to an installed file writes to
the cache. Each newly unpacked file therefore gets a seal: a checksum of its attributes, kept in the
microseconds of its modification time. Any write or chmod breaks the seal, even in a run that is
killed straight afterwards, and checking it takes one `stat`.
"""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tftool.wheels.store.installed import Distribution

_SECOND = 10**9


def seal_new_files(
    distributions: Iterable[Distribution], unpacked_since: int
) -> list[Distribution]:
    """Seal what uv has just unpacked, and return the older distributions with a broken seal."""
    broken = []
    for distribution in distributions:
        # Only this file's time is trusted: another run's test may just have written to the rest.
        status = (distribution.dist_info / "WHEEL").stat()
        if status.st_mtime_ns >= unpacked_since and not is_sealed(status):
            site, last = distribution.site_packages, f"{distribution.dist_info.name}/WHEEL"
            for file in sorted(distribution.linked_files, key=lambda file: file == last):
                seal(f"{site}/{file}")
        elif changed_files([distribution]):
            broken.append(distribution)
    return broken


def seal(path: str | Path) -> None:
    """Put a checksum of the file's attributes into its modification time."""
    status = os.stat(path)
    if not is_sealed(status):
        # A time later in this second could be in the future, and the file would still look new.
        second_before = status.st_mtime_ns // _SECOND - 1
        os.utime(path, ns=(status.st_atime_ns, _sealed_time(status, second_before)))


def is_sealed(status: os.stat_result) -> bool:
    """Return whether a file's modification time still holds the checksum of its attributes."""
    return status.st_mtime_ns == _sealed_time(status, status.st_mtime_ns // _SECOND)


def changed_files(distributions: Iterable[Distribution], copy: Path | None = None) -> list[str]:
    """Return the files whose seal is broken, in their site-packages or in a `copy` of that."""
    return [file for each in distributions for file in _unsealed(each, copy or each.site_packages)]


def _unsealed(distribution: Distribution, site_packages: Path) -> Iterator[str]:
    for file in distribution.linked_files:
        with suppress(OSError):
            if not is_sealed(os.lstat(f"{site_packages}/{file}")):
                yield file


def _sealed_time(status: os.stat_result, seconds: int) -> int:
    checksum = zlib.crc32(b"%d %d %d" % (seconds, status.st_size, status.st_mode))
    return seconds * _SECOND + checksum % 10**6 * 1000
