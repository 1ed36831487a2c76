"""Runs a probe on many questions in turn, and journals each answer so that a crash loses none.

A probe is a module beside this one, with a function `answer`. The argument is a folder that holds
`orders`. Both files are Python literals, since a module that is imported here would hide the
wheel's failure to import it.
"""

from __future__ import annotations

import faulthandler
import os
import sys
from time import monotonic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

KEPT_OUTPUT = 8192
_TIMER_SLACK = 0.1


def main() -> None:
    """Write a line to the journal for each question."""
    folder = sys.argv.pop()
    with open(f"{folder}/orders", encoding="ascii") as file:
        probe, first, questions, seconds = eval(file.read())
    sys.path[0] = os.path.dirname(os.path.dirname(__file__))
    answer = __import__(f"_tftool.{probe}", fromlist=["answer"]).answer
    del sys.path[0]
    journal, output = _open(f"{folder}/journal", 211), _open(f"{folder}/output", 213)
    faulthandler.enable(output)
    for module in first:
        _attempt(__import__, module, output)
    pid, timer_set = os.getpid(), float("-inf")
    for question in questions:
        if os.fstat(output).st_size:
            os.ftruncate(output, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        # Setting the timer starts a thread, which takes longer than most answers do.
        if (now := monotonic()) > timer_set + _TIMER_SLACK:
            faulthandler.dump_traceback_later(seconds + _TIMER_SLACK, file=output, exit=True)
            timer_set = now
        outcome = _attempt(answer, question, output)
        if os.getpid() != pid:
            break  # a module forked, and this is its child
        os.write(journal, ascii(outcome).encode() + b"\n")
    os._exit(0)  # whatever threads and exit handlers the modules have started


def _open(path: str, number: int) -> int:
    """Open a file under a number that the code being tried is unlikely to write to or close."""
    first = os.open(path, os.O_RDWR | os.O_APPEND | getattr(os, "O_BINARY", 0))
    os.dup2(first, number, inheritable=False)
    os.close(first)
    return number


def _attempt(answer: Callable[[Any], object], question: object, output: int) -> dict[str, Any]:
    try:
        return {"value": answer(question)}
    except BaseException as error:
        return _describe(error, output)


def _describe(error: BaseException, output: int) -> dict[str, Any]:
    import traceback

    os.lseek(output, max(0, os.fstat(output).st_size - KEPT_OUTPUT), os.SEEK_SET)
    printed = os.read(output, KEPT_OUTPUT)
    full = "".join(traceback.format_exception(type(error), error, _trace_of(error)))
    root = _root_of(error)
    return {
        **_summary(error),
        "detail": printed.decode(errors="replace") + full[-KEPT_OUTPUT:],
        "root": None if root is error else _summary(root),
    }


def _trace_of(error: BaseException) -> Any:
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename.startswith(os.path.dirname(__file__)):
        trace = trace.tb_next
    return trace


def _root_of(error: BaseException) -> BaseException:
    """Return the error that was caught, if this one was raised on purpose to report it."""
    import traceback

    for _ in range(10):
        frames = traceback.extract_tb(error.__traceback__)
        is_raised = bool(frames) and (frames[-1].line or "").startswith("raise ")
        caught = error.__cause__ or error.__context__
        if not (caught and (is_raised or isinstance(error, SystemExit))):
            break
        error = caught
    return error


def _summary(error: BaseException) -> dict[str, object]:
    import traceback

    frames = traceback.extract_tb(_trace_of(error))
    summary = traceback.format_exception_only(type(error), error)
    return {
        "error": type(error).__name__,
        "message": next(line for line in summary if not line.startswith(" ")).strip()[:2000],
        "missing": (isinstance(error, ModuleNotFoundError) and error.name) or "",
        "file": str(
            (isinstance(error, SyntaxError) and error.filename)
            or (frames[-1].filename if frames else "")
        ),
        "line": (frames[-1].lineno or 0) if frames else 0,
        "callee": _callee(error),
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
