"""The probe that tells whether a loaded library has lent its symbols to the whole process."""

from __future__ import annotations

import ctypes
import os


def answer(question: tuple[str, tuple[str, ...]]) -> bool:
    """Look up some of a library's functions in the global scope."""
    path, names = question
    try:
        library = ctypes.CDLL(path, mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    found = {name: _address(ctypes.CDLL(None), name) for name in names}
    return any(address and address == _address(library, name) for name, address in found.items())


def _address(library: ctypes.CDLL, name: str) -> int | None:
    return ctypes.cast(getattr(library, name, 0), ctypes.c_void_p).value
