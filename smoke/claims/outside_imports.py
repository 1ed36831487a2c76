"""What a wheel's code imports from outside itself, read without running it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from packaging.utils import canonicalize_name

from tftool import known_packages
from tftool.config import ModulesConfig
from tftool.wheels.archive.modules import Module, parents, top_level_modules
from tftool.wheels.archive.tags import is_stable_abi, python_version
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.envs.interpreters import OLDEST
from tftool.wheels.source.imports import Import, Within, read_imports
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import Roles, roles_of_wheel
from tftool.wheels.source.standard import (
    NEWEST_MINOR,
    UNIX_ONLY,
    added_or_removed,
    is_in_python,
    is_standard,
)
from tftool.wheels.source.text import read_source, short_strings
from tftool.wheels.source.uses import uses_of
from tftool.wheels.source.version_guards import Minors, imports_by_python

Importers = dict[str, list[str]]
"""For each imported name, the wheel's modules that import it."""


@dataclass(frozen=True)
class OutsideImports:
    """The imports of one wheel. Those under `try` or a check of the machine are not needed."""

    wheel: Wheel
    config: ModulesConfig
    other_release: "OutsideImports | None" = None
    """The modules that are the same there are not read again."""

    @cached_property
    def absent_standard_modules(self) -> dict[str, dict[str, Minors]]:
        """For each standard module, the importers that need it on Pythons which lack it."""
        found: dict[str, dict[str, Minors]] = defaultdict(dict)
        for name in sorted(self._reachable):
            for module, minors in self._needed_standard_modules(name):
                if lacking := Minors(each for each in minors if not is_in_python(module, each)):
                    found[module][name] = lacking
        return dict(sorted(found.items()))

    @cached_property
    def needed_in_functions(self) -> Importers:
        """The third-party packages that only functions need. An import finds any others."""
        found = [(each, name) for each, name in self._third_party() if not each.is_guarded]
        at_once = {each.package for each, _ in found if each.runs_on_import}
        return _by_name((each.package, name) for each, name in found if each.package not in at_once)

    @cached_property
    def optional(self) -> set[str]:
        """The packages that some module imports under a guard, and so knows may be absent."""
        return {
            each.package
            for imports in self._imports.values()
            for each in imports
            if each.is_guarded and Within.TYPE_CHECKING not in each.within
        }

    @cached_property
    def packages(self) -> set[str]:
        """Every third-party package that is imported in any way."""
        return {each.package for each, _ in self._third_party()}

    @cached_property
    def unix_only(self) -> Importers:
        """The Unix-only modules that importing a top-level package is sure to import."""
        tops = top_level_modules(self.wheel.modules, self.wheel.name)
        public = [name for name in tops if self._roles.of_module(name).is_importable]
        return _by_name(
            (each.package, name)
            for name in sorted(self._reached_from(public, through_functions=False))
            for each in self._imports[name]
            if each.runs_on_import and each.package in UNIX_ONLY - self._own
        )

    def is_declared(self, package: str) -> bool:
        """Return whether a requirement, also one of an extra, is named after a package."""
        return package.lower() in self._declared

    def outside_packages(self, module: str) -> set[str]:
        """Return what a module imports from outside, if every Python and system may run it."""
        packages = (
            {each.package for each in self._imports[module]} if module in self._reachable else set()
        )
        return packages - self._own - {"__future__"}

    def first_import_of(self, package: str, module: str) -> tuple[str, int | None]:
        """Return the file and the line at which a module needs a package."""
        importer = self.wheel.modules[module]
        uses = uses_of([package], read_source(self.wheel, importer.path), importer)
        # A guard may be the wrong one, so a guarded import is better than none.
        imports = sorted((each.is_guarded, each.line) for each in uses if each.is_import)
        return importer.path, imports[0][1] if imports else None

    def _imports_in(self, module: Module) -> list[Import]:
        """Read the imports. One that may be undeclared is guarded only by a real guard."""
        source = read_source(self.wheel, module.path)
        imports = read_imports(source, module)
        later = {e.package for e in imports if e.within and Within.TYPE_CHECKING not in e.within}
        packages = {n for n in later - self._own if not (is_standard(n) or self.is_declared(n))}
        uses = (
            [use for use in uses_of(packages, source, module) if use.is_import] if packages else []
        )
        needed = {use.path for use in uses if not use.is_guarded}
        within = {use.path: Within.FUNCTION if use.path in needed else Within.GUARD for use in uses}
        return [
            each._replace(within=within.get(each.path, each.within))
            if each.within and Within.TYPE_CHECKING not in each.within
            else each
            for each in imports
        ]

    def needed_at_once(self, module: str) -> set[str]:
        """Return the third-party packages without which one module does not even import."""
        packages = {each.package for each in self._imports[module] if each.runs_on_import}
        return packages & self.packages

    def is_asked_about(self, package: str, importers: list[str]) -> bool:
        """Return whether the code checks for a package, with a guard or as in `find_spec("a")`."""
        sources = (read_source(self.wheel, self.wheel.modules[each].path) for each in importers)
        return package in self.optional or any(package in short_strings(each) for each in sources)

    def _needed_standard_modules(self, name: str) -> Iterator[tuple[str, Minors]]:
        suspects = [
            each
            for each in self._imports[name]
            if added_or_removed(each.path) and each.package not in self._own
        ]
        if not suspects:
            return
        admitted = Minors(self._minors)
        source = read_source(self.wheel, (importer := self.wheel.modules[name]).path)
        needed = imports_by_python(source, admitted)
        if needed is None:
            needed = {each.path: admitted for each in suspects if not each.is_guarded}
        # In a function, an ordinary condition is one that some caller meets.
        for use in uses_of({each.package for each in suspects}, source, importer):
            if (
                use.is_import
                and use.is_in_function
                and not (use.is_guarded or needed.get(use.path))
            ):
                needed[use.path] = admitted
        for path, minors in needed.items():
            if (module := added_or_removed(path)) and path.partition(".")[0] not in self._own:
                yield module, minors

    @cached_property
    def _minors(self) -> list[int]:
        """The admitted versions of Python 3. Without a claim, they begin with 3.8."""
        wheel = self.wheel
        oldest = max(wheel.oldest_python or OLDEST, (3, 6))[1]
        if not any(tag.abi == "none" or is_stable_abi(tag) for tag in wheel.tags):
            return sorted({v[1] for tag in wheel.tags if len(v := python_version(tag)) > 1})
        return [m for m in range(oldest, NEWEST_MINOR + 1) if f"3.{m}" in wheel.admitted_pythons]

    @cached_property
    def _roles(self) -> Roles:
        return roles_of_wheel(self.wheel, self.config)

    @cached_property
    def _own(self) -> set[str]:
        return {name.partition(".")[0] for name in self.wheel.modules} | {"__main__", ""}

    @cached_property
    def _declared(self) -> set[str]:
        projects = (canonicalize_name(each.name) for each in self.wheel.requirements)
        modules = (module for each in projects for module in known_packages.likely_modules(each))
        return {module.partition(".")[0] for module in modules}

    @cached_property
    def _imports(self) -> dict[str, list[Import]]:
        known = {}
        if (other := self.other_release) and other._own == self._own:
            edited = {each.name for each in self.wheel.modules_unlike_those_of(other.wheel)}
            known = {name: each for name, each in other._imports.items() if name not in edited}
        return {
            name: known[name] if name in known else self._imports_in(module)
            for name, module in self.wheel.modules.items()
            if not module.is_extension and not self._roles.of_module(name).is_left_out
        }

    @cached_property
    def _reachable(self) -> set[str]:
        """A private module that is imported only under a guard is mostly for some Pythons alone."""
        public = [name for name in self._imports if self._roles.of_module(name).is_importable]
        entries = [each.module for each in self.wheel.entry_points]
        return self._reached_from([*public, *entries], through_functions=True)

    def _reached_from(self, start: list[str], *, through_functions: bool) -> set[str]:
        reached, pending = set[str](), list(start)
        while pending:
            path = pending.pop()
            for name in {*parents(path), path} - reached:
                reached.add(name)
                pending += (
                    each.path
                    for each in self._imports.get(name, ())
                    if each.runs_on_import or (through_functions and not each.is_guarded)
                )
        return reached & self._imports.keys()

    def _third_party(self) -> Iterator[tuple[Import, str]]:
        for name in sorted(self._reachable):
            if self._roles.of_module(name) is not Role.VENDORED:
                for each in self._imports[name]:
                    if each.package not in self._own and not is_standard(each.package):
                        yield each, name


def _by_name(pairs: Iterator[tuple[str, str]]) -> Importers:
    importers = defaultdict(list)
    for name, importer in dict.fromkeys(pairs):
        importers[name].append(importer)
    return dict(sorted(importers.items()))
