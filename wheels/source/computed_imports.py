"""Imports whose module is named at run time, as in `import_module(f".table{n}", __name__)`."""

import ast
import importlib.util
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tftool.wheels.archive.modules import Module
from tftool.wheels.source.text import parse_module

IMPORTERS = ("import_module", "__import__")
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[\d.]*[sdr]|\{[^{}]*\}")


@dataclass(frozen=True)
class ComputedImport:
    """One call that imports a module by its name."""

    pattern: str
    """The absolute name, with `*` for each part that the source does not show."""
    line: int

    def matches(self, module: str) -> bool:
        """Return whether the call can load this module."""
        return bool(re.fullmatch(re.escape(self.pattern).replace(r"\*", r"\w*"), module))


def computed_imports(source: str, module: Module) -> Iterator[ComputedImport]:
    """Yield each call of `import_module` or `__import__` whose package the source shows."""
    tree = parse_module(source)
    nodes = list(ast.walk(tree)) if tree else []
    package = module.name if module.is_package else module.name.rpartition(".")[0]
    variables = {"__name__": module.name, "__package__": package, "__spec__.parent": package}
    assigned: dict[str, list[ast.expr]] = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            assigned.setdefault(node.targets[0].id, []).append(node.value)
    variables |= {
        name: _text(each[0], variables) for name, each in assigned.items() if not each[1:]
    }

    for node in nodes:
        if isinstance(node, ast.Call) and node.args and ast.unparse(node.func).endswith(IMPORTERS):
            anchors = [*node.args[1:2], *(k.value for k in node.keywords if k.arg == "package")]
            anchor = _text(anchors[0], variables) if anchors else None
            with suppress(ImportError):  # a relative name that leads out of the package
                name = importlib.util.resolve_name(_text(node.args[0], variables), anchor)
                if "." in name and "*" not in name.partition(".")[0]:
                    yield ComputedImport(re.sub(r"\*+", "*", name), node.lineno)


def _text(node: ast.expr, variables: dict[str, str]) -> str:
    """Return the string that an expression gives, with `*` for what is not known."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name() | ast.Attribute():
            return variables.get(ast.unparse(node), "*")
        case ast.FormattedValue(value):
            return _text(value, variables)
        case ast.JoinedStr(parts):
            return "".join(_text(part, variables) for part in parts)
        case ast.BinOp(left, ast.Add(), right):
            return _text(left, variables) + _text(right, variables)
        case ast.BinOp(template, ast.Mod(), ast.Tuple(values)):
            return _filled(template, values, variables)
        case ast.BinOp(template, ast.Mod(), value):
            return _filled(template, [value], variables)
        case ast.Call(ast.Attribute(template, "format"), values):
            return _filled(template, values, variables)
    return "*"


def _filled(template: ast.expr, values: list[ast.expr], variables: dict[str, str]) -> str:
    texts = (_text(value, variables) for value in values)
    return _PLACEHOLDER.sub(lambda _: next(texts, "*"), _text(template, variables))
