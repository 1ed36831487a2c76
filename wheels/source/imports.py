"""The imports that a module makes whenever the code around them runs."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tftool.wheels.archive.modules import Module

_STATEMENT = re.compile(
    rb"\n[ \t]*+(?:from[ \t]+([\w.]+)[ \t]+import\b[ \t]*(\([^)]*|(?:.*\\\r?\n)*.*)"
    rb"|import[ \t]+([\w.]+))"
)
_NOT_NAMES = re.compile(rb"#.*|\bas\s+\w+")


class Import(NamedTuple):
    module: str
    name: str = ""
    """What is taken from it. `from a import b` gives both `a` alone and `a` with `b`."""

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


def unguarded_imports(
    source: bytes, importer: Module, is_wanted: Callable[[Import], bool]
) -> set[Import]:
    """Those in functions count, and those under `try`, `if` or `with` do not."""
    # Parsing every file would take longer than the rest of an audit, so a search goes first.
    suspects = set(filter(is_wanted, _mentioned(source, importer)))
    return suspects.intersection(_parsed(source, importer)) if suspects else set()


def _mentioned(source: bytes, importer: Module) -> Iterator[Import]:
    for origin, names, whole in set(_STATEMENT.findall(b"\n" + source)):
        yield Import(module := _absolute((origin or whole).decode(), importer))
        for name in re.findall(rb"\w+", _NOT_NAMES.sub(b"", names)):
            yield Import(module, name.decode())


def _parsed(source: bytes, importer: Module) -> Iterator[Import]:
    try:
        with warnings.catch_warnings(action="ignore"):
            pending: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # the syntax rule's business, or syntax newer than this Python's
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from (Import(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield Import(module := _absolute("." * node.level + (node.module or ""), importer))
            yield from (Import(module, alias.name) for alias in node.names)
        elif not isinstance(node, (ast.Try, ast.If, ast.With, ast.expr)):
            pending += ast.iter_child_nodes(node)


def _absolute(name: str, importer: Module) -> str:
    rest = name.lstrip(".")
    if not (level := len(name) - len(rest)):
        return name
    parts = importer.name.split(".")
    return ".".join(filter(None, [*parts[: len(parts) - level + importer.is_package], rest]))
