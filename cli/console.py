"""Plain output, in which text from users' files cannot act on the terminal."""

import sys

from tftool.cli.github import defuse
from tftool.text import printable


def say(text: str) -> None:
    """Print to standard output."""
    print(defuse(printable(text)))


def remark(text: str) -> None:
    """Print to standard error."""
    print(defuse(printable(text)), file=sys.stderr)
