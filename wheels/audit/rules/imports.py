"""Imports of the wheel's own code, including those that no import of the package reaches."""

from collections.abc import Iterator
from functools import cache, lru_cache

from tftool.results import Status
from tftool.text import some
from tftool.wheels.archive.modules import is_for_users, surely_lacks
from tftool.wheels.audit.rule import Finding, rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.source.imports import Import, unguarded_imports


@rule("audit.imports")
def imports(scan: Scan) -> Iterator[Finding]:
    """The wheel has each of its own modules and names that its code imports.

    An import inside a function fails only when that is called, which no smoke test may do. This
    only warns, because the code may be unreachable. Imports under `try` or `if` are left out.

    Fix: Have the build include the module, or correct the import.
    """
    modules = scan.wheel.modules

    @lru_cache(64)
    def source_of(name: str) -> bytes | None:
        copy = scan.sources.get(modules[name].path) if name in modules else None
        return copy.read_bytes() if copy else None

    @cache
    def is_absent(wanted: Import) -> bool:
        if not wanted.name:
            return scan.lacks_own_module(wanted.module)
        if wanted.name.startswith("__") or not scan.lacks_own_module(wanted.path):
            return False
        source = source_of(wanted.module)
        return source is not None and surely_lacks(source, wanted.name)

    importers: dict[str, list[str]] = {}
    for name in filter(is_for_users, modules):
        for absent in unguarded_imports(source_of(name) or b"", modules[name], is_absent):
            importers.setdefault(absent.path, []).append(name)
    for path, users in sorted(importers.items()):
        yield Finding(
            path, f"It is imported by {some(users)}, and is not in the wheel.", Status.WARN
        )
