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
from tftool.wheels.envs.venv import Distribution, Venv

_SECOND = 10**9


def seal_new_files(venv: Venv, unpacked_since: int) -> list[Distribution]:
    """Seal what was unpacked just now. Returns the other distributions that have a broken seal."""
    broken = []
    for distribution in venv.distributions.values():
        # One file speaks for all, lest another run's test has just written to the rest.
        witness = distribution.dist_info / "WHEEL"
        status = witness.stat()
        unsealed = list(_unsealed(distribution))
        if status.st_mtime_ns >= unpacked_since and not is_sealed(status):
            for path in sorted(unsealed, key=lambda path: path == str(witness)):
                seal(path)
        elif unsealed:
            broken.append(distribution)
    return broken


def seal(path: str | Path) -> None:
    status = os.stat(path)
    os.utime(path, ns=(status.st_atime_ns, _sealed_time(status)))


def is_sealed(status: os.stat_result) -> bool:
    return status.st_mtime_ns == _sealed_time(status)


def changed_files(venv: Venv) -> list[str]:
    paths = (path for each in venv.distributions.values() for path in _unsealed(each))
    return [os.path.relpath(path, venv.site_packages) for path in paths]


def origins(distributions: list[Distribution], cache: Cache) -> Iterator[Path]:
    """The folders in uv's cache that these were linked from."""
    installed = {distribution.dist_info.name: distribution for distribution in distributions}
    for folder in cache.unpacked_wheels():
        with suppress(OSError):
            for name in installed.keys() & os.listdir(folder):
                if (folder / name / "WHEEL").samefile(installed[name].dist_info / "WHEEL"):
                    yield folder


def _unsealed(distribution: Distribution) -> Iterator[str]:
    site = str(distribution.dist_info.parent)
    for file in distribution.files:
        try:
            status = os.lstat(f"{site}/{file}")
        except OSError:
            continue
        if status.st_nlink > 1 and not is_sealed(status):
            yield f"{site}/{file}"


def _sealed_time(status: os.stat_result) -> int:
    seconds = status.st_mtime_ns // _SECOND
    checksum = zlib.crc32(b"%d %d %d" % (seconds, status.st_size, status.st_mode))
    return seconds * _SECOND + checksum % 10**6 * 1000
