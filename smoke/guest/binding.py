"""The probe that loads a library with all its symbols bound, in a fork so as to affect no other."""

from __future__ import annotations

import ctypes
import os
import tempfile


def answer(path: str) -> dict[str, object]:
    """Give the loader's `complaint`, or the `signal` that ended the fork. An exit gives 0."""
    if not _complaint(path, os.RTLD_NOLOAD):
        return {}
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as file:
        if not (child := os.fork()):
            print(_complaint(path, os.RTLD_NOW), file=file, flush=True)
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        file.seek(0)
        written = file.read()
    return {"complaint": written.strip()} if written else {"signal": os.WTERMSIG(status)}


def _complaint(path: str, mode: int) -> str:
    try:
        ctypes.CDLL(path, mode=mode)
    except OSError as error:
        return str(error) or "it is not loaded"
    return ""
