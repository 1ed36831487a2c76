"""Writes down how a changed public function is called where no step of a program calls it."""

from __future__ import annotations

import inspect
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, Iterator

from .public_names import PublicNames
from .values import NotWritableError, source_of


class InnerCalls:
    """It takes the methods of a program's own objects, and what a top-level package offers."""

    def __init__(self, names: PublicNames, namespace: dict[str, Any]) -> None:
        self._names, self._namespace = names, namespace
        self._seen: set[CodeType] = set()
        self.found: list[tuple[str, str]] = []
        """The code and the subject of the first call of each function."""

    def note(self, frame: FrameType) -> None:
        """Take in a function that is about to run."""
        code = frame.f_code
        if code not in self._seen and not code.co_name.startswith(("_", "<")):
            self._seen.add(code)
            with suppress(Exception):
                function, callee, subject = self._callee(frame)
                if function.__code__ is code:
                    arguments = ", ".join(_arguments(function, frame.f_locals))
                    self.found.append((f"{callee}({arguments})", subject))

    def _callee(self, frame: FrameType) -> tuple[Any, str, str]:
        name, receiver = frame.f_code.co_name, frame.f_locals.get("self", frame)
        variable = next((key for key, value in self._namespace.items() if value is receiver), "")
        is_a_method = inspect.isfunction(getattr(type(receiver), name, None))
        if variable and is_a_method and (owner := self._names.class_of(receiver)):
            return getattr(receiver, name), f"{variable}.{name}", f"{owner}.{name}"
        found = self._names.exported(function := frame.f_globals[name])
        if not found or "." in found[0]:
            raise NotWritableError
        return function, ".".join(found), ".".join(found)


def _arguments(function: Any, given: dict[str, Any]) -> Iterator[str]:
    for name, each in inspect.signature(function).parameters.items():
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            if given[name]:
                raise NotWritableError
        elif each.default is each.empty and each.kind is not each.KEYWORD_ONLY:
            yield source_of(given[name])
        elif given[name] is not each.default:
            yield f"{name}={source_of(given[name])}"
