"""Following a name through a wheel's imports, aliases and stubs to its definition."""

import ast
import re
from collections.abc import Callable, Iterator

from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.definitions import Definition, kind_of
from tftool.wheels.compare.api.outline import Binding, ImportedName, Outline, Scope, dotted
from tftool.wheels.compare.api.sources import Sources
from tftool.wheels.source.text import without_text

Names = tuple[frozenset[str], bool]
"""The names that were found in `__all__`, and whether they are all of them."""


class Namespace:
    """Answers what a name in any module of one wheel refers to."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._found: dict[tuple[str, str], Definition | None] = {}
        self._why_incomplete: dict[str, str] = {}
        self._alls: dict[Outline, Names] = {}

    def lookup(self, module: str, name: str) -> Definition | None:
        """Return what `module.name` refers to, or None if the module has no such name."""
        key = module, name
        if key not in self._found:
            # What a cycle finds, as when a package says `from package import submodule`.
            self._found[key] = self._submodule(module, name)
            self._found[key] = self._find(module, name) or self._found[key]
        return self._found[key]

    def resolve(self, outline: Outline, path: str) -> Definition | None:
        """Return what a dotted name refers to when the code of that module uses it."""
        first, *rest = path.split(".")
        definition = self._in_scope(outline, outline.scope, first) or self.lookup(
            outline.name, first
        )
        for name in rest:
            if not definition or definition.kind not in ("module", "external"):
                return None
            definition = self._imported(definition.home, name)
        return definition

    def follow(
        self, outline: Outline, owner: str, name: str, binding: Binding
    ) -> Definition | None:
        """Return what one binding refers to. `owner` is the module or class that binds it."""
        if isinstance(binding, ImportedName):
            if binding.name:
                return self._imported(binding.module, binding.name)
            return self._module(binding.module)
        path = dotted(binding)
        is_alias = path and not (owner == outline.name and path.partition(".")[0] == name)
        if is_alias and (target := self.resolve(outline, path)):
            return target
        name = getattr(binding, "name", name)
        return Definition(kind_of(name, binding), f"{owner}.{name}", binding, outline)

    def why_incomplete(self, module: str) -> str:
        """Say why the module may have names that its source does not show, or return ""."""
        if module not in self._why_incomplete:
            self._why_incomplete[module] = ""
            self._why_incomplete[module] = self._find_why_incomplete(module)
        return self._why_incomplete[module]

    def scopes(self, module: str) -> Iterator[tuple[Outline, Scope]]:
        """Yield the scopes in which to look up a module's names.

        Stubs may be stale, so they are only used if the code alone may not show every name.
        """
        if outline := self.sources.outline(module):
            yield outline, outline.scope
        if self.why_incomplete(module):
            yield from self.declarations(module)

    def declarations(self, module: str) -> Iterator[tuple[Outline, Scope]]:
        """Yield the module's stub and its `TYPE_CHECKING` block, where it has them."""
        if stub := self.sources.stub(module):
            yield stub, stub.scope
        if outline := self.sources.outline(module):
            yield outline, outline.for_type_checkers

    def is_declared(self, module: str, name: str) -> bool:
        """Return whether the module's stub or its `TYPE_CHECKING` block has the name."""
        return any(self._in_scope(*each, name) for each in self.declarations(module))

    def all_of(self, outline: Outline) -> Names:
        """Return the names in `__all__`, and whether they are known to be all of them."""
        if outline not in self._alls:
            self._alls[outline] = frozenset(), False
            self._alls[outline] = _read_all(outline, lambda path: self._all_at(outline, path))
        return self._alls[outline]

    def all_of_module(self, module: str) -> Names:
        """Return the same as `all_of`, for a module that is given by name."""
        outline = self.sources.outline(module) or self.sources.stub(module)
        return self.all_of(outline) if outline else (frozenset(), False)

    def _all_at(self, outline: Outline, path: str) -> Names:
        """Return the `__all__` of another module, which the code names as `path`."""
        match outline.scope.bindings.get(path):
            case [ImportedName(module, "__all__"), *_]:
                return self.all_of_module(module)
        other = self.resolve(outline, path[:-8]) if path.endswith(".__all__") else None
        return self.all_of_module(other.home if other and other.kind == "module" else "")

    def _find(self, module: str, name: str) -> Definition | None:
        outline = self.sources.outline(module)
        is_served = outline and name in (outline.served or ())
        for each, scope in [
            *self.scopes(module),
            *(self.declarations(module) if is_served else ()),
        ]:
            if name not in scope.deleted and (definition := self._in_scope(each, scope, name)):
                return self._as_declared(module, name, definition)
        if outline and not self._submodule(module, name):
            is_global = "global " in outline.source and re.search(
                rf"(?m)^\s+global [\w, ]*\b{re.escape(name)}\b", outline.source
            )
            if is_served or is_global:
                return Definition("unknown", f"{module}.{name}")
        return None

    def _as_declared(self, module: str, name: str, definition: Definition) -> Definition:
        """Return the stub's definition of a name if the code's own cannot be read."""
        stub = self.sources.stub(module) if definition.kind == "unknown" else None
        declared = self._in_scope(stub, stub.scope, name) if stub else None
        return declared if declared and declared.kind in ("class", "function") else definition

    def _in_scope(self, outline: Outline, scope: Scope, name: str) -> Definition | None:
        for binding in scope.bindings.get(name, ()):
            if definition := self.follow(outline, outline.name, name, binding):
                return definition
        for module in reversed(scope.stars):
            listed, is_complete = self.all_of_module(module)
            if name in listed:
                return self._imported(module, name)
            is_included = not is_complete and not name.startswith("_")
            if is_included and (definition := self.lookup(module, name)):
                return definition
        return None

    def _imported(self, module: str, name: str) -> Definition | None:
        if module not in self.sources.names:
            other = self._module(module)
            return other and Definition(other.kind, f"{module}.{name}")
        definition = self.lookup(module, name)
        if not definition and (self.why_incomplete(module) or not self._is_regular(module)):
            return Definition("unknown", f"{module}.{name}")
        return definition

    def _module(self, name: str) -> Definition | None:
        """Return an imported module, or None if the wheel should have it and does not."""
        if name in self.sources.names:
            return Definition("module", name)
        owner = next(filter(self._is_regular, reversed(parents(name))), None)
        if not owner:
            return Definition("external", name)
        outline = self.sources.outline(owner)
        is_lost = outline and outline.is_package and "__path__" not in outline.source
        return None if is_lost and not self.why_incomplete(owner) else Definition("unknown", name)

    def _is_regular(self, module: str) -> bool:
        return module in self.sources.wheel.modules

    def _submodule(self, module: str, name: str) -> Definition | None:
        path = f"{module}.{name}"
        return Definition("module", path) if path in self.sources.names else None

    def _find_why_incomplete(self, module: str) -> str:
        outline = self.sources.outline(module)
        if not outline:
            is_compiled = module in self.sources.compiled or self.sources.stub(module)
            return "is compiled" if is_compiled else ""
        for star in outline.scope.stars:
            is_hidden = star not in self.sources.names or self.why_incomplete(star)
            if is_hidden and self._module(star) and not self.all_of_module(star)[1]:
                return f"imports * from {star}"
        return outline.why_incomplete


