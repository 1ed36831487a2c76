"""Notes what rewritten tests and examples do with the wheel, as small programs that stand alone.

`smoke/replay/instrumenting.py` has each call and operator in a test go through the `Recorder`.
What the wheel does inside a call is not looked at.
"""

from __future__ import annotations

import atexit
import enum
import inspect
import json
import os
import re
import sys
from _thread import get_ident
from collections import OrderedDict
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from os import getpid, times, write  # tests may patch `os`
from types import FunctionType, ModuleType
from typing import Any, Callable, Iterator
from unittest import SkipTest

from . import values
from .public_names import PublicNames
from .values import NotWritableError

_REFERENCE = re.compile("\0(\\d+)\0")
_MOST_EARLIER_USES, _MOST_STEPS, _MOST_STEPS_IN_A_TEST = 8, 40, 2000
_MOST_ITEMS, _SECONDS_FOR_A_TEST = 10, 2
_ENVIRONMENT = os.environ


def _clock() -> float:
    """Tests often freeze `time`. Windows gives only the processor's time here."""
    return times().elapsed or sum(times()[:2])


class _Step:
    """One statement. Its code refers to the value of step N as NUL, N, NUL."""

    def __init__(self, code: str, needs: list[int], test: str, subject: str = "") -> None:
        self.code, self.needs, self.test, self.subject = code, needs, test, subject
        self.variable = ""
        """The start of its variable's name. A step that is no expression has none."""
        self.reference = ""
        """What to write for its value, if that is no variable."""
        self.value = "None"
        self.used_by: list[int] = []
        self.environment: dict[str, str] = {}
        """The environment variables that the tests had set by then."""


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
        self._journal = os.open(
            f"{orders['folder']}/{getpid()}.calls", os.O_WRONLY | os.O_CREAT | os.O_APPEND
        )
        self._owner, self._is_paused = (getpid(), get_ident()), False
        self._steps: list[_Step] = []
        self._made_by: dict[int, tuple[object, int]] = {}
        self._sources: dict[int, tuple[object, str, str, dict[str, Callable[[], object]]]] = {}
        self._imports: dict[str, int] = {}
        self._written: set[object] = set()
        self._temporary_folders = orders["temporary_folders"]
        self._first_environment = dict(_ENVIRONMENT)
        self._test, self._first_of_test, self._end_of_test = "", 0, 0.0
        self.example = ""
        """Takes the place of the test's id while an example runs."""
        atexit.register(self.flush)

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
        if self._is_paused or name.startswith("_") or not self._is_known(owner):
            return function
        return partial(self._record_call, function, owner, name)

    def apply(self, template: str, operation: Callable[..., Any], *operands: Any) -> Any:
        """Carry out an operator, such as `{}[{}]`, and record it if it concerns a known object."""
        if self._is_paused or not any(map(self._is_known, operands)):
            return operation(*operands)

        def describe(needs: list[int]) -> tuple[str, str]:
            owner = next(filter(None, map(self._names.class_of, operands)), "")
            attribute = template[2:].partition(" ")[0] if template[2] == "." else ""
            code = template.format(*(self._write(each, needs) for each in operands))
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
            self._note_use(self._steps[maker].needs, len(self._steps))
            return f"\0{maker}\0.{call}", self._steps[maker].subject

        return self._record(describe, run, True)

    def defined(
        self, name: str, source: str, /, **free: Callable[[], object]
    ) -> Callable[[Any], Any]:
        """Return a decorator that keeps the source of a test's class, function or lambda."""

        def keep(value: Any) -> Any:
            if not self._names.is_of_a_caller(value):
                self._sources[id(value)] = value, name, source, free
            return value

        return keep

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """Note that a statement of a test has failed, and go on with the next."""
        try:
            yield
        except BaseException as error:
            kind = type(error).__name__
            if kind == "SkipTest" or not (isinstance(error, Exception) or kind == "Failed"):
                raise
            # A test that only uses a new name asks for no change in the old ones.
            if not isinstance(error, (NameError, ImportError, AttributeError)):
                self._write_line({"failed_test": self._current_test()})

    # Recording one step.

    def _is_known(self, value: object) -> bool:
        if id(value) in self._made_by or self._names.exported(value):
            return True
        is_a_class = issubclass(type(value), type)
        return is_a_class and bool(self._names.class_of(value) or self._names.of(value))

    def _record_call(self, function: Any, owner: Any, name: str, /, *args: Any, **kw: Any) -> Any:
        def describe(needs: list[int]) -> tuple[str, str]:
            callee = self._write(owner, needs) + (name and f".{name}")
            words = [self._argument(each, needs) for each in args]
            words += [f"{key}={self._argument(each, needs)}" for key, each in kw.items()]
            if not all(map(values.is_public, kw)):
                raise NotWritableError
            exported = self._names.exported(owner) if self._names.is_own(owner) else None
            subject = ".".join(exported) if exported else self._names.class_of(owner)
            if subject := subject and subject + (name and f".{name}"):
                self._describe_parameters(subject, function)
            elif id(owner) in self._made_by or id(owner) in self._sources:
                subject = self._subject_behind(needs[0])
            owners = [each.__self__ if inspect.ismethod(each) else each for each in args]
            subject = subject or next(filter(None, map(self._names.class_of, owners)), "")
            return f"{callee}({', '.join(words)})", subject

        return self._record(describe, lambda: function(*args, **kw), True)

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
        if self._is_paused or self._owner != (getpid(), get_ident()):
            return run()
        if (test := self._current_test()) != self._test:
            self.flush()
            self._test, self._end_of_test = test, _clock() + _SECONDS_FOR_A_TEST
        if test and not self.example and _clock() > self._end_of_test:
            raise SkipTest("The time is better spent on other tests.")
        if len(self._steps) - self._first_of_test > _MOST_STEPS_IN_A_TEST:
            return run()
        self._is_paused = True
        needs: list[int] = []
        try:
            code, subject = describe(needs)
        except Exception:  # an argument cannot be written, and the callee may be a test's helper
            self._is_paused = False
            return run()
        number = self._add(code, needs, subject)
        step = self._steps[number]
        step.variable = "result" if is_expression else ""
        step.environment = self._environment_of_test() if subject else {}
        try:
            result = run()
            step.value = values.shown(result)
            if step.value[0] == "<" or isinstance(result, OrderedDict):
                self._remember(result, number)
            return result
        except Exception as error:
            step.value = values.failure(error)
            raise
        finally:
            self._is_paused = False

    def _environment_of_test(self) -> dict[str, str]:
        return {
            name: value
            for name, value in os.environ.items()
            if self._first_environment.get(name) != value
            and not name.startswith("PYTEST_")
            and self._lasts(value)
        }

    def _lasts(self, text: str) -> bool:
        """Return False if a text names a folder that will be gone when a witness is read."""
        return not any(each in text for each in self._temporary_folders)

    def _add(self, code: str, needs: list[int], subject: str = "") -> int:
        self._steps.append(_Step(code, needs, self._test, subject))
        self._note_use(needs, len(self._steps) - 1)
        return len(self._steps) - 1

    def _note_use(self, needs: list[int], user: int) -> None:
        for each in set(needs):
            if self._steps[each].variable:
                self._steps[each].used_by.append(user)

    def _remember(self, value: Any, number: int, depth: int = 2) -> None:
        """Note which step made an object, and each object in it if it is a list or the like."""
        self._steps[number].variable = re.sub(r"[\W\d_]", "", type(value).__name__).lower() or "x"
        if type(value) not in (list, tuple, dict):
            self._made_by.setdefault(id(value), (value, number))
            return
        items = value.items() if type(value) is dict else enumerate(value)
        for _, (key, item) in zip(range(_MOST_ITEMS if depth else 0), items):
            if values.shown(item)[0] == "<" and values.shown(key)[0] != "<":
                self._steps.append(_Step(f"\0{number}\0[{values.shown(key)}]", [number], ""))
                self._remember(item, len(self._steps) - 1, depth - 1)

    def _describe_parameters(self, subject: str, function: Any) -> None:
        if subject not in self._written:
            self._written.add(subject)
            with suppress(Exception):
                parameters = [
                    {
                        "name": each.name,
                        "kind": each.kind.name,
                        "default": "" if each.default is each.empty else values.shown(each.default),
                        "annotation": "" if each.annotation is each.empty else str(each.annotation),
                    }
                    for each in inspect.signature(function).parameters.values()
                ]
                self._write_line({"subject": subject, "parameters": parameters})

    # Writing a value as source. Each method adds the steps that it relies on to `needs`.

    def _argument(self, value: object, needs: list[int]) -> str:
        """A container gets a variable, so that a call that changes it is seen to."""
        if type(value) not in (list, dict, set):
            return self._write(value, needs)
        own_needs: list[int] = []
        needs.append(self._add(self._write(value, own_needs), own_needs))
        self._steps[needs[-1]].variable = "data"
        return f"\0{needs[-1]}\0"

    def _write(self, value: object, needs: list[int]) -> str:
        return values.source_of(value, lambda each: self._write_object(each, needs))

    def _write_object(self, value: Any, needs: list[int]) -> str:
        if type(value) is float:
            return f"float('{value}')"
        if isinstance(value, enum.Enum) and (value.name or "").isidentifier():
            return f"{self._write(type(value), needs)}.{value.name}"
        if found := self._names.of(value):
            if found[0] != "builtins":
                needs.append(self._import(f"import {found[0]}"))
            return ".".join(filter(None, found)).replace("builtins.", "", 1)
        is_undefined = id(value) in self._sources and id(value) not in self._made_by
        if is_undefined and (source := self._define(value, needs)):
            return source
        if id(value) in self._made_by:
            needs.append(number := self._made_by[id(value)][1])
            return self._steps[number].reference or f"\0{number}\0"
        if inspect.ismethod(value) and not value.__name__.startswith("_"):
            return f"{self._write(value.__self__, needs)}.{value.__name__}"
        raise NotWritableError

    def _define(self, value: object, needs: list[int]) -> str:
        """Add the step that defines a test's class or function. Return a lambda's source."""
        _, name, source, free = definition = self._sources.pop(id(value))  # it may refer to itself
        own_needs: list[int] = []
        subjects = []
        try:
            for each, get in free.items():
                with suppress(NameError):
                    subjects.append(self._bind(each, get(), own_needs))
        finally:
            self._sources[id(value)] = definition
        if not name:
            needs += own_needs
            return f"({source})"
        number = self._add(source, own_needs, self._names.class_of(value) or max(["", *subjects]))
        self._steps[number].reference = name
        self._made_by[id(value)] = value, number
        return ""

    def _bind(self, name: str, value: object, needs: list[int]) -> str:
        """Give a name the value that it has in the test. Return its name in the wheel, if any."""
        if found := self._names.of(value):
            module, attribute = found
            line = f"from {module} import {attribute}" if attribute else f"import {module}"
            needs.append(
                self._import(line if name == (attribute or module) else f"{line} as {name}")
            )
            return ".".join(found) if self._names.is_own(value) else ""
        own_needs: list[int] = []
        source = self._write(value, own_needs)
        needs += own_needs if source == name else [self._add(f"{name} = {source}", own_needs)]
        return ""

    def _import(self, line: str) -> int:
        if line not in self._imports:
            self._imports[line] = self._add(line, [])
        return self._imports[line]

    # Writing the programs.

    def _current_test(self) -> str:
        return self.example or _ENVIRONMENT.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]

    def flush(self) -> None:
        """Write a program for each of the last test's calls that no later program holds."""
        covered: set[int] = set()
        for number in range(len(self._steps) - 1, self._first_of_test - 1, -1):
            if self._steps[number].subject and number not in covered:
                numbers = self._leading_to(number, _MOST_EARLIER_USES)
                if len(numbers) > _MOST_STEPS:
                    numbers = self._leading_to(number, 0)
                if len(numbers) <= _MOST_STEPS:
                    covered.update(numbers)
                    self._write_program(numbers)
        self._first_of_test = len(self._steps)

    def _leading_to(self, last: int, most_uses: int) -> list[int]:
        """Return the steps that made a step's objects, and those that may have changed them."""
        found, pending = {last}, [last]
        while pending and len(found) <= _MOST_STEPS:
            for need in self._steps[pending.pop()].needs:
                maker = self._steps[need]
                recent = maker.used_by[:most_uses] + maker.used_by[-50:] if most_uses else []
                uses = {n for n in recent if self._steps[n].test in (maker.test, self._test)}
                new = {need, *sorted(n for n in uses if n < last)[-most_uses:]} - found
                found |= new
                pending += new
        return sorted(found)

    def _write_program(self, numbers: list[int]) -> None:
        names: dict[str, str] = {}
        steps = []
        for number in numbers:
            step = self._steps[number]
            name = names[str(number)] = step.variable and f"{step.variable}_{len(names)}"
            code = _REFERENCE.sub(lambda found: names[found[1]], step.code)
            steps.append({"variable": name, "code": code, "subject": step.subject})
        seen = [self._steps[number].value for number in numbers]
        environment = {k: v for n in numbers for k, v in self._steps[n].environment.items()}
        if len(environment) > _MOST_ITEMS:
            text = " ".join(each["code"] for each in steps)
            environment = {name: value for name, value in environment.items() if name in text}
        for name, value in environment.items():
            code = f"import os; os.environ[{name!a}] = {value!a}"
            steps.insert(0, {"variable": "", "code": code})
            seen.insert(0, "None")
        program = self._test, *(each["code"] for each in steps)
        if hash(program) not in self._written and all(map(self._lasts, program[1:])):
            self._written.add(hash(program))
            self._write_line({"test": self._test, "steps": steps, "values": seen})

    def _write_line(self, record: dict[str, object]) -> None:
        if self._owner[0] == getpid():
            write(self._journal, _to_json(record).encode() + b"\n")


_to_json = json.JSONEncoder().encode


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

    recorder().example, steps = example
    replaying.answer(steps)
    recorder().flush()
