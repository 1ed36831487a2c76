"""Notes what rewritten tests and examples do with the wheel, as small programs that stand alone.

`smoke/replay/instrumenting.py` has each call and operator in a test go through the `Recorder`.
What the wheel does inside a call is not looked at.
"""

from __future__ import annotations

import atexit
import inspect
import json
import os
import re
import sys
from _thread import get_ident
from collections import OrderedDict
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from os import getpid, times  # tests may patch `os`
from types import FunctionType, ModuleType
from typing import Any, Awaitable, Callable, Iterator
from unittest import SkipTest

from . import values
from .programs import Programs, RecordedStep
from .public_names import PublicNames
from .surroundings import Files, Surroundings, files_at
from .values import NotWritableError
from .writing import Writer

_MOST_STEPS_IN_A_TEST = 2000
_SECONDS_FOR_A_TEST, _SECONDS_FOR_AN_EDITED_TEST = 0.5, 2
_ENVIRONMENT = os.environ


def _clock() -> float:
    """Tests often freeze `time`. Windows gives only the processor's time here."""
    return times().elapsed or sum(times()[:2])


class _RecordedContext:
    def __init__(self, manager: Any, record: Callable[[str, Callable[[], Any]], Any]) -> None:
        self._manager, self._record = manager, record

    def __enter__(self) -> Any:
        return self._record("__enter__()", self._manager.__enter__)

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> Any:
        name = kind and (kind.__name__ if kind.__module__ == "builtins" else "Exception")
        call = f"__exit__({name}, {name and f'{name}()'}, None)"
        return self._record(call, lambda: self._manager.__exit__(kind, *rest))


