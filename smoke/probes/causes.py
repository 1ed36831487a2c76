"""What makes two failures the same, and picking a failure out of what a process printed."""

import re
from typing import NamedTuple, Self

from tftool.process import Finished
from tftool.system.processes import signal_name
from tftool.text import shorten

_FATAL_SIGNALS = {
    "Segmentation fault": "SIGSEGV",
    "Aborted": "SIGABRT",
    "Bus error": "SIGBUS",
    "Illegal instruction": "SIGILL",
    "Floating point exception": "SIGFPE",
    "Floating-point exception": "SIGFPE",
}
# The first line that is not indented after a frame of a traceback, or after rich's box.
_EXCEPTION = re.compile(
    r'^(?:  File ".*\n(?:  .*\n){0,20}|╰─+╯\n(?=\w+Error:))([A-Za-z_][\w.<>]*(?::.*)?)$',
    re.MULTILINE,
)


# What differs between two runs or two releases.
_INCIDENTAL = re.compile(
    r"(?<![\w.])(?:\$[A-Z_]+)?/[^\s'\"]+"  # a path, unless it is one in site-packages
    r"|\b[A-Za-z]:[\\/][^\s'\"]+"
    r"|\b0x\w+|(?<=\bline )\d+"
    r"|\d{4,}"  # a port, a process or a time
)
_VERSION = re.compile(r"\d+(?:\.\d+)+\w*")
_QUOTED = re.compile(r"'[^']*'")
_OF_THIS_RUN = re.compile(r"\$[A-Z_]+/[^\s'\"]+|(?:/|\b[A-Za-z]:)\S*[\\/]tftool-[^\s'\"]+|\b0x\w+")


class Cause(NamedTuple):
    """Two failures are the same if their causes are equal."""

    exception: str
    """Its type, or else the first word of the message."""
    text: str
    """The whole message, without what is incidental."""
    place: str = ""

    @classmethod
    def of(cls, message: str, place: str = "") -> Self:
        """Return the cause that a message gives."""
        text = " ".join(message.split()).rstrip(".")
        if text.lower().startswith("assert"):
            # What an assertion compares is a result. Only a quoted number may be a version.
            text = _QUOTED.sub(lambda span: _VERSION.sub("…", span[0]), _OF_THIS_RUN.sub("…", text))
        else:
            text = _INCIDENTAL.sub("…", _VERSION.sub("…", text))
        return cls(text.partition(" ")[0], text, place)


def python_failure(output: str) -> str | None:
    """Return the crash or the last uncaught exception that the output shows, if any."""
    if fatal := re.findall(r"Fatal Python error: (.*)", output):
        return f"Crashed with {_FATAL_SIGNALS.get(fatal[0].strip(), fatal[0])}"
    exceptions = _EXCEPTION.findall(output)
    return shorten(exceptions[-1].strip()) if exceptions else None


def missing_module(cause: str) -> str:
    """Return the module that an error message says was not found, or ""."""
    found = re.search(r"No module named '([\w.]+)'", cause)
    return found[1] if found else ""


def missing_name(cause: str) -> tuple[str, str] | None:
    """Return the module and the name that an error misses. The name is "" for a whole module."""
    if found := re.search(r"cannot import name '(\w+)' from '([\w.]+)'", cause):
        return found[2], found[1]
    if found := re.search(r"module '([\w.]+)' has no attribute '(\w+)'", cause):
        return found[1], found[2]
    return (module, "") if (module := missing_module(cause)) else None


def timed_out(seconds: float) -> str:
    """Return the message for a timeout."""
    return f"Timed out after {seconds:g} s"


def why_it_failed(done: Finished, timeout: float) -> str:
    """Say in one line why a Python process failed."""
    if done.timed_out:
        return timed_out(timeout)
    if done.status < 0:
        return f"Crashed with {signal_name(-done.status)}"
    return python_failure(done.output) or f"Python exited with status {done.status}"
