"""Archives that are refused unread. The limits lie far above the largest CUDA wheels."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from tftool.units import format_size

MAX_MEMBERS = 500_000
MAX_UNPACKED = 64 * 1024**3
MAX_RATIO, RATIO_APPLIES_ABOVE = 200, 1024**3
MAX_DIRECTORY = 256 * 1024**2


def directory_excess(path: Path) -> str | None:
    """Say which limit the list of members exceeds, or return None.

    This reads only the archive's last record, since listing millions of members is itself slow.
    """
    with path.open("rb") as file:
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
    if not end:
        return None
    members, directory_size = end[4:6]
    if members > MAX_MEMBERS:
        return f"It has {members:,} members, and the limit is {MAX_MEMBERS:,}."
    if MAX_DIRECTORY < directory_size < path.stat().st_size:
        return f"Its list of members is larger than {format_size(MAX_DIRECTORY)}."
    return None


def content_excess(path: Path, members: Sequence[zipfile.ZipInfo]) -> str | None:
    """Say which limit the members exceed together, or return None."""
    unpacked = sum(member.file_size for member in members)
    if len(members) > MAX_MEMBERS:
        return f"It has {len(members):,} members, and the limit is {MAX_MEMBERS:,}."
    if unpacked > MAX_UNPACKED:
        return f"It unpacks to {format_size(unpacked)}; the limit is {format_size(MAX_UNPACKED)}."
    if unpacked > max(RATIO_APPLIES_ABOVE, MAX_RATIO * path.stat().st_size):
        return f"It unpacks to {format_size(unpacked)}, over {MAX_RATIO} times its own size."
    return None