class Recorder:
    """There is one in each process."""

    def __init__(self, orders: dict[str, Any]) -> None:
        self._names = PublicNames(orders["public_modules"], orders["callers"])
        self.surroundings = Surroundings(orders["sandbox"], orders["scratch"])
        self._programs = Programs(orders["folder"], self.surroundings)
        self._writer = Writer(self._programs, self._names)
        self._steps, self._made_by = self._programs.steps, self._writer.made_by
        self._owner, self._is_paused = (getpid(), get_ident()), False
        self._described: set[str] = set()
        self._edited_tests, self._end_of_test = set(orders["edited_tests"]), 0.0
        self._written_by: dict[tuple[str, bytes | None], int] = {}
        """The step in which the wheel wrote each file, by its path and its contents."""
        self.example = ""
        """Takes the place of the test's id while an example runs."""
        self.flush = atexit.register(self._programs.flush)

    # What the rewritten code calls.

    def call(self, function: Any) -> Any:
        """Return the function, or a stand-in that records the call."""
        is_a_helper = type(function) is FunctionType and "_tftool_recorder" in function.__globals__
        if self._is_paused or is_a_helper or not callable(function):
            return function
        if inspect.ismethod(function):
            return self.method(function.__self__, function.__name__, function)
        return partial(self._record_call, function, function, "")

    def method(self, owner: Any, name: str, function: Any = None) -> Any:
        """Do the same for `owner.name`."""
        function = getattr(owner, name) if function is None else function
        if isinstance(owner, ModuleType):
            return self.call(function)
        if self._is_paused:
            return function
        if self._is_known(owner) and not name.startswith("_"):
            return partial(self._record_call, function, owner, name)
        # A test's class often holds what it tests, as in `self.parser_class()`.
        is_bound = getattr(function, "__self__", None) is owner
        return function if is_bound else self.call(function)

    def apply(self, template: str, operation: Callable[..., Any], *operands: Any) -> Any:
        """Carry out an operator, such as `{}[{}]`, and record it if it concerns a known object."""
        if self._is_paused or not any(map(self._is_known, operands)):
            return operation(*operands)

        def describe(needs: list[int]) -> tuple[str, str]:
            owner = next(filter(None, map(self._names.class_of, operands)), "")
            attribute = template[2:].partition(" ")[0] if template[2] == "." else ""
            code = template.format(*(self._writer.write(each, needs) for each in operands))
            return code, owner and owner + attribute

        return self._record(describe, lambda: operation(*operands), " = " not in template)

    def context(self, manager: Any) -> Any:
        """Return a context manager, or a stand-in that records its `with` if the wheel made it."""
        _, number = self._made_by.get(id(manager), (None, -1))
        if self._is_paused or number < 0 or not self._steps[number].subject:
            return manager
        return _RecordedContext(manager, partial(self._record_use, number))

    def _record_use(self, maker: int, call: str, run: Callable[[], Any]) -> Any:
        def describe(needs: list[int]) -> tuple[str, str]:
            needs.append(maker)
            # It may change the objects that the context manager was made from.
            self._programs.note_use(self._steps[maker].needs, len(self._steps))
            return f"\0{maker}\0.{call}", self._steps[maker].subject

        return self._record(describe, run, True)

    async def awaited(self, awaitable: Awaitable[Any]) -> Any:
        """Wait for something, and record that if it is a coroutine which the wheel made."""
        _, maker = self._made_by.get(id(awaitable), (None, -1))
        is_own = maker >= 0 and self._steps[maker].subject and inspect.iscoroutine(awaitable)
        if self._is_paused or not is_own:
            return await awaitable
        needs = [maker]
        run = self._writer.write(__import__("asyncio").run, needs)
        number = self._programs.add(f"{run}(\0{maker}\0)", needs, self._steps[maker].subject)
        self._programs.note_use(self._steps[maker].needs, number)
        self._steps[number].variable = "result"
        with self._noting_failure(self._steps[number]):
            return self._gave(await awaitable, number)

    def defined(
        self, name: str, source: str, /, **free: Callable[[], object]
    ) -> Callable[[Any], Any]:
        """Return a decorator that keeps the source of a test's class, function or lambda."""

        def keep(value: Any) -> Any:
            if not self._names.is_of_a_caller(value):
                self._writer.sources[id(value)] = value, name, source, free
                self._record_decoration(value, source, free)
            return value

        return keep

    def _record_decoration(
        self, value: object, source: str, free: dict[str, Callable[[], object]]
    ) -> None:
        """Record at once a definition that the wheel decorates. Nothing may name it later."""
        found = re.match(r"@(\w+)", source)
        if not (found and found[1] in free and self._is_recording() and self._has_room_in_test()):
            return
        self._is_paused = True
        with suppress(Exception):
            decorator = free[found[1]]()
            if self._names.is_own(decorator) or self._names.is_own_module(decorator):
                self._writer.define(value, [])
        self._is_paused = False

    @contextmanager
    def going_on(self, line: int) -> Iterator[None]:
        """Note that a statement of a test has failed, and go on with the next."""
        try:
            yield
        except BaseException as error:
            kind = type(error).__name__
            if kind == "SkipTest" or not (isinstance(error, Exception) or kind == "Failed"):
                raise
            # A test that only uses a new name asks for no change in the old ones.
            if not isinstance(error, (NameError, ImportError, AttributeError)):
                self._programs.write_line({"test": self._current_test(), "failed_line": line})

    # Recording one step.

    def _is_known(self, value: object) -> bool:
        if id(value) in self._made_by or self._names.exported(value):
            return True
        is_a_class = issubclass(type(value), type)
        return is_a_class and bool(self._names.class_of(value) or self._names.of(value))

    def _record_call(self, function: Any, owner: Any, name: str, /, *args: Any, **kw: Any) -> Any:
        def describe(needs: list[int]) -> tuple[str, str]:
            callee = self._writer.write(owner, needs) + (name and f".{name}")
            words = self._arguments(function, args, kw, needs)
            exported = self._names.exported(owner) if self._names.is_own(owner) else None
            subject = ".".join(exported) if exported else self._names.class_of(owner)
            if subject := subject and subject + (name and f".{name}"):
                self._describe_parameters(subject, function)
            elif id(owner) in self._made_by or id(owner) in self._writer.sources:
                subject = self._subject_behind(needs[0])
            elif args and inspect.iscoroutine(args[0]):  # as in `asyncio.run(fetch())`
                subject = self._subject_behind(maker := self._made_by[id(args[0])][1])
                self._programs.note_use(self._steps[maker].needs, len(self._steps))
            owners = [each.__self__ if inspect.ismethod(each) else each for each in args]
            subject = subject or next(filter(None, map(self._names.class_of, owners)), "")
            return f"{callee}({', '.join(words)})", subject

        return self._record(describe, lambda: function(*args, **kw), True)

    def _arguments(
        self, function: Any, args: tuple[Any, ...], keywords: dict[str, Any], needs: list[int]
    ) -> list[str]:
        """Write a call's arguments. An optional one that cannot be, such as a mock, is left out."""
        if not all(map(values.is_public, keywords)):
            raise NotWritableError
        words = []
        for position, (key, value) in enumerate([*(("", e) for e in args), *keywords.items()]):
            try:
                words.append(f"{key and f'{key}='}{self._writer.argument(value, needs)}")
            except NotWritableError:
                parameters = inspect.signature(function).parameters
                parameter = parameters[key or list(parameters)[position]]
                if parameter.default is not None or position < len(args) - 1:
                    raise
        return words

    def _subject_behind(self, number: int) -> str:
        """A callable that the wheel made or decorated is named after what made it."""
        step = self._steps[number]
        return step.subject or next((self._steps[n].subject for n in step.needs), "")

    def _record(
        self,
        describe: Callable[[list[int]], tuple[str, str]],
        run: Callable[[], Any],
        is_expression: bool,
    ) -> Any:
        if not (self._is_recording() and self._has_room_in_test()):
            return run()
        self._is_paused = True
        needs: list[int] = []
        try:
            code, subject = describe(needs)
        except Exception:  # an argument cannot be written, and the callee may be a test's helper
            self._is_paused = False
            return run()
        number = self._programs.add(code, needs, subject)
        self._steps[number].variable = "result" if is_expression else ""
        try:
            with self._noting_failure(self._steps[number]), self._noting_surroundings(number):
                return self._gave(run(), number)
        finally:
            self._is_paused = False

    def _is_recording(self) -> bool:
        return not self._is_paused and self._owner == (getpid(), get_ident())

    def _has_room_in_test(self) -> bool:
        """Note when a test begins, and skip the rest of one that has had its time."""
        if (test := self._current_test()) != self._programs.test:
            self.flush()
            is_edited = test.partition("[")[0].rpartition(":")[2] in self._edited_tests
            seconds = _SECONDS_FOR_AN_EDITED_TEST if is_edited else _SECONDS_FOR_A_TEST
            self._programs.test, self._end_of_test = test, _clock() + seconds
        if test and not self.example and _clock() > self._end_of_test:
            raise SkipTest("The time is better spent on other tests.")
        return self._programs.steps_in_test <= _MOST_STEPS_IN_A_TEST

    def _gave(self, result: object, number: int) -> object:
        self._steps[number].value = text = values.shown(result)
        if text[0] == "<" or isinstance(result, OrderedDict):
            self._writer.remember(result, number)
        return result

    @contextmanager
    def _noting_failure(self, step: RecordedStep) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            step.value = values.failure(error)
            raise

    @contextmanager
    def _noting_surroundings(self, number: int) -> Iterator[None]:
        """Give a step the files that the test wrote. For the wheel's, it needs earlier steps."""
        step, surroundings = self._steps[number], self.surroundings
        paths = set(step.paths)
        if step.subject:
            step.environment = surroundings.environment()
            step.working_folder = surroundings.working_folder()
            given = [*step.environment.values(), step.working_folder]
            paths |= surroundings.paths_in(" ".join(given))
        opened: Files = {}
        before, surroundings.opened = files_at(paths), opened
        try:
            yield
        finally:
            surroundings.opened = None
            written = files_at(paths).items() - before.items()
            for file in {**opened, **before}.items():
                if file in self._written_by:
                    step.needs.append(self._written_by[file])
                elif file not in written:
                    step.files[file[0]] = file[1]
            self._written_by.update(dict.fromkeys(written, number))

    def _describe_parameters(self, subject: str, function: Any) -> None:
        if subject not in self._described:
            self._described.add(subject)
            with suppress(Exception):
                parameters = values.parameters_of(function)
                self._programs.write_line({"subject": subject, "parameters": parameters})

    def _current_test(self) -> str:
        return self.example or _ENVIRONMENT.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]


@lru_cache(maxsize=None)
def recorder() -> Recorder:
    """Return this process's recorder, whose orders lie beside this file."""
    if "pytest" in sys.modules:
        _quieten_hypothesis()
    with open(os.path.join(os.path.dirname(__file__), "recording.json"), encoding="utf-8") as file:
        return Recorder(json.load(file))


def _quieten_hypothesis() -> None:
    """Have property tests make few calls, and the same ones each time."""
    with suppress(ImportError):
        from hypothesis import Phase, settings

        phases = Phase.explicit, Phase.generate
        settings.register_profile(
            "tftool", max_examples=5, derandomize=True, deadline=None, phases=phases
        )
        settings.load_profile("tftool")


def answer(example: tuple[str, tuple[tuple[str, str], ...]]) -> None:
    """As a probe: record an example under confinement. It is its place and its rewritten steps."""
    from . import replaying

    recorder().example, steps = example  # it opens its journal, which confinement would forbid
    replaying.set_up()
    recorder().surroundings.start_here()
    replaying.answer(steps)
    recorder().flush()
