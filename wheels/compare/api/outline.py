"""The names that one module binds, read from its source alone."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tftool.wheels.archive.modules import Module
from tftool.wheels.compare.api.dynamic import served_names, strings_in, writes_own_names
from tftool.wheels.compare.api.skeleton import parse_skeleton
from tftool.wheels.source.imports import absolute_name
from tftool.wheels.source.text import Function, parse_module, without_text

_BINDERS = re.compile(r"^[ \t]*(?:lazy )?(from [\w.]+ )?import (\([^)]*\)|.*)|^\w+", re.MULTILINE)

_CLASS = re.compile(
    r"(?ms)^(?=(?P<text>(?P<indent>[ \t]*)class (?P<name>\w+)"
    r".*?(?=^(?:(?P=indent))?(?:class|def) |\Z)))"
)
_PATCH = re.compile(r"\b(?:(\w++\.\w++) *=[^=]|setattr\(\s*(\w+))")
_NEVER_ON_IMPORT = re.compile(
    r"__name__ == '__main__'|(\w+\.)?PY2|not (\w+\.)?PY3"
    r"|sys\.version_info(\[0\]|\.major|\[:\d\])? (== 2|< 3|< \(3,( 0)?\))"
)


@dataclass(frozen=True)
class ImportedName:
    """What an import statement binds a name to."""

    module: str
    name: str = ""
    """The name taken from the module. It is empty if the module itself is bound."""
    is_reexport: bool = False
    """Whether it is written `import x as x`, which marks it as exported."""


Binding = Function | ast.ClassDef | ImportedName | ast.expr | None
"""An expression is an assigned value, and None a value that the source does not show."""


@dataclass
class Scope:
    """The names that a module or a class body binds.

    An `if` or a `try` may bind one name in several ways, so each has a list, the likeliest first.
    """

    bindings: dict[str, list[Binding]] = field(default_factory=lambda: defaultdict(list))
    stars: list[str] = field(default_factory=list)
    deleted: set[str] = field(default_factory=set)

    def bind(self, name: str, binding: Binding, is_fallback: bool) -> None:
        """Bind a name. A fallback, such as an `except` block's, keeps the earlier bindings."""
        self.deleted.discard(name)
        if not is_fallback:
            self.bindings[name].clear()
        self.bindings[name].append(binding)


