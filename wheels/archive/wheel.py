"""A wheel as read from its file name, its list of members and its metadata."""

import hashlib
import lzma
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import (
    InvalidWheelFilename,
    canonicalize_name,
    canonicalize_version,
    parse_wheel_filename,
)
from packaging.version import Version

from tftool.results import Artifact
from tftool.units import format_size
from tftool.wheels.archive.checks import ARCHIVE, FILENAME, METADATA
from tftool.wheels.archive.entry_points import EntryPoint, parse_entry_points
from tftool.wheels.archive.limits import content_excess, directory_excess
from tftool.wheels.archive.member import Member
from tftool.wheels.archive.modules import Module, find_modules
from tftool.wheels.archive.tags import Platform, platforms_of, python_version

MAX_METADATA_SIZE = 128 * 1024**2
PYTHONS = ["2.7", *(f"3.{minor}" for minor in range(40))]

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
    struct.error,
)


@dataclass(frozen=True)
class Wheel:
    """A wheel whose list of members and METADATA have been read. `open_wheel` makes one."""

    path: Path
    name: str
    version: Version
    tags: frozenset[Tag]
    members: tuple[zipfile.ZipInfo, ...]
    dist_info: str
    metadata_text: bytes

    @property
    def is_large(self) -> bool:
        """Whether it has so many modules that each further import or reading would be felt."""
        return len(self.modules) > 1000

    def modules_unlike_those_of(self, other: "Wheel") -> list[Module]:
        """Return the modules that another wheel lacks, or has with other contents."""
        own, theirs = self.installed_paths, other.installed_paths
        return [
            each
            for each in self.modules.values()
            if each.path not in theirs or own[each.path].CRC != theirs[each.path].CRC
        ]

    @cached_property
    def metadata(self) -> RawMetadata:
        return parse_email(self.metadata_text)[0]

    @cached_property
    def installed_paths(self) -> dict[str, zipfile.ZipInfo]:
        """The files that go to site-packages, by their path there."""
        return {path: m for m in self.members if (path := installed_path(m.filename))}

    @cached_property
    def modules(self) -> dict[str, Module]:
        return find_modules(self.installed_paths)

    @property
    def platforms(self) -> set[Platform]:
        return platforms_of(self.tags)

    @property
    def startup_files(self) -> list[str]:
        """The `.pth` and `.start` files, which Python reads whenever it starts."""
        top_level = (path for path in self.installed_paths if "/" not in path)
        return [p for p in top_level if p.endswith((".pth", ".start")) and not p.startswith(".")]

    @property
    def has_path_hooks(self) -> bool:
        """Whether a `.pth` or `.start` file may make other modules importable."""
        return bool(self.startup_files)

    @property
    def extras(self) -> list[str]:
        return [canonicalize_name(extra) for extra in self.metadata.get("provides_extra", [])]

    @cached_property
    def requirements(self) -> list[Requirement]:
        """The requirements that parse, whatever their markers say."""
        return parse_requirements(self.metadata)

    @cached_property
    def entry_points(self) -> list[EntryPoint]:
        """The entry points that are well-formed."""
        with suppress(ValueError):
            found = parse_entry_points(self.read_info("entry_points.txt") or b"")
            return [entry for entry in found if entry.module]
        return []

    @cached_property
    def oldest_python(self) -> tuple[int, int] | None:
        """The oldest Python 3 that the tags and Requires-Python admit, if either sets a bound."""
        tagged = [version for version in map(python_version, self.tags) if version[:1] == (3,)]
        minor = min((version[1] if version[1:] else 0 for version in tagged), default=0)
        with suppress(InvalidSpecifier):
            if required := SpecifierSet(self.metadata.get("requires_python", "")):
                allowed = (
                    m for m in range(minor, 100) if any(required.filter([f"3.{m}", f"3.{m}.99"]))
                )
                return 3, next(allowed, minor)
        return (3, minor) if minor else None

    @cached_property
    def admitted_pythons(self) -> list[str]:
        """The versions, such as "3.12", that Requires-Python allows. Tags are ignored."""
        with suppress(InvalidSpecifier):
            required = SpecifierSet(self.metadata.get("requires_python", ""))
            return [each for each in PYTHONS if any(required.filter([each, f"{each}.99"]))]
        return PYTHONS

    @cached_property
    def _members_by_name(self) -> dict[str, zipfile.ZipInfo]:
        return {member.filename: member for member in self.members}

    @contextmanager
    def open(self, member: str) -> Iterator[Member]:
        """Give a member that can be read at any offset."""
        with self.path.open("rb") as archive:
            yield Member(archive.fileno(), self._members_by_name[member])

    def read_info(self, name: str) -> bytes | None:
        """Return a file of the `.dist-info` folder, as `read` does."""
        return self.read(f"{self.dist_info}/{name}")

    def read(self, member: str) -> bytes | None:
        """Return a member's content, or None if it is missing, damaged or too large."""
        info = self._members_by_name.get(member)
        with suppress(*ZIP_ERRORS), self.path.open("rb") as archive:
            if info and info.file_size <= MAX_METADATA_SIZE:
                return b"".join(Member(archive.fileno(), info).blocks())
        return None


