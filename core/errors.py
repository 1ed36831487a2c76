"""Errors that prevent a verdict. Each carries the exit code that the command line gives it."""

import os
from pathlib import Path


class TftoolError(Exception):
    """A problem with one clear message and, where there is one, the next step."""

    exit_code: int

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class UsageError(TftoolError):
    """The flags, the configuration or an input path are wrong."""

    exit_code = 2


class NoSuchReleaseError(UsageError):
    """The index answered, and has nothing that meets a requirement."""


class MachineError(TftoolError):
    """This machine prevented a verdict. Trying again, or elsewhere, may work."""

    exit_code = 3


def refuse_dangling_link(path: Path) -> None:
    """Raise `UsageError` for a link to nothing, which would otherwise look like no input at all."""
    if path.is_symlink() and not os.path.exists(path):
        raise UsageError(
            f"{path} is a link to {path.readlink()}, which does not exist.",
            "Restore its target, or remove the link.",
        )
