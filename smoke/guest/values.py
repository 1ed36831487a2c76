"""Writing values as Python source, and asking an object what a user could see of it."""

from __future__ import annotations

import inspect
import io
import itertools
import re
import sys
from collections import OrderedDict, defaultdict
from functools import lru_cache
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, Callable, Container, Iterator

_SCALARS = (type(None), bool, int, str, bytes)
_LONGEST = 20_000
_MOST_ITEMS, _MOST_LOOKED_INTO = 500, 4
_DEEPEST, _DEEPEST_DATA, _DEEPEST_ANSWER = 3, 12, 3


class NotWritableError(Exception):
    """The value cannot be written as source."""


def _refuse(value: object) -> str:
    raise NotWritableError


def source_of(value: Any, other: Callable[[Any], str] = _refuse, depth: int = _DEEPEST_DATA) -> str:
    """Write plain data as a literal. `other` writes whatever is not plain."""
    kind = type(value)
    if kind in _SCALARS or (kind is float and value - value == 0):
        if kind is int and value.bit_length() > 1000:
            raise NotWritableError
        text = ascii(value)
    elif kind not in (list, tuple, set, dict):
        text = other(value)
    elif len(value) > _MOST_ITEMS or not depth:
        raise NotWritableError
    else:
        items = [
            ascii(each) if type(each) is str else source_of(each, other, depth - 1)
            for each in value
        ]
        if kind is dict:
            items = [
                f"{k}: {source_of(v, other, depth - 1)}" for k, v in zip(items, value.values())
            ]
        text = ", ".join(sorted(items) if kind is set else items)
        if kind is tuple:
            text = f"({text},)" if len(items) == 1 else f"({text})"
        else:
            text = (
                f"[{text}]" if kind is list else f"{{{text}}}" if items or kind is dict else "set()"
            )
    if len(text) > _LONGEST:
        raise NotWritableError
    return text


def _as_dict(value: Any) -> str:
    """Whether a mapping is a `dict` or one of these makes no difference to most users."""
    if type(value) not in (OrderedDict, defaultdict, MappingProxyType):
        raise NotWritableError
    return source_of(dict(value), depth=4)


def shown(value: object, depth: int = _DEEPEST_DATA) -> str:
    """Return a literal for plain data, and `<Type>` for anything else."""
    try:
        return source_of(value, _as_dict, depth)
    except NotWritableError:
        return f"<{type(value).__name__}>"


def failure(error: BaseException) -> str:
    """Return `!Type: message`."""
    try:
        message = str(error).strip().partition("\n")[0][:200]
        message = message.encode(errors="backslashreplace").decode()
    except Exception:
        message = ""
    return f"!{type(error).__name__}: {message}"


def parameters_of(function: Any) -> list[dict[str, str]]:
    """Describe a function's parameters."""
    return [
        {
            "name": each.name,
            "kind": each.kind.name,
            "default": "" if each.default is each.empty else shown(each.default),
            "annotation": "" if each.annotation is each.empty else str(each.annotation),
        }
        for each in inspect.signature(function).parameters.values()
    ]


def look_at(variables: dict[str, object], most: int, used: Container[str]) -> dict[str, str]:
    """Return expressions about the variables, each with what it gives. The nearest come first.

    An attribute that is not among the `used` ones is read only of a variable itself.
    """
    answers: dict[str, str] = {}
    pending = [(name, value, 0) for name, value in variables.items()]
    holders: dict[tuple[str, type], tuple[str, object]] = {}
    trace = sys.gettrace()
    sys.settrace(None)  # only what the objects do is measured
    for expression, value, depth in pending:
        answers[expression] = text = shown(value, _DEEPEST_ANSWER if depth else _DEEPEST_DATA)
        if type(value) in (list, dict, set) and text[0] != "<":
            # If two equal containers become one, a change to either shows in both.
            other, held = holders.setdefault((text, type(value)), (expression, value))
            if other != expression:
                answers[f"({expression} is {other})"] = str(value is held)
        if text[0] != "<" or depth == _DEEPEST:
            continue
        questions = (
            (template, get)
            for template, get in _questions(value, depth)
            if not (depth and template[2:].isidentifier()) or template[2:] in used
        )
        for template, get in itertools.islice(questions, max(0, most - len(pending))):
            question = template.replace("\0", expression)
            try:
                sys.settrace(trace)
                pending.append((question, get(value), depth + 1))
            except Exception as error:
                answers[question] = failure(error)
            finally:
                sys.settrace(None)
    return answers


