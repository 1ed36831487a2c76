"""The probe that says what a name is at run time, without calling it."""

from __future__ import annotations

import builtins
import importlib
import inspect
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any


def answer(question: tuple[str, str, str, str]) -> list[dict[str, Any]]:
    """Describe a name, and those that it leads to."""
    return list(_answers(*question))


def _answers(
    module: str, attributes: str, condition: str, explore: str
) -> Iterator[dict[str, Any]]:
    """Yield the answer for one name. With `explore`, also yield those for the names in it."""
    answer: dict[str, Any] = {"module": module, "attributes": attributes, "condition": condition}
    try:
        value = _look_up(module, attributes, answer)
        if condition and not eval(condition.format("value"), {"value": value}):
            raise AssertionError
        answer.update(_describe(value))
        inside = list(_names_in(value, explore)) if explore else []
    except BaseException as error:
        text = str(error).strip().partition("\n")[0][:200]
        yield {**answer, "error": f"{type(error).__name__}: {text}".rstrip(": ")}
        return
    yield answer
    for name in inside:
        path = f"{attributes}.{name}".lstrip(".")
        yield from _answers(module, path, "", explore if inspect.ismodule(value) else "")


def _look_up(module: str, attributes: str, answer: dict[str, Any]) -> Any:
    """Return the object, and note in the answer what was seen on the way to it."""
    answer["is_inconclusive"] = bool(attributes)  # if not even the module can be imported
    value: Any = importlib.import_module(module)
    answer["is_inconclusive"] = False
    answer["is_stand_in"] = str(getattr(value, "__name__", module)) != module
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        for name in filter(None, attributes.split(".")):
            if inspect.isclass(value):
                value = _member(value, name, answer)
            else:
                answer["is_exported"] = name in getattr(value, "__all__", ())
                if value is sys.modules.get(module):
                    __import__(module, fromlist=[name])
                value = getattr(value, name)
    kinds = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)
    answer["is_deprecated"] = any(issubclass(each.category, kinds) for each in warned)
    return value


def _member(owner: type, name: str, answer: dict[str, Any]) -> Any:
    """Look where an instance would. `getattr` also finds `__call__` or `mro` in the metaclass."""
    for base in owner.__mro__[:-1]:
        if name in vars(base):
            raw = vars(base)[name]
            is_bound = isinstance(raw, (staticmethod, classmethod)) or inspect.isclass(raw)
            answer["takes_self"] = not is_bound and not hasattr(getattr(owner, name), "__self__")
            return getattr(owner, name)
    if hasattr(owner, name):
        answer["is_inconclusive"] = not name.startswith("__")
        raise LookupError(name)
    answer["is_inconclusive"] = hasattr(owner, "__getattr__")
    return getattr(owner, name)


def _describe(value: Any) -> dict[str, Any]:
    if inspect.ismodule(value):
        return {"noun": "module"}
    if not callable(value):
        return {"noun": "property" if inspect.isdatadescriptor(value) else "name"}
    is_class = inspect.isclass(value)
    code = value.__init__ if is_class else value
    found: dict[str, Any] = {
        "noun": "class" if is_class else "function",
        "is_wrapped": _may_alter_arguments(code),
        "is_compiled": not (inspect.isfunction(code) or inspect.ismethod(code)),
    }
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return found
    rows = [(str(each.name), each.kind.name, each.default is each.empty) for each in parameters]
    return {**found, "parameters": rows}


def _names_in(value: Any, compiled: str) -> Iterator[str]:
    """Yield a class's own members, or the names that a module has from a compiled one."""
    if inspect.isclass(value):
        yield from (name for name in sorted(vars(value)) if not name.startswith("_"))
    elif inspect.ismodule(value) and compiled in sys.modules:
        source = sys.modules[compiled]
        listed = getattr(source, "__all__", ())
        for name, each in sorted(vars(source).items()):
            is_offered = name in listed or _is_defined_in(source, name, each)
            if is_offered and not name.startswith("_") and not inspect.ismodule(each):
                yield name


def _is_defined_in(module: Any, name: str, value: Any) -> bool:
    """Return whether a compiled module made this object, and did not just import it."""
    if not callable(value):
        return name.isupper()
    home = sys.modules.get(getattr(value, "__module__", None) or "", builtins)
    is_imported = home is not module and any(each is value for each in vars(home).values())
    is_passed_on = home.__name__ == module.__name__.rpartition(".")[0]
    return is_passed_on or not is_imported


def _may_alter_arguments(function: Any) -> bool:
    """Return whether a function has a wrapper that does more with its arguments than pass them."""
    for _ in range(20):
        if not hasattr(function, "__wrapped__"):
            return False
        if type(function).__module__ != "functools" and not _only_passes_on(function):
            return True
        function = function.__wrapped__
    return True


def _only_passes_on(wrapper: Any) -> bool:
    try:
        source = inspect.getsource(wrapper.__code__)
    except (AttributeError, OSError, TypeError):
        return False
    found = re.search(r"def \w+\(\*(\w+)[^,]*, \*\*(\w+)", source)
    if not found:
        return False
    body = source[found.end() :].replace(f"(*{found[1]}, **{found[2]})", "")
    return body != source[found.end() :] and not re.search(rf"\b({found[1]}|{found[2]})\b", body)
