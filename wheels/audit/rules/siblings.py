"""The modules that some wheels of a release have and others lack."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tftool.checks import Finding, fail_if
from tftool.results import Status
from tftool.text import some
from tftool.wheels.archive.modules import parents, top_level_modules
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.rule import release_rule
from tftool.wheels.source.imports import Import, Within, read_imports
from tftool.wheels.source.text import read_source


@release_rule("audit.siblings")
def siblings(wheels: Sequence[Wheel]) -> Iterator[Finding]:
    """No wheel lacks a module that another wheel of the release has and that its own code imports.

    Each platform has a build of its own, and one of them may skip a module without an error. It
    fails if importing the package is sure to need the module. Any other import of it warns, if a
    wheel for the same system has the module.

    Fix: Read that platform's build log, and make the build fail where it cannot make the module.
    """
    owners = defaultdict(list)
    for wheel in wheels:
        for name in wheel.modules:
            owners[name].append(wheel)
    lacking: dict[tuple[str, Status], list[tuple[Wheel, str]]] = defaultdict(list)
    for wheel in wheels:
        folders = {parent for name in wheel.modules for parent in parents(name)}
        absent = owners.keys() - wheel.modules.keys() - folders
        needed = _needed_at_once(wheel, absent) if absent else {}
        nearby = {n for n in absent if any(_systems(wheel) & _systems(each) for each in owners[n])}
        for name, importer in (_imported_anywhere(wheel, nearby) | needed).items():
            lacking[name, fail_if(name in needed)].append((wheel, importer))
    for (name, status), found in sorted(lacking.items()):
        files = [wheel.path.name for wheel, _ in found]
        message = (
            f"{found[0][1]} imports it, and it is not in {some(files, 2)}. "
            f"{owners[name][0].path.name} has it."
        )
        yield Finding(name, message, status)


def _systems(wheel: Wheel) -> set[str]:
    return {"linux" if each.is_linux else each.system for each in wheel.platforms}


def _needed_at_once(wheel: Wheel, absent: set[str]) -> dict[str, str]:
    """Map each absent module that importing the main package needs, to one that imports it."""
    found: dict[str, str] = {}
    seen, pending = set[str](), top_level_modules(wheel.modules, wheel.name)[:1]
    while pending:
        path = pending.pop()
        for name in sorted({*parents(path), path} - seen):
            seen.add(name)
            for each in _imports(wheel, name):
                if each.runs_on_import:
                    found |= dict.fromkeys(_absent_in(each, wheel, absent), name)
                    pending.append(each.path)
    return found


def _imported_anywhere(wheel: Wheel, absent: set[str]) -> dict[str, str]:
    return {
        module: name
        for name in (wheel.modules if absent else ())
        for each in _imports(wheel, name)
        if Within.TYPE_CHECKING not in each.within
        for module in _absent_in(each, wheel, absent)
    }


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
