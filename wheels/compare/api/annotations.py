"""What an annotation allowed, and its successor does not."""

import ast
import re

from tftool.wheels.compare.api.outline import callee
from tftool.wheels.source.text import parse_module

_ALSO_ALLOWS = {
    "float": {"int", "bool"},
    "int": {"bool"},
    "iterable": {"collection", "sequence", "iterator", "list", "tuple", "set", "frozenset"},
    "collection": {"sequence", "list", "tuple", "set", "frozenset"},
    "sequence": {"list", "tuple"},
    "mapping": {"mutablemapping", "dict"},
}


def no_longer_allowed(old: ast.expr | None, new: ast.expr | None) -> list[str]:
    """Return the members that a union has lost, if it has gained nothing that may hold them."""
    if not (old and new):
        return []
    was, now = members_of(old), members_of(new)
    allowed_before = was.keys() | {name for each in was for name in _ALSO_ALLOWS.get(each, ())}
    allowed_now = now.keys() | {name for each in now for name in _ALSO_ALLOWS.get(each, ())}
    if not now.keys() <= allowed_before or {"any", "object"} & now.keys():
        return []
    return [written for name, written in was.items() if name not in allowed_now]


def members_of(node: ast.expr) -> dict[str, str]:
    """Return a union's members as they are written, each by its name without its parameters."""
    parts = (
        list(getattr(node.slice, "elts", [node.slice])) if isinstance(node, ast.Subscript) else []
    )
    match node:
        case ast.BinOp(left, ast.BitOr(), right):
            parts = [left, right]
        case ast.Constant(str(text)) if (tree := parse_module(text.strip())) and tree.body:
            parts = [each.value for each in tree.body if isinstance(each, ast.Expr)]
        case ast.Subscript() if callee(node) == "Optional":
            parts.append(ast.Constant(None))
        case ast.Subscript() if callee(node) == "Annotated":
            parts = parts[:1]
        case ast.Subscript() if callee(node) == "Literal":
            return {ast.unparse(each): ast.unparse(each) for each in parts}
        case _ if callee(node) != "Union":
            written = ast.unparse(node)
            return {(callee(node) or re.sub(r"\W", "", written)).lower(): written}
    return {name: written for each in parts for name, written in members_of(each).items()}
