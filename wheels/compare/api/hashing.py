"""Whether the instances of a class can be put in a set, or used as a dictionary's keys."""

import ast

from tftool.wheels.compare.api.classes import Class
from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.outline import callee
from tftool.wheels.compare.api.signatures import keywords_of

_LEAVE_THE_HASH = {"final", "total_ordering", "deprecated"}


def is_hashable(class_: Class) -> bool | None:
    """Return whether the class has a `__hash__`, or None if the source does not show it."""
    if class_.is_tuple and not class_.members.keys() & {"__eq__", "__hash__"}:
        return True
    for each in class_.ancestry:
        if not (isinstance(each.node, ast.ClassDef) and each.outline):
            return None
        if each.decorators - _LEAVE_THE_HASH - {"dataclass"}:
            return None
        if f"{each.name}.__hash__" in each.outline.patched:
            return None
        bindings = each.outline.members(each.node).bindings
        if "__hash__" in bindings:
            return not isinstance(bindings["__hash__"][0], ast.Constant)
        options = _dataclass_options(each)
        if options.get("unsafe_hash") or (options.get("frozen") and options["eq"]):
            return True
        # Python sets `__hash__` to None in a class that defines only `__eq__`.
        if "__eq__" in bindings or options.get("eq"):
            return False
    if class_.unread_bases:
        return None
    return all(base.__hash__ is not None for base in class_.builtin_bases)


def _dataclass_options(class_: Definition) -> dict[str, object]:
    decorators = getattr(class_.node, "decorator_list", ())
    found = next((each for each in decorators if callee(each) == "dataclass"), None)
    return {"eq": True, **keywords_of(found)} if found else {}
