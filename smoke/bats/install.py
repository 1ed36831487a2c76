"""Getting bats-core: from the cache, from PATH, or from npm."""

import json
import re
import shutil
from pathlib import Path

from tftool import process
from tftool.cache import Cache
from tftool.errors import MachineError
from tftool.progress import Progress, step
from tftool.system.bash import HOW_TO_GET_BASH, command_for_bash, find_bash
from tftool.text import last_lines

VERSION = "1.13.0"
INTEGRITY = (
    "sha512-giSYKGTOcPZyJDbfbTtzAedLcNWdjCLbXYU3/MwPnjyv"
    "DXzu6Dgw8d2M+8jHhZXSmsCMSQqCp+YBsJ603UO4vQ=="
)
OLDEST = (1, 8)  # the first with tags

NO_BASH = "bats needs bash, and there is none on this machine."

_EXECUTABLE = "node_modules/bats/bin/bats"
_HINT = (
    "Install npm, with which tftool fetches bats once, or put bats-core 1.8 or newer on PATH "
    "(`apt install bats`, `brew install bats-core`)."
)


def find_bats(cache: Cache, progress: Progress, *, offline: bool = False) -> Path:
    """Return the path of a suitable bats, and install one from npm if there is none."""
    if not find_bash():
        raise MachineError(NO_BASH, HOW_TO_GET_BASH)
    if entry := cache.find("bats", VERSION):
        return entry / _EXECUTABLE
    # On Windows, what is found is a `.cmd` file beside the script.
    on_path = (found := shutil.which("bats")) and Path(found).absolute().with_suffix("")
    if on_path and _is_suitable(on_path):
        return on_path
    if offline:
        raise MachineError(
            "There is no suitable bats on PATH, and uv is set to work offline.", _HINT
        )
    if not (npm := shutil.which("npm")):
        raise MachineError("There is no suitable bats on PATH, and no npm to fetch it.", _HINT)
    with step(progress, f"Install bats {VERSION}"), cache.scratch() as draft:
        _install(npm, draft)
        return cache.publish(draft, "bats", VERSION) / _EXECUTABLE


def _is_suitable(bats: Path) -> bool:
    try:
        done = process.run([*command_for_bash(bats), "--version"], timeout=30)
    except OSError:
        return False
    found = re.search(r"Bats (\d+)\.(\d+)", done.output)
    return bool(found and (int(found[1]), int(found[2])) >= OLDEST)


def _install(npm: str, folder: Path) -> None:
    # The lock has the hash and no URL, so npm uses the user's registry and checks what it gets.
    package = {"dependencies": {"bats": VERSION}}
    locked = {"": package, "node_modules/bats": {"version": VERSION, "integrity": INTEGRITY}}
    (folder / "package.json").write_text(json.dumps(package))
    (folder / "package-lock.json").write_text(
        json.dumps({"lockfileVersion": 3, "packages": locked})
    )
    flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"]
    done = process.run([npm, "ci", *flags, "--cache", folder / "npm"], cwd=folder, timeout=300)
    if not done.ok or not (folder / _EXECUTABLE).exists():
        raise MachineError(f"npm could not install bats.\n{last_lines(done.output, 8)}", _HINT)
    shutil.rmtree(folder / "npm", ignore_errors=True)
