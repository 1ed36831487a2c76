"""Has chosen modules be found in another folder. A `.pth` file starts it in every Python.

It is a path hook, so it also holds for pytest's own importer, and whatever is on `sys.path`.
"""

from __future__ import annotations

import os
import sys

# This is what `importlib.machinery` exports, and it is loaded already.
_machinery = sys.modules["_frozen_importlib_external"]


def redirect(folders: list[str], homes: dict[str, str]) -> None:
    """When one of the `folders` is searched for a module in `homes`, search its home instead."""
    folders = [os.path.normcase(each) for each in folders]
    loaders = _machinery._get_supported_file_loaders()

    class Finder(_machinery.FileFinder):  # type: ignore[misc,name-defined]
        def find_spec(self, name: str, target: object = None) -> object:
            if name in homes:
                return _machinery.FileFinder(homes[name], *loaders).find_spec(name, target)
            return super().find_spec(name, target)

    def hook(path: str) -> Finder:
        if os.path.normcase(os.path.abspath(path)) not in folders:
            raise ImportError("The next hook takes this folder.")
        return Finder(path, *loaders)

    sys.path_hooks.insert(0, hook)
