"""Python source as text: reading it from a wheel, and telling its code from its strings."""

import ast
import importlib.util
import re
import warnings
from contextlib import suppress
from pathlib import Path

from tftool.wheels.archive.checks import ARCHIVE
from tftool.wheels.archive.member import Member
from tftool.wheels.archive.wheel import ZIP_ERRORS, Wheel

Function = ast.FunctionDef | ast.AsyncFunctionDef

MAX_SOURCE_SIZE = 64 * 1024**2
UNREADABLE = "\0"
"""Stands for the text of a file that is too large or cannot be decoded. No Python parses it."""

_DYNAMIC_NAMES = re.compile(
    r"import\s*\*|__getattr__|globals\(|locals\(|vars\(|exec\(|sys\.modules"
)


def many(*choices: str) -> str:
    """Return a pattern that matches any run of the choices, and never backtracks into it."""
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
    """Return the code alone, with a space in place of each string and comment."""
    return _TEXT.sub(" ", source)


def short_strings(source: str) -> set[str]:
    """Return the contents of the source's strings. Triple-quoted strings are left out."""
    found = _TEXT.findall(source)
    return {text[1:-1] for text in found if not text.startswith(("#", '"""', "'''"))}


def read_source(wheel: Wheel, path: str) -> str:
    """Return the text of the Python file that a wheel installs at `path`."""
    info = wheel.installed_paths[path]
    if info.file_size > MAX_SOURCE_SIZE:
        return UNREADABLE
    try:
        with wheel.path.open("rb") as archive:
            return decode_source(b"".join(Member(archive.fileno(), info).blocks()))
    except ZIP_ERRORS as error:
        message = f"This member of {wheel.path.name} is damaged: {error}"
        raise ARCHIVE.error(path, message, hint="Build or download it again.") from error


def read_source_file(path: Path) -> str:
    """Return the text of a Python file on disk."""
    try:
        is_too_large = path.stat().st_size > MAX_SOURCE_SIZE
        return UNREADABLE if is_too_large else decode_source(path.read_bytes())
    except OSError:
        return UNREADABLE


def decode_source(content: bytes) -> str:
    """Decode Python source as the interpreter would."""
    try:
        return importlib.util.decode_source(content)
    except (SyntaxError, UnicodeError, LookupError):
        return UNREADABLE


def parse_module(source: str) -> ast.Module | None:
    """Parse all of a module. Return None for a syntax error."""
    with (
        suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.parse(source)
    return None


def surely_lacks(source: str, name: str) -> bool:
    """Return whether a module with this source cannot have the attribute, whatever is installed."""
    word = re.escape(name)
    is_mentioned = re.search(rf"{word}(?<!\w{word})(?!\w)", source)
    return source != UNREADABLE and not is_mentioned and not _DYNAMIC_NAMES.search(source)


def naming_file(file: str) -> re.Pattern[bytes]:
    """Return a pattern for a string that names a file, with or without a suffix."""
    return re.compile(rb"""["'/]%s[\w.*]*["']""" % re.escape(file.encode()))
