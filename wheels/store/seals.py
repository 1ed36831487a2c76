"""Noticing that a test has changed a file which the venv shares with uv's cache.

uv installs by hard link, ten times faster than by copy, so writing to an installed file writes to
the cache. Each newly unpacked file therefore gets a seal: a checksum of its attributes, kept in the
microseconds of its modification time. Any write or chmod breaks the seal, even in a run that is
killed straight afterwards, and checking it takes one `stat`.
"""

import os
import zlib
from collections.abc import Iterable, Iterator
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
        wheel_file = distribution.dist_info / "WHEEL"
        status = wheel_file.stat()
        unsealed = list(_unsealed(distribution))
        if status.st_mtime_ns >= unpacked_since and not is_sealed(status):
            for path in sorted(unsealed, key=lambda path: path == str(wheel_file)):
                seal(path)
        elif unsealed:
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


def changed_files(distributions: Iterable[Distribution]) -> list[str]:
    """Return the files whose seal is broken, by their paths in site-packages."""
    return [
        os.path.relpath(path, distribution.site_packages)
        for distribution in distributions
        for path in _unsealed(distribution)
    ]


def _unsealed(distribution: Distribution) -> Iterator[str]:
    site = str(distribution.site_packages)
    for file in distribution.files:
        try:
            status = os.lstat(f"{site}/{file}")
        except OSError:
            continue
        if status.st_nlink > 1 and not is_sealed(status):
            yield f"{site}/{file}"


def _sealed_time(status: os.stat_result, seconds: int) -> int:
    checksum = zlib.crc32(b"%d %d %d" % (seconds, status.st_size, status.st_mode))
    return seconds * _SECOND + checksum % 10**6 * 1000
