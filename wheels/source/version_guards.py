"""On which versions of Python an import runs, judged by the checks of `sys.version_info`."""

import ast
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tftool.wheels.source.text import parse_module

_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_MAY_BE_ABOUT_PYTHON = re.compile(r"(?i)version|py_?\d|python")
_VERSION = re.compile(r"(?:\w+\.)?version_info(?P<part>\[:2\]|\[[01]\]|\.m(?:in|aj)or)?")

Minors = frozenset[int]


def imports_by_python(source: str, minors: Minors) -> dict[str, Minors] | None:
    """Return each absolute import's dotted path, with those of the minor versions that need it.

    An import under `try`, or under a condition that cannot be decided, is needed by none. Return
    None if the source cannot be parsed.
    """
    if not (tree := parse_module(source)):
        return None
    needed: dict[str, Minors] = {}
    try:
        for path, where in _imports(tree.body, minors):
            needed[path] = needed.get(path, Minors()) | where
    except (ValueError, RecursionError):
        return None
    return needed


def _imports(body: Sequence[ast.stmt], minors: Minors) -> Iterator[tuple[str, Minors]]:
    for statement in body:
        match statement:
            case ast.Import(names=names):
                yield from ((each.name, minors) for each in names)
            case ast.ImportFrom(module=str(module), names=names, level=0):
                yield from ((f"{module}.{each.name}", minors) for each in names)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.For():
                yield from _imports(statement.body, minors)
            case ast.If(test=test):
                holds = {minor: holds_on(test, minor) for minor in minors}
                for branch, answer in ((statement.body, True), (statement.orelse, False)):
                    taken = Minors(minor for minor in holds if holds[minor] is answer)
                    yield from _imports(branch, taken)
                    if _leaves(branch):
                        minors -= taken
                        if _MAY_BE_ABOUT_PYTHON.search(ast.unparse(test)):
                            minors -= {minor for minor in holds if holds[minor] is None}


def _leaves(branch: Sequence[ast.stmt]) -> bool:
    """Return whether the code after an `if` is never reached from this branch."""
    match branch:
        case [*_, ast.Return() | ast.Raise()]:
            return True
        case [*_, ast.Expr(value=ast.Call(func=function))]:
            return ast.unparse(function) == "sys.exit"
    return False


def holds_on(test: ast.expr, minor: int) -> bool | None:
    """Decide a comparison of the version. Return None for any other, or if the micro decides."""
    if not (isinstance(test, ast.Compare) and len(test.ops) == 1):
        return None
    found, compare = _VERSION.fullmatch(ast.unparse(test.left)), _COMPARISONS.get(type(test.ops[0]))
    if not (found and compare):
        return None
    values: dict[str | None, Sequence[Any]] = {
        None: [(3, minor, 0, "final"), (3, minor, 99, "final")],
        "[:2]": [(3, minor)],
        **dict.fromkeys(["[0]", ".major"], (3,)),
    }
    try:
        limit = ast.literal_eval(test.comparators[0])
        answers = {compare(each, limit) for each in values.get(found["part"], [minor])}
    except (ValueError, TypeError):
        return None
    return answers.pop() if len(answers) == 1 else None
