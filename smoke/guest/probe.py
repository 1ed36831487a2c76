"""Loads many modules or objects in turn, and journals each outcome so that a crash loses none.

Usage: probe.py FOLDER SECONDS. FOLDER holds `references`, one `module[:attribute]` on each line.
It also holds `first`, the modules to import beforehand.
"""

from __future__ import annotations

import faulthandler
import os
import sys

KEPT_OUTPUT = 8192


def main() -> None:
    """Load each reference in turn, and write a line to the journal for each."""
    folder, seconds = sys.argv[1], float(sys.argv[2])
    del sys.argv[1:], sys.path[0]
    with open(f"{folder}/references", encoding="utf-8") as file:
        references = file.read().split()
    journal = os.open(f"{folder}/journal", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    output = os.open(f"{folder}/output", os.O_RDWR | os.O_CREAT | os.O_APPEND)
    faulthandler.enable(output)
    with open(f"{folder}/first", encoding="utf-8") as file:
        for module in file.read().split():
            _load(module, output)
    pid = os.getpid()
    failed: set[str] = set()
    for reference in references:
        parts = reference.partition(":")[0].split(".")
        parent = failed.intersection(".".join(parts[:n]) for n in range(1, len(parts)))
        os.ftruncate(output, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        faulthandler.dump_traceback_later(seconds, file=output, exit=True)
        outcome = {"parent": min(parent)} if parent else _load(reference, output)
        if os.getpid() != pid:
            break  # the module forked, and this is its child
        if "error" in outcome:
            failed.add(reference)
        os.write(journal, ascii(outcome).encode() + b"\n")
    os._exit(0)  # whatever threads and exit handlers the modules have started


def _load(reference: str, output: int) -> dict[str, str]:
    module, _, attributes = reference.partition(":")
    try:
        __import__(module)
        value = sys.modules[module]
        for attribute in filter(None, attributes.split(".")):
            value = getattr(value, attribute)
    except BaseException as error:
        return _describe(error, output)
    return {"value": str.__str__(value)[:200]} if isinstance(value, str) else {}


def _describe(error: BaseException, output: int) -> dict[str, str]:
    import traceback

    trace = error.__traceback__ and error.__traceback__.tb_next
    frames = traceback.extract_tb(trace)
    summary = traceback.format_exception_only(type(error), error)
    printed = os.pread(output, KEPT_OUTPUT, max(0, os.fstat(output).st_size - KEPT_OUTPUT))
    full = "".join(traceback.format_exception(type(error), error, trace))
    return {
        "error": type(error).__name__,
        "message": next(line for line in summary if not line.startswith(" ")).strip()[:2000],
        "missing": (isinstance(error, ModuleNotFoundError) and error.name) or "",
        "file": str(
            (isinstance(error, SyntaxError) and error.filename)
            or (frames[-1].filename if frames else "")
        ),
        "callee": _callee(error),
        "detail": printed.decode(errors="replace") + full[-KEPT_OUTPUT:],
    }


def _callee(error: BaseException) -> str:
    """If a function was called with the wrong arguments, return the module that defines it."""
    import re
    import traceback

    called = isinstance(error, TypeError) and re.match(
        r"(\w+)[\w.]*\(\) (missing|takes|got) ", str(error)
    )
    if not called:
        return ""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return str(getattr(frame.f_globals.get(called[1]), "__module__", ""))


if __name__ == "__main__":
    main()
