"""The wheels of one release, taken together: their metadata and their modules."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from packaging.utils import canonicalize_name

from tftool.checks import Finding
from tftool.config import ModulesConfig
from tftool.policy import WARN, Condition
from tftool.text import some
from tftool.wheels.archive.modules import parents, top_level_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.rule import release_rule
from tftool.wheels.source.imports import Import, imports_run_by, read_imports
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import read_source

_NOT_IMPORTED = "it is an extension that no public module is sure to need"
_FOR_POSIX = "a Windows wheel lacks a module that may be for POSIX alone"

_COMPILED = re.compile(r"\.(so|pyd)$")


def _requirements(wheel: Wheel) -> set[str]:
    return {
        canonicalize_name(requirement.name) + str(requirement).removeprefix(requirement.name)
        for requirement in wheel.requirements
    }


_FIELDS: dict[str, Callable[[Wheel], set[str]]] = {
    "Requires-Dist": _requirements,
    "Requires-Python": lambda w: set(
        w.metadata.get("requires_python", "").replace(" ", "").split(",")
    ),
    "Provides-Extra": lambda wheel: set(wheel.extras),
}


@release_rule("audit.release")
def release(wheels: Sequence[Wheel]) -> Iterator[Finding]:
    """All wheels of one release have the same requirements, extras and `Requires-Python`.

    uv, Poetry and PDM read one wheel's metadata and apply it to all, so users of the other wheels
    get the wrong dependencies.

    Fix: Use environment markers instead of computing requirements on the build machine.
    """
    first, *others = wheels
    for field, read in _FIELDS.items():
        differences = [
            f"{value}: only in {has.path.name}, not in {lacks.path.name}"
            for other in others
            for has, lacks in ((first, other), (other, first))
            for value in sorted(read(has) - read(lacks) - {""})
        ]
        if differences:
            message = f"The wheels of {first.name} disagree on {field}."
            yield Finding(field, message, detail="\n".join(differences[:40]))


@release_rule("audit.siblings", {_NOT_IMPORTED: WARN, _FOR_POSIX: WARN})
def siblings(wheels: Sequence[Wheel]) -> Iterator[Finding]:
    """No wheel lacks a module that another wheel of the release has and that its own code imports.

    Each platform has a build of its own, and one of them may skip a module without an error. That
    counts if importing the main package is sure to need the module.

    Some modules are for one system, so the rest counts only if a wheel for the same system has the
    module, or wheels for two others. It must also be an extension, or be needed by a public module.

    A wheel for CPython also fails if it has no extension at all and its siblings do, unless the
    release has a pure wheel to show that the package works without.

    Fix: Read that platform's build log, and make the build fail where it cannot make the module.
    """
    yield from _without_extensions(wheels)
    owners = defaultdict(list)
    for wheel in wheels:
        for name in wheel.modules:
            owners[name].append(wheel)
    lacking = defaultdict(list)
    for wheel in wheels:
        for name, doubt, importer in _lost_modules(wheel, owners):
            lacking[name, doubt is not None].append((wheel, doubt, importer))
    for (name, _), found in sorted(lacking.items()):
        files, (_, doubt, importer) = some([each[0].path.name for each in found], 2), found[0]
        message = f"It is not in {files}, though {owners[name][0].path.name} has it."
        message += f" {importer} imports it." if importer else ""
        yield Finding(name, message, facts={doubt: True} if doubt else {})


def _without_extensions(wheels: Sequence[Wheel]) -> Iterator[Finding]:
    for_cpython = [w for w in wheels if any(t.abi.startswith(("cp", "abi3")) for t in w.tags)]
    bare = [w.path.name for w in for_cpython if not any(map(_COMPILED.search, w.installed_paths))]
    if 0 < len(bare) < len(for_cpython) and "any" not in _systems(wheels):
        message = f"No extension is in {some(bare, 2)}, and the other wheels have some."
        yield Finding(wheels[0].name, message)


def _lost_modules(
    wheel: Wheel, owners: dict[str, list[Wheel]]
) -> Iterator[tuple[str, Condition | None, str]]:
    """Yield each module that the wheel should have too, with any doubt and one that imports it."""
    folders = {parent for name in wheel.modules for parent in parents(name)}
    if not (absent := owners.keys() - wheel.modules.keys() - folders):
        return
    imports_of, systems = cache(partial(_imports, wheel)), _systems([wheel])
    at_once = {
        name: importer
        for main in top_level_modules(wheel.modules, wheel.name)[:1]
        for each, importer in imports_run_by(main, imports_of).items()
        for name in _absent_in(each, wheel, absent)
    }
    yield from ((name, None, importer) for name, importer in at_once.items())

    nearby = {name for name in absent if systems & _systems(owners[name])}
    portable = {name for name in absent if len(_systems(owners[name]) - {"any"}) > 1}
    # A pure wheel is the fallback for the platforms that have no wheel of their own.
    expected = set() if "any" in systems else (nearby | portable) - at_once.keys()
    roles = roles_of_wheel(wheel, ModulesConfig())
    unguarded = {
        name: importer
        for importer in (wheel.modules if expected else ())
        if roles.is_api(importer)
        for each in imports_of(importer)
        for name in _absent_in(each, wheel, expected)
        if not each.is_guarded
    }
    has_extensions = any(module.is_extension for module in wheel.modules.values())
    for name in expected:
        may_be_for_posix = "win" in systems and name not in nearby and has_extensions
        if name in unguarded:
            yield name, _FOR_POSIX if may_be_for_posix else None, unguarded[name]
        elif owners[name][0].modules[name].is_extension:
            yield name, _NOT_IMPORTED, ""


def _systems(wheels: Sequence[Wheel]) -> set[str]:
    return {"linux" if p.is_linux else p.system for wheel in wheels for p in wheel.platforms}


def _imports(wheel: Wheel, name: str) -> list[Import]:
    module = wheel.modules.get(name)
    if not module or module.is_extension:
        return []
    return read_imports(read_source(wheel, module.path), module)


def _absent_in(each: Import, wheel: Wheel, absent: set[str]) -> list[str]:
    """Return the first absent module on an import's path, as a list of one or none."""
    found = [name for name in (*parents(each.path), each.path) if name in absent][:1]
    package = wheel.modules.get(each.module)
    if found == [each.path] and each.name and package:
        # `from package import name` may take a name that the package defines in this wheel.
        name = re.escape(each.name)
        defines_it = rf"\b{name} *=|\b(as|def|class) +{name}\b|def __getattr__"
        if package.is_extension or re.search(defines_it, read_source(wheel, package.path)):
            return []
    return found
