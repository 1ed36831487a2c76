"""Fetching the release that a requirement names."""

import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from packaging.requirements import Requirement
from packaging.version import Version

from tftool.errors import MachineError, NoSuchReleaseError
from tftool.progress import step
from tftool.text import some
from tftool.wheels.envs.checks import COMPATIBLE
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index.connect import connect_to_index
from tftool.wheels.envs.index.settings import unreachable
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.store.seals import seal
from tftool.wheels.store.snapshots import entry_key, is_intact

if TYPE_CHECKING:
    from tftool.wheels.envs.index.client import IndexClient
    from tftool.wheels.envs.index.files import IndexFile


def download(requirement: Requirement, interpreter: Interpreter, context: RunContext) -> Path:
    """Fetch the best wheel for a requirement, or else its sdist, and return the file's path."""
    with connect_to_index(context.index) as client:
        if not (best := client.best(requirement, interpreter)):
            _explain_absence(requirement, interpreter, client)
        return fetch(best, client, context)


def download_sdist(name: str, version: Version, context: RunContext) -> Path | None:
    """Fetch the sdist of one release, and return its path. Return None if the release has none."""
    with connect_to_index(context.index) as client:
        if not (sdist := client.sdist(name, version)):
            return None
        return fetch(sdist, client, context)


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


def fetch(file: "IndexFile", client: "IndexClient", context: RunContext) -> Path:
    """Return the path of a listed file, after downloading it into the cache if need be."""
    if file.local_path:
        return file.local_path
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
