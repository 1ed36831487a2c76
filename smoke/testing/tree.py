"""The files that a suite comes from: a checkout, an sdist, a git tag, or the wheel itself."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tftool.config import MAX_SETTINGS_SIZE
from tftool.errors import UsageError
from tftool.files import read_bytes
from tftool.git import Git
from tftool.wheels.archive.sdist import unpack
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.context import RunContext
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import MAX_SOURCE_SIZE

MOST_FILES = 500_000

# Metadata in the current folder would be found before the wheel's. Deeper down it is a fixture.
_NOT_WANTED = re.compile(r"([^/]+/)?[^/]+\.(egg|dist)-info/|(.*/)?__pycache__/")
_NOT_SOURCE = re.compile(r"(.*/)?(\.(git|hg|tox|nox|\w+_cache)|node_modules)|build|dist")


@dataclass(frozen=True)
class SourceTree:
    """A project's files. They are only read, since tests run in a copy."""

    root: Path
    files: tuple[str, ...]
    origin: str
    """How a report names it, such as "the sdist"."""

    def copy(self, file: str, root: Path) -> None:
        """Copy a file to its place below another root."""
        source, copy = self.root / file, root / file
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink() or source.is_file():  # and not a socket or a pipe
            is_followed = source.is_file() and _leads_out_of(self.root, source)
            shutil.copy(source, copy, follow_symlinks=is_followed)

    def read(self, path: str) -> str:
        """Return a file's text, or "" if there is no such file."""
        file = self.root / path
        limit = MAX_SOURCE_SIZE if path.endswith(".py") else MAX_SETTINGS_SIZE
        content = read_bytes(file, limit) if file.is_file() else b""
        return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def tree_of_checkout(folder: Path, context: RunContext) -> SourceTree:
    """List a project's folder, without what git ignores."""
    root = folder.resolve()
    listed = Git(root).maybe("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files: list[str] = []
    for path in dict.fromkeys(filter(None, listed.split("\0"))) if listed else ["."]:
        if (root / path).is_dir() and not (root / path).is_symlink():  # such as a submodule
            files += _walk(root, root / path, without=context.cache.root)
        elif os.path.lexists(root / path) and not (root / path).is_relative_to(context.cache.root):
            files.append(path)
    return _tree(root, list(_through_links(root, files)), "the checkout")


def _through_links(root: Path, files: list[str]) -> Iterator[str]:
    """Yield the files. A link to a folder that a copy would lack gives the files in that folder."""
    for file in files:
        path = root / file
        is_followed = _leads_out_of(root, path) and not root.is_relative_to(path.resolve())
        yield from _walk(root, path) if is_followed and path.is_dir() else [file]


def _leads_out_of(root: Path, path: Path) -> bool:
    """Return whether a path is a relative link that would lead nowhere in a copy of `root`."""
    is_relative = path.is_symlink() and not path.readlink().is_absolute()
    return is_relative and not path.resolve().is_relative_to(root)


def tree_of_archive(archive: Path, context: RunContext, *, origin: str = "the sdist") -> SourceTree:
    """Unpack an sdist. Raise `UnreadableSdistError` if it is damaged."""
    root = Path(tempfile.mkdtemp(dir=context.scratch))
    unpack(archive, root)
    return _tree(root, list(_walk(root, root)), origin)


def tree_of_tag(folder: Path, tag: str, context: RunContext) -> SourceTree:
    """Unpack a project's folder as it was at a git tag."""
    archive = Path(tempfile.mkdtemp(dir=context.scratch), "tag.tar")
    Git(folder).ask("archive", "--prefix=top/", f"--output={archive}", f"refs/tags/{tag}")
    return tree_of_archive(archive, context, origin=f"the tag {tag}")


def tree_of_wheel(wheel: Wheel, context: RunContext) -> SourceTree:
    """Unpack the tests that a wheel ships."""
    root = Path(tempfile.mkdtemp(dir=context.scratch))
    roles = roles_of_wheel(wheel, context.config.modules)
    for path, member in wheel.installed_paths.items():
        if roles.of_file(path) is Role.TEST and (root / path).resolve().is_relative_to(root):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(wheel.read(member.filename) or b"")
    return _tree(root, list(_walk(root, root)), "the wheel")


def _tree(root: Path, files: list[str], origin: str) -> SourceTree:
    return SourceTree(root, tuple(sorted(f for f in files if not _NOT_WANTED.match(f))), origin)


def _walk(root: Path, start: Path, *, without: Path | None = None) -> Iterator[str]:
    count = 0
    for folder, subfolders, names in os.walk(start):
        here = Path(folder)
        links = [name for name in subfolders if (here / name).is_symlink()]
        subfolders[:] = [
            name
            for name in subfolders
            if not _NOT_SOURCE.fullmatch((here / name).relative_to(root).as_posix())
            and not (here / name / "pyvenv.cfg").exists()
            and here / name != without
        ]
        count += len(names)
        if count > MOST_FILES:
            raise UsageError(f"{root} has over {MOST_FILES:,} files, too many to copy for tests.")
        yield from ((here / name).relative_to(root).as_posix() for name in (*names, *links))
