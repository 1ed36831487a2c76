"""Looking up each public dotted path in both wheels, and pairing the two definitions."""

import ast
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from tftool.config import DiffConfig
from tftool.tasks import raise_if_cancelled
from tftool.wheels.compare.api.classes import Classes
from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.instances import SPECIAL, has_fallback, why_it_may_work
from tftool.wheels.compare.api.namespace import Namespace
from tftool.wheels.compare.api.public import Exposure, Surface
from tftool.wheels.compare.api.sources import Sources


class Api:
    """Everything that has been read of one wheel's API."""

    def __init__(self, sources: Sources, config: DiffConfig) -> None:
        self.sources = sources
        self.namespace = Namespace(sources)
        self.surface = Surface(self.namespace, config)
        self.classes = Classes(self.namespace)
        self.modules_that_differ_from = cache(self._modules_that_differ_from)

    def _modules_that_differ_from(self, other: "Api") -> list[str]:
        """Return the public modules that are new, or have changed."""
        modules = self.sources.wheel.modules_unlike_those_of(other.sources.wheel)
        return [each.name for each in modules if self.surface.is_offered(each.name)]


@dataclass(frozen=True)
class Route:
    """One dotted path by which users can reach a definition."""

    path: str
    exposure: Exposure
    doubt: str = ""
    """If the name seems to be gone, why it may still be there."""
    is_inherited: bool = False
    is_exported: bool = False
    """Whether it, or its class, is in an `__all__` or is passed on by another module."""

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def rank(self) -> tuple[object, ...]:
        """A key that sorts first the path that users most likely type."""
        path = self.path
        return (
            bool(self.doubt),
            -min(self.exposure, Exposure.DEFINED),
            self.is_inherited,
            path.count("."),
            len(path),
            path,
        )


@dataclass(frozen=True)
class Pair:
    """What one path refers to in each wheel. None means that the wheel has no such name."""

    old: Definition | None
    new: Definition | None
    is_member: bool = False


