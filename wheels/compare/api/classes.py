"""A class with all that it inherits."""

import ast
import builtins
import enum
import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.namespace import Namespace
from tftool.wheels.compare.api.outline import callee, dotted
from tftool.wheels.compare.api.signatures import Parameter, Signature, keywords_of

# Bases from these are looked at directly. Importing them has no side effects.
_INSPECTED = re.compile(
    r"abc|argparse|ast|collections(\.abc)?|contextlib|enum|io|json|logging|threading|typing|unittest"
)
_RECORD_DECORATORS = ("dataclass", "define", "frozen", "mutable")
_FIELD_MAKERS = ("field", "Field", "ib", "attrib")


@dataclass
class Class:
    """A class, with the members that it defines and those that it inherits."""

    members: dict[str, Definition] = field(default_factory=dict)
    own: frozenset[str] = frozenset()
    """The names of the members that it defines itself."""
    ancestry: list[Definition] = field(default_factory=list)
    """Itself and its bases in the wheel, in the order in which they are searched."""
    builtin_bases: list[type] = field(default_factory=list)
    unread_bases: list[str] = field(default_factory=list)
    fields: dict[str, Parameter] = field(default_factory=dict)
    is_record: bool = False
    """Whether its constructor is made from the fields."""

    @property
    def constructor(self) -> Definition | Signature | None:
        if self.is_record and "__init__" not in self.own:
            return Signature(tuple(self.fields.values()))
        if written := self.members.get("__init__") or self.members.get("__new__"):
            return written
        node = self.ancestry[0].node
        is_bare = isinstance(node, ast.ClassDef) and not (
            node.bases or node.decorator_list or node.keywords
        )
        return Signature(()) if is_bare else None

    @property
    def base_names(self) -> set[str]:
        """The public names of all its base classes."""
        builtin = (each.__name__ for base in self.builtin_bases for each in base.__mro__)
        names = {*(each.name for each in self.ancestry[1:]), *builtin}
        return {name for name in names - {"object", "ABC", "Generic"} if name[0] != "_"}

    @property
    def is_tuple(self) -> bool:
        """Whether it derives from `tuple`, perhaps through `NamedTuple` or `namedtuple()`."""
        nodes = [each.node for each in self.ancestry if isinstance(each.node, ast.expr)]
        nodes += [base for each in self.ancestry for base in getattr(each.node, "bases", ())]
        return "tuple" in self.base_names or any(callee(n).lower() == "namedtuple" for n in nodes)

    @property
    def is_decorated(self) -> bool:
        return any(each.decorators for each in self.ancestry)

    @property
    def own_source(self) -> str:
        return _source_of(self.ancestry[0])

    @cached_property
    def source(self) -> str:
        """The text of the class and of its bases in the wheel."""
        return "\n".join(map(_source_of, self.ancestry))

    def has_from_stdlib(self, name: str) -> bool:
        """Return whether instances inherit a member from a base in the standard library.

        `hasattr` on the base would also count what only the class has, such as an ABC's `register`.
        """
        owners = (each for base in self.builtin_bases for each in base.__mro__[:-1])
        return any(
            vars(each).get(name) and name not in getattr(each, "__abstractmethods__", ())
            for each in owners
        )

    def has_without_definition(self, name: str) -> bool:
        """Return whether a member comes from the standard library, or is set on `self`."""
        if self.has_from_stdlib(name):
            return True
        # The search spares parsing the functions, which is slow.
        plain = rf"\bself\.{name} *=[^=]|__slots__[^)\]]*['\"]{name}['\"]"
        return bool(re.search(plain, self.source)) or "self" in self.owners_given(name)

    def owners_given(self, name: str) -> set[str]:
        """Return the objects, such as `self`, on which any statement of its code binds a name."""
        return set().union(*(_owners_given(name, each) for each in self.ancestry))

    def why_incomplete(self, name: str) -> str:
        """Say why the class may have a member that its source does not show, or return ""."""
        if "__getattr__" in self.members:
            return "has a `__getattr__`"
        if self.unread_bases:
            return f"inherits from {self.unread_bases[0]}"
        for each in self.ancestry:
            if each.outline and each.outline.patched & {f"{each.name}.{name}", each.name, "cls"}:
                return "gets members at run time"
        return ""


