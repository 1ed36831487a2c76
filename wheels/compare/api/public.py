"""Which modules and names a package offers to its users, as opposed to merely having them."""

import ast
import re
import sys
from collections.abc import Iterator
from enum import IntEnum
from fnmatch import fnmatchcase

from tftool.config import DiffConfig
from tftool.wheels.archive.modules import is_public
from tftool.wheels.compare.api.namespace import Namespace
from tftool.wheels.compare.api.outline import Binding, Import, Outline, Scope, dotted

_INTERNAL = re.compile(r"\.(src|internals?|impl)(\.|$)")


class Exposure(IntEnum):
    MAYBE = 1
    """Also used by its module, and so perhaps only there for that."""
    DEFINED = 2
    EXPORTED = 3


def is_public_module(name: str) -> bool:
    return is_public(name) and not _INTERNAL.search(name)


class Surface:
    def __init__(self, namespace: Namespace, config: DiffConfig) -> None:
        self._namespace, self._sources, self._config = namespace, namespace.sources, config
        self._names: dict[str, dict[str, Exposure]] = {}

    def roots(self) -> list[str]:
        if self._config.public:
            return [name for name in self._config.public if name in self._sources.names]
        return list(filter(is_public_module, self._sources.children.get("", [])))

    def is_hidden(self, path: str) -> bool:
        return any(fnmatchcase(path, pattern) for pattern in self._config.private)

    def submodules(self, module: str) -> list[str]:
        """The last part of each one's name."""
        if self._has_generated_api(module):
            return []
        names = (child.rpartition(".")[2] for child in self._sources.children.get(module, []))
        return [
            name
            for name in names
            if is_public_module(f"package.{name}") or self._is_test_kit(module, name)
        ]

    def names(self, module: str) -> dict[str, Exposure]:
        if module not in self._names:
            self._names[module] = {}  # for a cycle of star imports
            found = sorted(self._find(module))  # so that the greatest exposure of a name wins
            self._names[module] = {name: how for name, how in found if not name.startswith("_")}
        return self._names[module]

    def _is_test_kit(self, module: str, name: str) -> bool:
        """`package.test` with no tests in it is for the users' own, as Django's is."""
        if name != "test" or "." in module:
            return False
        own = self._sources.outline(f"{module}.test")
        inside = [each for each in self._sources.names if each.startswith(f"{module}.test.")]
        has_tests = any(re.search(r"\.(test_\w+|\w+_test)$", each) for each in inside)
        return bool(
            own and self.names(own.name) and not has_tests and "def test_" not in own.source
        )

    def _has_generated_api(self, module: str) -> bool:
        """Such a package, as TensorFlow is, offers what it takes from `_api` and no folder else."""
        outline = self._sources.outline(module)
        if f"{module}._api" not in self._sources.children or not outline:
            return False
        definitions = (self._namespace.lookup(module, name) for name in self.names(module))
        return any(
            t and t.kind == "module" and t.home.startswith(f"{module}._api.") for t in definitions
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
        """An instance of the wheel's own class, such as a signal, and no mere constant."""
        maker = not name.isupper() and self._namespace.resolve(outline, dotted(call.func))
        return bool(maker and maker.kind == "class")

    def _starred(self, outline: Outline, scope: Scope) -> Iterator[tuple[str, Exposure]]:
        for star in scope.stars:
            if outline.is_package or not outline.has_definitions or not is_public_module(star):
                yield from (
                    each for each in self.names(star).items() if each[0] not in scope.deleted
                )

    def _exposure(self, outline: Outline, name: str, binding: Binding) -> Exposure | None:
        is_stub = outline is self._sources.stub(outline.name)
        if not isinstance(binding, Import):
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
        return Exposure.MAYBE if f"{binding.module}.".startswith(f"{outline.name}.") else None
