"""How the records of a zip archive follow each other, from its first byte to its last.

`zipfile` starts from the directory at the end, and passes over whatever that does not list. PyPI
reads from the start, as uv does while it downloads, and accounts for every byte.
"""

import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_STORED, ZipInfo

from tftool.text import plural

_LOCAL_HEADER = struct.Struct("<4s2xH10xI4xHH")
_DIRECTORY_ENTRY = struct.Struct("<4s24xHHH12x")
_END = struct.Struct("<4s4xHHIIH")
_END64 = struct.Struct("<4sQ12xQQQQ")
_END64_LOCATOR = struct.Struct("<4s4xQ4x")
_EXTRA_HEADER = struct.Struct("<HH")
_HAS_DESCRIPTOR, _UTF8_NAME = 0x8, 0x800
_ZIP64_EXTRA, _UNICODE_PATH_EXTRA = 0x0001, 0x7075
_SIZE_IS_IN_EXTRA = 0xFFFFFFFF
_LONGEST_DESCRIPTOR = 24


@dataclass
class Layout:
    """What is unusual in the way that an archive was written."""

    stray_bytes: list[str] = field(default_factory=list)
    """A sentence for each place where the records do not fit together."""
    features: dict[str, list[str]] = field(default_factory=dict)
    """The members that have each feature which PyPI refuses, such as "a data descriptor"."""


def read_layout(path: Path, members: Sequence[ZipInfo]) -> Layout:
    """Follow an archive's records from its start. A damaged member is left to `Member`."""
    layout = Layout()
    with path.open("rb") as file:
        try:
            layout.stray_bytes += _walk_members(file, members, layout.features)
            layout.stray_bytes += _walk_directory(file, len(members))
        except (struct.error, OverflowError, ValueError, OSError):
            layout.stray_bytes.append("A record reaches past the end of the file.")
    return layout


def _walk_members(
    file: BinaryIO, members: Sequence[ZipInfo], features: dict[str, list[str]]
) -> Iterator[str]:
    """Yield the gaps between members, and leave the file at the end of the last one."""
    end, place = 0, "before the first member"
    for member in sorted(members, key=lambda member: member.header_offset):
        if member.header_offset > end:
            yield f"It has {plural(member.header_offset - end, 'stray byte')} {place}."
        file.seek(member.header_offset)
        _, flags, packed_size, name_size, extra_size = _read(file, _LOCAL_HEADER)
        name, extra = file.read(name_size), file.read(extra_size)
        for feature in _features(member, name=name, extra=extra, packed_size=packed_size):
            features.setdefault(feature, []).append(member.filename)
        end, place = file.tell() + member.compress_size, f"after {member.filename}"
        if flags & _HAS_DESCRIPTOR:
            features.setdefault("a data descriptor", []).append(member.filename)
            file.seek(end)
            end += _descriptor_size(file.read(_LONGEST_DESCRIPTOR + 4))
    file.seek(end)


def _descriptor_size(data: bytes) -> int:
    """Its signature is optional and its numbers have two widths, so look for the next record."""
    return next((n for n in (16, 24, 12, 20) if data[n : n + 4] in (b"PK\3\4", b"PK\1\2")), 0)


def _features(member: ZipInfo, *, name: bytes, extra: bytes, packed_size: int) -> Iterator[str]:
    if member.comment:
        yield "a comment"
    if not (name.isascii() or member.flag_bits & _UTF8_NAME):
        yield "a name that is not marked as UTF-8"
    if b"\x7f" in name:
        yield "the character DEL in the name"
    # With a descriptor, the sizes in the header are not filled in.
    if (
        extra
        and not member.flag_bits & _HAS_DESCRIPTOR
        and not _is_sound_extra(extra, member, packed_size)
    ):
        yield "a malformed extra field"


def _is_sound_extra(extra: bytes, member: ZipInfo, packed_size: int) -> bool:
    seen = set()
    while len(extra) >= _EXTRA_HEADER.size:
        kind, size = _EXTRA_HEADER.unpack_from(extra)
        data, extra = extra[4 : 4 + size], extra[4 + size :]
        if len(data) < size or (kind in seen and kind in (_ZIP64_EXTRA, _UNICODE_PATH_EXTRA)):
            return False
        if kind == _ZIP64_EXTRA and _zip64_size(data, member, packed_size) != member.compress_size:
            return False
        if kind == _UNICODE_PATH_EXTRA and not _is_plain_utf8(data[5:]):
            return False
        seen.add(kind)
    return not extra


def _zip64_size(data: bytes, member: ZipInfo, packed_size: int) -> int | None:
    """Return the compressed size that a zip64 field gives, or None if it gives none."""
    if not data:
        return None if packed_size == _SIZE_IS_IN_EXTRA else packed_size
    if len(data) == 8 and member.compress_type == ZIP_STORED:
        return int.from_bytes(data, "little")
    return int.from_bytes(data[8:16], "little") if len(data) in (16, 24, 28) else None


def _is_plain_utf8(name: bytes) -> bool:
    is_utf8 = name.decode(errors="replace").encode() == name
    return is_utf8 and not any(byte < 0x20 or byte == 0x7F for byte in name)


def _walk_directory(file: BinaryIO, count: int) -> Iterator[str]:
    """Yield what does not fit in the directory and the records after it."""
    start = file.tell()
    for _ in range(count):
        signature, *sizes = _read(file, _DIRECTORY_ENTRY)
        if signature != b"PK\1\2":
            yield "It has stray bytes between its members and their directory."
            return
        file.seek(sum(sizes), os.SEEK_CUR)
    end = file.tell()

    claims = None
    is_zip64 = file.read(4) == b"PK\6\6"
    file.seek(end)
    if is_zip64:
        _, size, *claims = _read(file, _END64)
        file.seek(end + 12 + size)  # the size leaves out itself and the signature
        if _read(file, _END64_LOCATOR) != (b"PK\6\7", end):
            yield "Its zip64 end record is not where its locator says."
            return
    signature, on_this_disk, in_all, size, offset, comment_size = _read(file, _END)
    if signature != b"PK\5\6":
        yield "It has stray bytes after its directory."
        return
    claims = claims or [on_this_disk, in_all, size, offset]
    if claims != [count, count, end - start, start] or on_this_disk != in_all:
        yield "Its end record does not describe its directory."
    last = file.tell() + comment_size
    if (excess := file.seek(0, os.SEEK_END) - last) > 0:
        yield f"It has {plural(excess, 'stray byte')} after its end."
    elif excess:
        yield "Its closing comment is cut short."


def _read(file: BinaryIO, record: struct.Struct) -> tuple[Any, ...]:
    return record.unpack(file.read(record.size))