def _questions(value: Any, depth: int) -> Iterator[tuple[str, Callable[[Any], object]]]:
    """Yield what can be asked of an object. In each expression, a NUL stands for the object."""
    kind: type = type(value)
    if kind in (list, tuple, dict):
        # An object's own table, such as that of its options, may gain keys.
        yield ("dict.fromkeys(\0)", dict.fromkeys) if depth and kind is dict else ("len(\0)", len)
        keys = list(value) if kind is dict else list(range(min(len(value), _MOST_LOOKED_INTO)))
        for key in keys[:_MOST_LOOKED_INTO]:
            if shown(key)[0] != "<":
                yield f"\0[{shown(key)}]", lambda each, key=key: each[key]  # type: ignore[misc]
        return
    yield from _questions_for(kind)
    if not callable(value) and not hasattr(kind, "__array__"):
        names = (name for name in getattr(value, "__dict__", ()) if type(name) is str)
        yield from map(_attribute, sorted(filter(is_public, names)))


@lru_cache(maxsize=1000)
def _questions_for(kind: type) -> list[tuple[str, Callable[[Any], object]]]:
    if hasattr(kind, "__array__") and hasattr(kind, "shape"):
        return [
            ("tuple(\0.shape)", lambda each: tuple(each.shape)),
            ("str(\0.__array__().dtype)", lambda each: str(each.__array__().dtype)),
            ("\0.__array__().ravel()[:64].tolist()", lambda e: e.__array__().ravel()[:64].tolist()),
        ]
    if issubclass(kind, (type, ModuleType, FunctionType, MethodType)):
        return []
    if kind is re.Pattern:
        return [_attribute("flags"), ("str(\0.pattern)", lambda each: str(each.pattern))]
    if kind in (io.StringIO, io.BytesIO):
        return [("\0.getvalue()", lambda each: each.getvalue())]
    questions: list[tuple[str, Callable[[Any], object]]] = []
    if kind.__eq__ is not object.__eq__ and kind.__module__ != "builtins":
        questions.append(("len({\0})", lambda each: len({each})))  # whether it can be hashed
    if kind.__str__ is not object.__str__ or kind in (float, complex):
        questions.append(("str(\0)", str))
    if hasattr(kind, "__bool__"):
        questions.append(("bool(\0)", bool))
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        questions.append(("dict(\0)", dict))
    elif hasattr(kind, "__iter__") and not issubclass(kind, (str, bytes, set, frozenset)):
        questions.append(("[item for _, item in zip(range(20), \0)]", _first_items))
    # A property or a slot is a descriptor that can be set, and a method is not.
    members = {name: each for base in kind.__mro__[::-1] for name, each in vars(base).items()}
    names = [name for name, each in members.items() if hasattr(type(each), "__set__")]
    # An empty container in the class's body may be meant for each instance.
    names += [name for name, e in members.items() if type(e) in (list, dict, set) and not e]
    is_standard = kind.__module__ in ("builtins", "datetime", "pathlib", "_io")
    return questions + [_attribute(n) for n in sorted(names) if is_public(n) and not is_standard]


def _first_items(value: Any) -> list[object]:
    return [item for _, item in zip(range(20), value)]


def _attribute(name: str) -> tuple[str, Callable[[Any], object]]:
    return f"\0.{name}", lambda each: getattr(each, name)


def is_public(name: str) -> bool:
    """Return whether users may write a name as an attribute or a keyword."""
    return name.isidentifier() and not name.startswith("_")
