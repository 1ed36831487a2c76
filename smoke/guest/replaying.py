"""A probe: runs one small program under confinement, and says what each of its steps did."""

from __future__ import annotations

import dis
import gc
import json
import linecache
import os
import random
import re
import resource
import signal
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FrameType, FunctionType
from typing import Any, Iterator

from . import leavings, values
from .confinement import confine
from .effects import Effects
from .inner_calls import InnerCalls
from .public_names import PublicNames
from .seen_values import seen_at
from .surroundings import Files

TOO_MUCH_WORK, TOO_SLOW = "!too much work", "!too slow"
_MOST_QUESTIONS, _MOST_LOOKS = 80, 20_000
_DECORATED = re.compile(r"(?m)^@.*\n(?:async )?def (\w+)")
_FIRST_RANDOM_NUMBER = random.Random(0).random()
_SPARE_MEMORY, _LARGEST_FILE = 2 * 1024**3, 64 * 1024**2


class _StopError(BaseException):
    """Ends a step that has used up its work or its time."""


class _Meter:
    """Counts calls, and follows the lines of the changed functions."""

    def __init__(self, orders: dict[str, Any]) -> None:
        self._watched, self._most_work = orders["watched"], orders["most_work"]
        lines = orders["changed_lines"]
        # Each changed line gets an equal share, so one that every case runs costs little.
        self._looks_left = dict.fromkeys(lines, max(_MOST_LOOKS // (len(lines) or 1), 20))
        self.seen: dict[int, list[str]] = {}
        self.lines: set[int] = set()
        self.jumps: set[int] = set()
        self.work = self._last = 0
        self.inner_calls: InnerCalls | None = None

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        self.work += 1
        if self.work > self._most_work:
            raise _StopError(TOO_MUCH_WORK)
        code = frame.f_code
        file = self._watched.get(code.co_filename)
        if file is None or code.co_firstlineno not in file[1]:
            return None
        if self.inner_calls:
            self.inner_calls.note(frame)
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            self.work += 1
            if self.work > self._most_work:
                raise _StopError(TOO_MUCH_WORK)
            line = self._watched[frame.f_code.co_filename][0] + frame.f_lineno
            if self._looks_left.get(line) and line not in self.seen:
                self._looks_left[line] -= 1
                self.seen[line] = seen_at(frame)
            self.lines.add(line)
            self.jumps.add(hash((self._last, line)) & 0xFFFFFF)
            self._last = line
        return self._on_line

    def start_step(self) -> None:
        self.lines, self.work, self._last = set(), 0, 0


@lru_cache(maxsize=None)
def set_up() -> tuple[dict[str, Any], _Meter]:
    """Confine this process to a new folder, and return its orders."""
    orders = json.loads(os.environ.pop("TFTOOL_REPLAY_ORDERS"))
    for name in ("TF_WHEEL", "TFTOOL_WHEEL", "TFTOOL_VERSION"):  # they differ between the releases
        os.environ.pop(name, None)
    with open(orders["watched"], encoding="utf-8") as file:
        watched, orders["changed_lines"], public_modules, used = json.load(file)
    orders["watched"] = {
        path: (offset, {line for first, last in spans for line in range(first, last + 1)})
        for path, (offset, spans) in watched.items()
    }
    orders["names"], orders["used"] = PublicNames(public_modules), set(used)
    home = os.path.realpath(tempfile.mkdtemp(dir=os.getcwd()))
    os.chdir(home)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = home
    orders["home"], sys.dont_write_bytecode = home, True
    confine(home)
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[5]) * resource.getpagesize()
    for limit, most in (
        (resource.RLIMIT_DATA, used + _SPARE_MEMORY),
        (resource.RLIMIT_FSIZE, _LARGEST_FILE),
    ):
        if resource.getrlimit(limit)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(limit, (most, most))
    signal.signal(signal.SIGALRM, _stop)
    with suppress(Exception):
        exec(orders["first_lines"], {})
    gc.freeze()  # so that a collection does not copy the pages shared with the fork server
    if orders["is_search"]:
        time.sleep = lambda seconds: None
    return orders, _Meter(orders)


def answer(steps: tuple[tuple[str, str], ...]) -> str:
    """Run steps, each a variable and its expression, or "" and a statement. Return JSON."""
    orders, meter = set_up()
    if time.time() > orders["deadline"]:
        return ""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    environment = dict(os.environ) if any("os.environ" in code for _, code in steps) else None
    random.seed(0 if orders["is_search"] else None)
    effects = None if orders["is_search"] else Effects(os.getcwd())
    meter.jumps, meter.seen, start = set(), {}, _clock()
    meter.inner_calls = inner = (
        InnerCalls(orders["names"], namespace) if orders["is_real"] else None
    )
    done: list[dict[str, object]] = []
    in_folder: Files = {}
    for name, code in steps:
        done.append(_measured(_run, name, code, namespace))
        before, in_folder = in_folder, leavings.files_in(orders["home"])
        done[-1]["has_written"] = in_folder != before
        if done[-1]["value"] in (TOO_MUCH_WORK, TOO_SLOW):
            break
    answers: dict[str, str] = {}
    variables = {name: namespace[name] for name, _ in steps[::-1] if name in namespace}
    most = _MOST_QUESTIONS if orders["is_real"] else _MOST_QUESTIONS // 2
    looking = _measured(lambda: answers.update(values.look_at(variables, most, orders["used"])))
    program = "\n".join(code for _, code in steps)
    answers.update(_about_decorated(program, namespace))
    pickles = leavings.pickles_of(variables, orders["names"]) if orders["is_real"] else {}
    files = leavings.take_files(orders["home"])
    answers.update(leavings.written_texts(files, program))
    if environment is not None:
        os.environ.clear()
        os.environ.update(environment)
    outcome = {
        "steps": done,
        "answers": answers,
        "looking": looking,
        "jumps": list(meter.jumps),
        "seen": meter.seen,
        "seconds": max(0, _clock() - start),
        "inner_calls": inner.found if inner else [],
        "restoring": leavings.restoring(files) if orders["is_real"] else [],
        "pickles": pickles,
        "writes_files": bool(effects and effects.writes_in_folder),
        "reaches_outside": bool(effects and effects.reaches_outside),
        "uses_chance": random.random() != _FIRST_RANDOM_NUMBER,
    }
    text = json.dumps(outcome).replace(orders["home"], "$SCRATCH")
    # Each release has its own folders, and a package may tell where it or its caller lies.
    return text.replace(sys.prefix, "$TFTOOL_VENV").replace(orders["sandbox"], "$SANDBOX")


def _clock() -> float:
    """Programs that freeze the time leave this clock alone."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def _about_decorated(program: str, namespace: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Say whether each decorated function is still one, with the name that `wraps` keeps."""
    for name in filter(namespace.__contains__, _DECORATED.findall(program)):
        yield f"callable({name})", str(callable(namespace[name]))
        if isinstance(namespace[name], FunctionType):
            yield f"({name}.__name__ == {name!r})", str(namespace[name].__name__ == name)


def _run(name: str, code: str, namespace: dict[str, Any]) -> object:
    value = eval(_compiled(code, "eval" if name else "exec"), namespace)
    if name:
        namespace[name] = value
    return value


@lru_cache(maxsize=10_000)
def _compiled(code: str, mode: str) -> CodeType:
    return compile(code, "<replay>", mode, dont_inherit=True)


def _measured(work: Any, *arguments: object) -> dict[str, object]:
    orders, meter = set_up()
    meter.start_step()
    outcome: dict[str, object]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            signal.setitimer(signal.ITIMER_REAL, orders["seconds"])
            sys.settrace(meter.on_call if orders["is_search"] else None)
            try:
                value = work(*arguments)
            finally:
                sys.settrace(None)
                signal.setitimer(signal.ITIMER_REAL, 0)
            outcome = {"value": values.shown(value)}
        except _StopError as stop:
            outcome = {"value": stop.args[0]}
        except BaseException as error:
            outcome = {"value": values.failure(error), **_where(error, orders["packages"])}
    warned = {each.category.__name__ for each in caught} - {"ResourceWarning", "SyntaxWarning"}
    return {**outcome, "warnings": sorted(warned), "lines": sorted(meter.lines), "work": meter.work}


def _where(error: BaseException, packages: list[str]) -> dict[str, object]:
    """Return the wheel's last function in the traceback, and whether it raised on purpose."""
    place, line, trace, is_deliberate = "", 0, error.__traceback__, False
    while trace:
        frame = trace.tb_frame
        if str(frame.f_globals.get("__name__")).partition(".")[0] in packages:
            place, line = frame.f_code.co_name, trace.tb_lineno
            is_raise = frame.f_code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]
            is_deliberate = is_raise
            if is_raise and isinstance(error, AssertionError):  # an `assert` has the same opcode
                is_deliberate = "raise " in linecache.getline(frame.f_code.co_filename, line)
        trace = trace.tb_next
    bases = [each.__name__ for each in type(error).__mro__]
    return {"place": place, "line": line, "is_deliberate": is_deliberate, "bases": bases}


def _stop(*signal_and_frame: object) -> None:
    raise _StopError(TOO_SLOW)
