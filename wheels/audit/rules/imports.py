"""The wheel's imports of its own modules, including the imports inside functions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

from tftool import known_packages
from tftool.checks import Finding
from tftool.policy import WARN
from tftool.text import some
from tftool.wheels.archive.modules import module_at, top_level_modules
from tftool.wheels.audit.hosts import hosts
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.source.imports import Import, imports_run_by, read_imports
from tftool.wheels.source.text import surely_lacks

_UNREACHABLE = "the code with the import may be unreachable, or the wheel is for any platform"
_NO_STUB = "the code imports no module of which only the stub is left"


@rule("audit.imports", {_UNREACHABLE: WARN})
def imports(scan: Scan) -> Iterator[Finding]:
    """Whatever the code imports from its own package is in the wheel.

    An import inside a function fails only when that is called, which no smoke test may do. Imports
    under `try` or `if` are left out.

    In a wheel for one platform, which may never be run before its release, it fails if importing
    the main package is sure to need the module. It also fails if that wheel has no binary at all.

    Fix: Have the build include the module, or correct the import.
    """
    modules = scan.wheel.modules
    source_of = lru_cache(64)(scan.source)

    @cache
    def what_is_absent(each: Import) -> str:
        """Return the module or the name that the import needs and the wheel lacks, or ""."""
        if scan.lacks_own_module(each.module):
            return each.module
        may_be_absent = not each.name.startswith("__") and scan.lacks_own_module(each.path)
        if may_be_absent and (module := modules.get(each.module)):
            return each.path if surely_lacks(source_of(module.path), each.name) else ""
        return ""

    importers: dict[str, list[str]] = defaultdict(list)
    for name, module in modules.items():
        found = read_imports(source_of(module.path), module, lambda e: bool(what_is_absent(e)))
        if found and not scan.is_left_out(module.path):
            for path in {what_is_absent(each) for each in found if not each.is_guarded}:
                importers[path].append(name)

    certain: set[str] = set()
    if importers and hosts(scan):
        main = top_level_modules(modules, scan.wheel.name)[0]
        certain = set(map(what_is_absent, imports_run_by(main, scan.imports_of)))
        certain |= set() if scan.natives else importers.keys()
    for path, users in sorted(importers.items()):
        message = f"It is imported by {some(users)}, and is not in the wheel."
        if file := _misnamed(path, scan):
            message += f" Python does not import {file}, which has the wrong suffix."
        if path in certain and scan.required_wheels.have_module(scan.wheel, path, (), hosts(scan)):
            continue  # the two wheels share a package
        facts = {_UNREACHABLE: path not in certain}
        yield Finding(path, message, facts=facts, file=modules[users[0]].path)


def _misnamed(module: str, scan: Scan) -> str:
    stem = module.replace(".", "/")
    return next((n.path for n in scan.natives if n.path.startswith(f"{stem}.")), "")


@rule("audit.no-binary", {_NO_STUB: WARN})
def no_binary(scan: Scan) -> Iterator[Finding]:
    """A wheel for one platform holds native code.

    Many builds go on without an error when the compiler fails. The package may then fall back to
    Python.

    Fix: Read the build's log. If nothing is meant to be compiled, tag the wheel `py3-none-any`.
    """
    if not hosts(scan) or scan.natives or scan.malformed or scan.damage:
        return
    wheel = scan.wheel
    stubs = (module_at(path[:-1]) for path in wheel.installed_paths if path.endswith(".pyi"))
    orphans = {stub.name for stub in stubs if stub} - wheel.modules.keys()
    lost = {
        name
        for module in (wheel.modules if orphans else ())
        for each in scan.imports_of(module)
        for name in orphans & {each.module, each.path}
        if not each.is_guarded and not scan.lacks_own_module(name)  # or `audit.imports` has it
    }
    has_extensions = any(module.is_extension for module in wheel.modules.values())
    message = "It is tagged for one platform, and holds no binary."
    if lost:
        yield Finding(wheel.name, f"{message} Of {some(sorted(lost))}, only the stub is there.")
    elif any(tag.abi != "none" for tag in wheel.tags) and not has_extensions:
        yield Finding(wheel.name, message, facts={_NO_STUB: True})


@rule("audit.runtime-module")
def runtime_module(scan: Scan) -> Iterator[Finding]:
    """The module that a compiler's extensions share, such as mypyc's, is in the wheel.

    It lies outside the package and has a generated name, so a build loses it easily. None of the
    extensions can then be imported.

    Fix: Have the build include it, for each platform.
    """
    importers = defaultdict(list)
    for ending in known_packages.RUNTIME_MODULE_ENDINGS:
        stems = (path.partition(".")[0].replace("/", ".") for path in scan.wheel.installed_paths)
        present = tuple(stem for stem in stems if stem.endswith(ending))
        mark = f"{ending}\0".encode()
        for native in scan.natives:
            if mark in scan.marks.get(native.member, ()) and ending not in native.member:
                content = scan.wheel.read(native.member) or b""
                name = re.search(rb"[\w.]*$", content.partition(mark)[0][-300:])
                module = f"{name[0].decode() if name else ''}{ending}"
                if module != ending and not module.endswith(present):
                    importers[module].append(native.path)
    for module, users in sorted(importers.items()):
        yield Finding(module, f"It is imported by {some(users, 2)}, and is not in the wheel.")
