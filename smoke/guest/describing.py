"""A probe: says how a user's program can call a function, and what the function takes."""

from __future__ import annotations

import importlib
import inspect
import json
from typing import Any

from . import values
from .replaying import set_up


def answer(question: tuple[str, str]) -> str:
    """Take a module and a name in it. Give the public name, its class's, and their parameters."""
    names, (module, qualified) = set_up()[0]["names"], question
    first, _, member = qualified.partition(".")
    found = getattr(importlib.import_module(module), first)
    subclasses: list[Any] = type.__subclasses__(found) if isinstance(found, type) else []
    owner = next(each for each in (found, *subclasses) if names.exported(each))
    path = ".".join(names.exported(owner))
    described: dict[str, Any] = {
        "module": names.exported(owner)[0],
        "path": path,
        "parameters": values.parameters_of(owner),
    }
    if values.is_public(member) and callable(method := getattr(owner, member)):
        takes_self = inspect.isfunction(inspect.getattr_static(owner, member))
        parameters = values.parameters_of(method)[takes_self:]
        described.update(method=member, takes_self=takes_self, method_parameters=parameters)
    return json.dumps(described)