@dataclass
class Walk:
    """One pass over the public names of two wheels."""

    old: Api
    new: Api
    routes: dict[Pair, list[Route]] = field(default_factory=lambda: defaultdict(list))
    unlisted: set[str] = field(default_factory=set)
    """The top-level names that `__all__` leaves out. The docs may offer them all the same."""

    def run(self) -> dict[Pair, list[Route]]:
        """Return each pair with the routes that lead to it.

        Modules are visited breadth first and before any class, so each is entered by its shortest
        path.
        """
        pending = deque(self._roots())
        classes: list[Pair] = []
        while pending or classes:
            raise_if_cancelled()
            if not pending:
                pending.extend(step for pair in classes for step in self._members(pair))
                classes.clear()
                continue
            pair, route = pending.popleft()
            if self.old.surface.is_hidden(route.path):
                continue
            is_first = pair not in self.routes
            self.routes[pair].append(route)
            if is_first and pair.old and pair.new:
                if pair.old.kind == pair.new.kind == "module":
                    pending.extend(self._attributes(pair.old.home, pair.new.home, route.path))
                elif pair.old.kind == pair.new.kind == "class":
                    classes.append(pair)
        return self.routes

    def _roots(self) -> Iterator[tuple[Pair, Route]]:
        for name in dict.fromkeys([*self.old.surface.roots(), *self.new.surface.roots()]):
            old, new = (_module(api, name) for api in (self.old, self.new))
            yield Pair(old, new), Route(name, Exposure.EXPORTED)

    def _attributes(self, was: str, now: str, path: str) -> Iterator[tuple[Pair, Route]]:
        names = self.new.surface.names(now) | self.old.surface.names(was)
        bound = {}
        for name, exposure in sorted(names.items()):
            old, new = self.old.namespace.lookup(was, name), self.new.namespace.lookup(now, name)
            is_offered = name in self.old.surface.names(was)
            bound[name] = (old if is_offered else None) or (None if old else new)
            if bound[name]:
                doubt = "" if new else self._doubt(was, now, name)
                is_exported = bool(old) and exposure > Exposure.MAYBE and self._exports(was, name)
                route = Route(f"{path}.{name}", exposure, doubt, is_exported=is_exported)
                yield Pair(old, new), route
        for name in self.old.surface.unlisted_names(was) if "." not in path else ():
            if (old := self.old.namespace.lookup(was, name)) and name not in names:
                new = self.new.namespace.lookup(now, name)
                doubt = "" if new else self._doubt(was, now, name)
                self.unlisted.add(f"{path}.{name}")
                yield Pair(old, new), Route(f"{path}.{name}", Exposure.MAYBE, doubt)
        for name in sorted({*self.old.surface.submodules(was), *self.new.surface.submodules(now)}):
            if (definition := bound.get(name)) and definition.kind == "module":
                continue
            old, new = _module(self.old, f"{was}.{name}"), _module(self.new, f"{now}.{name}")
            attribute = None if new else self.new.namespace.lookup(now, name)
            before = self.old.namespace.lookup(was, name)
            was_hidden = before and before.kind != "module"
            may_serve = attribute and (was_hidden or attribute.kind not in ("function", "class"))
            doubt = f"{now} has an attribute of that name" if may_serve else ""
            yield Pair(old, new), Route(f"{path}.{name}", Exposure.EXPORTED, doubt)

    def _exports(self, module: str, name: str) -> bool:
        namespace = self.old.namespace
        found = namespace.lookup(module, name)
        is_from_elsewhere = found is not None and found.home.rpartition(".")[0] != module
        return is_from_elsewhere or name in namespace.all_of_module(module)[0]

    def _doubt(self, was: str, now: str, name: str) -> str:
        why = self.new.namespace.why_incomplete(now)
        # If the author also took the name out of the stubs, it is gone on purpose.
        was_declared = self.old.namespace.is_declared(was, name)
        declares = any(scope.bindings for _, scope in self.new.namespace.declarations(now))
        outline = self.new.sources.outline(now)
        is_mentioned = outline and (f'"{name}"' in outline.source or f"'{name}'" in outline.source)
        if outline and is_mentioned and not why and "globals()" in outline.source:
            why = "names it, and hands its `globals()` to other code"
        is_settled = was_declared and declares and not is_mentioned
        return f"{now} {why}" if why and not is_settled else ""

    def _members(self, pair: Pair) -> Iterator[tuple[Pair, Route]]:
        assert pair.old
        assert pair.new
        old, new = self.old.classes[pair.old], self.new.classes[pair.new]
        owner = min(self.routes[pair], key=lambda route: route.rank)
        is_exported = any(route.is_exported for route in self.routes[pair])
        for name in sorted(old.members.keys() | new.members.keys()):
            was, now = old.members.get(name), new.members.get(name)
            if name.startswith("_") and name not in SPECIAL:
                continue
            if was and was.kind == "module":  # an import in the class's body
                continue
            if was and now and was.node is now.node and was.kind != "class":
                continue
            if was and not now and (new.has_without_definition(name) or has_fallback(new, name)):
                continue
            if was and not now and was.kind == "property" and self._stub_has_field(pair.new, name):
                continue
            why = "" if now else new.why_incomplete(name) or why_it_may_work(new, name)
            is_inherited = name not in (old if was else new).own
            exposure = min(owner.exposure, Exposure.DEFINED)
            route = Route(
                f"{owner.path}.{name}",
                exposure,
                doubt=why and f"the class {why}",
                is_inherited=is_inherited,
                is_exported=is_exported,
            )
            yield Pair(was, now, is_member=True), route

    def _stub_has_field(self, class_: Definition, name: str) -> bool:
        """Return whether the new stub says that each instance gets this attribute."""
        module = class_.home.rpartition(".")[0]
        was, now = (api.sources.stub(module) for api in (self.old, self.new))
        # A stub that has not changed may just have been forgotten.
        declared = now.statements.get(f"{class_.home}.{name}") if now and now is not was else None
        return isinstance(declared, ast.AnnAssign)


def _module(api: Api, name: str) -> Definition | None:
    return Definition("module", name) if name in api.sources.names else None
