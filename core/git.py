"""Running git, and reading what it prints."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tftool import process
from tftool.errors import MachineError


@dataclass(frozen=True)
class Git:
    """git, run in one folder. A command that fails raises `MachineError`."""

    folder: Path
    trusts_owner: bool = False
    """Whether to read the folder's repository although another user owns both, as in a container.

    git refuses that, because a repository's settings can name programs to run. So this is only for
    commands that run none, and for a project whose own code tftool runs anyway.
    """

    def ask(self, *arguments: str, input: str = "") -> str:
        """Run a git command, and return its output."""
        return b"".join(self._stream(arguments, input)).decode(errors="replace")

    def records(self, *arguments: str, input: str = "") -> Iterator[str]:
        """Run a git command, and yield its NUL-separated records as they arrive."""
        pending: list[bytes] = []
        for chunk in self._stream(arguments, input):
            whole, end, rest = chunk.rpartition(b"\0")
            if end:
                yield from b"".join([*pending, whole]).decode(errors="replace").split("\0")
                pending.clear()
            pending.append(rest)

    def maybe(self, *arguments: str) -> str:
        """Run a git command, and return its output, or "" if git is missing or fails."""
        try:
            return self.ask(*arguments).removesuffix("\n") if shutil.which("git") else ""
        except MachineError:
            return ""

    def obstacle(self) -> str:
        """Say why git cannot read the repository around the folder. Without one, return ""."""
        if not self._root():
            return ""
        if not shutil.which("git"):
            return "git is not installed."
        try:
            self.ask("rev-parse", "--git-dir")
        except MachineError as error:  # as when another user owns the repository
            return str(error)
        return ""

    def _root(self) -> Path | None:
        start = self.folder.resolve()
        return next((each for each in (start, *start.parents) if (each / ".git").exists()), None)

    def _settings(self) -> list[str]:
        settings = ["log.showSignature=false"]
        root = self._root() if self.trusts_owner else None
        if root and (root / ".git").stat().st_uid == self.folder.stat().st_uid:
            settings += [f"safe.directory={root}", "core.fsmonitor=false", "protocol.allow=never"]
        return [word for each in settings for word in ("-c", each)]

    def _stream(self, arguments: Sequence[str], input: str) -> Iterator[bytes]:
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(input.encode())
            stdin.seek(0)
            env = {**os.environ, "GIT_FLUSH": "0"}  # a flush for each record is slow
            command = ["git", *self._settings(), *arguments]
            with process.Child(
                command, cwd=self.folder, env=env, stdin=stdin.fileno(), stderr=stderr.fileno()
            ) as child:
                yield from child.output()
                if child.wait() == 0:
                    return
            stderr.seek(0)
            complaint = stderr.read().decode(errors="replace").strip()
        raise MachineError(f"git {arguments[0]} failed: {complaint}")
