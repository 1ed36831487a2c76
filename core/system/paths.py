"""Paths and commands as text. Reports spell paths with slashes on every system."""

import os
import re
import shlex
import sys
from pathlib import Path

_NO_WINDOWS_NAME = re.compile(r'(?is).*[<>:"|?*\\\x00-\x1f].*|.*[. ]|con|prn|aux|nul|(com|lpt)\d')
_FRAME_OF_PYTEST = re.compile(r"(?m)^\S+\.py(?=:\d+:)")


def relative_path(path: str | Path, start: str | Path = ".") -> str:
    """Return the way from a folder to a path, or the whole path if it is on another drive."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return Path(path).absolute().as_posix()


def can_be_a_name(name: str) -> bool:
    """Return whether a file can have this name, and would then lie in the folder it is put in."""
    return not (sys.platform == "win32" and _NO_WINDOWS_NAME.fullmatch(name))


def spellings(path: Path, end: str = "") -> list[str]:
    """Return a path as programs print it, also inside a string literal. `end` may be a slash."""
    text = path.as_posix() + end
    return list(
        dict.fromkeys(text.replace("/", each) for each in (os.sep, repr(os.sep)[1:-1], "/"))
    )


def replace_folder(text: str, folder: Path, name: str) -> str:
    """Write `name` for a folder in a text. With no name, paths become relative to the folder."""
    start = "|".join(map(re.escape, spellings(folder, "" if name else "/")))
    if sys.platform != "win32":
        return re.sub(start, name, text)
    text = _FRAME_OF_PYTEST.sub(lambda frame: frame[0].replace("\\", "/"), text)
    return re.sub(
        rf"(?i)(?:{start})([^\s'\"]*)", lambda path: name + re.sub(r"\\+", "/", path[1]), text
    )


def for_the_shell(*words: str) -> str:
    """Join words for a user to paste. On Windows, cmd, PowerShell and bash all read the result."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(
        each if shlex.quote(each) == each else '"{}"'.format(each.replace('"', '""'))
        for each in words
    )
