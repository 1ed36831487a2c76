"""Evaluating `__all__` without running it."""

import ast
from collections.abc import Callable

from tftool.wheels.compare.api.outline import Outline, dotted
from tftool.wheels.source.text import without_text

Names = tuple[frozenset[str], bool]
"""The names that were found, and whether they are all of them."""


def read_all(outline: Outline, other: Callable[[str], Names]) -> Names:
    """Evaluate a module's `__all__`. `other` evaluates a reference to another module's."""
    names: frozenset[str] = frozenset()
    is_complete = bool(outline.all_statements)
    for statement in outline.all_statements:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="remove"), [ast.Constant(name)])):
                names -= {name}
                continue
            case ast.Expr(ast.Call(args=arguments)):
                value: ast.expr | None = ast.List(arguments)
            case _:
                value = vars(statement)["value"]
        more, is_known = _evaluate(value, other)
        names, is_complete = names | more, is_complete and is_known
    return names, is_complete and not _is_changed_in_a_function(outline)


def _evaluate(node: ast.expr | None, other: Callable[[str], Names]) -> Names:
    match node:
        case ast.Constant(str(name)):
            return frozenset([name]), True
        case ast.Name() | ast.Attribute():
            return other(dotted(node))
        case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
            pass
        case ast.Call(ast.Name("list" | "tuple" | "set" | "sorted"), parts):
            pass
        case ast.BinOp(left, ast.Add() | ast.BitOr(), right):
            parts = [left, right]
        case ast.Starred(value) | ast.Call(ast.Attribute(value, "copy")):
            parts = [value]
        case _:
            return frozenset(), False
    each = [_evaluate(part, other) for part in parts]
    return frozenset().union(*(names for names, _ in each)), all(known for _, known in each)


def _is_changed_in_a_function(outline: Outline) -> bool:
    seen = len(outline.all_statements)
    if outline.source.count("__all__") <= seen:
        return False
    code = without_text(outline.source)
    changes = sum(code.count(f" __all__{how}") for how in (".append", ".extend", " +="))
    indented = [statement for statement in outline.all_statements if statement.col_offset]
    return changes > len(indented)
