"""A wheel as read from its file name, its list of members and its metadata."""

import hashlib
import lzma
import re
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.tags import Tag
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from tftool.results import Artifact, CheckFailedError
from tftool.units import format_size

MAX_METADATA_SIZE = 64 * 1024**2

# All that zipfile raises for a damaged archive.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


@dataclass(frozen=True)
class Wheel:
    path: Path
    name: str
    version: Version
    tags: frozenset[Tag]
    members: tuple[zipfile.ZipInfo, ...]
    dist_info: str
    metadata_text: bytes

    @cached_property
    def metadata(self) -> RawMetadata:
        return parse_email(self.metadata_text)[0]

    @cached_property
    def installed_paths(self) -> dict[str, zipfile.ZipInfo]:
        """The files that go to site-packages, by their path there."""
        found = {}
        for member in self.members:
            moved = re.fullmatch(r"[^/]+\.data/(\w+)/(.*)", member.filename)
            if not member.filename.endswith("/") and (not moved or moved[1].endswith("lib")):
                found[moved[2] if moved else member.filename] = member
        return found

    @property
    def extras(self) -> list[str]:
        return [canonicalize_name(extra) for extra in self.metadata.get("provides_extra", [])]


def open_wheel(path: Path) -> Wheel:
    """Raises `CheckFailedError` for a file that cannot be read as a wheel."""
    try:
        name, version, _, tags = parse_wheel_filename(path.name)
    except InvalidWheelFilename as error:
        raise CheckFailedError(
            "audit.filename",
            project_name(path),
            f"Installers refuse this file name. {error}",
            "Keep the name that the build gave it: NAME-VERSION-PYTHON-ABI-PLATFORM.whl.",
        ) from error
    try:
        with zipfile.ZipFile(path) as archive:
            members = tuple(archive.infolist())
            dist_info = _find_dist_info(members, name)
            metadata = _read_metadata(archive, f"{dist_info}/METADATA", name)
    except ZIP_ERRORS as error:
        raise CheckFailedError(
            "audit.archive",
            name,
            f"The file is truncated, corrupt or not a zip archive: {error}",
            "Build or download it again.",
        ) from error
    return Wheel(path, name, version, tags, members, dist_info, metadata)


def _find_dist_info(members: tuple[zipfile.ZipInfo, ...], name: str) -> str:
    tops = {member.filename.partition("/")[0] for member in members}
    found = sorted(top for top in tops if top.endswith(".dist-info"))
    if len(found) != 1:
        raise CheckFailedError(
            "audit.metadata",
            ".dist-info",
            f"A wheel has one .dist-info folder, and this has {', '.join(found) or 'none'}.",
            f"Build {name} again from a clean tree.",
        )
    return found[0]


def _read_metadata(archive: zipfile.ZipFile, path: str, name: str) -> bytes:
    if path not in archive.namelist():
        problem = "is missing"
    elif archive.getinfo(path).file_size > MAX_METADATA_SIZE:
        problem = f"is larger than {format_size(MAX_METADATA_SIZE)}"
    else:
        with archive.open(path) as file:
            return file.read(MAX_METADATA_SIZE)
    raise CheckFailedError("audit.metadata", "METADATA", f"{path} {problem}.", f"Rebuild {name}.")


def project_name(path: Path) -> str:
    """The project's name in a wheel's or an sdist's file name, however malformed."""
    return canonicalize_name(re.split(r"-v?\d|\.(?:whl|tar|tgz|zip)\b", path.name)[0])


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe(path: Path, sha256: str) -> Artifact:
    version = re.search(r"-(v?\d[^-]*?)(?:-|\.(?:whl|tar|tgz|zip)\b)", path.name)
    return Artifact(
        path.name, project_name(path), version[1] if version else "", path.stat().st_size, sha256
    )
