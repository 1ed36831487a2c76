"""Runs a probe on many questions in turn, and journals each answer so that a crash loses none.

A probe is a module beside this one, with a function `answer`. The argument is a folder that holds
`orders`. Both files are Python literals, since a module that is imported here would hide the
wheel's failure to import it.
"""

from __future__ import annotations

import faulthandler
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

KEPT_OUTPUT = 8192


def main() -> None:
    """Write a line to the journal for each question."""
    folder = sys.argv.pop()
    with open(f"{folder}/orders", encoding="ascii") as file:
        probe, first, questions, seconds = eval(file.read())
    sys.path[0] = os.path.dirname(os.path.dirname(__file__))
    answer = __import__(f"_tftool.{probe}", fromlist=["answer"]).answer
    del sys.path[0]
    journal = os.open(f"{folder}/journal", os.O_WRONLY | os.O_APPEND)
    output = os.open(f"{folder}/output", os.O_RDWR | os.O_APPEND)
    faulthandler.enable(output)
    for module in first:
        _attempt(__import__, module, output)
    pid = os.getpid()
    for question in questions:
        os.ftruncate(output, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        faulthandler.dump_traceback_later(seconds, file=output, exit=True)
        outcome = _attempt(answer, question, output)
        if os.getpid() != pid:
            break  # a module forked, and this is its child
        os.write(journal, ascii(outcome).encode() + b"\n")
    os._exit(0)  # whatever threads and exit handlers the modules have started


def _attempt(answer: Callable[[Any], object], question: object, output: int) -> dict[str, Any]:
    try:
        return {"value": answer(question)}
    except BaseException as error:
        return _describe(error, output)


def _describe(error: BaseException, output: int) -> dict[str, str]:
    import traceback

    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename.startswith(os.path.dirname(__file__)):
        trace = trace.tb_next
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
