"""The names by which a user's program could import an object."""

from __future__ import annotations

import os
import sys
from typing import Any, Collection

_OF_TESTING = {"pytest", "_pytest", "unittest", "mock", "hypothesis", "pluggy", "py", "_tftool"}


class PublicNames:
    """Finds the module and the name of an object of the wheel, or of a library."""

    def __init__(self, public_modules: Collection[str], callers: Collection[str] = ()) -> None:
        """`callers` are packages that will not be there when the programs run."""
        self._callers = set(callers)
        self._public = sorted(public_modules, key=lambda name: (name.count("."), name))
        self._packages = {name.partition(".")[0] for name in public_modules}
        self._exported: dict[int, tuple[object, str, str]] = {}
        self._modules_seen = 0
        self._tests = os.path.join(os.getcwd(), "")

    def is_own(self, value: object) -> bool:
        """Return whether a class or a function was defined in the wheel."""
        return _module_of(value).partition(".")[0] in self._packages

    def is_own_module(self, value: Any) -> bool:
        """Return whether an object is one of the wheel's modules."""
        return type(value) is type(sys) and value.__name__.partition(".")[0] in self._packages

    def is_of_a_caller(self, value: object) -> bool:
        """Return whether a class or a function was defined in one of the `callers`."""
        return _module_of(value).partition(".")[0] in self._callers

    def of(self, value: Any) -> tuple[str, str] | None:
        """Return an object's module and its name there, which is "" for the module itself."""
        if type(value) is type(sys):
            return (value.__name__, "") if self._may_import(value.__name__) else None
        return self.exported(value) or (None if self.is_own(value) else self._in_library(value))

    def exported(self, value: object) -> tuple[str, str] | None:
        """Return the shortest public name of an object of the wheel or of `typing`."""
        if self._modules_seen != len(sys.modules):
            self._read_modules()
        found = self._exported.get(id(value))
        return found[1:] if found else None

    def class_of(self, value: object) -> str:
        """Return the dotted name of the nearest public class of the wheel that an object is of."""
        for base in value.__mro__ if isinstance(value, type) else type(value).__mro__:
            if self.is_own(base) and (found := self.exported(base)):
                return ".".join(found)
        return ""

    def _read_modules(self) -> None:
        self._modules_seen, self._exported = len(sys.modules), {}
        for module in filter(sys.modules.__contains__, [*self._public, "typing"]):
            members = dict(getattr(sys.modules[module], "__dict__", {}))
            for name, value in members.items():
                if not name.startswith("_") and self._is_offered(name, value, module, members):
                    self._exported.setdefault(id(value), (value, module, name))

    def _is_offered(self, name: str, value: object, module: str, members: dict[str, Any]) -> bool:
        """Return False for what a module has imported only for its own use."""
        if module == "typing" or not self.is_own(value):
            return module == _module_of(value) == "typing"
        if isinstance(members.get("__all__"), (list, tuple)) and name in members["__all__"]:
            return True
        home = _module_of(value)
        is_gathered = "__path__" in members or home not in self._public or not callable(value)
        return home == module or (is_gathered and "__all__" not in members)

    def _in_library(self, value: object) -> tuple[str, str] | None:
        name = getattr(value, "__name__", None) if callable(value) else None
        parts = _module_of(value).lstrip("_").split(".")
        for module in (".".join(parts[:end]) for end in range(1, len(parts) + 1)):
            members = getattr(sys.modules.get(module), "__dict__", {})
            if type(name) is str and members.get(name) is value and self._may_import(module):
                return module, name
        return None

    def _may_import(self, module: str) -> bool:
        if (top := module.partition(".")[0]) in self._packages:
            return module in self._public
        file = getattr(sys.modules.get(module), "__file__", None) or ""
        return top not in _OF_TESTING | self._callers and not file.startswith(self._tests)


def _module_of(value: object) -> str:
    try:
        module = value.__module__
    except Exception:
        return ""
    return module if type(module) is str else ""
