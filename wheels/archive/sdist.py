"""An sdist as a file: its members and its PKG-INFO, read in one pass."""

import gzip
import os
import posixpath
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email

from tftool.errors import MachineError
from tftool.system.files import HAS_SYMBOLIC_LINKS, any_length, link
from tftool.system.paths import can_be_a_name
from tftool.tasks import raise_if_cancelled
from tftool.units import format_size
from tftool.wheels.archive.limits import MAX_MEMBERS, MAX_RATIO, MAX_UNPACKED, RATIO_APPLIES_ABOVE
from tftool.wheels.archive.wheel import MAX_METADATA_SIZE

Visitor = Callable[[str, Iterator[bytes]], None]
"""Is given the path of each file below the top folder, and its content in blocks."""

_BLOCK = 1 << 20


class UnreadableSdistError(Exception):
    """The file is not a whole `.tar.gz` archive, or is past a limit."""


@dataclass(frozen=True)
class Sdist:
    """A `.tar.gz` file that has been read to its end."""

    path: Path
    members: tuple[tarfile.TarInfo, ...]
    metadata: RawMetadata | None
    """Its PKG-INFO, or None if the top folder has none."""

    @property
    def top_folders(self) -> set[str]:
        return {_parts(member)[0] for member in self.members} - {"."}

    @property
    def files(self) -> dict[str, tarfile.TarInfo]:
        """The members other than folders, by their paths below the top folder."""
        return {"/".join(_parts(each)[1:]): each for each in self.members if not each.isdir()}


def open_sdist(path: Path, visit: Visitor | None = None) -> Sdist:
    """Read an sdist, or raise `UnreadableSdistError`."""
    members, metadata = [], None
    most_bytes = min(MAX_UNPACKED, max(RATIO_APPLIES_ABOVE, MAX_RATIO * path.stat().st_size))
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            for member in archive:
                raise_if_cancelled()
                members.append(member)
                if len(members) > MAX_MEMBERS:
                    raise UnreadableSdistError(f"It has over {MAX_MEMBERS:,} members.")
                if member.offset_data + member.size > most_bytes:
                    raise UnreadableSdistError(f"It unpacks to over {format_size(most_bytes)}.")
                if not member.isfile() or not (file := archive.extractfile(member)):
                    continue
                name, blocks = "/".join(_parts(member)[1:]), iter(partial(file.read, _BLOCK), b"")
                if name == "PKG-INFO":
                    content = file.read(MAX_METADATA_SIZE)
                    metadata, blocks = parse_email(content)[0], iter([content])
                if visit:
                    visit(name, blocks)
            # tar stops at its own end mark, and gzip checks its checksum only at the very end.
            while stream.read(_BLOCK) and stream.tell() <= most_bytes:
                raise_if_cancelled()
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError) as error:
        message = f"It is truncated, corrupt or not a .tar.gz archive: {error}"
        raise UnreadableSdistError(message) from error
    return Sdist(path=path, members=tuple(members), metadata=metadata)


def unpack(path: Path, folder: Path) -> None:
    """Write the files below an archive's top folder into `folder`, and nothing outside it."""
    links, size = [], 0
    try:
        with tarfile.open(path) as archive:
            for count, member in enumerate(archive):
                raise_if_cancelled()
                size += member.size
                if count > MAX_MEMBERS or size > MAX_UNPACKED:
                    raise UnreadableSdistError("It is too large to unpack.")
                top, *parts = _parts(member)
                if top in ("", "..") or not (parts and all(map(can_be_a_name, parts))):
                    continue
                target = Path(any_length(folder), *parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                if member.issym():
                    links.append((target, member.linkname))
                elif member.isdir():
                    target.mkdir(exist_ok=True)
                elif source := archive.extractfile(member):
                    _refuse_other_case(target)
                    with target.open("wb") as file:
                        shutil.copyfileobj(source, file)
                    target.chmod(member.mode & 0o755 | 0o600)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, KeyError) as error:
        raise UnreadableSdistError(f"It cannot be unpacked: {error}") from error
    # Links come last, so that no file is written through one.
    for target, destination in links:
        leads_to = (target.parent / destination).resolve()
        is_inside = leads_to.is_relative_to(Path(any_length(folder)).resolve())
        if is_inside and (HAS_SYMBOLIC_LINKS or not target.is_relative_to(leads_to)):
            with suppress(FileExistsError):
                link(Path(destination), target)


def _refuse_other_case(file: Path) -> None:
    """Raise `MachineError` if writing a module would replace one whose name differs in case."""
    if file.suffix == ".py" and file.exists() and file.name not in os.listdir(file.parent):
        raise MachineError(
            f"The sdist has {file.name}, and a file whose name differs from that only in case.",
            "This file system cannot hold both. Rename one, or run the tests on Linux.",
        )


def _parts(member: tarfile.TarInfo) -> list[str]:
    return posixpath.normpath(member.name).split("/")
