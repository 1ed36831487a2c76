"""What can be told about the names that a module makes at run time."""

import ast
import re
from collections.abc import Callable, Iterator

from tftool.wheels.source.text import without_text

_MARKS = ("globals()", "locals()", "vars()", "exec(", "[__name__]")
_WRITES = re.compile(
    r"(?:globals|vars)\(\)(?:\[.*\] *=[^=]|\.(?:update|setdefault))"
    r"|^[ \t]{0,4}(?:locals\(\)(?:\[.*\] *=[^=]|\.update)|exec\()"
    r"|\bexec\(.*globals\(\)"
    r"|^\w+ = (?:globals|locals|vars)\(\)"
    r"|\[__name__\]\.__dict__"
    r"|\bsetattr\((?:[\w.]+\[__name__\]|\w*(?:module|this)\w*), *\w",
    re.MULTILINE,
)

ValueOf = Callable[[str], ast.expr | None]


def writes_own_names(source: str) -> bool:
    """Return whether a module adds names to itself at run time, as through `globals()`."""
    return any(mark in source for mark in _MARKS) and bool(_WRITES.search(without_text(source)))


def strings_in(node: ast.AST) -> set[str]:
    """Return the string literals in an expression that could be names."""
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return {value for value in constants if isinstance(value, str) and value.isidentifier()}


def served_names(hook: ast.FunctionDef, value_of: ValueOf) -> frozenset[str] | None:
    """Return the names that a module's `__getattr__` provides, or None if it may provide any.

    `value_of` gives the value of one of the module's variables.
    """
    parameters = [*hook.args.posonlyargs, *hook.args.args]
    if not parameters or isinstance(hook.body[-1], ast.Expr | ast.Pass):
        return None  # as in a stub
    served: set[str] = set()
    for names in _guards(hook.body, parameters[0].arg, value_of):
        if names is None:
            return None
        served |= names
    return frozenset(served)


def _guards(body: list[ast.stmt], parameter: str, value_of: ValueOf) -> Iterator[set[str] | None]:
    for node in body:
        names = _admitted(node.test, parameter, value_of) if isinstance(node, ast.If) else None
        if isinstance(node, ast.If) and names is not None:
            if any(map(_returns, node.body)):
                yield names
            yield from _guards(node.orelse, parameter, value_of)
        elif _returns(node):
            yield None


def _returns(node: ast.stmt) -> bool:
    return any(isinstance(each, ast.Return) for each in ast.walk(node))


def _admitted(test: ast.expr, parameter: str, value_of: ValueOf) -> set[str] | None:
    match test:
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.In()], [other]) if name == parameter:
            return _literal_names(value_of(other.id) if isinstance(other, ast.Name) else other)
        case ast.BoolOp(ast.Or(), tests):
            each = [_admitted(test, parameter, value_of) for test in tests]
            return None if None in each else set().union(*filter(None, each))
    return None


def _literal_names(node: ast.expr | None) -> set[str] | None:
    match node:
        case ast.Constant(str(name)):
            return {name}
        case ast.Tuple(items) | ast.List(items) | ast.Set(items) | ast.Dict(items) if items and all(
            isinstance(item, ast.Constant) for item in items
        ):
            return {name for item in items if item for name in strings_in(item)}
    return None
