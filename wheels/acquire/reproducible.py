"""Packing an sdist again, so that it does not depend on when, where or by whom it was built.

Most backends take times, owners or permissions from the files, and setuptools dates the gzip too.
"""

import gzip
import os
import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path

from tftool.tasks import raise_if_cancelled

_EARLIEST = 315_619_200
"""2 January 1980. A wheel is a zip file, which cannot hold a file from before that year."""


def make_reproducible(sdist: Path, epoch: str) -> None:
    """Sort the members, date them by `SOURCE_DATE_EPOCH`, and give them no owner and plain modes.

    A file that is no sound .tar.gz is left as it is, for the wheel's build to report.
    """
    if not epoch.isdecimal():
        return
    # Reading in another order needs a file in which a seek is cheap.
    with tempfile.TemporaryFile(dir=sdist.parent) as plain:
        try:
            with gzip.open(sdist) as packed:
                shutil.copyfileobj(packed, plain)
            plain.seek(0)
            old = tarfile.TarFile(fileobj=plain, encoding="utf-8")
            members = sorted(old.getmembers(), key=lambda member: member.name.split("/"))
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
            return
        with (
            gzip.GzipFile(sdist, "wb", mtime=0) as output,
            tarfile.open(fileobj=output, mode="w", encoding="utf-8") as new,
        ):
            for member in members:
                raise_if_cancelled()
                _copy(member, old, new, mtime=max(int(epoch), _EARLIEST))


def _copy(member: tarfile.TarInfo, old: tarfile.TarFile, new: tarfile.TarFile, mtime: int) -> None:
    copy = tarfile.TarInfo(member.name)
    copy.mtime = mtime
    copy.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    # A hard link becomes a file, since another clone has two files in its place.
    if (member.isfile() or member.islnk()) and (content := old.extractfile(member)):
        copy.size = content.seek(0, os.SEEK_END)
        content.seek(0)
        new.addfile(copy, content)
    else:
        copy.type, copy.linkname = member.type, member.linkname
        new.addfile(copy)
