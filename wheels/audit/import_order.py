"""How a wheel's Python code imports its extensions, and what it imports before them."""

from collections.abc import Collection, Iterator

from tftool.wheels.archive.modules import parents
from tftool.wheels.audit.scan import Scan
from tftool.wheels.source.imports import Import, Within, imports_run_by, read_imports


def imports_of_modules(names: Collection[str], scan: Scan) -> Iterator[Import]:
    """Yield the imports of these modules, or of anything in them, outside tests and examples."""
    wanted = set(names)

    def is_wanted(each: Import) -> bool:
        return not wanted.isdisjoint([each.path, *parents(each.path)])

    for module in scan.wheel.modules.values():
        found = read_imports(scan.source(module.path), module, is_wanted)
        if found and not scan.is_left_out(module.path):
            yield from found


def is_always_imported(name: str, scan: Scan) -> bool:
    """Return whether importing a package that holds a module is sure to import the module."""
    package = name.rpartition(".")[0]
    run = imports_run_by(package, scan.imports_of)
    return any(name in (each.path, each.module) for each in run)


def may_be_imported_first(packages: Collection[str], extension: str, scan: Scan) -> bool:
    """Return whether the wheel's code may import one of these packages before an extension."""
    # Follow the imports of the extension's packages, in the order in which Python runs them.
    seen = set[str]()
    pending = [Import(package) for package in reversed(parents(extension))]
    while pending:
        each = pending.pop()
        path = [*parents(each.path), each.path]
        if not set(path).isdisjoint(packages):
            return True
        if extension in path and each.runs_on_import:
            return any(map(scan.code_names, packages))  # as for `importlib.import_module`
        if new := next((name for name in path if name not in seen), None):
            seen.add(new)
            inside = [i._replace(within=i.within | each.within) for i in scan.imports_of(new)]
            pending += [
                each,
                *(i for i in reversed(inside) if Within.TYPE_CHECKING not in i.within),
            ]
    # Importing its packages does not load it, so users may import any module before it.
    found = imports_of_modules(packages, scan)
    is_imported = any(Within.TYPE_CHECKING not in each.within for each in found)
    return is_imported or any(map(scan.code_names, packages))