def _owners_given(name: str, class_: Definition) -> set[str]:
    if not (class_.outline and f".{name}" in class_.outline.source):
        return set()
    if not (node := class_.outline.statements.get(class_.home)):
        # Its syntax is newer than this Python.
        return set(re.findall(rf"(\w+)\.{name}\b", _source_of(class_)))
    return {dotted(each.value) for each in _bound(node) if each.attr == name}


def set_on_self(code: ast.AST) -> set[str]:
    """Return the attributes of `self` that some code binds."""
    return {each.attr for each in _bound(code) if dotted(each.value) == "self"}


def _bound(code: ast.AST) -> Iterator[ast.Attribute]:
    nodes = list(ast.walk(code))
    # An annotation without a value binds nothing.
    bare = {each.target for each in nodes if isinstance(each, ast.AnnAssign) and not each.value}
    attributes = (each for each in nodes if isinstance(each, ast.Attribute) and each not in bare)
    return (each for each in attributes if isinstance(each.ctx, ast.Store))


def _source_of(class_: Definition) -> str:
    return class_.outline.class_sources.get(class_.name, "") if class_.outline else ""


class Classes:
    """A cache of `Class` objects. `classes[definition]` reads that class and its bases once."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._read: dict[Definition, Class] = {}

    def __getitem__(self, definition: Definition) -> Class:
        if definition not in self._read:
            self._read[definition] = Class(unread_bases=[definition.home])  # for a cycle
            self._read[definition] = self._assemble(definition)
        return self._read[definition]

    def _assemble(self, definition: Definition) -> Class:
        node, outline = definition.node, definition.outline
        if (fields := _tuple_fields(node)) is not None:
            return Class(
                ancestry=[definition], builtin_bases=[tuple], fields=fields, is_record=True
            )
        if not isinstance(node, ast.ClassDef) or not outline:
            return Class(ancestry=[definition], unread_bases=["a class that is made at run time"])
        whole = Class(ancestry=[definition])
        for expression in node.bases:
            path = dotted(expression.value if isinstance(expression, ast.Subscript) else expression)
            base = self._namespace.resolve(outline, path) if path else None
            if base and base.kind == "class" and base != definition:
                self._inherit(whole, self[base])
            elif (fields := _tuple_fields(expression)) is not None:
                self._inherit(whole, Class(builtin_bases=[tuple], fields=fields, is_record=True))
            elif inspected := _inspect(base.home if base else path):
                whole.builtin_bases.append(inspected)
            elif path.rpartition(".")[2] not in ("Protocol", "NamedTuple"):
                whole.unread_bases.append(base.home if base else ast.unparse(expression))
        scope = outline.members(node)
        # An annotation without a value overrides nothing.
        annotated = {name for name in whole.members if scope.bindings.get(name) == [None]}
        annotated &= {dotted(each.target) for each in node.body if isinstance(each, ast.AnnAssign)}
        whole.own = frozenset(scope.bindings.keys() - scope.deleted - annotated)
        for name in whole.own:
            member = self._namespace.follow(outline, definition.home, name, scope.bindings[name][0])
            whole.members[name] = member or Definition("unknown", f"{definition.home}.{name}")
        if any(issubclass(base, enum.Enum) for base in whole.builtin_bases):
            for name in whole.own:
                if whole.members[name].kind in ("constant", "object"):
                    whole.members[name] = replace(
                        whole.members[name], kind="member", home=f"{definition.home}.{name}"
                    )
        if "IntEnum" in whole.base_names:
            _number_members(whole, node)
        if _is_record(node):
            whole.is_record = not whole.unread_bases
            whole.fields |= {each.name: each for each in _fields(node)}
        elif whole.own & {"__init__", "__new__"}:
            whole.is_record = False
        return whole

    def _inherit(self, whole: Class, base: Class) -> None:
        # A shared ancestor is searched last, so a later base's override of it wins.
        shared = {each.home for each in base.ancestry if each in whole.ancestry}
        for name, member in base.members.items():
            if name not in whole.members or whole.members[name].home.rpartition(".")[0] in shared:
                whole.members[name] = member
        if len(whole.ancestry) == 1:
            whole.is_record = base.is_record and "__init__" not in base.own
        whole.ancestry = [
            each for each in whole.ancestry if each.home not in shared
        ] + base.ancestry
        whole.builtin_bases = list(dict.fromkeys(whole.builtin_bases + base.builtin_bases))
        whole.unread_bases = (whole.unread_bases or base.unread_bases)[:1]
        whole.fields = base.fields | whole.fields


def _number_members(class_: Class, node: ast.ClassDef) -> None:
    """Give each `auto()` of an IntEnum the number that it stands for."""
    last = 0
    for statement in node.body:
        match statement:
            case ast.Assign(_, ast.Constant(int(number))):
                last = number
            case ast.Assign([ast.Name(name)], value) if (
                callee(value) == "auto" and name in class_.own
            ):
                last += 1
                class_.members[name] = replace(class_.members[name], node=ast.Constant(last))


def _inspect(path: str) -> type | None:
    module, _, name = path.rpartition(".")
    with suppress(AttributeError):
        if not module or _INSPECTED.fullmatch(module):
            found = getattr(importlib.import_module(module) if module else builtins, name)
            found = getattr(found, "__origin__", found)  # `typing.Dict`
            return found if isinstance(found, type) else None
    return None


def _tuple_fields(node: ast.AST | None) -> dict[str, Parameter] | None:
    """Return the fields of `namedtuple("A", "x y")` or `NamedTuple("A", [("x", int)])`."""
    if not (isinstance(node, ast.Call) and callee(node).lower() == "namedtuple" and node.args[1:]):
        return None
    match node.args[1]:
        case ast.Constant(str(text)):
            names = text.replace(",", " ").split()
        case ast.List(items) | ast.Tuple(items):
            firsts = [getattr(each, "elts", [each])[:1] for each in items]
            names = [str(n.value) for first in firsts for n in first if isinstance(n, ast.Constant)]
            if len(names) < len(items):
                return None
        case _:
            return None
    defaults = keywords_of(node).get("defaults", ast.List([]))
    if not isinstance(defaults, ast.List | ast.Tuple):
        return None
    required = len(names) - len(defaults.elts)
    return {name: Parameter(name, is_required=i < required) for i, name in enumerate(names)}


def _is_record(node: ast.ClassDef) -> bool:
    return "NamedTuple" in map(callee, node.bases) or any(
        callee(each) in _RECORD_DECORATORS and keywords_of(each).get("init", True)
        for each in node.decorator_list
    )


def _fields(node: ast.ClassDef) -> Iterator[Parameter]:
    by_position = not any(keywords_of(each).get("kw_only") for each in node.decorator_list)
    # attrs takes `x` for the field `_x`.
    is_attrs = any(callee(each) in _RECORD_DECORATORS[1:] for each in node.decorator_list)
    for statement in node.body:
        match statement:
            case ast.AnnAssign(annotation=kind) if callee(kind) == "KW_ONLY":
                by_position = False
            case ast.AnnAssign(ast.Name(name), kind, value) if "ClassVar" not in ast.unparse(kind):
                if is_attrs:
                    name = name.lstrip("_") or name
                if not isinstance(value, ast.Call) or callee(value) not in _FIELD_MAKERS:
                    yield Parameter(
                        name,
                        is_required=value is None,
                        by_position=by_position,
                        default=value,
                        annotation=kind,
                    )
                elif (options := keywords_of(value)).get("init", True):
                    has_default = value.args or {"default", "default_factory", "factory"} & set(
                        options
                    )
                    yield Parameter(
                        name,
                        is_required=not has_default,
                        by_position=by_position and not options.get("kw_only"),
                        default=_default_of(value),
                        has_factory="default" not in options,
                        annotation=kind,
                    )


def _default_of(field: ast.Call) -> ast.expr | None:
    for keyword in field.keywords:
        match keyword.arg, keyword.value:
            case ("default", value) | ("default_factory" | "factory", ast.Lambda(body=value)):
                return value
            case "default_factory" | "factory", ast.Name("list"):
                return ast.List([], ast.Load())
            case "default_factory" | "factory", ast.Name("dict"):
                return ast.Dict([], [])
    return None
