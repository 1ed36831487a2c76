"""Following a name through a wheel's imports, aliases and stubs to its definition."""

import ast
import re
from collections.abc import Iterator

from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.definitions import Definition, kind_of
from tftool.wheels.compare.api.outline import Binding, Import, Outline, Scope, dotted
from tftool.wheels.compare.api.sources import Sources
from tftool.wheels.compare.api.star import read_all


class Namespace:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._found: dict[tuple[str, str], Definition | None] = {}
        self._why_open: dict[str, str] = {}
        self._alls: dict[Outline, tuple[frozenset[str], bool]] = {}

    def lookup(self, module: str, name: str) -> Definition | None:
        key = module, name
        if key not in self._found:
            # What a cycle finds, as when a package says `from package import submodule`.
            self._found[key] = self._submodule(module, name)
            self._found[key] = self._find(module, name) or self._found[key]
        return self._found[key]

    def resolve(self, outline: Outline, path: str) -> Definition | None:
        """A dotted name as the code of that module sees it."""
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
        """`owner` is the module or the class in which the name is bound."""
        if isinstance(binding, Import):
            if binding.name:
                return self._imported(binding.module, binding.name)
            return self._module(binding.module)
        path = dotted(binding)
        is_alias = path and not (owner == outline.name and path.partition(".")[0] == name)
        if is_alias and (target := self.resolve(outline, path)):
            return target
        name = getattr(binding, "name", name)
        return Definition(kind_of(name, binding), f"{owner}.{name}", binding, outline)

    def why_open(self, module: str) -> str:
        """Why the module may have names that its source does not show; empty if it cannot."""
        if module not in self._why_open:
            self._why_open[module] = ""
            self._why_open[module] = self._find_why_open(module)
        return self._why_open[module]

    def scopes(self, module: str) -> Iterator[tuple[Outline, Scope]]:
        """Stubs may be stale or hold types alone, so they count only where the code is silent."""
        if outline := self.sources.outline(module):
            yield outline, outline.scope
        if self.why_open(module):
            yield from self.declarations(module)

    def declarations(self, module: str) -> Iterator[tuple[Outline, Scope]]:
        if stub := self.sources.stub(module):
            yield stub, stub.scope
        if outline := self.sources.outline(module):
            yield outline, outline.for_type_checkers

    def is_declared(self, module: str, name: str) -> bool:
        return any(self._in_scope(*each, name) for each in self.declarations(module))

    def all_of(self, outline: Outline) -> tuple[frozenset[str], bool]:
        """The names in `__all__`, and whether they are known to be all of them."""
        if outline not in self._alls:
            self._alls[outline] = frozenset(), False
            self._alls[outline] = read_all(outline, lambda path: self._all_at(outline, path))
        return self._alls[outline]

    def all_of_module(self, module: str) -> tuple[frozenset[str], bool]:
        outline = self.sources.outline(module) or self.sources.stub(module)
        return self.all_of(outline) if outline else (frozenset(), False)

    def _all_at(self, outline: Outline, path: str) -> tuple[frozenset[str], bool]:
        """The value of `other.__all__`, or of a name that was imported as another's `__all__`."""
        match outline.scope.bindings.get(path):
            case [Import(module, "__all__"), *_]:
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
        """A package's stub may describe what it imports from a compiled module that has none."""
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
        if not definition and (self.why_open(module) or not self._is_regular(module)):
            return Definition("unknown", f"{module}.{name}")
        return definition

    def _module(self, name: str) -> Definition | None:
        """None for one that the wheel should have and lacks."""
        if name in self.sources.names:
            return Definition("module", name)
        owner = next(filter(self._is_regular, reversed(parents(name))), None)
        if not owner:
            return Definition("external", name)
        outline = self.sources.outline(owner)
        is_lost = outline and outline.is_package and "__path__" not in outline.source
        return None if is_lost and not self.why_open(owner) else Definition("unknown", name)

    def _is_regular(self, module: str) -> bool:
        return module in self.sources.wheel.modules

    def _submodule(self, module: str, name: str) -> Definition | None:
        path = f"{module}.{name}"
        return Definition("module", path) if path in self.sources.names else None

    def _find_why_open(self, module: str) -> str:
        outline = self.sources.outline(module)
        if not outline:
            return (
                "is compiled"
                if module in self.sources.compiled or self.sources.stub(module)
                else ""
            )
        for star in outline.scope.stars:
            is_hidden = star not in self.sources.names or self.why_open(star)
            if is_hidden and self._module(star) and not self.all_of_module(star)[1]:
                return f"imports * from {star}"
        return outline.why_open


def base_path(node: ast.expr) -> str:
    """`Base` for `Base[int]`."""
    return dotted(node.value if isinstance(node, ast.Subscript) else node)
