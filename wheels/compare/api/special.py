"""The special methods without which an expression raises, and what Python tries in their place."""

from tftool.wheels.compare.api.classes import Class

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
