"""The zip archive and its RECORD."""

import re
import stat
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipInfo

from tftool.checks import Finding
from tftool.policy import PUBLISHED, WARN
from tftool.wheels.archive.checks import ARCHIVE
from tftool.wheels.archive.modules import with_ancestors
from tftool.wheels.archive.wheel import installed_path
from tftool.wheels.audit.refusal import Refusal
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import STRONG_HASHES, Scan

_LINUX_ONLY = "two names differ only in case, in a wheel for Linux alone"
_LINK = "the member is a symbolic link"

_SCHEMES = ("purelib", "platlib", "scripts", "headers", "data")


@rule(ARCHIVE)
def archive(scan: Scan) -> Iterator[Finding]:
    """Find corrupt members, unusual compression, members that overlap, and stray bytes."""
    for name, damage in sorted(scan.damage.items()):
        yield Finding(name, f"The member is corrupt: {damage}.")
    by_offset = sorted(scan.wheel.members, key=lambda member: member.header_offset)
    for member in by_offset:
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            method = member.compress_type
            yield Finding(member.filename, f"Its compression (method {method}) is not deflate.")
    for first, second in pairwise(by_offset):
        if scan.ends.get(first.header_offset, 0) > second.header_offset:
            yield Finding(second.filename, f"Its data overlaps that of {first.filename}.")
    # A damaged header would only be reported a second time.
    if not scan.damage and (problems := scan.layout.stray_bytes):
        message = f"{problems[0]} PyPI refuses such an archive, and so does uv as it downloads it."
        yield Finding("stray bytes", message, detail="\n".join(problems[1:40]))


@rule("audit.paths", {PUBLISHED: WARN, _LINUX_ONLY: WARN, _LINK: WARN})
def paths(scan: Scan) -> Iterator[Finding]:
    """Each member has one place of its own inside the installation.

    Installers refuse a path that escapes, and PyPI a name that occurs twice. Names that differ only
    in case overwrite each other on macOS and Windows.

    Fix: Rename or remove the files, and build again from a clean tree.
    """
    members = scan.wheel.members
    by_name = defaultdict(list)
    for member in members:
        by_name[member.filename].append(member)
    for name, copies in by_name.items():
        if (count := len(copies)) > 1:
            message = f"The archive has {count} members of this name."
            # uv takes exact copies, and no others.
            is_one_content = len({(m.CRC, m.external_attr) for m in copies}) == 1
            yield Refusal(name, message) if is_one_content else Finding(name, message)
    for member in members:
        yield from _misplaced(member)
    is_linux_only = all(platform.is_linux for platform in scan.wheel.platforms)
    places = {m.filename: installed_path(m.filename) or m.filename for m in members}
    folders = {place.rpartition("/")[0] for place in places.values()}
    folders |= {each for folder in folders for each in with_ancestors(folder)}
    seen: dict[str, str] = {}
    for name, place in places.items():
        if name.endswith("/"):
            continue
        other = seen.setdefault(unicodedata.normalize("NFC", place).lower(), name)
        if place in folders:
            yield Finding(name, "It is both a file and a folder.")
        elif other != name and places[other] == place:
            yield Finding(name, f"It installs to the same place as {other}.")
        elif other != name:
            message = f"It differs only in case from {other}."
            yield Finding(name, message, facts={_LINUX_ONLY: is_linux_only})


def _misplaced(member: ZipInfo) -> Iterator[Finding]:
    name = member.orig_filename
    parts = re.split(r"[/\\]", name)
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
        yield Finding(name, "Its path leads outside the installation.")
    elif not name or re.search(r"[\\\x00-\x1f]", name):
        yield Finding(name, "Its name is empty, or holds a backslash or a control character.")
    elif parts[0].endswith(".data") and parts[-1] and (len(parts) < 3 or parts[1] not in _SCHEMES):
        yield Finding(name, f"A .data folder may hold only {', '.join(_SCHEMES)}.")
    elif stat.S_ISLNK(member.external_attr >> 16):
        message = "It is a symbolic link, which installs as a text file."
        yield Finding(name, message, facts={_LINK: True})


@rule("audit.record")
def record(scan: Scan) -> Iterator[Finding]:
    """RECORD lists exactly the archive's files, with their hashes and sizes.

    A mismatch means that the wheel was changed after it was built. pip does not look, but strict
    installers, Bazel and distributions refuse the wheel.

    Fix: After signing, stripping or patching files, write RECORD again with `wheel pack`.
    """
    if scan.record is None:
        yield Finding("RECORD", "RECORD is missing, or is not CSV in UTF-8.")
        return
    own = f"{scan.wheel.dist_info}/RECORD"
    files = {m.filename: m for m in scan.wheel.members if not m.filename.endswith("/")}
    for row in scan.record:
        if row[0] != own and not row[0].endswith("/") and (problem := _mismatch(row, files, scan)):
            yield Finding(row[0], problem)
    listed = {row[0] for row in scan.record} | {own, f"{own}.jws", f"{own}.p7s"}
    for name in sorted(files.keys() - listed):
        yield Finding(name, "It is in the archive, but RECORD does not list it.")


def _mismatch(row: list[str], files: dict[str, ZipInfo], scan: Scan) -> str | None:
    if len(row) != 3:
        return f"Its line in RECORD has {len(row)} fields, not 3."
    name, digest, size = row
    if name not in files:
        return "RECORD lists it, but it is not in the archive."
    if digest.partition("=")[0] not in STRONG_HASHES:
        return "RECORD has no hash for it of SHA-256's strength."
    if scan.digests.get(name, digest.rstrip("=")) != digest.rstrip("="):
        return "Its content does not match the hash in RECORD."
    if size and size != str(files[name].file_size):
        return f"It has {files[name].file_size} bytes, and RECORD says {size}."
    return None
