"""The probe that looks up a dotted name, and tries whether a call fits, without making it."""

from __future__ import annotations

import importlib
import inspect
from typing import Any


def answer(question: tuple[str, tuple[int, tuple[str, ...]] | None]) -> list[str]:
    """Take a name, and perhaps the shape of a call. Give the names of that call's parameters."""
    path, call = question
    found = _resolve(path)
    return _bind(found, *call) if call else []


def _resolve(path: str) -> Any:
    owner, _, name = path.rpartition(".")
    if not owner:
        return importlib.import_module(name)
    # A package may hide its submodule behind a function of the same name, so both are tried.
    try:
        return getattr(_resolve(owner), name)
    except AttributeError as absent:
        try:
            module = importlib.import_module(owner)
            return getattr(module, name) if hasattr(module, name) else importlib.import_module(path)
        except ModuleNotFoundError as error:
            raise absent if error.name in (owner, path) else error from None


def _bind(function: Any, positional: int, keywords: tuple[str, ...]) -> list[str]:
    """Raise `TypeError` unless the call fits, and return the names of the parameters."""
    try:
        # A wrapper may be there to accept the old arguments.
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:
        return []  # it is compiled, and does not say what it takes
    signature.bind(*[None] * positional, **dict.fromkeys(keywords))
    return list(signature.parameters)
