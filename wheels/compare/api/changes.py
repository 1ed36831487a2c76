"""Sorting the pairs of a walk into what was removed, added or changed, once for each definition."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field, replace

from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.calls import CallTarget, as_call_target, compare_calls
from tftool.wheels.compare.api.classes import Class
from tftool.wheels.compare.api.definitions import Definition, is_for_types
from tftool.wheels.compare.api.outline import callee, dotted
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.api.signatures import Fault, FaultKind, new_parameters
from tftool.wheels.compare.api.walk import Api, Pair, Route, Walk
from tftool.wheels.source.text import Function

_DEFINED_KINDS = ("module", "class", "function", "property", "member")


@dataclass(frozen=True)
class Removal:
    """A public name that is gone."""

    definition: Definition
    routes: list[Route]
    """The paths by which users reached it. In each class here, the likeliest path is first."""
    noun: str
    is_constant: bool
    still_at: str
    """Another public path that still leads to it, if there is one."""
    removed_parents: list[str]
    moved_to: str = ""
    """A public path that is new, and leads to a definition of the same name."""
    is_for_its_module: bool = False
    """Whether it is a constant that nothing exports, and that its own module uses."""


@dataclass(frozen=True)
class CallChange:
    """How calling one definition has changed."""

    home: str
    """The dotted path of the function that is called, which for a class is its constructor."""
    faults: tuple[Fault, ...]
    new_parameters: tuple[str, ...] = ()
    old: Definition = field(compare=False, kw_only=True)
    new: Definition = field(compare=False, kw_only=True)
    """The function that is called in each release."""


@dataclass(frozen=True)
class EditedCall:
    """A public function or constructor that both releases have, in a module that has changed."""

    old: Definition
    new: Definition
    before: CallTarget
    after: CallTarget
    routes: list[Route]


@dataclass(frozen=True)
class ClassPair:
    """A public class as each release has it."""

    old: Class
    new: Class
    routes: list[Route]


@dataclass
class ApiChanges:
    """All that differs between the public names of two wheels."""

    removals: list[Removal] = field(default_factory=list)
    additions: list[tuple[str, str]] = field(default_factory=list)
    """The path of each new name, and a noun for it such as "class"."""
    calls: dict[CallChange, list[Route]] = field(default_factory=lambda: defaultdict(list))
    edited_calls: list[EditedCall] = field(default_factory=list)
    edited_values: list[tuple[Definition, Definition, list[Route]]] = field(default_factory=list)
    """The constants and enum members that both releases have, in a module that has changed."""
    classes: list[ClassPair] = field(default_factory=list)
    unparsed: list[str] = field(default_factory=list)
    """The modules that changed, and whose syntax this Python cannot parse."""
    compiled: list[str] = field(default_factory=list)
    """The public modules that are compiled and have no stub."""
    from_compiled: dict[str, str] = field(default_factory=dict)
    """For each public name that is taken from a compiled module, that module."""
    unlisted: set[str] = field(default_factory=set)
    """The top-level names that `__all__` leaves out."""
    modules: list[str] = field(default_factory=list)
    """The public modules that both wheels have."""


def find_api_changes(old: Api, new: Api) -> ApiChanges:
    """Walk the public names of both wheels, and return what differs."""
    walk = Walk(old, new)
    routes = walk.run()
    changes, edited = ApiChanges(unlisted=walk.unlisted), dict[tuple[str, str], EditedCall]()
    for pair, found in routes.items():
        found.sort(key=lambda route: route.rank)
        if pair.old and pair.new:
            if pair.old.kind == pair.new.kind == "class":
                classes = ClassPair(old.classes[pair.old], new.classes[pair.new], found)
                changes.classes.append(classes)
            origin = pair.old.home.rpartition(".")[0]
            if origin in old.sources.compiled and found[0].exposure > Exposure.MAYBE:
                changes.from_compiled[found[0].path] = origin
            if call := _call_change(old, new, pair):
                changes.calls[call] += found
            if each := _edited_call(old, new, pair):
                edited.setdefault((each.before.home, each.after.home), each).routes.extend(found)
            elif pair.old.kind in ("constant", "member") and pair.old.node is not pair.new.node:
                changes.edited_values.append((pair.old, pair.new, found))
        elif pair.new and _matters(pair.new, found[0]) and found[0].exposure > Exposure.MAYBE:
            changes.additions.append((found[0].path, _noun(pair, pair.new)))
    for call, found in changes.calls.items():
        _put_defining_class_first(call.home, found)
    for (_, home), each in edited.items():
        _put_defining_class_first(home, each.routes)
    changes.edited_calls = list(edited.values())
    changes.removals = [_with_new_place(each, old, new) for each in _removals(routes)]
    _note_what_was_read(changes, old, new, list(routes))
    return changes


def _removals(routes: dict[Pair, list[Route]]) -> list[Removal]:
    still_at = {
        pair.old: found[0].path
        for pair, found in routes.items()
        if pair.old and pair.new and pair.old.name == pair.new.name and not pair.is_member
    }
    gone = [(pair, pair.old) for pair in routes if pair.old and not pair.new]
    gone_paths = {definition.home for _, definition in gone}
    removals: dict[tuple[str, str], Removal] = {}
    for pair, definition in gone:
        for route in routes[pair]:
            is_plain_constant = not _matters(definition, route)
            if is_plain_constant and (pair.is_member or not _is_constant(definition, route.name)):
                continue
            used = definition.outline.read_names if is_plain_constant and definition.outline else ()
            is_upper_case = definition.kind not in _DEFINED_KINDS and route.name.isupper()
            removal = Removal(
                definition=definition,
                is_for_its_module=route.name in used,
                routes=[],
                noun=_noun(pair, definition),
                is_constant=definition.kind == "constant" or is_upper_case,
                still_at="" if pair.is_member else still_at.get(definition, ""),
                removed_parents=[each for each in parents(definition.home) if each in gone_paths],
            )
            removals.setdefault(_identity(definition, route), removal).routes.append(route)
    return list(removals.values())


def _identity(definition: Definition, route: Route) -> tuple[str, str]:
    """Return a key that is equal for removals which should be reported as one.

    Aliases with different names stay apart: whoever used one would not look for the other.
    """
    # Several modules may make one object with the same expression, such as a lazy module.
    if definition.kind == "object" and isinstance(definition.node, ast.Call):
        return ast.unparse(definition.node), route.name
    return definition.home, route.name


def _matters(definition: Definition, route: Route) -> bool:
    """A plain variable is only API if the package exports it."""
    return definition.kind in _DEFINED_KINDS or route.exposure is not Exposure.DEFINED


def _is_constant(definition: Definition, name: str) -> bool:
    """Return whether a module's variable is a value for users, and no logger or type variable."""
    if definition.kind != "constant" or name == "TYPE_CHECKING" or is_for_types(definition):
        return False
    is_literal = isinstance(definition.node, ast.Constant) and definition.node.value is not None
    return len(name) > 1 and (name.isupper() or is_literal)


