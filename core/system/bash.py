"""Finding bash, and handing it paths. On Windows it is that of Git for Windows."""

import os
import shutil
import sys
from pathlib import Path, PurePath

BASH_IS_OPTIONAL = sys.platform == "win32"
"""Whether a machine without it is usual, so that its lack leaves tests out and is no error."""
BASH_READS_CRLF = sys.platform == "win32"
HOW_TO_GET_BASH = "Install Git for Windows." if sys.platform == "win32" else "Install bash."


def find_bash() -> Path | None:
    """Return the path of bash, or None if there is none."""
    if sys.platform == "win32":
        return _bash_of_git()
    return Path(found).absolute() if (found := shutil.which("bash")) else None


def _bash_of_git() -> Path | None:
    """The bash on PATH is often WSL's, which runs on Linux and cannot see a Windows venv."""
    programs = filter(None, map(shutil.which, ("git", "bash")))
    roots = [folder for each in programs for folder in Path(each).absolute().parents[:3]]
    for name, folder in (("PROGRAMFILES", "Git"), ("LOCALAPPDATA", "Programs/Git")):
        roots += [Path(os.environ[name], folder)] if name in os.environ else []
    # The one in `bin` sets up PATH, and then starts the real one.
    found = (root / "bin/bash.exe" for root in roots if (root / "usr/bin/bash.exe").is_file())
    return next(filter(Path.is_file, found), None)


def for_bash(path: PurePath) -> str:
    """Spell an absolute path as bash prints it: `C:\\a` is `/c/a`."""
    text = path.as_posix()
    return f"/{text[0].lower()}{text[2:]}" if path.drive.endswith(":") else text


def command_for_bash(script: Path) -> list[str]:
    """Return the command that starts a bash script."""
    return [str(find_bash()), for_bash(script)] if sys.platform == "win32" else [str(script)]
