"""Changes to what a public class is: its bases, its hash, and whether it is abstract."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from tftool.policy import ONLY_WARNS, PASS, WARN, Facts
from tftool.text import some
from tftool.wheels.compare.api.changes import ClassPair
from tftool.wheels.compare.api.classes import Class
from tftool.wheels.compare.api.description import place_of, public_name
from tftool.wheels.compare.api.instances import (
    abstract_members,
    is_concrete,
    is_hashable,
    unimplemented,
)
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.change import UNLISTED, Break, BreakKind, Change, other_paths
from tftool.wheels.compare.rule import WheelPair, rule

_OTHER_CLASS = "the class is no exception, and is not a former tuple that can no longer be indexed"
_FOR_SUBCLASSES = "only users' subclasses are affected, which must now define a method"

_CONTAINERS = {"tuple", "list", "dict", "str", "bytes"}


@rule("diff.base", {UNLISTED: PASS, _OTHER_CLASS: WARN})
def base(pair: WheelPair) -> Iterator[Change]:
    """A public class keeps its base classes.

    If an exception loses a base, an `except` that caught it may stop doing so. If a class stops
    being a tuple, code that indexes it fails. The gate treats a former list, dict or string in the
    same way. Only the class whose own list of bases changed is reported, and not its subclasses.

    Fix: Restore it, or tell users in the release notes.
    """
    for each in pair.api_changes.classes:
        was, now = each.old, each.new
        if _written_bases(was) == _written_bases(now) or now.unread_bases:
            continue
        if not (lost := sorted(_base_names(was) - _base_names(now) - {now.ancestry[0].name})):
            continue
        text = f"is no longer a subclass of {some([f'`{name}`' for name in lost])}."
        containers = sorted(_CONTAINERS.intersection(lost))
        can_be_indexed = "__getitem__" in now.members or now.has_from_stdlib("__getitem__")
        facts = {_OTHER_CLASS: "BaseException" not in was.base_names and "tuple" not in containers}
        if "BaseException" in was.base_names:
            message = f"It {text} An `except` that caught it may not."
            condition = f"{lost[0]!r} in [each.__name__ for each in {{0}}.__mro__]"
        elif containers and not can_be_indexed:
            message = f"It {text} Code that indexes it fails."
            condition = f"issubclass({{0}}, {containers[0]})"
        else:
            yield _change(each, pair, f"It {text}", {_OTHER_CLASS: True})
            continue
        as_break = _break(each, pair, BreakKind.CALL_CHANGED, text, condition)
        as_break = replace(as_break, related=(*lost, *(["namedtuple"] if was.is_tuple else [])))
        yield _change(each, pair, message, facts, as_break=as_break)


@rule("diff.tuple", ONLY_WARNS)
def named_tuple(pair: WheelPair) -> Iterator[Change]:
    """A public named tuple gains no field.

    Code that unpacks it, as in `host, port = address`, then fails, even if the new field has a
    default. Most users read the fields by name.

    Fix: Give the new value as a property. If the field is meant, tell users and waive this.
    """
    for each in pair.api_changes.classes:
        was, now = each.old.fields, each.new.fields
        if each.old.is_tuple and each.new.is_tuple and 0 < len(was) < len(now):
            message = f"It has {len(now)} fields, and had {len(was)}. Code that unpacks it fails."
            yield _change(each, pair, message, {})


@rule("diff.hash", {UNLISTED: PASS})
def hashable(pair: WheelPair) -> Iterator[Change]:
    """A public class whose instances had a hash still has one.

    Without it, they cannot be put in a set or be the keys of a dictionary. A class loses its hash
    silently when it gains `__eq__`, or becomes a dataclass that is not frozen.

    Fix: Define `__hash__`, or tell users in the release notes.
    """
    lost = [each for each in pair.api_changes.classes if _has_lost_its_hash(each)]
    homes = {each.new.ancestry[0].home for each in lost}
    for each in lost:
        is_inherited = any(ancestor.home in homes for ancestor in each.new.ancestry[1:])
        is_listed_as_removed = "__hash__" in each.old.members.keys() - each.new.members.keys()
        if not (is_inherited or (is_listed_as_removed and "__eq__" in each.new.members)):
            text = "has lost its `__hash__`, so its instances are no longer hashable."
            as_break = _break(each, pair, BreakKind.CALL_CHANGED, text, "{0}.__hash__")
            as_break = replace(as_break, related=("__hash__", "hash", "hashable", "unhashable"))
            yield _change(each, pair, f"It {text}", {}, as_break=as_break)


@rule("diff.abstract", {UNLISTED: PASS, _FOR_SUBCLASSES: WARN})
def abstract(pair: WheelPair) -> Iterator[Change]:
    """A public class that could be instantiated still can be.

    Python refuses to instantiate a class that lacks an abstract method. Users' subclasses must also
    define each method that becomes abstract.

    Fix: Define what it lacks, or tell users in the release notes that it is abstract.
    """
    for each in pair.api_changes.classes:
        was, now = each.old, each.new
        if not (members := abstract_members(now)):
            continue
        was_usable = is_concrete(was) and each.routes[0].exposure > Exposure.MAYBE
        # A method that was there and is only now marked abstract probably raised all along.
        if was_usable and (lacking := sorted(unimplemented(now) - (was.own & now.own))):
            names = some([f"`{name}`" for name in lacking])
            text = f"is now abstract: subclasses must define {names}."
            condition = "not getattr({0}, '__abstractmethods__', None)"
            message = f"It can no longer be instantiated: it does not implement {names}."
            as_break = _break(each, pair, BreakKind.MADE_ABSTRACT, text, condition)
            yield _change(each, pair, message, {}, as_break=as_break)
            continue
        gained = members - abstract_members(was)
        # An inherited one is reported for its base, unless a decorator hides whether this works.
        for name in sorted(gained if was_usable and now.is_decorated else gained & now.own):
            paths = [f"{route.path}.{name}" for route in each.routes]
            yield Change(
                paths[0],
                "It is now abstract, so each subclass must define it.",
                facts={_FOR_SUBCLASSES: True},
                detail=other_paths(paths),
                hint="If users subclass it, a default would keep their code working.",
                **place_of(now.members.get(name, now.ancestry[0]), pair.new_api.sources),
            )


def _written_bases(class_: Class) -> list[str]:
    node = class_.ancestry[0].node
    return list(map(ast.dump, [node] if isinstance(node, ast.Call) else getattr(node, "bases", ())))


def _base_names(class_: Class) -> set[str]:
    return class_.base_names | ({"tuple"} if class_.is_tuple else set())


def _has_lost_its_hash(each: ClassPair) -> bool:
    is_unchanged = [c.node for c in each.old.ancestry] == [c.node for c in each.new.ancestry]
    return not is_unchanged and is_hashable(each.new) is False and bool(is_hashable(each.old))


def _break(each: ClassPair, pair: WheelPair, kind: BreakKind, text: str, condition: str) -> Break:
    api = public_name(each.old.ancestry[0], each.routes, "class", pair.old_api.sources)
    note = f"`{api.paths[0]}` {text}"
    return Break(kind=kind, note=note, names=api.paths, api=api, condition=condition)


def _change(
    each: ClassPair, pair: WheelPair, message: str, facts: Facts, *, as_break: Break | None = None
) -> Change:
    paths = [route.path for route in each.routes]
    place = place_of(each.new.ancestry[0], pair.new_api.sources)
    detail = other_paths(paths)
    return Change(paths[0], message, facts=facts, detail=detail, as_break=as_break, **place)
