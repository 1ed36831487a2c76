"""What Python lets users do with a class: make instances, hash them, and apply operators."""

import abc
import ast

from tftool.wheels.compare.api.classes import Class
from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.outline import callee
from tftool.wheels.compare.api.signatures import keywords_of

_ABSTRACT = {f"abstract{kind}" for kind in ("method", "property", "classmethod", "staticmethod")}
_ADD_ONLY_SPECIAL_METHODS = {"dataclass", "final", "runtime_checkable", "total_ordering"}

_LEAVE_THE_HASH = {"final", "total_ordering", "deprecated"}

# The special methods without which an expression raises, and what Python tries in their place.
_BINARY = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("lshift", "rshift", "and", "or", "xor"),
)
_IRREPLACEABLE = (
    *("call", "enter", "exit", "aenter", "aexit", "await", "aiter", "next", "anext"),
    *("len", "getitem", "setitem", "delitem", "fspath", "getattr", "hash"),
    *("index", "neg", "pos", "abs", "invert", "round"),
    *_BINARY,
    *(f"r{name}" for name in _BINARY),
)
_COMPARISONS = {"lt": ("gt",), "gt": ("lt",), "le": ("ge",), "ge": ("le",)}
_FALLBACKS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_IRREPLACEABLE, ()),
    **_COMPARISONS,
    **{f"i{name}": (name,) for name in _BINARY},
    "contains": ("iter", "getitem"),
    "reversed": ("getitem",),
    "int": ("index",),
    "float": ("index",),
    "complex": ("float", "index"),
    "iter": (),  # `__getitem__` stands in only for a sequence, which the source does not show
}
SPECIAL = {f"__{name}__" for name in _FALLBACKS}


def abstract_members(class_: Class) -> set[str]:
    """Return the names of the members that a subclass must define."""
    marked = {name for name, member in class_.members.items() if member.decorators & _ABSTRACT}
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


def lost_generated_methods(old: Class, new: Class) -> list[str]:
    """Return the comparisons that a decorator wrote for the old class, and the new one lacks."""
    decorators = {name for each in new.ancestry for name in each.decorators}
    if new.unread_bases or new.is_tuple or decorators - {"dataclass", "final"}:
        return []

    def has(class_: Class, option: str) -> bool:
        if option == "total_ordering":
            return any(option in each.decorators for each in class_.ancestry) or (
                class_ is new and has(new, "order")
            )
        given = map(_dataclass_options, class_.ancestry)
        return any(each.get(option) or (class_ is new and "" in each) for each in given)  # `**more`

    return [
        name
        for name, option in (("__eq__", "eq"), ("__lt__", "order"), ("__le__", "total_ordering"))
        if has(old, option) and not has(new, option)
        if not (name in new.members or has_fallback(new, name) or new.has_from_stdlib(name))
    ]


def is_frozen(class_: Class) -> bool | None:
    """Return whether a dataclass is frozen, or None for another class or if that is not shown."""
    options = _dataclass_options(class_.ancestry[0])
    frozen = options.get("frozen", options.get("", False))
    return frozen if options and isinstance(frozen, bool) else None


def compared_fields(class_: Class) -> dict[str, bool]:
    """Return whether the `==` that `dataclass` writes uses each field, if the source shows it."""
    own, found = class_.ancestry[0], {}
    if "__eq__" in class_.own or _dataclass_options(own).get("eq") is not True:
        return {}
    for statement in getattr(own.node, "body", ()):
        match statement:
            case ast.AnnAssign(ast.Name(name), _, ast.Call() as call) if callee(call) == "field":
                options = keywords_of(call)
                found[name] = options.get("compare", options.get("", True))
            case ast.AnnAssign(ast.Name(name), _, value) if not isinstance(value, ast.Call):
                found[name] = True
    return {name: is_compared for name, is_compared in found.items() if type(is_compared) is bool}


def _dataclass_options(class_: Definition) -> dict[str, object]:
    decorators = getattr(class_.node, "decorator_list", ())
    found = next((each for each in decorators if callee(each) == "dataclass"), None)
    return {"eq": True, **keywords_of(found)} if found else {}


def has_fallback(class_: Class, name: str) -> bool:
    """Return whether Python can do without this special method, by using another one."""
    if name == "__hash__":
        return "__eq__" not in class_.members
    fallbacks = (f"__{each}__" for each in _FALLBACKS.get(name[2:-2], ()) if name in SPECIAL)
    return any(each in class_.members or class_.has_from_stdlib(each) for each in fallbacks)


def why_it_may_work(class_: Class, name: str) -> str:
    """Say why the class may work without a special method that it lost, or return ""."""
    if name == "__getattr__":
        return "may define the names that it served"
    is_often_generated = name in SPECIAL and name[2:-2] in (*_COMPARISONS, "hash")
    return "has a decorator" if is_often_generated and class_.is_decorated else ""
