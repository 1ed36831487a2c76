"""Open a project's changelog, which may not exist yet."""

import os
from pathlib import Path

from tftool.release_notes.changelog.document import Changelog, read_changelog, syntax_of
from tftool.release_notes.project import Project


def open_changelog(project: Project) -> Changelog:
    """Return the notes of all releases. If each has a file, the files are joined, newest first."""
    if not project.release_files:
        return open_file(project.file)
    texts = [read_changelog(path).text for path in project.release_files.existing()]
    joined = "\n\n".join(text.removeprefix("\ufeff") for text in texts)
    return Changelog(joined, syntax_of(project.file, joined))


def open_file(path: Path) -> Changelog:
    """Read a changelog's file, or return an empty changelog if the file does not exist yet."""
    if os.path.lexists(path):
        return read_changelog(path)
    return Changelog(text="", syntax=syntax_of(path))
