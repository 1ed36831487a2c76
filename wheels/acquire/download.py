"""Fetching the release that a requirement names."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from packaging.requirements import Requirement

from tftool.errors import MachineError, NoSuchReleaseError
from tftool.progress import step
from tftool.tasks import raise_if_cancelled
from tftool.text import some
from tftool.wheels.archive.wheel import Wheel, sha256_of
from tftool.wheels.envs.checks import COMPATIBLE
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.installers import connect_to_index
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.store.seals import seal
from tftool.wheels.store.snapshots import entry_key, is_intact

if TYPE_CHECKING:
    from tftool.wheels.envs.index_client import IndexClient, IndexFile


def download(requirement: Requirement, interpreter: Interpreter, context: RunContext) -> Path:
    """Fetch the best wheel for a requirement, or else its sdist, and return the file's path."""
    with connect_to_index(context.index) as client:
        files = client.matching(requirement, interpreter)
        # As installers do, take a pre-release only if it is asked for or there is nothing else.
        versions = set(requirement.specifier.filter(f.version for f in files if f.version))
        best = next((file for file in files if not file.version or file.version in versions), None)
        client.raise_if_refused(found=bool(best))
        if not best:
            _explain_absence(requirement, interpreter, client)
        return best.local_path or _fetch(best, client, context)


def already_published(wheels: Sequence[Wheel], context: RunContext) -> list[Wheel]:
    """Return the wheels whose file name the index has given to other contents."""
    with connect_to_index(context.index) as client:
        files = {name: client.all_files(name) for name in {wheel.name for wheel in wheels}}
    return [each for each in wheels if any(_clashes(file, each) for file in files[each.name])]


def _clashes(file: "IndexFile", wheel: Wheel) -> bool:
    if file.name == wheel.path.name:
        digest = sha256_of(file.local_path) if file.local_path else file.sha256
        return bool(digest) and digest != sha256_of(wheel.path)
    # auditwheel will rename such a wheel, so any file of its version counts.
    needs_repair = any(platform.needs_repair for platform in wheel.platforms)
    return needs_repair and not file.local_path and file.version == str(wheel.version)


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
        digest = hashlib.sha256()
        with client.stream(file) as (chunks, size), (draft / name).open("wb") as copy:
            for chunk in chunks:
                raise_if_cancelled()
                digest.update(chunk)
                copy.write(chunk)
                advance(copy.tell(), size)
        if file.sha256 and file.sha256 != digest.hexdigest():
            raise MachineError(
                f"The download of {name} does not have the SHA-256 that the index gives for it.",
                "Try again. If it persists, the index or a proxy serves a damaged file.",
            )
        seal(draft / name)
        return cache.publish(draft, "wheels", entry_key(digest.hexdigest(), name)) / name
