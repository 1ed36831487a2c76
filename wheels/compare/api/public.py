"""Which modules and names a package offers to its users, as opposed to merely having them."""

import ast
import sys
from collections.abc import Iterator
from enum import IntEnum
from fnmatch import fnmatchcase

from tftool import known_packages
from tftool.config import DiffConfig
from tftool.wheels.archive.modules import is_within
from tftool.wheels.compare.api.namespace import Namespace
from tftool.wheels.compare.api.outline import (
    Binding,
    ImportedName,
    Outline,
    Scope,
    dotted,
)
from tftool.wheels.source.text import Function


class Exposure(IntEnum):
    """How clearly a package offers a name to its users."""

    MAYBE = 1
    """The module uses the name itself, so it may be there only for that."""
    DEFINED = 2
    EXPORTED = 3


class Surface:
    """The public modules and names of one wheel."""

    def __init__(self, namespace: Namespace, config: DiffConfig) -> None:
        self._namespace, self._sources, self._config = namespace, namespace.sources, config
        self._names: dict[str, dict[str, Exposure]] = {}

    def roots(self) -> list[str]:
        """Return the modules from which the comparison starts."""
        if self._config.public:
            return [name for name in self._config.public if name in self._sources.names]
        return list(filter(self._sources.roles.is_api, self._sources.children.get("", [])))

    def is_hidden(self, path: str) -> bool:
        """Return whether the `private` setting leaves out this dotted path."""
        return any(fnmatchcase(path, pattern) for pattern in self._config.private)

    def is_offered(self, module: str) -> bool:
        """Return whether a module is one of the public ones."""
        parent, _, name = module.rpartition(".")
        return module in self.roots() or (
            bool(parent) and self.is_offered(parent) and name in self.submodules(parent)
        )

    def submodules(self, module: str) -> list[str]:
        """Return the last part of the name of each public submodule."""
        if self._has_generated_api(module):
            return []
        public = filter(
            self._sources.roles.is_api_of_parent, self._sources.children.get(module, [])
        )
        return [child.rpartition(".")[2] for child in public]

    def names(self, module: str) -> dict[str, Exposure]:
        """Return a module's public names, each with how clearly it is offered."""
        if module not in self._names:
            self._names[module] = {}  # for a cycle of star imports
            found = sorted(self._find(module))  # so that the greatest exposure of a name wins
            self._names[module] = {name: how for name, how in found if not name.startswith("_")}
        return self._names[module]

    def unlisted_names(self, module: str) -> list[str]:
        """Return the classes and functions that a module defines, and leaves out of `__all__`."""
        outline = self._sources.outline(module)
        bindings = outline.scope.bindings.items() if outline else ()
        defined = (name for name, each in bindings if isinstance(each[0], ast.ClassDef | Function))
        return [name for name in defined if name[0] != "_" and name not in self.names(module)]

    def _has_generated_api(self, module: str) -> bool:
        """Return whether a package takes its submodules from a generated subpackage."""
        candidates = (f"{module}.{name}" for name in known_packages.GENERATED_API_PACKAGES)
        generated = tuple(f"{each}." for each in candidates if each in self._sources.children)
        if not generated or not self._sources.outline(module):
            return False
        found = (self._namespace.lookup(module, name) for name in self.names(module))
        return any(
            each and each.kind == "module" and each.home.startswith(generated) for each in found
        )

    def _find(self, module: str) -> Iterator[tuple[str, Exposure]]:
        listed, is_complete = self._namespace.all_of_module(module)
        yield from ((name, Exposure.EXPORTED) for name in listed)
        if is_complete:
            return
        for outline, scope in self._namespace.scopes(module):
            if scope is outline.for_type_checkers and not outline.is_package:
                continue
            for name, bindings in scope.bindings.items():
                if name not in scope.deleted and (
                    how := self._exposure(outline, name, bindings[0])
                ):
                    yield name, how
            yield from self._starred(outline, scope)
        if code := self._sources.outline(module):
            yield from ((name, Exposure.DEFINED) for name in code.served or ())

    def _is_made_here(self, outline: Outline, name: str, call: ast.Call) -> bool:
        """Return whether a variable is an instance of one of the wheel's own classes."""
        maker = not name.isupper() and self._namespace.resolve(outline, dotted(call.func))
        return bool(maker and maker.kind == "class")

    def _starred(self, outline: Outline, scope: Scope) -> Iterator[tuple[str, Exposure]]:
        passes_on_all = outline.is_package or not outline.has_definitions
        for star in scope.stars:
            if passes_on_all or not self._sources.roles.is_api(star):
                names = self.names(star).items()
                yield from ((name, how) for name, how in names if name not in scope.deleted)

    def _exposure(self, outline: Outline, name: str, binding: Binding) -> Exposure | None:
        is_stub = self._sources.is_stub(outline)
        if not isinstance(binding, ImportedName):
            if is_stub:
                return Exposure.EXPORTED
            if isinstance(binding, ast.Call) and self._is_made_here(outline, name, binding):
                is_offered = outline.is_package or name not in outline.read_names
                return Exposure.EXPORTED if is_offered else Exposure.MAYBE
            return Exposure.DEFINED
        if binding.is_reexport:
            return Exposure.EXPORTED
        top = binding.module.partition(".")[0]
        if top in sys.stdlib_module_names or not binding.name:
            return None
        if not outline.is_package and (outline.has_definitions or is_stub):
            return None
        is_unused = not outline.has_definitions or name not in outline.read_names
        if top not in self._sources.names:
            return Exposure.MAYBE if is_unused else None
        if is_unused:
            return Exposure.EXPORTED
        return Exposure.MAYBE if is_within(binding.module, outline.name) else None
