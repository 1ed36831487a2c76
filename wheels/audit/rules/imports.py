"""Imports of the wheel's own modules, including those that no import of the package reaches."""

import ast
import re
import warnings
from collections.abc import Iterator

from tftool.results import Status
from tftool.text import some
from tftool.wheels.audit.rule import Finding, rule
from tftool.wheels.audit.scan import Scan
from tftool.wheels.modules import Module, is_auxiliary

_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+([\w.]+)", re.MULTILINE)


@rule("audit.imports")
def imports(scan: Scan) -> Iterator[Finding]:
    """The wheel has each of its own modules that its code imports.

    An import inside a function fails only when that is called, which no smoke test may do. This
    only warns, because the code may be unreachable. Imports under `try` or `if` are left out.

    Fix: Have the build include the module, or remove the stale import.
    """
    importers: dict[str, list[str]] = {}
    for module in scan.wheel.modules.values():
        copy = scan.sources.get(module.path)
        if not copy or (is_auxiliary(module.name) and not module.name.endswith(".__main__")):
            continue
        source = copy.read_bytes()
        # Parsing every file would take longer than the rest of the audit, so a search goes first.
        mentioned = {_absolute(name.decode(), module) for name in set(_IMPORT.findall(source))}
        if suspects := set(filter(scan.lacks_own_module, mentioned)):
            for name in suspects.intersection(_unguarded_imports(source, module)):
                importers.setdefault(name, []).append(module.name)
    for name, users in sorted(importers.items()):
        yield Finding(
            name, f"It is imported by {some(users)}, and is not in the wheel.", Status.WARN
        )


def _absolute(name: str, importer: Module) -> str:
    rest = name.lstrip(".")
    if not (level := len(name) - len(rest)):
        return name
    parts = importer.name.split(".")
    return ".".join(filter(None, [*parts[: len(parts) - level + importer.is_package], rest]))


def _unguarded_imports(source: bytes, module: Module) -> Iterator[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # the syntax rule's business, or syntax newer than this Python's
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield _absolute("." * node.level + (node.module or ""), module)
        elif not isinstance(node, (ast.Try, ast.If, ast.With, ast.expr)):
            pending += ast.iter_child_nodes(node)
