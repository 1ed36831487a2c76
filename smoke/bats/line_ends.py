"""Letting bash read suites that were saved on Windows, without touching the user's files."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

from tftool.smoke.bats.source import read_lines
from tftool.system.bash import BASH_READS_CRLF
from tftool.system.files import HAS_SYMBOLIC_LINKS, link

_LOAD = re.compile(
    r"""\s*(?:load|source|\.)\s+["']?(?:\$\{?BATS_TEST_DIRNAME\}?["']?/)?([^\s"'$;]+)"""
)


def readable_by_bash(files: Sequence[Path], mirror: Path) -> list[Path]:
    """Return the files, or their places in a mirror that has clean copies of them.

    The mirror links to everything else, so that paths relative to a test keep working.
    """
    cleaned = {}
    for script in _scripts(list(files)):
        content = script.read_bytes()
        clean = content.removeprefix(codecs.BOM_UTF8)
        if (clean := clean if BASH_READS_CRLF else clean.replace(b"\r\n", b"\n")) != content:
            cleaned[script] = clean
    if not cleaned:
        return list(files)

    def mirrored(path: Path) -> Path:
        return mirror / path.relative_to(path.anchor)

    folders = {folder for script in (*cleaned, *files) for folder in script.parents}
    for folder in sorted(folders):
        mirrored(folder).mkdir(exist_ok=True)
        # Without symbolic links, all that lies above the suite would have to be copied.
        is_linked = HAS_SYMBOLIC_LINKS or folder.is_relative_to(files[0].parent)
        for entry in folder.glob("*"):
            if entry in cleaned:
                mirrored(entry).write_bytes(cleaned[entry])
                mirrored(entry).chmod(entry.stat().st_mode)
            elif is_linked and entry not in folders:
                link(entry, mirrored(entry))
    return list(map(mirrored, files))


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
