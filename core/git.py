"""Asking git."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tftool import process
from tftool.errors import MachineError


@dataclass(frozen=True)
class Git:
    folder: Path

    def ask(self, *arguments: str, input: str = "") -> str:
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(input.encode())
            stdin.seek(0)
            # In English, and without a flush for each record, which is slow.
            env = {**os.environ, "LC_ALL": "C", "GIT_FLUSH": "0"}
            command = ["git", "-c", "log.showSignature=false", *arguments]
            with process.Child(
                command, cwd=self.folder, env=env, stdin=stdin.fileno(), stderr=stderr.fileno()
            ) as child:
                output = b"".join(child.output())
                if child.wait() == 0:
                    return output.decode(errors="replace")
            stderr.seek(0)
            complaint = stderr.read().decode(errors="replace").strip()
        raise MachineError(f"git {arguments[0]} failed: {complaint}")

    def maybe(self, *arguments: str) -> str:
        """Nothing where there is no git, no repository or no answer."""
        try:
            return self.ask(*arguments).removesuffix("\n") if shutil.which("git") else ""
        except MachineError:
            return ""