def _noun(pair: Pair, definition: Definition) -> str:
    if definition.kind == "function" and pair.is_member:
        return "method"
    return definition.kind if definition.kind in (*_DEFINED_KINDS, "constant") else "name"


def _call_change(old: Api, new: Api, pair: Pair) -> CallChange | None:
    was, now = pair.old, pair.new
    if not (was and now) or (was.kind == now.kind == "function" and was.node is now.node):
        return None
    before = as_call_target(old, was, is_member=pair.is_member)
    after = as_call_target(new, now, is_member=pair.is_member)
    if before and after:
        faults = () if before == after else tuple(compare_calls(before, after))
        gained = tuple(new_parameters(before.signature, after.signature))
        if not (faults or gained):
            return None
        return CallChange(before.home, faults, gained, old=_called(old, was), new=_called(new, now))
    kinds = {was.kind, now.kind}
    if kinds == {"property"} and "setter" in was.decorators and now.decorators == {"property"}:
        fault = Fault("it can no longer be set")
    elif len(kinds) == 2 and (kinds == {"function", "property"} or was.kind == "module"):
        fault = Fault(
            f"it is no longer a {_noun(pair, was)}", is_certain=now.kind in _DEFINED_KINDS
        )
    elif before and was.kind in _DEFINED_KINDS and now.kind not in _DEFINED_KINDS:
        fault = Fault(
            "its parameters can no longer be read", kind=FaultKind.UNREADABLE, is_certain=False
        )
    else:
        return None
    return CallChange(was.home, (fault,), old=was, new=now)


