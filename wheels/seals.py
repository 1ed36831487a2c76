"""Noticing that a test has changed a file which the venv shares with uv's cache.

uv installs by hard link, ten times faster than by copy, so writing to an installed file writes to
the cache. Each newly unpacked file therefore gets a seal: a checksum of its attributes, kept in the
microseconds of its modification time. Any write or chmod breaks the seal, even in a run that is
killed straight afterwards, and checking it takes one `stat`.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tftool.cache import Cache
from tftool.wheels.venv import Distribution, Venv

_SECOND = 10**9


def seal_new_files(venv: Venv, unpacked_since: int) -> list[Distribution]:
    """Seal what was unpacked just now. Returns the distributions with older, unsealed files."""
    suspect = {}
    for distribution, path, status in _unsealed(venv):
        if status.st_mtime_ns >= unpacked_since:
            seal(path)
        else:
            suspect[distribution.name] = distribution
    return list(suspect.values())


def seal(path: str | Path) -> None:
    status = os.stat(path)
    os.utime(path, ns=(status.st_atime_ns, _sealed_time(status)))


def is_sealed(status: os.stat_result) -> bool:
    return status.st_mtime_ns == _sealed_time(status)


def changed_files(venv: Venv) -> list[str]:
    return [os.path.relpath(path, venv.site_packages) for _, path, _ in _unsealed(venv)]


def origins(distributions: list[Distribution], cache: Cache) -> Iterator[Path]:
    """The folders in uv's cache that these were linked from."""
    installed = {distribution.dist_info.name: distribution for distribution in distributions}
    for folder in cache.unpacked_wheels():
        with suppress(OSError):
            for name in installed.keys() & os.listdir(folder):
                if (folder / name / "WHEEL").samefile(installed[name].dist_info / "WHEEL"):
                    yield folder


def _unsealed(venv: Venv) -> Iterator[tuple[Distribution, str, os.stat_result]]:
    site = str(venv.site_packages)
    for distribution in venv.distributions.values():
        for file in distribution.files:
            path = f"{site}/{file}"
            try:
                status = os.lstat(path)
            except OSError:
                continue
            if status.st_nlink > 1 and not is_sealed(status):
                yield distribution, path, status


def _sealed_time(status: os.stat_result) -> int:
    seconds = status.st_mtime_ns // _SECOND
    checksum = zlib.crc32(b"%d %d %d" % (seconds, status.st_size, status.st_mode))
    return seconds * _SECOND + checksum % 10**6 * 1000
