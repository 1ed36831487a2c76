"""Writes a test's objects as source, with the steps that made them."""

from __future__ import annotations

import enum
import inspect
import io
import os
import re
from contextlib import suppress
from typing import Any, Callable

from . import values
from .programs import Programs
from .public_names import PublicNames
from .values import NotWritableError

_MOST_ITEMS = 10
_HAVE_A_TRUE_REPR = {
    "builtins": ("complex", "range", "slice", "bytearray", "frozenset"),
    "datetime": ("date", "time", "datetime", "timedelta", "timezone"),
    "decimal": ("Decimal",),
    "fractions": ("Fraction",),
    "re": ("Pattern",),
    "uuid": ("UUID",),
}


class Writer:
    """Each method adds the steps that its source relies on to `needs`."""

    def __init__(self, programs: Programs, names: PublicNames) -> None:
        self._programs, self._names = programs, names
        self._imports: dict[str, int] = {}
        self.made_by: dict[int, tuple[object, int]] = {}
        """Each object that a step gave, and that step, by the object's id."""
        self.sources: dict[int, tuple[object, str, str, dict[str, Callable[[], object]]]] = {}
        """The same for what a test defined, with its name, its source and the names it uses."""

    def remember(self, value: Any, number: int, depth: int = 2) -> None:
        """Note which step made an object, and each object in it if it is a list or the like."""
        step = self._programs.steps[number]
        step.variable = re.sub(r"[\W\d_]", "", type(value).__name__).lower() or "x"
        if type(value) not in (list, tuple, dict):
            self.made_by.setdefault(id(value), (value, number))
            return
        items = value.items() if type(value) is dict else enumerate(value)
        for _, (key, item) in zip(range(_MOST_ITEMS if depth else 0), items):
            if values.shown(item)[0] == "<" and values.shown(key)[0] != "<":
                part = self._programs.add(f"\0{number}\0[{values.shown(key)}]", [number])
                step.used_by.remove(part)  # taking an item changes nothing
                self.remember(item, part, depth - 1)

    def argument(self, value: object, needs: list[int]) -> str:
        """Write a value. A container gets a variable, so that a change to it is seen."""
        if type(value) not in (list, dict, set):
            return self.write(value, needs)
        own_needs: list[int] = []
        needs.append(self._programs.add(self.write(value, own_needs), own_needs))
        self._programs.steps[needs[-1]].variable = "data"
        return f"\0{needs[-1]}\0"

    def write(self, value: object, needs: list[int]) -> str:
        """Return an expression for a value, or raise `NotWritableError`."""
        return values.source_of(value, lambda each: self._write_object(each, needs))

    def _write_object(self, value: Any, needs: list[int]) -> str:
        if type(value) is float:
            return f"float('{value}')"
        if isinstance(value, enum.Enum) and (value.name or "").isidentifier():
            return f"{self.write(type(value), needs)}.{value.name}"
        if found := self._names.of(value):
            return self._in_module(*found, needs)
        if isinstance(value, os.PathLike) and not self._names.class_of(value):
            return self._in_module("pathlib", f"Path({os.fspath(value)!a})", needs)
        is_undefined = id(value) in self.sources and id(value) not in self.made_by
        if is_undefined and (source := self.define(value, needs)):
            return source
        if id(value) in self.made_by:
            needs.append(number := self.made_by[id(value)][1])
            return self._programs.steps[number].reference or f"\0{number}\0"
        is_method = inspect.ismethod(value) or inspect.isbuiltin(value)
        if is_method and not value.__name__.startswith("_"):
            return f"{self.write(value.__self__, needs)}.{value.__name__}"
        return self._write_standard(value, needs)

    def _write_standard(self, value: Any, needs: list[int]) -> str:
        """Write an object of the standard library that no recorded step made."""
        kind = type(value)
        if kind in (io.BytesIO, io.StringIO):
            call = f"{kind.__name__}({self.write(value.getvalue(), needs)})"
            return self._in_module("io", call, needs)
        if isinstance(value, Exception) and kind.__module__ == "builtins":
            return f"{kind.__name__}(*{self.write(value.args, needs)})"
        if kind.__name__ in _HAVE_A_TRUE_REPR.get(kind.__module__, ()) and "<" not in repr(value):
            call = ascii(value).replace(f"{kind.__module__}.", "", 1)
            return self._in_module(kind.__module__, call, needs)
        raise NotWritableError

    def _in_module(self, module: str, name: str, needs: list[int]) -> str:
        if module == "builtins":
            return name
        needs.append(self._import(f"import {module}"))
        return f"{module}.{name}" if name else module

    def define(self, value: object, needs: list[int]) -> str:
        """Add the step that defines a test's class or function. Return a lambda's source."""
        _, name, source, free = definition = self.sources.pop(id(value))  # it may refer to itself
        own_needs: list[int] = []
        subjects = [""]
        try:
            for each, get in free.items():
                with suppress(NameError):
                    self._bind(each, used := get(), own_needs)
                    subjects.append(self._subject(used, re.findall(rf"\b{each}\.(\w+)", source)))
        finally:
            self.sources[id(value)] = definition
        if not name:
            needs += own_needs
            return f"({source})"
        number = self._programs.add(source, own_needs, self._names.class_of(value) or max(subjects))
        self._programs.steps[number].reference = name
        for need in own_needs:  # a decorator such as `@app.route` changes its object
            self._programs.note_use(self._programs.steps[need].needs, number)
        self.made_by[id(value)] = value, number
        return ""

    def _subject(self, value: object, attributes: list[str]) -> str:
        """Return the public name of what a definition uses in the wheel, if anything."""
        if inspect.ismodule(value):
            members = (vars(value).get(each) for each in attributes)
            return next(filter(None, (self._subject(each, []) for each in members)), "")
        if self._names.is_own(value) and (found := self._names.exported(value)):
            return ".".join(found)
        return self._names.class_of(value)

    def _bind(self, name: str, value: object, needs: list[int]) -> None:
        """Give a name the value that it has in the test."""
        if found := self._names.of(value):
            module, attribute = found
            line = f"from {module} import {attribute}" if attribute else f"import {module}"
            is_renamed = name != (attribute or module)
            needs.append(self._import(f"{line} as {name}" if is_renamed else line))
            return
        own_needs: list[int] = []
        source = self.write(value, own_needs)
        if source != name:
            own_needs = [self._programs.add(f"{name} = {source}", own_needs)]
        needs += own_needs

    def _import(self, line: str) -> int:
        if line not in self._imports:
            self._imports[line] = self._programs.add(line, [])
        return self._imports[line]
