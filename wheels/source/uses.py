"""The names that a module takes from other packages, and how it calls them."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from importlib.util import resolve_name

from tftool.wheels.archive.modules import Module, is_within
from tftool.wheels.source.conditions import Conditions
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import parse_module

_CATCHES_ABSENCE = re.compile(r"(Import|ModuleNotFound|Attribute|Type)Error|\b(Base)?Exception\b")


@dataclass(frozen=True)
class Arguments:
    """The shape of a call."""

    positional: int
    keywords: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Use:
    """One place where a module uses a dotted name."""

    path: str
    line: int
    is_guarded: bool
    """Whether a `try` or an `if` around it may be there to handle the name's absence."""
    is_in_function: bool = False
    is_import: bool = False
    is_inherited: bool = False
    """Whether it is used on `self`, and so may be an attribute that only instances have."""
    arguments: Arguments | None = None


def uses_of(packages: Collection[str], source: str, module: Module) -> list[Use]:
    """Return where a module uses anything in the packages. What only types use is left out."""
    tops = {package.partition(".")[0] for package in packages}
    has_imports = read_imports(source, module, lambda each: each.package in tops)
    if not (has_imports and (tree := parse_module(source))):
        return []
    finder = _Finder(tree, module)
    try:
        finder.visit(tree)
    except (ValueError, RecursionError, ImportError):
        return []
    # A private function that is called only under a guard is guarded too.
    hidden = [
        range(each.lineno, (each.end_lineno or 0) + 1)
        for each in tree.body
        if isinstance(each, ast.FunctionDef) and finder.guards_of_names.get(each.name) == {True}
    ]
    return [
        replace(use, is_guarded=use.is_guarded or any(use.line in lines for lines in hidden))
        for use in finder.uses
        if any(is_within(use.path, each) for each in packages)
    ]


def _never_holds_for_users(test: ast.expr) -> bool:
    match test:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.endswith("TYPE_CHECKING")
        case ast.Constant(False):
            return True
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
        case ast.BoolOp(ast.And(), parts):
            return any(map(_never_holds_for_users, parts))
        case ast.BoolOp(ast.Or(), parts):
            return all(map(_never_holds_for_users, parts))
    return False


