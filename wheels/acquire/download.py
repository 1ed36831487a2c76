"""Fetching the release that a requirement names."""

import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from tftool.errors import MachineError, NoSuchReleaseError
from tftool.progress import step
from tftool.text import some
from tftool.wheels.archive.folder import is_wheel_name
from tftool.wheels.archive.tags import platforms_of
from tftool.wheels.archive.wheel import project_name, sha256_of
from tftool.wheels.envs.checks import COMPATIBLE
from tftool.wheels.envs.connect import connect_to_index
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index import unreachable
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.store.seals import seal
from tftool.wheels.store.snapshots import entry_key, is_intact

if TYPE_CHECKING:
    from tftool.wheels.envs.index_client import IndexClient
    from tftool.wheels.envs.index_files import IndexFile


def download(requirement: Requirement, interpreter: Interpreter, context: RunContext) -> Path:
    """Fetch the best wheel for a requirement, or else its sdist, and return the file's path."""
    with connect_to_index(context.index) as client:
        if not (best := client.best(requirement, interpreter)):
            _explain_absence(requirement, interpreter, client)
        return best.local_path or _fetch(best, client, context)


def download_sdist(name: str, version: Version, context: RunContext) -> Path | None:
    """Fetch the sdist of one release, and return its path. Return None if the release has none."""
    with connect_to_index(context.index) as client:
        if not (sdist := client.sdist(name, version)):
            return None
        return sdist.local_path or _fetch(sdist, client, context)


def already_published(files: Sequence[Path], context: RunContext) -> list[Path]:
    """Return the wheels and sdists whose name the index has given to other contents.

    Yanked files count, and so do those in find-links locations, except the release's own folder.
    """
    links = tuple(link for link in context.index.find_links if link not in context.own_links)
    with connect_to_index(replace(context.index, find_links=links)) as client:
        listed = {name: client.all_files(name) for name in set(map(project_name, files))}
    return [
        path for path in files if any(_clashes(each, path) for each in listed[project_name(path)])
    ]


def _clashes(file: "IndexFile", path: Path) -> bool:
    if file.name == path.name:
        digest = sha256_of(file.local_path) if file.local_path else file.sha256
        return bool(digest) and digest != sha256_of(path)
    if not is_wheel_name(path) or file.local_path:
        return False
    # auditwheel will rename such a wheel, so any file of its version counts.
    _, version, _, tags = parse_wheel_filename(path.name)
    return file.version == str(version) and any(each.needs_repair for each in platforms_of(tags))


def _explain_absence(
    requirement: Requirement, interpreter: Interpreter, client: "IndexClient"
) -> NoReturn:
    if others := client.matching(requirement):
        raise COMPATIBLE.error(
            requirement.name,
            f"No file of {requirement} fits Python {interpreter.label} on this machine.",
            detail="\n".join(file.name for file in others[:20]),
        )
    files = client.matching(Requirement(requirement.name))
    versions = list(dict.fromkeys(str(file.version) for file in files))
    raise NoSuchReleaseError(
        f"{requirement} is not a file or folder here, and the index has no such release.",
        f"It has {some(versions, 5)}." if versions else "Check the spelling and the index.",
    )


def _fetch(file: "IndexFile", client: "IndexClient", context: RunContext) -> Path:
    name, cache = Path(file.name).name, context.cache
    # Without a hash from the index, only the download can tell that the file has not changed.
    if file.sha256.isalnum() and (entry := cache.find("wheels", entry_key(file.sha256, name))):
        if is_intact(entry / name):
            return entry / name
        cache.discard(entry)
    with step(context.progress, f"Download {name}") as advance, cache.scratch() as draft:
        path = draft / name
        digest = client.save(file, path, advance)
        if file.sha256 and file.sha256 != digest:
            raise MachineError(
                f"The download of {name} does not have the SHA-256 that the index gives for it.",
                "Try again. If it persists, the index or a proxy serves a damaged file.",
            )
        if not file.sha256 and not zipfile.is_zipfile(path) and not _is_whole_tar(path):
            raise unreachable(f"What was downloaded as {name} is cut short, or is no archive.")
        seal(path)
        return cache.publish(draft, "wheels", entry_key(digest, name)) / name


def _is_whole_tar(path: Path) -> bool:
    try:
        with tarfile.open(path) as archive:
            return bool(archive.getmembers())
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        return False
