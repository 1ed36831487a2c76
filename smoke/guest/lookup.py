"""Looks up dotted names, and tries whether calls would fit them, without calling anything.

Its argument is a folder with `questions`, a JSON list. Each answer becomes a line of `answers`.
"""

from __future__ import annotations

import importlib
import inspect
import json
import os
import sys
from typing import Any


def main() -> None:
    """Answer each question: a dotted name, and perhaps the shape of a call."""
    folder = sys.argv.pop()
    with open(f"{folder}/questions", encoding="utf-8") as file:
        questions = json.load(file)
    with open(f"{folder}/answers", "w", encoding="utf-8") as answers:
        for path, call in questions:
            try:
                found = _resolve(path)
                answer = {"parameters": _bind(found, *call) if call else []}
            except BaseException as error:
                answer = {"error": f"{type(error).__name__}: {error}"[:300]}  # type: ignore[dict-item]
            print(json.dumps(answer), file=answers, flush=True)
    os._exit(0)  # whatever threads the modules have started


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


def _bind(function: Any, positional: int, keywords: list[str]) -> list[str]:
    """Raise `TypeError` unless the call fits, and return the names of the parameters."""
    try:
        # A wrapper may be there to accept the old arguments.
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:
        return []  # it is compiled, and does not say what it takes
    signature.bind(*[None] * positional, **dict.fromkeys(keywords))
    return list(signature.parameters)
