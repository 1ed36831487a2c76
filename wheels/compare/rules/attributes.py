"""What a public class has lost, although the source has no definition that is simply gone."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tftool.policy import OTHERWISE, PASS, WARN
from tftool.wheels.compare.api.changes import ClassPair
from tftool.wheels.compare.api.classes import Class, set_on_self
from tftool.wheels.compare.api.description import place_of, public_name
from tftool.wheels.compare.api.instances import compared_fields, is_frozen, lost_generated_methods
from tftool.wheels.compare.api.signatures import signature_of
from tftool.wheels.compare.change import UNLISTED, Break, BreakKind, Change, other_paths
from tftool.wheels.compare.rule import WheelPair, rule
from tftool.wheels.source.text import Function

_FALLS_BACK = "Python falls back on its default without an error"
_OTHER_FIELDS = "the `==` that `dataclass` writes uses other fields"
_SETS_ANY_NAME = re.compile(r"setattr\(|__dict__|\bvars\(")
_SET_OR_QUOTED = re.compile(
    r"\.(\w+)(?= *=[^=])|\n +self\.(\w+)(?=: [^=\n]+ = )|[\"'](\w+)(?=[\"'])"
)
_MAY_BE_SET = re.compile(r"\bself\.([a-zA-Z]\w*)\b(?![.(\[])")
_NOW_FAILS = {
    "__init__": "a subclass that passes arguments up to it fails",
    "__lt__": "instances can no longer be sorted",
    "__le__": "`<=` and `>=` raise TypeError",
}
_CHANGES_SILENTLY = {
    "__eq__": "Equal instances now compare as different.",
    "__bool__": "An instance that was false may now be true.",
    "__str__": "`str()` gives another text.",
    "__format__": "A format such as `:>8` may now raise.",
    "__missing__": "A key that is absent now raises KeyError.",
    "__class_getitem__": "It can no longer be subscripted.",
}


@rule("diff.attribute", {UNLISTED: PASS, OTHERWISE: WARN})
def attribute(pair: WheelPair) -> Iterator[Change]:
    """A public class still has each public attribute that its body or its `__init__` set.

    Many such attributes were never meant for users. So the gate blocks only if the docs, the
    previous release's tests or a dependent use it.

    Fix: Keep it, perhaps as a property, or tell users in the release notes.
    """
    for each in filter(_is_edited, pair.api_changes.classes):
        for name, witness in sorted(_attributes(each).items()):
            if name.startswith("_") or name in each.old.fields or _may_have(each.new, name):
                continue
            change = _lost(each, name, "attribute", "The attribute is no longer set.", pair)
            if change.as_break and change.as_break.api:
                api = replace(change.as_break.api, is_incidental=True)
                yield replace(change, as_break=replace(change.as_break, api=api), witness=witness)


def _is_edited(each: ClassPair) -> bool:
    return [c.node for c in each.old.ancestry] != [c.node for c in each.new.ancestry]


def _attributes(each: ClassPair) -> dict[str, str]:
    """Return the attributes that the old class sets itself. Those of instances have a witness."""
    old = each.old
    found = {name: "" for name in old.own if old.members[name].kind in ("constant", "object")}
    # Parsing the functions is slow, so the texts first show whether anything can be lost.
    written = set(_MAY_BE_SET.findall(old.own_source))
    init = old.members["__init__"] if "__init__" in old.own else None
    if init and init.outline and not all(_shows(each.new, name) for name in written):
        module, _, class_ = each.routes[0].path.rpartition(".")
        start = f"import inspect; from {module} import {class_}; assert"
        names = f"inspect.unwrap({class_}.__init__).__code__.co_names"
        for name in set_on_self(init.outline.statements.get(init.home) or ast.Pass()):
            if name not in old.members:
                found[name] = f"{start} {name!r} in {names}"
    return found


def _may_have(class_: Class, name: str) -> bool:
    return _shows(class_, name) or class_.has_from_stdlib(name) or bool(class_.owners_given(name))


def _shows(class_: Class, name: str) -> bool:
    """Return whether a class's text is enough to say that it may have an attribute."""
    if name in class_.members or class_.why_incomplete(name):
        return True
    names = _names_set_in(class_.source)
    return names is None or name in names


