"""Whether a condition may be there to check what the machine has, and not what a caller passed."""

import ast
import re
from collections.abc import Collection

_ABOUT_THE_MACHINE = re.compile(
    r"(?i)version|platform|implementation|find_spec|^os\.name$|^sys\.modules$"
    r"|(?<![a-z])(win(32|dows)|posix|pypy|py_?[23])"
)


class Conditions:
    """Judges the conditions of one module."""

    def __init__(self, tree: ast.Module) -> None:
        self._numbers, self._derived = set[str](), set[str]()
        for node in ast.walk(tree):
            match node:
                case ast.Assign([ast.Name(name)], ast.Constant(value)) if type(value) in (
                    int,
                    float,
                    str,
                ):
                    self._numbers.add(name)
                case ast.Assign(targets, value) if self._names_the_machine(value, ()):
                    names = (each for target in targets for each in ast.walk(target))
                    self._derived.update(each.id for each in names if isinstance(each, ast.Name))

    def is_guard(self, test: ast.expr, parameters: Collection[str]) -> bool:
        """Return whether a test is about a version, a platform, an attribute or a flag.

        `parameters` are those of the function around it. What they hold says nothing of these.
        """
        return self._names_the_machine(test, parameters) or any(
            self._may_stand_for_a_check(each, parameters) for each in ast.walk(test)
        )

    def _names_the_machine(self, test: ast.expr, parameters: Collection[str]) -> bool:
        paths = (ast.unparse(e) for e in ast.walk(test) if isinstance(e, ast.Name | ast.Attribute))
        others = (path for path in paths if path.partition(".")[0] not in parameters)
        return any(map(_ABOUT_THE_MACHINE.search, others))

    def _may_stand_for_a_check(self, node: ast.AST, parameters: Collection[str]) -> bool:
        match node:
            case ast.Call(ast.Name("hasattr" | "getattr"), [owner, *_]):
                return ast.unparse(owner) not in parameters
            case ast.Call(ast.Name(), [], []):
                return True  # such as `is_modern()`
            case ast.Name(name) | ast.Attribute(attr=name) if name not in parameters:
                return name in self._derived or (name.isupper() and name not in self._numbers)
        return False
