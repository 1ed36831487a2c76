"""Python source as text: reading it from a wheel, and telling its code from its strings."""

import importlib.util
import re
from typing import BinaryIO

from tftool.results import CheckFailedError
from tftool.wheels.archive.member import Member
from tftool.wheels.archive.wheel import ZIP_ERRORS, Wheel

MAX_SOURCE_SIZE = 64 * 1024**2


def many(*choices: str) -> str:
    # Not `*+`, which matches wrongly before Python 3.11.5.
    return f"(?>(?:{'|'.join(choices)})*)"


def _quoted(quote: str) -> str:
    long = many(rf"[^{quote}\\]++", r"\\.", f"{quote}(?!{quote * 2})")
    short = many(rf"[^{quote}\\\n]++", r"\\.")
    return f"{quote * 3}{long}{quote * 3}|{quote}{short}{quote}"


STRING = "|".join(map(_quoted, "\"'"))
COMMENT = r"#[^\n]*+"
_TEXT = re.compile(f"{STRING}|{COMMENT}", re.DOTALL)


def without_text(source: str) -> str:
    """The code alone, with no strings or comments."""
    return _TEXT.sub(" ", source)


def short_strings(source: str) -> set[str]:
    """What stands between single quotes of either kind, which leaves out docstrings."""
    found = _TEXT.findall(source)
    return {text[1:-1] for text in found if not text.startswith(("#", '"""', "'''"))}


def read_source(wheel: Wheel, archive: BinaryIO, path: str) -> str:
    """`archive` is the wheel's open file."""
    info = wheel.installed_paths[path]
    if info.file_size > MAX_SOURCE_SIZE:
        return "\0"  # which no Python parses
    try:
        content = b"".join(Member(archive.fileno(), info).blocks())
    except ZIP_ERRORS as error:
        raise CheckFailedError(
            "audit.archive",
            path,
            f"This member of {wheel.path.name} is damaged: {error}",
            "Build or download it again.",
        ) from error
    try:
        return importlib.util.decode_source(content)
    except (SyntaxError, UnicodeError, LookupError):
        return "\0"