def parse_requirements(metadata: RawMetadata) -> list[Requirement]:
    """Return the requirements in some metadata, without those that are malformed."""
    found = []
    for text in metadata.get("requires_dist", []):
        with suppress(InvalidRequirement, RecursionError):
            found.append(Requirement(text))
    return found


def installed_path(member: str) -> str | None:
    """Return a member's path in site-packages, or None for a folder, a script or other data."""
    top, _, rest = member.partition("/")
    if member.endswith("/"):
        return None
    if not (rest and top.endswith(".data")):
        return member
    scheme, _, path = rest.partition("/")
    return path if scheme in ("purelib", "platlib") else None


def open_wheel(path: Path) -> Wheel:
    """Read a wheel's list of members and its metadata, or raise `CheckFailedError`."""
    try:
        name = parse_wheel_filename(path.name)[0]
    except InvalidWheelFilename as error:
        raise FILENAME.error(
            project_name(path),
            f"Installers refuse this file name. {error}",
            hint="Keep the name that the build gave it: NAME-VERSION-PYTHON-ABI-PLATFORM.whl.",
        ) from error
    try:
        _refuse(directory_excess(path), name)
        with zipfile.ZipFile(path) as archive:
            _refuse(content_excess(path, archive.infolist()), name)
            return read_wheel(path, archive)
    except ZIP_ERRORS as error:
        raise ARCHIVE.error(
            name,
            f"The file is truncated, corrupt or not a zip archive: {error}",
            hint="Build or download it again.",
        ) from error


def read_wheel(path: Path, archive: zipfile.ZipFile) -> Wheel:
    """Read an open archive as a wheel, or raise `CheckFailedError` or one of `ZIP_ERRORS`.

    If the archive is not the file at `path`, the result cannot read its members.
    """
    name, version, _, tags = parse_wheel_filename(path.name)
    members = tuple(archive.infolist())
    dist_info = _find_dist_info(members, name)
    metadata = _read_metadata(archive, f"{dist_info}/METADATA", name)
    return Wheel(path, name, version, tags, members, dist_info, metadata)


def _refuse(excess: str | None, name: str) -> None:
    if excess:
        raise ARCHIVE.error(name, excess, hint="Split the wheel, or shrink it.")


def _find_dist_info(members: tuple[zipfile.ZipInfo, ...], name: str) -> str:
    tops = {member.filename.partition("/")[0] for member in members}
    found = sorted(top for top in tops if top.endswith(".dist-info"))
    if len(found) != 1:
        raise METADATA.error(
            ".dist-info",
            f"A wheel has one .dist-info folder, and this has {', '.join(found) or 'none'}.",
            hint=f"Build {name} again from a clean tree.",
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
    raise METADATA.error("METADATA", f"{path} {problem}.", hint=f"Rebuild {name}.")


def project_name(path: Path) -> str:
    """Return the project's name from a wheel's or an sdist's file name, even a malformed one."""
    return canonicalize_name(re.split(r"-v?\d|\.(?:whl|tar|tgz|zip)\b", path.name)[0])


def sha256_of(path: Path) -> str:
    """Return a file's SHA-256 in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def describe_file(path: Path, sha256: str) -> Artifact:
    """Return what a report records of a wheel or an sdist."""
    return Artifact(
        file=path.name,
        name=project_name(path),
        version=_version_in(path),
        size=path.stat().st_size,
        sha256=sha256,
    )


def release_of(path: Path) -> tuple[str, str]:
    """Return the normalised project name and version in a wheel's or an sdist's file name."""
    return project_name(path), canonicalize_version(_version_in(path))


def _version_in(path: Path) -> str:
    version = re.search(r"-(v?\d[^-]*?)(?:-|\.(?:whl|tar|tgz|zip)\b)", path.name, re.IGNORECASE)
    return version[1] if version else ""
