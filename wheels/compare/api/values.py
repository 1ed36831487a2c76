"""The value of a default or a constant, as far as the source shows it."""

import ast
import builtins
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from tftool.text import shorten
from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.outline import Outline, callee, dotted
from tftool.wheels.compare.api.walk import Api

_LONGEST_TEXT = 200
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}


@dataclass(frozen=True)
class Value:
    """A literal, a named choice such as `Mode.FAST`, or else an expression."""

    text: str
    content: object = None
    is_literal: bool = False
    family: str = ""
    """For a named choice, the enum or the outside module that holds it."""

    @property
    def is_plain(self) -> bool:
        """Whether it means itself. `None` and a sentinel often mean "work it out"."""
        return self.content is not None

    @property
    def is_scalar(self) -> bool:
        is_small = isinstance(self.content, int | float | str | bytes)
        return self.is_literal and is_small and len(repr(self.content)) <= _LONGEST_TEXT

    def differs_from(self, other: Self) -> bool:
        """Return whether the two are seen to differ. Two expressions may give the same value."""
        if self.is_literal and other.is_literal:
            are_both_empty = all(each.content in (None, (), [], {}) for each in (self, other))
            return not are_both_empty and _as_tuple(self.content) != _as_tuple(other.content)
        if self.family and self.family == other.family:
            return self.content != other.content
        return any(
            a.is_literal and a.is_plain and not b.is_plain
            for a, b in ((self, other), (other, self))
        )


def value_of(node: ast.AST | None, outline: Outline | None, api: Api) -> Value | None:
    """Return what an expression in a module stands for. A stub's `...` stands for nothing."""
    if not isinstance(node, ast.expr) or ast.unparse(node) == "...":
        return None
    path = dotted(node)
    found = api.namespace.resolve(outline, path) if outline and path else None
    owner, _, name = path.rpartition(".")
    holder = api.namespace.resolve(outline, owner) if outline and owner else None
    if holder and name.isupper() and (holder.kind == "external" or _is_enum(holder, api)):
        return Value(path, name, family=holder.name)
    if holder and holder.kind == "class" and not found:
        found = api.classes[holder].members.get(name)
    if not found and isinstance(getattr(builtins, path, None), type) and path != "object":
        return Value(path, path, family="builtins")
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, ArithmeticError):
        named = found.node if found and found.kind == "constant" else None
        content = _evaluate(named if isinstance(named, ast.expr) else node)
        return Value(shorten(repr(content), 60), content, is_literal=True)
    text = shorten(ast.unparse(node), 60)
    with suppress(ValueError, TypeError, SyntaxError, ArithmeticError):
        if isinstance(node, ast.Call) and callee(node) == "timedelta":
            keywords = {each.arg or "": _evaluate(each.value) for each in node.keywords}
            return Value(
                text, timedelta(*map(_evaluate, node.args), **keywords), family="timedelta"
            )
    return Value(text)


def _evaluate(node: ast.expr) -> Any:
    """Return a literal, or the result of plain arithmetic such as `60 * 60`."""
    if not (isinstance(node, ast.BinOp) and (operate := _OPERATORS.get(type(node.op)))):
        return ast.literal_eval(node)
    left, right = _evaluate(node.left), _evaluate(node.right)
    is_huge = isinstance(node.op, ast.Pow | ast.LShift) and max(abs(left), abs(right)) > 1024
    if is_huge or not all(isinstance(each, int | float) for each in (left, right)):
        raise ValueError("It is no plain arithmetic.")
    return operate(left, right)


def _is_enum(definition: Definition, api: Api) -> bool:
    return definition.kind == "class" and "Enum" in api.classes[definition].base_names


def _as_tuple(content: object) -> object:
    return tuple(content) if isinstance(content, list) else content
