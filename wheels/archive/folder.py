"""Telling the files of a release by their names."""

import re
from pathlib import Path

from tftool.errors import UsageError, refuse_dangling_link

SDIST_SUFFIXES = (".tar.gz", ".tgz", ".tar.bz2", ".zip")


def is_wheel_name(path: Path) -> bool:
    """Return whether a file is named as a wheel is, in any letter case."""
    return path.suffix.lower() == ".whl"


def distributions_in(folder: Path) -> list[Path]:
    """Return the wheels and the sdists in a folder. Raise `UsageError` if one is not a file."""
    found = [
        path for path in sorted(folder.iterdir()) if is_wheel_name(path) or _is_sdist_name(path)
    ]
    for path in found:
        refuse_dangling_link(path)
        if not path.is_file():
            raise UsageError(f"{path} is not a file.", "Move it out of the folder.")
    return found


def _is_sdist_name(path: Path) -> bool:
    """Any `.tar.gz` counts, as it does for upload tools. Another archive needs a version."""
    name = path.name.lower()
    has_version = re.search(r"-v?\d", name)
    return name.endswith(".tar.gz") or bool(has_version and name.endswith(SDIST_SUFFIXES))
