"""Whether a condition may be there to check what the machine has, and not what a caller passed."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

_ABOUT_THE_MACHINE = re.compile(
    r"(?i)version|platform|implementation|find_spec|^os\.name$|^sys\.modules$"
    r"|(?<![a-z])(win(32|dows)|posix|pypy|py_?[23])"
)
_PLAIN = (int, float, str)


class Conditions:
    """Judges the conditions of one module."""

    def __init__(self, nodes: Iterable[ast.AST]) -> None:
        """Take all the nodes of the module."""
        self._numbers, self._assigned = set[str](), defaultdict[str, list[ast.expr]](list)
        self._is_derived = cache(self._is_assigned_a_check)
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], ast.Constant(value)) if type(value) in _PLAIN:
                    self._numbers.add(name)
                case ast.Assign(targets, value):
                    for each in (inner for target in targets for inner in ast.walk(target)):
                        if isinstance(each, ast.Name):
                            self._assigned[each.id].append(value)

    def is_guard(self, test: ast.expr, parameters: Collection[str]) -> bool:
        """Return whether a test is about a version, a platform, an attribute or a flag.

        `parameters` are those of the function around it. What they hold says nothing of these.
        """
        return self._names_the_machine(test, parameters) or any(
            self._may_stand_for_a_check(each, parameters) for each in ast.walk(test)
        )

    def _is_assigned_a_check(self, name: str) -> bool:
        return any(self._names_the_machine(each, ()) for each in self._assigned.get(name, ()))

    def _names_the_machine(self, test: ast.expr, parameters: Collection[str]) -> bool:
        names = (each for each in ast.walk(test) if isinstance(each, ast.Name | ast.Attribute))
        paths = (each.id if isinstance(each, ast.Name) else ast.unparse(each) for each in names)
        others = (path for path in paths if path.partition(".")[0] not in parameters)
        return any(map(_ABOUT_THE_MACHINE.search, others))

    def _may_stand_for_a_check(self, node: ast.AST, parameters: Collection[str]) -> bool:
        match node:
            case ast.Call(ast.Name("hasattr" | "getattr"), [owner, *_]):
                return ast.unparse(owner) not in parameters
            case ast.Compare(ast.Constant(), [ast.In()], [ast.Attribute(attr="environ")]):
                return True  # a host such as Colab shows itself so
            case ast.Call(ast.Name(), [], []):
                return True  # such as `is_modern()`
            case ast.Name(name) | ast.Attribute(attr=name) if name not in parameters:
                return self._is_derived(name) or (name.isupper() and name not in self._numbers)
        return False