def _read_all(outline: Outline, other: Callable[[str], Names]) -> Names:
    """Evaluate a module's `__all__` without running it. `other` evaluates another module's."""
    names: frozenset[str] = frozenset()
    is_complete = bool(outline.all_statements)
    for statement in outline.all_statements:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="remove"), [ast.Constant(name)])):
                names -= {name}
                continue
            case ast.Expr(ast.Call(args=arguments)):
                value: ast.expr | None = ast.List(arguments)
            case _:
                value = vars(statement)["value"]
        more, is_known = _evaluate(value, other)
        names, is_complete = names | more, is_complete and is_known
    return names, is_complete and not _is_changed_in_a_function(outline)


def _evaluate(node: ast.expr | None, other: Callable[[str], Names]) -> Names:
    match node:
        case ast.Constant(str(name)):
            return frozenset([name]), True
        case ast.Name() | ast.Attribute():
            return other(dotted(node))
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            pass
        case ast.Call(ast.Name("list" | "tuple" | "set" | "sorted"), parts):
            pass
        case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
            parts = [left, right]
        case ast.Starred(value) | ast.Call(ast.Attribute(value, "copy")):
            parts = [value]
        case _:
            return frozenset(), False
    each = [_evaluate(part, other) for part in parts]
    return frozenset().union(*(names for names, _ in each)), all(known for _, known in each)


def _is_changed_in_a_function(outline: Outline) -> bool:
    seen = len(outline.all_statements)
    if outline.source.count("__all__") <= seen:
        return False
    code = without_text(outline.source)
    changes = sum(code.count(f" __all__{how}") for how in (".append", ".extend", " +="))
    indented = [statement for statement in outline.all_statements if statement.col_offset]
    return changes > len(indented)