@lru_cache(maxsize=1)
def _names_set_in(source: str) -> set[str] | None:
    """Return the attributes that some code may set, or None if it may set any."""
    if _SETS_ANY_NAME.search(source):
        return None
    return set(map("".join, _SET_OR_QUOTED.findall(source)))


@rule("diff.special-method", {UNLISTED: PASS, _FALLS_BACK: WARN, _OTHER_FIELDS: WARN})
def special_method(pair: WheelPair) -> Iterator[Change]:
    """A public class keeps its `__init__`, and the special methods that Python has a default for.

    A subclass that passes its arguments up to a lost `__init__` raises TypeError. Without `__eq__`
    or `__bool__`, users' code silently does something else. What `dataclass` writes for `eq` and
    `order` counts too, as do `frozen` and `total_ordering`. Another special method without which an
    operator raises, such as `__iter__`, is left to `diff.removed`.

    Fix: Restore it, or tell users in the release notes.
    """
    for each in filter(_is_edited, pair.api_changes.classes):
        old, new = each.old, each.new
        for name in lost_generated_methods(old, new):
            yield _lost_special_method(each, name, pair)
        was, now = compared_fields(old), compared_fields(new)
        for name in (name for name in was if now.get(name, was[name]) != was[name]):
            message = f"It {'now' if now[name] else 'no longer'} compares the field `{name}`."
            change = _lost(each, "__eq__", "method", message, pair)
            yield replace(change, as_break=None, facts={_OTHER_FIELDS: True})
        if is_frozen(new) and is_frozen(old) is False:
            yield _lost_special_method(each, "__setattr__", pair)
        decorators = {name for base in new.ancestry for name in base.decorators}
        if new.unread_bases or decorators - {"final", "total_ordering"} or new.is_record:
            continue  # any of these may bring it
        for name in sorted(old.own - new.members.keys()):
            if new.has_from_stdlib(name):
                continue
            needs_init = name == "__init__" and _takes_arguments(old.members[name].node)
            if needs_init or name in _CHANGES_SILENTLY:
                yield _lost_special_method(each, name, pair)


def _lost_special_method(each: ClassPair, name: str, pair: WheelPair) -> Change:
    if effect := _CHANGES_SILENTLY.get(name):
        change = _lost(each, name, "method", f"It is gone. {effect}", pair)
        return replace(change, as_break=None, facts={_FALLS_BACK: True})
    if name == "__setattr__":
        change = _lost(
            each, name, "method", "The class is now frozen, so setting a field raises.", pair
        )
        condition = "{0} is object.__setattr__"
    else:
        change = _lost(each, name, "method", f"It is gone, so {_NOW_FAILS[name]}.", pair)
        condition = f"{{0}} is not object.{name}"
    as_break = change.as_break and replace(change.as_break, condition=condition)
    return replace(change, as_break=as_break)


def _takes_arguments(node: ast.AST | None) -> bool:
    signature = signature_of(node, is_method=True) if isinstance(node, Function) else None
    return bool(signature and signature.parameters)


def _lost(each: ClassPair, name: str, noun: str, message: str, pair: WheelPair) -> Change:
    routes = [replace(route, path=f"{route.path}.{name}") for route in each.routes]
    api = public_name(each.old.ancestry[0], routes, noun, pair.old_api.sources)
    note = f"Removed `{api.paths[0]}`."
    return Change(
        api.paths[0],
        message,
        detail=other_paths(api.paths),
        as_break=Break(kind=BreakKind.REMOVED, note=note, names=api.paths, api=api),
        **place_of(each.new.ancestry[0], pair.new_api.sources),
    )