class Outline:
    """One module's top-level names, and what each is bound to."""

    def __init__(self, module: Module, source: str) -> None:
        self._module, self.source = module, source
        self.name, self.is_package, self.path = module.name, module.is_package, module.path
        self.scope, self.for_type_checkers = Scope(), Scope()
        self.all_statements: list[ast.stmt] = []
        """The statements that build `__all__`."""
        self._replaces_itself = False
        self._names_for_itself: set[str] = set()
        tree = parse_skeleton(source)
        self.is_readable = tree is not None
        self._read(tree.body if tree else [], self.scope, is_fallback=False)

    @cached_property
    def served(self) -> frozenset[str] | None:
        """The names that its `__getattr__` provides, or None if that may be any name."""
        hooks = self.scope.bindings.get("__getattr__", [])
        if hooks and isinstance(hooks[0], ast.FunctionDef):
            return served_names(hooks[0], self._literal_table)
        return None if hooks else frozenset()

    @cached_property
    def why_incomplete(self) -> str:
        """Why it may have names that the source does not show. Empty if it cannot."""
        if not self.is_readable:
            return "cannot be parsed by the Python that runs tftool"
        if self.served is None:
            return "has a `__getattr__`"
        if self._replaces_itself or writes_own_names(self.source):
            return "makes names at run time"
        return ""

    @cached_property
    def has_definitions(self) -> bool:
        return any(
            isinstance(bindings[0], Function | ast.ClassDef) and not name.startswith("__")
            for name, bindings in self.scope.bindings.items()
        )

    @cached_property
    def read_names(self) -> frozenset[str]:
        """The names that its code uses, other than by importing or assigning them."""
        code = _BINDERS.sub("", without_text(self.source))
        return frozenset(re.findall(r"(?<![\w.])\w+", code))

    @cached_property
    def class_sources(self) -> dict[str, str]:
        """The text of each of its classes, by name."""
        found = _CLASS.finditer(self.source)
        return {match["name"]: match["text"] for match in reversed(list(found))}

    @cached_property
    def patched(self) -> frozenset[str]:
        """The `Class.name` of each assignment to an attribute, and each `setattr`'s `Class`."""
        return frozenset(match[1] or match[2] for match in _PATCH.finditer(self.source))

    @cached_property
    def statements(self) -> dict[str, ast.stmt | ast.Module]:
        """The whole statement that defines each dotted path. This parses the functions' bodies."""
        tree = parse_module(self.source)
        return {self.name: tree, **dict(_statements_in(tree, self.name))} if tree else {}

    def members(self, node: ast.ClassDef) -> Scope:
        """Return the names that the body of one of its classes binds."""
        scope = Scope()
        self._read(node.body, scope, is_fallback=False)
        return scope

    def _literal_table(self, name: str) -> ast.expr | None:
        [value, *_] = self.scope.bindings.get(name) or [None]
        is_grown = re.search(
            rf"\b{name}(\[.*\] *=[^=]|\.(update|add|append|extend)| *[+|]=)", self.source
        )
        return value if isinstance(value, ast.expr) and not is_grown else None

    def _read(self, body: Iterable[ast.stmt], scope: Scope, is_fallback: bool) -> None:
        for node in body:
            for name, binding in self._bound_by(node, scope):
                scope.bind(name, binding, is_fallback)
            match node:
                case ast.If(test=test) if dotted(test).endswith("TYPE_CHECKING"):
                    hints = self.for_type_checkers if scope is self.scope else scope
                    self._read(node.body, hints, is_fallback)
                    self._read(node.orelse, scope, is_fallback)
                case ast.If(test=test) if _NEVER_ON_IMPORT.fullmatch(ast.unparse(test)):
                    self._read(node.orelse, scope, is_fallback)
                case ast.If() | ast.For() | ast.While():
                    self._read([*node.body, *node.orelse], scope, is_fallback=True)
                case ast.Try() | ast.TryStar():
                    self._read([*node.body, *node.orelse], scope, is_fallback)
                    for block in (*(each.body for each in node.handlers), node.finalbody):
                        self._read(block, scope, is_fallback=True)
                case ast.With():
                    self._read(node.body, scope, is_fallback)
                case ast.Match():
                    self._read(
                        [s for case in node.cases for s in case.body], scope, is_fallback=True
                    )
                case ast.Delete(targets):
                    scope.deleted.update(map(dotted, targets))

    def _bound_by(self, node: ast.stmt, scope: Scope) -> Iterator[tuple[str, Binding]]:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name, node
            case ast.ImportFrom(names=[ast.alias("*")]):
                scope.stars.append(self._absolute(node))
            case ast.ImportFrom(names=aliases):
                module = self._absolute(node)
                for each in aliases:
                    imported = ImportedName(module, each.name, is_reexport=each.asname == each.name)
                    yield each.asname or each.name, imported
            case ast.Import(aliases):
                for each in aliases:
                    module = each.name if each.asname else each.name.partition(".")[0]
                    imported = ImportedName(module, is_reexport=each.asname == each.name)
                    yield each.asname or module, imported
            case ast.AugAssign(ast.Name("__all__")):
                self.all_statements.append(node)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__")))):
                self.all_statements.append(node)
            case ast.Expr(ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(name)), value])):
                if self._is_self(owner):
                    yield from self._assigned(node, ast.Name(name), value, scope)
            case ast.Assign(targets, value):
                for target in targets:
                    yield from self._assigned(node, target, value, scope)
            case ast.AnnAssign(target, _, annotated):
                yield from self._assigned(node, target, annotated, scope)
            case _ if type(node).__name__ == "TypeAlias":  # Python 3.12
                yield vars(node)["name"].id, vars(node)["value"]

    def _assigned(
        self, node: ast.stmt, target: ast.expr, value: ast.expr | None, scope: Scope
    ) -> Iterator[tuple[str, Binding]]:
        match target, value:
            case ast.Name("__all__"), _:
                self.all_statements.append(node)
            case ast.Name(name), ast.Subscript() if self._is_self(value):
                self._names_for_itself.add(name)
            case ast.Name(name), ast.Name(other) if other in scope.bindings:
                # Copied now, since the other name may be bound again or deleted.
                first = scope.bindings[other][0]
                yield name, value if isinstance(first, ImportedName) else first
            case ast.Name(name), ast.Call(args=[ast.Name(argument), *_]) if argument == name:
                pass  # a decorator, applied by hand
            case ast.Name(name), _:
                yield name, value
            case ast.Tuple(parts) | ast.List(parts), _:
                for part in parts:
                    yield from self._assigned(node, part, None, scope)
            case ast.Attribute(owner, name), _ if self._is_self(owner):
                self._replaces_itself |= name == "__class__"
                yield name, value
            case ast.Subscript(), ast.expr() if self._is_self(target):
                # A wrapper around the module itself serves the same names, and those it is given.
                self._replaces_itself |= not any(map(self._is_self, ast.walk(value)))
                for name in strings_in(value) - scope.bindings.keys():
                    yield name, None

    def _is_self(self, node: ast.AST) -> bool:
        match node:
            case ast.Subscript(ast.Attribute(attr="modules"), ast.Name("__name__")):
                return True
        return isinstance(node, ast.Name) and node.id in self._names_for_itself

    def _absolute(self, node: ast.ImportFrom) -> str:
        return absolute_name("." * node.level + (node.module or ""), self._module)


def _statements_in(parent: ast.AST, owner: str) -> Iterator[tuple[str, ast.stmt]]:
    for node in ast.iter_child_nodes(parent):
        match node:
            case ast.ClassDef(name):
                yield f"{owner}.{name}", node
                yield from _statements_in(node, f"{owner}.{name}")
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                yield f"{owner}.{name}", node
            case ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)):
                yield f"{owner}.{name}", node
            case ast.stmt() | ast.ExceptHandler():
                yield from _statements_in(node, owner)


def dotted(node: ast.AST | None) -> str:
    """Return "a.b.c" for the expression `a.b.c`, and "" for any other kind of expression."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name) if prefix := dotted(owner):
            return f"{prefix}.{name}"
    return ""


def callee(node: ast.expr) -> str:
    """Return the last name in a decorator or a call: "cache" for `functools.cache()`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return dotted(node).rpartition(".")[2]
