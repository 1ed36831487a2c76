"""Importing the package once, and noting what the import did that forks must account for.

This imports next to nothing itself, so the package meets the interpreter as a user's would.
"""

from __future__ import annotations

import gc
import os
import sys

RESERVED_DESCRIPTORS = 64


class Preloaded:
    """Imports the modules, and records their output and the variables that they read."""

    def __init__(self, modules: list[str]) -> None:
        self.modules = modules
        self.environment = dict(os.environ)
        self.variables_read: set[str] = set()
        self.output: dict[int, bytes] = {}
        gc.disable()  # a third of TensorFlow's import is collections that free nothing
        self._import()
        gc.freeze()  # and a collection in a fork would copy every page
        gc.enable()
        self.environment_after = dict(os.environ)
        self.imported = set(sys.modules)

    def _import(self) -> None:
        # Descriptors that the package opens must not take numbers that a test's shell uses.
        reserved = [os.dup(0) for _ in range(RESERVED_DESCRIPTORS)]
        originals = {stream: os.dup(stream) for stream in (1, 2)}
        for stream in originals:
            log = os.open(_log(stream), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
            os.dup2(log, stream)
            os.close(log)
        environ = type(os.environ)
        get_variable = environ.__getitem__

        def note_variable(mapping: os._Environ[str], name: str) -> str:
            self.variables_read.add(os.fsdecode(name))
            return get_variable(mapping, name)

        environ.__getitem__ = note_variable  # type: ignore[method-assign]
        for module in self.modules:
            __import__(module)
        environ.__getitem__ = get_variable  # type: ignore[method-assign]
        sys.stdout.flush()
        sys.stderr.flush()
        for stream, original in originals.items():
            os.dup2(original, stream)
            with open(_log(stream), "rb") as file:
                self.output[stream] = file.read()
        for descriptor in (*reserved, *originals.values()):
            os.close(descriptor)


def _log(stream: int) -> str:
    return os.path.join(os.path.dirname(__file__), f"import-{stream}.log")


def main() -> None:
    """Import the modules named on the command line, and then serve forks."""
    modules = sys.argv[1:]
    del sys.argv[1:]
    preloaded = Preloaded(modules)
    from .server import serve

    serve(preloaded)
