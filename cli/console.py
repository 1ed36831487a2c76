"""Plain output, in which text from users' files cannot act on the terminal."""

import sys

from tftool.text import printable


def say(text: str) -> None:
    escape_what_cannot_be_encoded()
    print(printable(text))


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


def escape_what_cannot_be_encoded() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
