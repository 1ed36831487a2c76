"""Getting bats-core: from the cache, from PATH, or from npm."""

import json
import re
import shutil
from pathlib import Path

from tftool import process
from tftool.cache import Cache
from tftool.errors import MachineError
from tftool.progress import Progress, step
from tftool.text import last_lines

VERSION = "1.13.0"
INTEGRITY = (
    "sha512-giSYKGTOcPZyJDbfbTtzAedLcNWdjCLbXYU3/MwPnjyv"
    "DXzu6Dgw8d2M+8jHhZXSmsCMSQqCp+YBsJ603UO4vQ=="
)
OLDEST = (1, 8)  # the first with tags

_EXECUTABLE = "node_modules/bats/bin/bats"
_HINT = (
    "Install npm, with which tftool fetches bats once, or put bats-core 1.8 or newer on PATH "
    "(`apt install bats`, `brew install bats-core`)."
)


def find_bats(cache: Cache, progress: Progress, *, offline: bool = False) -> Path:
    """Return the path of a suitable bats, and install one from npm if there is none."""
    if not shutil.which("bash"):
        raise MachineError("bats needs bash, and there is none on PATH.", "Install bash.")
    if entry := cache.find("bats", VERSION):
        return entry / _EXECUTABLE
    if (on_path := shutil.which("bats")) and _is_suitable(on_path):
        return Path(on_path).absolute()
    if offline:
        raise MachineError(
            "There is no suitable bats on PATH, and uv is set to work offline.", _HINT
        )
    if not shutil.which("npm"):
        raise MachineError("There is no suitable bats on PATH, and no npm to fetch it.", _HINT)
    with step(progress, f"Install bats {VERSION}"), cache.scratch() as draft:
        _install(draft)
        return cache.publish(draft, "bats", VERSION) / _EXECUTABLE


def _is_suitable(bats: str) -> bool:
    try:
        found = re.search(r"Bats (\d+)\.(\d+)", process.run([bats, "--version"], timeout=30).output)
    except OSError:
        return False
    return bool(found and (int(found[1]), int(found[2])) >= OLDEST)


def _install(folder: Path) -> None:
    # The lock has the hash and no URL, so npm uses the user's registry and checks what it gets.
    package = {"dependencies": {"bats": VERSION}}
    locked = {"": package, "node_modules/bats": {"version": VERSION, "integrity": INTEGRITY}}
    (folder / "package.json").write_text(json.dumps(package))
    (folder / "package-lock.json").write_text(
        json.dumps({"lockfileVersion": 3, "packages": locked})
    )
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"]
    done = process.run(["npm", "ci", *flags, "--cache", folder / "npm"], cwd=folder, timeout=300)
    if not done.ok or not (folder / _EXECUTABLE).exists():
        raise MachineError(f"npm could not install bats.\n{last_lines(done.output, 8)}", _HINT)
    shutil.rmtree(folder / "npm", ignore_errors=True)
