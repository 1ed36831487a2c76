"""Plain output, in which text from users' files cannot act on the terminal."""

import sys

from tftool.cli.github import defuse
from tftool.text import printable


def say(text: str) -> None:
    """Print to standard output. A file or a pipe gets UTF-8, whatever the locale."""
    encoding = None if sys.stdout.isatty() else "utf-8"
    sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    print(defuse(printable(text)))


def remark(text: str) -> None:
    """Print to standard error."""
    print(defuse(printable(text)), file=sys.stderr)


def escape_what_cannot_be_encoded() -> None:
    """Make standard output escape a letter that its encoding lacks, and not fail."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
