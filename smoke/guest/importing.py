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
    __import__(module)
    value = sys.modules[module]
    for attribute in filter(None, attributes.split(".")):
        value = getattr(value, attribute)
    _failed.remove(reference)
    return {"text": str.__str__(value)[:200]} if isinstance(value, str) else {}
