"""What the function behind a command does with the values of its options."""

from __future__ import annotations

import ast
import inspect
import os
import textwrap
from contextlib import suppress
from typing import Any


class Handler:
    """A function's source. If that cannot be had, it reads nothing and may use anything."""

    def __init__(self, function: Any) -> None:
        self.parameters: list[str] = []
        self._nodes: list[ast.AST] = []
        with suppress(OSError, TypeError, ValueError, SyntaxError):
            self._nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function)))))
            self.parameters = list(inspect.signature(function).parameters)

    def ignores(self, parameter: str) -> bool:
        """Return whether it takes a parameter, and never reads it."""
        names = {getattr(each, "id", None) or getattr(each, "attr", "") for each in self._nodes}
        return parameter in self.parameters and names.isdisjoint([parameter, "locals", "params"])

    def attributes_of(self, variables: list[str]) -> list[str]:
        """Return the attribute in each expression such as `variable.attribute`."""
        attributes = (each for each in self._nodes if isinstance(each, ast.Attribute))
        return [each.attr for each in attributes if getattr(each.value, "id", "") in variables]

    def ignores_attribute(self, attribute: str) -> bool:
        """Return whether it uses its one parameter only for attributes, and not for this one."""
        read = self.attributes_of(self.parameters)
        uses = [each for each in self._nodes if getattr(each, "id", "") in self.parameters]
        return len(self.parameters) == 1 and len(uses) == len(read) and attribute not in read

    @property
    def parsed_arguments(self) -> list[str]:
        """The variables that take what argparse has parsed."""
        return [
            getattr(each.targets[0], "id", "?")
            for each in self._nodes
            if isinstance(each, ast.Assign)
            and getattr(getattr(each.value, "func", None), "attr", "") == "parse_args"
        ]


def why_click_cannot_call(command: Any) -> str:
    """Return the error if a command's function does not take the values of its options."""
    function, given = command.callback, 0
    while hasattr(function, "__wrapped__") and _is_clicks(function):
        function, given = function.__wrapped__, given + 1  # such as `pass_context`
    is_plain = inspect.isfunction(function) and not hasattr(function, "__wrapped__")
    try:
        if is_plain and _is_clicks(command.invoke) and _is_clicks(command.parse_args):
            names = {each.name: None for each in command.params if each.expose_value}
            inspect.signature(function).bind(*[None] * given, **names)
    except TypeError as error:
        return str(error)
    return ""


def _is_clicks(function: Any) -> bool:
    file = getattr(getattr(function, "__code__", None), "co_filename", "")
    return os.path.basename(os.path.dirname(file)) == "click"
