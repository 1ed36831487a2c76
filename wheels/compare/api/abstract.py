"""Abstract methods, and whether Python refuses a class's instances for want of one."""

import abc
import ast

from tftool.wheels.compare.api.classes import Class
from tftool.wheels.compare.api.outline import callee

_DECORATORS = {f"abstract{kind}" for kind in ("method", "property", "classmethod", "staticmethod")}
_ADD_ONLY_SPECIAL_METHODS = {"dataclass", "final", "runtime_checkable", "total_ordering"}


def abstract_members(class_: Class) -> set[str]:
    """Return the names of the members that a subclass must define."""
    marked = {name for name, member in class_.members.items() if member.decorators & _DECORATORS}
    bases = class_.builtin_bases
    asked = {name for base in bases for name in getattr(base, "__abstractmethods__", ())}
    return marked | {n for n in asked - class_.members.keys() if not class_.has_from_stdlib(n)}


def is_concrete(class_: Class) -> bool:
    """Return whether the class can certainly be instantiated.

    Any decorator or metaclass might be `ABCMeta` under another name, as `six.add_metaclass` is.
    """
    has_metaclass = any(getattr(each.node, "keywords", None) for each in class_.ancestry)
    may_be_enforced = _is_enforced(class_) or class_.is_decorated or has_metaclass
    return not class_.unread_bases and not (may_be_enforced and abstract_members(class_))


def unimplemented(class_: Class) -> set[str]:
    """Return the abstract members that certainly keep the class from being instantiated."""
    is_altered = any(each.decorators - _ADD_ONLY_SPECIAL_METHODS for each in class_.ancestry)
    may_gain = is_altered or class_.unread_bases or "__init_subclass__" in class_.members
    if may_gain or not _is_enforced(class_):
        return set()
    return {
        name
        for name in abstract_members(class_)
        if not (class_.has_from_stdlib(name) or (class_.is_decorated and name.endswith("__")))
    }


def _is_enforced(class_: Class) -> bool:
    nodes = [each.node for each in class_.ancestry if isinstance(each.node, ast.ClassDef)]
    return (
        any(isinstance(base, abc.ABCMeta) for base in class_.builtin_bases)
        or any(callee(keyword.value) == "ABCMeta" for node in nodes for keyword in node.keywords)
        or any(callee(base) == "Protocol" for node in nodes for base in node.bases)
    )
