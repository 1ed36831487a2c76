"""What a finding says of a definition: where it is, how it was offered, and if it is deprecated."""

import ast
import re
from collections.abc import Collection, Sequence
from typing import TypedDict

from tftool.wheels.archive.modules import parents
from tftool.wheels.compare.api.definitions import Definition
from tftool.wheels.compare.api.outline import callee
from tftool.wheels.compare.api.public import Exposure
from tftool.wheels.compare.api.sources import Sources
from tftool.wheels.compare.api.walk import Route
from tftool.wheels.compare.change import PublicName
from tftool.wheels.source.text import Function

_DEPRECATED = re.compile(r"deprecat|FutureWarning|Removed\w*Warning", re.IGNORECASE)
_IN_DOCSTRING = re.compile(r"^\W*deprecated\b(?! (param|arg|option))", re.I | re.MULTILINE)
_OF_PARAMETERS = re.compile(r"arg|param|keyword|positional|alias", re.IGNORECASE)
_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "__init_subclass__")


class Place(TypedDict, total=False):
    """The fields of a finding that say where it is."""

    file: str
    line: int


def public_name(
    definition: Definition, routes: Sequence[Route], noun: str, old: Sources
) -> PublicName:
    """Describe one of the previous release's names."""
    return PublicName(
        paths=tuple(dict.fromkeys(route.path for route in routes)),
        noun=noun,
        is_whole_module=definition.kind == "module" and routes[0].path in old.names,
        is_exported=any(route.is_exported for route in routes),
        is_incidental=all(route.exposure is Exposure.MAYBE for route in routes),
        is_deprecated=_is_deprecated(definition, old),
    )


def place_of(definition: Definition, sources: Sources) -> Place:
    """Return the file and the line of a definition."""
    if not (outline := definition.outline):
        return {}
    path = f"{outline.path}i" if sources.is_stub(outline) else outline.path
    line = getattr(outline.statements.get(definition.home), "lineno", None)
    return {"file": path, "line": line} if line else {"file": path}


def place_of_removal(path: str, definition: Definition, new: Sources) -> Place:
    """Return the class that has lost a member, or else the module that has lost a name."""
    outline = definition.outline and new.outline(definition.outline.name)
    owner = definition.home.rpartition(".")[0]
    if outline and owner != outline.name and owner in outline.statements:
        return place_of(Definition("class", owner, outline=outline), new)
    module = next(filter(None, map(new.wheel.modules.get, reversed(parents(path)))), None)
    return {"file": module.path} if module else {}


def _is_deprecated(definition: Definition, sources: Sources) -> bool:
    """Return whether a definition, its class or its module was marked as deprecated."""
    module = definition.home if definition.kind == "module" else definition.home.rpartition(".")[0]
    outline = definition.outline or sources.outline(module)
    if not (outline and _DEPRECATED.search(outline.source)):
        return False
    paths = (definition.home, *parents(definition.home))
    if any(_is_marked(outline.statements[path]) for path in paths if path in outline.statements):
        return True
    hook = outline.statements.get(f"{outline.name}.__getattr__")
    is_served = definition.name in (outline.served or ())
    return bool(hook and is_served and _DEPRECATED.search(ast.unparse(hook)))


def are_deprecated(parameters: Collection[str], function: Definition) -> bool:
    """Return whether a function warned its callers of each of these parameters."""
    node = function.outline.statements.get(function.home) if function.outline else None
    if not (parameters and isinstance(node, Function)):
        return False
    texts = [ast.unparse(each) for each in node.decorator_list]
    texts += (ast.get_docstring(node) or "").splitlines()
    warned = list(filter(_DEPRECATED.search, texts))
    for each in ast.walk(node):
        if isinstance(each, ast.If) and any("warn" in _called(line) for line in each.body):
            warned.append(ast.unparse(each.test))
    return set(parameters) <= set(re.findall(r"\w+", " ".join(warned)))


def _is_marked(node: ast.stmt | ast.Module) -> bool:
    if not isinstance(node, ast.Module | ast.ClassDef | Function):
        return bool(_DEPRECATED.search(callee(vars(node).get("value") or ast.Constant(None))))
    decorators = map(callee, getattr(node, "decorator_list", ()))
    if any(_DEPRECATED.search(each) and not _OF_PARAMETERS.search(each) for each in decorators):
        return True
    # An indented remark is about a parameter or an attribute.
    lines = (ast.get_docstring(node) or "").splitlines()
    if any(_IN_DOCSTRING.match(line) for line in lines if not line.startswith(" ")):
        return True
    if isinstance(node, ast.ClassDef):
        methods = (each for each in node.body if isinstance(each, ast.FunctionDef))
        return any(_always_warns(each) for each in methods if each.name in _CONSTRUCTORS)
    return _always_warns(node)


def _always_warns(node: ast.Module | Function) -> bool:
    calls = (each for each in node.body if re.search("warn|deprecat", _called(each)))
    return any(
        _DEPRECATED.search(ast.unparse(each)) and not re.search("filter|arg", _called(each))
        for each in calls
    )


def _called(node: ast.stmt) -> str:
    """Return the name of the function that a statement calls, or "" for any other statement."""
    match node:
        case ast.Expr(ast.Call() as call):
            return callee(call).lower()
    return ""