class _Finder(ast.NodeVisitor):
    def __init__(self, tree: ast.Module, module: Module) -> None:
        self._package = module.name if module.is_package else module.name.rpartition(".")[0]
        self.uses: list[Use] = []
        self.guards_of_names: dict[str, set[bool]] = {}
        self._aliases: dict[str, tuple[str, bool]] = {}
        self._is_guarded = self._is_in_function = False
        self._base = ""
        nodes = list(ast.walk(tree))
        self._conditions, self._parameters = Conditions(nodes), set[str]()
        self._defined = set[str]()
        self._bound_at = defaultdict[str, list[tuple[int, int]]](list)
        for node in nodes:
            match node:
                case ast.Name(name, ast.Store()):
                    self._defined.add(name)
                    self._bound_at[name].append((node.lineno, node.col_offset))
                case ast.arg(name):
                    self._bound_at[name].append((node.lineno, node.col_offset))
                case ast.Attribute(_, name, ast.Store()):
                    self._defined.add(name)
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                    self._defined.add(name)

    def visit_Import(self, node: ast.Import) -> None:
        for each in node.names:
            top = each.name.partition(".")[0]
            self._aliases[each.asname or top] = each.name if each.asname else top, self._is_guarded
            self._add_import(each.name, node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = resolve_name("." * node.level + (node.module or ""), self._package)
        for each in node.names:
            path = f"{module}.{each.name}".removesuffix(".*")
            self._aliases[each.asname or each.name] = path, self._is_guarded
            self._add_import(path, node)

    def _add_import(self, path: str, node: ast.stmt) -> None:
        use = Use(path=path, line=node.lineno, is_guarded=self._is_guarded, is_import=True)
        self.uses.append(replace(use, is_in_function=self._is_in_function))

    def visit_Name(self, node: ast.Name) -> None:
        if node.id.startswith("_"):
            self.guards_of_names.setdefault(node.id, set()).add(self._is_guarded)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if not (isinstance(node.ctx, ast.Load) and self._add(node)):
            self.visit(node.value)

    def visit_Call(self, node: ast.Call) -> None:
        keywords = [each.arg or "" for each in node.keywords]
        if all(keywords) and not any(isinstance(each, ast.Starred) for each in node.args):
            self._add(node.func, Arguments(len(node.args), tuple(keywords)))
        self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        outer, base = self._base, self._resolve(node.bases[0]) if len(node.bases) == 1 else None
        self._base = base[0] if base and not base[1] else ""
        self.generic_visit(node)
        self._base = outer

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        """Pass over annotations, and over imported names that the function gives a new meaning."""
        defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
        self._visit_all([*node.decorator_list, *defaults], as_guarded=False)
        outer, self._aliases = self._aliases, self._aliases_inside(node)
        was_in_function, self._is_in_function = self._is_in_function, True
        given = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)} - {
            "self",
            "cls",
        }
        outer_parameters, self._parameters = self._parameters, self._parameters | given
        self._visit_all(node.body, as_guarded=False)
        self._aliases, self._is_in_function = outer, was_in_function
        self._parameters = outer_parameters

    def visit_Lambda(self, node: ast.Lambda) -> None:
        outer, was_in_function = self._aliases, self._is_in_function
        self._aliases, self._is_in_function = self._aliases_inside(node), True
        self.visit(node.body)
        self._aliases, self._is_in_function = outer, was_in_function

    def _aliases_inside(self, function: ast.stmt | ast.expr) -> dict[str, tuple[str, bool]]:
        start = function.lineno, function.col_offset
        end = function.end_lineno or 0, function.end_col_offset or 0
        return {
            name: alias
            for name, alias in self._aliases.items()
            if not any(start <= place < end for place in self._bound_at.get(name, ()))
        }

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.visit(node.value)

    def visit_If(self, node: ast.If) -> None:
        if _never_holds_for_users(node.test):
            self._visit_all(node.orelse, as_guarded=False)
        else:
            nodes = list(ast.iter_child_nodes(node))
            self._visit_all(nodes, as_guarded=self._is_guard(node.test))

    def visit_IfExp(self, node: ast.IfExp) -> None:
        is_guard = self._is_guard(node.test)
        self._visit_all(list(ast.iter_child_nodes(node)), as_guarded=is_guard)

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        is_guard = any(map(self._is_guard, node.values[:-1]))
        self._visit_all(node.values, as_guarded=is_guard)

    def visit_Try(self, node: ast.Try) -> None:
        caught = (ast.unparse(each.type) if each.type else "Exception" for each in node.handlers)
        is_guard = any(map(_CATCHES_ABSENCE.search, caught))
        self._visit_all(node.body, as_guarded=is_guard)
        # What follows a failed import is its fallback. Nothing catches a failure anywhere else.
        is_choice = is_guard and any(isinstance(e, ast.Import | ast.ImportFrom) for e in node.body)
        self._visit_all([*node.handlers, *node.orelse], as_guarded=is_choice)
        self._visit_all(node.finalbody, as_guarded=False)

    def visit_With(self, node: ast.With) -> None:
        is_guard = any(_CATCHES_ABSENCE.search(ast.unparse(each)) for each in node.items)
        self._visit_all(list(ast.iter_child_nodes(node)), as_guarded=is_guard)

    def _is_guard(self, test: ast.expr) -> bool:
        return self._conditions.is_guard(test, self._parameters)

    def _leaves_early(self, node: ast.AST) -> bool:
        """Return whether a statement is a guard that keeps some machines from the code below it."""
        match node:
            case ast.If(test, [*_, ast.Return() | ast.Raise() | ast.Continue()]) | ast.Assert(test):
                return self._is_guard(test)
        return False

    def _visit_all(self, nodes: Collection[ast.AST], *, as_guarded: bool) -> None:
        outer = self._is_guarded
        self._is_guarded = outer or as_guarded
        for node in nodes:
            self.visit(node)
            self._is_guarded |= self._leaves_early(node)
        self._is_guarded = outer

    def _add(self, node: ast.expr, arguments: Arguments | None = None) -> bool:
        """Note a use of an imported name or of an inherited member. Return whether it is one."""
        match node:
            case ast.Attribute(ast.Name("self"), name) if self._base and name not in self._defined:
                found, arguments, is_inherited = (f"{self._base}.{name}", False), None, True
            case _ if resolved := self._resolve(node):
                found, is_inherited = resolved, False
            case _:
                return False
        path, is_guarded = found[0], found[1] or self._is_guarded
        self.uses.append(
            Use(
                path=path,
                line=node.lineno,
                is_guarded=is_guarded,
                is_in_function=self._is_in_function,
                is_inherited=is_inherited,
                arguments=arguments,
            )
        )
        return True

    def _resolve(self, node: ast.expr) -> tuple[str, bool] | None:
        """Return the dotted name that an expression stands for, and if its import was guarded."""
        if isinstance(node, ast.Attribute) and (owner := self._resolve(node.value)):
            return f"{owner[0]}.{node.attr}", owner[1]
        return self._aliases.get(node.id) if isinstance(node, ast.Name) else None
