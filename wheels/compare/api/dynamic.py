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

Tables = Callable[[str], ast.expr | None]


def writes_own_names(source: str) -> bool:
    return any(mark in source for mark in _MARKS) and bool(_WRITES.search(without_text(source)))


def strings_in(node: ast.AST) -> set[str]:
    constants = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return {value for value in constants if isinstance(value, str) and value.isidentifier()}


def served_names(hook: ast.FunctionDef, tables: Tables) -> frozenset[str] | None:
    """The names for which a module's `__getattr__` returns; None if a `return` is not guarded.

    `tables` gives the value of one of the module's variables.
    """
    parameters = [*hook.args.posonlyargs, *hook.args.args]
    if not parameters or isinstance(hook.body[-1], ast.Expr | ast.Pass):
        return None  # as in a stub
    served: set[str] = set()
    for names in _guards(hook.body, parameters[0].arg, tables):
        if names is None:
            return None
        served |= names
    return frozenset(served)


def _guards(body: list[ast.stmt], parameter: str, tables: Tables) -> Iterator[set[str] | None]:
    for node in body:
        names = _admitted(node.test, parameter, tables) if isinstance(node, ast.If) else None
        if isinstance(node, ast.If) and names is not None:
            if any(map(_returns, node.body)):
                yield names
            yield from _guards(node.orelse, parameter, tables)
        elif _returns(node):
            yield None


def _returns(node: ast.stmt) -> bool:
    return any(isinstance(each, ast.Return) for each in ast.walk(node))


def _admitted(test: ast.expr, parameter: str, tables: Tables) -> set[str] | None:
    match test:
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.In()], [other]) if name == parameter:
            return _literal_names(tables(other.id) if isinstance(other, ast.Name) else other)
        case ast.BoolOp(ast.Or(), tests):
            each = [_admitted(test, parameter, tables) for test in tests]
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
