"""The parts of a step's code that can be replaced, to vary a case or to shrink it."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tftool.wheels.source.text import parse_module

NO_LITERAL = object()


class Span(NamedTuple):
    """An expression in a step's code that another one could replace."""

    node: ast.expr
    start: int
    end: int
    argument: int | str | None
    """Its position or its keyword, if it is an argument of the step's own call."""
    value: Any
    keyword: str
    """Its keyword in any call, also in a decorator or a class's body."""

    def replaced(self, code: str, text: str) -> str:
        return code[: self.start] + text + code[self.end :]


@lru_cache(maxsize=20_000)
def spans_in(code: str) -> tuple[Span, ...]:
    """Return the arguments, the constants, the containers and the lambdas' bodies of some code."""
    if not (module := parse_module(code)) or not module.body or not code.isascii():
        return ()
    starts = [0, 0, *(found.end() for found in re.finditer("\n", code))]
    call = getattr(module.body[0], "value", None)
    arguments: dict[ast.AST, int | str | None] = {}
    if isinstance(call, ast.Call):
        arguments = {node: position for position, node in enumerate(call.args)}
        arguments |= {each.value: each.arg for each in call.keywords}

    keywords = {e.value: e.arg or "" for e in ast.walk(module) if isinstance(e, ast.keyword)}

    def walk(node: ast.AST) -> Iterator[Span]:
        kinds = ast.Constant | ast.List | ast.Tuple | ast.Dict | ast.Set | ast.Lambda
        is_signed = isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)
        is_wanted = node in arguments or node in keywords or is_signed or isinstance(node, kinds)
        if is_wanted and isinstance(node, ast.expr):
            value = literal(node)
            end = starts[node.end_lineno or 0] + (node.end_col_offset or 0)
            start = starts[node.lineno] + node.col_offset
            yield Span(node, start, end, arguments.get(node), value, keywords.get(node, ""))
        if not (is_signed or isinstance(node, ast.JoinedStr)):
            for each in ast.iter_child_nodes(node):
                yield from walk(each)

    return tuple(walk(module))


def literal(code: str | ast.expr) -> Any:
    """Return the value of a literal. For other code it returns something that equals nothing."""
    try:
        return ast.literal_eval(code)
    except (ValueError, TypeError, SyntaxError):
        return NO_LITERAL


def without_argument(code: str, span: Span) -> str:
    """Return a call without one of its keyword arguments, or without its last argument."""
    before = code[: span.start].removesuffix(f"{span.argument}=")
    after = code[span.end :]
    return (
        before.removesuffix(", ") + after if before.endswith(" ") else before + after.lstrip(", ")
    )


def with_items(span: Span, items: Sequence[int]) -> str:
    """Return a list, a tuple, a set or a dict with the items at these positions."""
    match span.node:
        case ast.Dict(keys, values):
            return ast.unparse(ast.Dict([keys[n] for n in items], [values[n] for n in items]))
        case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
            return ast.unparse(type(span.node)([elements[n] for n in items]))
    return ast.unparse(span.node)


def length_of(span: Span) -> int:
    """Return how many items a container has, or 0 for another expression."""
    return len(getattr(span.node, "elts", getattr(span.node, "keys", ())))
