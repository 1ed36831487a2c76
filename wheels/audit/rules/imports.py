"""The wheel's imports of its own modules, including the imports inside functions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache

from tftool import known_packages
from tftool.checks import Finding
from tftool.results import Status
from tftool.text import some
from tftool.wheels.audit.rule import rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.source.imports import Import, read_imports
from tftool.wheels.source.text import surely_lacks


@rule("audit.imports")
def imports(scan: Scan) -> Iterator[Finding]:
    """Whatever the code imports from its own package is in the wheel.

    An import inside a function fails only when that is called, which no smoke test may do. This
    only warns, because the code may be unreachable. Imports under `try` or `if` are left out.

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
    for path, users in sorted(importers.items()):
        message = f"It is imported by {some(users)}, and is not in the wheel."
        yield Finding(path, message, Status.WARN, file=modules[users[0]].path)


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
