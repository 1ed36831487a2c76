"""Notes where a wheel's packages are imported from. A `.pth` file starts it in every Python."""

from __future__ import annotations

import atexit
import os
import sys

# This is what `importlib.machinery` exports, and it is loaded already.
_PathFinder = sys.modules["_frozen_importlib_external"].PathFinder


class _Observer:
    """Looks at each import of the packages, and leaves it to the other finders."""

    def __init__(self, packages: list[str], journal: str) -> None:
        self._packages, self._journal = packages, journal

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        spec = _PathFinder.find_spec(name, path) if name in self._packages else None
        if spec and spec.has_location:
            self._note(name, spec.origin)

    def note_what_is_loaded(self) -> None:
        """Cover the imports that an earlier finder took, as pytest's does for its plug-ins."""
        for name in self._packages:
            file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
            if isinstance(file, str) and os.path.isfile(file):
                self._note(name, file)

    def _note(self, name: str, file: str) -> None:
        line = (name, os.path.realpath(file), "_tftool_pytest_plugin" in sys.modules)
        try:
            with open(self._journal, "a", encoding="ascii") as journal:
                journal.write(ascii(line) + "\n")
        except OSError:
            return  # a test has dropped its privileges, or the sandbox is gone

    def invalidate_caches(self) -> None:
        """Do nothing. Some tools call this on every finder."""


def watch(packages: list[str], journal: str) -> None:
    """Append a line to the journal whenever one of the packages is imported."""
    if not any(isinstance(finder, _Observer) for finder in sys.meta_path):
        observer = _Observer(packages, journal)
        sys.meta_path.insert(0, observer)
        atexit.register(observer.note_what_is_loaded)
