"""What a name turns out to be, once imports and aliases have been followed."""

import ast
import re
from dataclasses import dataclass, field
from typing import Literal

from tftool import known_packages
from tftool.wheels.compare.api.outline import Outline, callee

Kind = Literal[
    "module", "class", "function", "property", "member", "object", "constant", "external", "unknown"
]

_PROPERTIES = re.compile(r"\w*property\w*|setter|getter|deleter|reify", re.IGNORECASE)
_CLASS_MAKERS = re.compile(r"namedtuple|NamedTuple|TypedDict|\w*Enum|\w*Flag|make_(data)?class")
_TYPE_MAKERS = re.compile(r"TypeVar\w*|ParamSpec|NewType|TypeAliasType|getLogger")


@dataclass(frozen=True)
class Definition:
    """A module, class, function or value. All the aliases of one definition give equal ones."""

    kind: Kind
    home: str
    """The dotted path of its definition."""
    node: ast.AST | None = field(default=None, compare=False)
    outline: Outline | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.home.rpartition(".")[2]

    @property
    def decorators(self) -> set[str]:
        return set(map(callee, getattr(self.node, "decorator_list", ())))


def kind_of(name: str, node: ast.AST | None) -> Kind:
    """Return which kind of definition a name is, given what is bound to it."""
    match node:
        case ast.ClassDef():
            return "class"
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            decorators = list(map(callee, node.decorator_list))
            if any(map(_PROPERTIES.fullmatch, decorators)):
                return "property"
            is_replaced = any(each in known_packages.REPLACING_DECORATORS for each in decorators)
            return "object" if is_replaced else "function"
        case ast.Call() if _CLASS_MAKERS.fullmatch(callee(node)):
            return "class"
        case ast.Call() if callee(node) == "property":
            return "property"
        case ast.Call() | ast.Attribute() | ast.Lambda() if not name.isupper():
            return "constant" if _TYPE_MAKERS.fullmatch(callee(node)) else "object"
    return "constant"


def is_for_types(definition: Definition) -> bool:
    """Return whether a variable holds a type variable, a type alias or a logger."""
    if isinstance(definition.node, ast.Call):
        return bool(_TYPE_MAKERS.fullmatch(callee(definition.node)))
    return isinstance(definition.node, ast.Subscript) and callee(definition.node).istitle()
