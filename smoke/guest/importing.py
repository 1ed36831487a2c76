"""The probe that loads a module, or an object in one."""

from __future__ import annotations

import sys

_failed: set[str] = set()


def answer(reference: str) -> dict[str, str]:
    """Load `module[:attribute]`. Give its `text` if it is a string, or the `parent` that failed."""
    module, _, attributes = reference.partition(":")
    parts = module.split(".")
    if parents := _failed.intersection(".".join(parts[:n]) for n in range(1, len(parts))):
        return {"parent": min(parents)}
    _failed.add(reference)
    load(module)
    value = sys.modules[module]
    for attribute in filter(None, attributes.split(".")):
        value = getattr(value, attribute)
    _failed.remove(reference)
    return {"text": str.__str__(value)[:200]} if isinstance(value, str) else {}


def load(module: str) -> None:
    """Import a module. If its framework says that it is not set up, do that and try again."""
    try:
        __import__(module)
        return
    except Exception as error:
        from .frameworks import raise_if_refused, set_up_after

        is_set_up_now = set_up_after(error, module.partition(".")[0])
        if is_set_up_now or isinstance(error, RuntimeError):
            raise_if_refused(module)
        if not is_set_up_now:
            raise
    __import__(module)
