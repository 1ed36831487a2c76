"""Letting bash read suites that were saved on Windows, without touching the user's files."""

import codecs
import re
from collections.abc import Iterable
from pathlib import Path

from tftool.smoke.bats.source import read_lines

_LOAD = re.compile(
    r"""\s*(?:load|source|\.)\s+["']?(?:\$\{?BATS_TEST_DIRNAME\}?["']?/)?([^\s"'$;]+)"""
)


def mirror_if_needed(files: Iterable[Path], mirror: Path) -> Path:
    """Return the root to run the files under: `/`, or a mirror with clean copies of them.

    The mirror links to everything else, so that paths relative to a test keep working.
    """
    cleaned = {}
    for script in _scripts(list(files)):
        content = script.read_bytes()
        if (clean := content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")) != content:
            cleaned[script] = clean
    if not cleaned:
        return Path("/")
    folders = {folder for script in cleaned for folder in script.parents}
    for folder in sorted(folders):
        copy = mirror / folder.relative_to("/")
        copy.mkdir(exist_ok=True)
        for entry in folder.glob("*"):
            if entry in cleaned:
                (copy / entry.name).write_bytes(cleaned[entry])
                (copy / entry.name).chmod(entry.stat().st_mode)
            elif entry not in folders:
                (copy / entry.name).symlink_to(entry)
    return mirror


def _scripts(files: list[Path]) -> set[Path]:
    """Return the test files, the helpers beside them, and whatever any of these loads by name."""
    folder = files[0].parent
    pending, found = [*files, *folder.glob("*.bash"), *folder.glob("*.sh")], set[Path]()
    while pending:
        script = pending.pop()
        if script.is_file() and (script := script.parent.resolve() / script.name) not in found:
            found.add(script)
            names = [match[1] for match in map(_LOAD.match, read_lines(script)) if match]
            pending += [folder / f"{name}{suffix}" for name in names for suffix in ("", ".bash")]
    return found