def _edited_call(old: Api, new: Api, pair: Pair) -> EditedCall | None:
    if not (pair.old and pair.new):
        return None
    was, now = _called(old, pair.old), _called(new, pair.new)
    if was.node is now.node and not _has_named_default(was):
        return None
    before = as_call_target(old, pair.old, is_member=pair.is_member)
    after = as_call_target(new, pair.new, is_member=pair.is_member)
    return EditedCall(was, now, before, after, []) if before and after else None


def _has_named_default(function: Definition) -> bool:
    """Such a default may have changed in another module."""
    arguments = function.node.args if isinstance(function.node, Function) else None
    return bool(arguments and any(map(dotted, [*arguments.defaults, *arguments.kw_defaults])))


def _with_new_place(removal: Removal, old: Api, new: Api) -> Removal:
    """Look for a new definition of the same name and kind, which is then where it went."""
    name, kind = removal.definition.name, removal.definition.kind
    if removal.still_at or removal.noun not in ("module", "class", "function"):
        return removal
    if kind == "module":
        had = old.surface.names(removal.definition.home).keys()
        added = (
            each for each in new.sources.names - old.sources.names if each.endswith(f".{name}")
        )
        places = [
            e for e in added if new.surface.is_offered(e) and had & new.surface.names(e).keys()
        ]
    else:
        places = [
            f"{module}.{name}"
            for module in new.modules_that_differ_from(old)
            if name in new.surface.names(module) and name not in old.surface.names(module)
            if (found := new.namespace.lookup(module, name))
            and _is_alike(removal.definition, found)
        ]
    return replace(removal, moved_to=min(places, key=lambda path: (len(path), path), default=""))


def _is_alike(old: Definition, new: Definition) -> bool:
    """Return whether two functions share most parameters, or two classes most bases and methods."""

    def traits(node: ast.AST | None) -> set[str]:
        if isinstance(node, ast.ClassDef):
            methods = {each.name for each in node.body if isinstance(each, Function)}
            return {*map(callee, node.bases), *(name for name in methods if name[0] != "_")}
        return {each.arg for each in ast.walk(node or ast.Pass()) if isinstance(each, ast.arg)}

    was, now = traits(old.node), traits(new.node)
    return old.kind == new.kind and len(was & now) * 2 >= len(was | now)


def _called(api: Api, definition: Definition) -> Definition:
    constructor = api.classes[definition].constructor if definition.kind == "class" else None
    return constructor if isinstance(constructor, Definition) else definition


def _put_defining_class_first(home: str, routes: list[Route]) -> None:
    """A changed constructor is reported for the class that defines it, not for a subclass."""
    owner = home.removesuffix(".__init__").rpartition(".")[2]
    is_special = home.endswith("__")
    routes.sort(key=lambda route: (is_special and not route.path.endswith(f".{owner}"), route.rank))


def _note_what_was_read(changes: ApiChanges, old: Api, new: Api, pairs: list[Pair]) -> None:
    modules = [p.old.home for p in pairs if p.old and p.new and p.old.kind == "module"]
    origins = [p.old.home.rpartition(".")[0] for p in pairs if p.old and p.old.kind == "unknown"]
    changes.modules = modules
    changes.compiled = [
        name
        for name in sorted({*modules, *origins})
        if name in old.sources.compiled and not any(old.namespace.scopes(name))
    ]
    changes.unparsed = [
        name
        for name in sorted({*old.sources.unparsed, *new.sources.unparsed})
        if old.sources.outline(name) is not new.sources.outline(name)
    ]
