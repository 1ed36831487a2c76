"""What a program leaves behind, which a later release may have to read: files and pickles."""

from __future__ import annotations

import os
import pickle
import shutil
from contextlib import suppress

from .public_names import PublicNames
from .surroundings import LARGEST_FILE, Files, files_at, steps_that_write

_PICKLING_HOOKS = ("__setstate__", "__reduce__", "__reduce_ex__")


def take_files(folder: str) -> dict[str, bytes]:
    """Empty the working folder, and return the files that were in it, if they were few."""
    with suppress(OSError):
        os.chdir(folder)
        files = files_in(folder)
        for name in os.listdir() if files else ():
            shutil.rmtree(name) if os.path.isdir(name) else os.unlink(name)
        return {os.path.relpath(p): data for p, data in files.items() if data is not None}
    return {}


def files_in(folder: str) -> Files:
    """Return what lies in the working folder. That is quick if it is empty, as it mostly is."""
    with suppress(OSError):
        return files_at([folder]) if os.listdir(folder) else {}
    return {}


def written_texts(files: dict[str, bytes], program: str) -> dict[str, str]:
    """Return an expression for each text file that the program names, with what it gives."""
    texts = {}
    for path, contents in files.items():
        with suppress(UnicodeError):
            if ascii(path) in program and b"\0" not in contents:
                texts[f"open({path!a}, newline='').read()"] = ascii(contents.decode())
    return texts


def restoring(files: dict[str, bytes]) -> list[str]:
    """Return the statements that write the files again."""
    return list(steps_that_write(dict(files), {}))


def pickles_of(variables: dict[str, object], names: PublicNames) -> dict[str, str]:
    """Return the source of a pickle of each object whose class in the wheel provides for that."""
    pickles = {}
    for name, value in variables.items():
        with suppress(Exception):
            if any(names.is_own(getattr(type(value), each, None)) for each in _PICKLING_HOOKS):
                data = pickle.dumps(value, protocol=4)
                pickles.update({name: ascii(data)} if len(data) <= LARGEST_FILE else {})
    return pickles
