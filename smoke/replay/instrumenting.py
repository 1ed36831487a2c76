"""Rewriting a test or an example, so that `smoke/guest/recording.py` sees what it does."""

import ast
import builtins
from collections.abc import Iterator
from contextlib import contextmanager

from tftool.smoke.sandboxing.sandbox import Sandbox
from tftool.wheels.source.text import Function

_RECORDER = "_tftool_recorder"
_NEED_THEIR_FRAME = ("super", "locals", "globals", "vars", "dir", "eval", "exec")
_Definition = Function | ast.ClassDef


def first_line(sandbox: Sandbox) -> str:
    """Return the line that rewritten code needs before it."""
    load = sandbox.import_from_guest("recording", f"recorder as {_RECORDER}")
    return f"{load}; {_RECORDER} = {_RECORDER}()"


def instrument(module: ast.Module, first_line: str = "") -> str:
    """Return the source of a module that does the same, and has the recorder see it.

    A module, a test and a class of tests go on after a statement that fails. So the tests of one
    release also make their calls on the other.
    """
    future = [n for n in module.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"]
    body = [_going_on(_Rewriter().visit(node)) for node in module.body if node not in future]
    rewritten = ast.Module([*future, *ast.parse(first_line).body, *body], [])
    return ast.unparse(ast.fix_missing_locations(rewritten))


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._is_in_class = False

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = node.func
        self._visit_arguments(node)
        if isinstance(function, ast.Attribute) and not function.attr.startswith("__"):
            node.func = _ask("method", self.visit(function.value), ast.Constant(function.attr))
        elif getattr(function, "id", "") not in _NEED_THEIR_FRAME:
            node.func = _ask("call", self.visit(function))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or node.attr.startswith("_"):
            return node
        return _apply(f"{{}}.{node.attr}", node.value)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        is_plain = isinstance(node.ctx, ast.Load) and _is_an_operand(node.slice)
        return _apply("{}[{}]", node.value, node.slice) if is_plain else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        template = ast.unparse(ast.BinOp(ast.Name("{}"), node.op, ast.Name("{}")))
        return _apply(template, self.visit(node.left), self.visit(node.right))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if len(node.ops) > 1 or isinstance(node.ops[0], ast.Is | ast.IsNot):
            return node
        template = ast.unparse(ast.Compare(ast.Name("{}"), node.ops, [ast.Name("{}")]))
        return _apply(template, node.left, node.comparators[0])

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        match node.targets:
            case [ast.Attribute(owner, name)] if not name.startswith("_"):
                setter = f"setattr({{}}, {name!r}, {{}})"
                return ast.Expr(_apply(f"{{}}.{name} = {{}}", owner, node.value, doing=setter))
            case [ast.Subscript(owner, key)] if _is_an_operand(key):
                setter = "{}.__setitem__({}, {})"
                return ast.Expr(_apply("{}[{}] = {}", owner, key, node.value, doing=setter))
        return node

    def visit_withitem(self, node: ast.withitem) -> ast.AST:
        node.context_expr = _ask("context", self.visit(node.context_expr))
        return node

    def visit_Await(self, node: ast.Await) -> ast.expr:
        return ast.Await(_ask("awaited", self.visit(node.value)))

    def visit_AsyncWith(self, node: ast.AsyncWith) -> ast.AST:
        node.body = [self.visit(each) for each in node.body]
        return node

    def visit_Lambda(self, node: ast.Lambda | ast.GeneratorExp) -> ast.expr:
        keeper = _keeping_source(node, name="")
        return ast.Call(keeper, [self.generic_visit(node)], [])  # type: ignore[list-item]

    visit_GeneratorExp = visit_Lambda  # noqa: N815

    def visit_FunctionDef(self, node: _Definition) -> ast.stmt:
        is_test = node.name.lower().startswith("test")
        keepers = [] if self._is_in_class or is_test else [_keeping_source(node, node.name)]
        # Python 3.8 allows no more than a dotted name before a decorator's arguments.
        for decorator in node.decorator_list:
            if isinstance(decorator, ast.Call):
                self._visit_arguments(decorator)
        node.decorator_list[:0] = keepers
        with self._inside(node):
            node.body = [self.visit(each) for each in node.body]
        if is_test:
            node.body = list(map(_going_on, node.body))
        return node

    visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef  # noqa: N815

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.body = [self.visit(each) for each in node.body]
        return node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node  # before Python 3.12, not every expression can stand in an f-string

    def _visit_arguments(self, call: ast.Call) -> None:
        call.args = [self.visit(each) for each in call.args]
        call.keywords = [self.visit(each) for each in call.keywords]

    @contextmanager
    def _inside(self, node: _Definition) -> Iterator[None]:
        outer, self._is_in_class = self._is_in_class, isinstance(node, ast.ClassDef)
        yield
        self._is_in_class = outer


def _ask(method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(_RECORDER), method), list(arguments), [])


def _apply(template: str, *operands: ast.expr, doing: str = "") -> ast.expr:
    names = "abc"[: len(operands)]
    operation = f"lambda {', '.join(names)}: {(doing or template).format(*names)}"
    # The result is only unparsed, so a name can stand for any text.
    return _ask("apply", ast.Constant(template), ast.Name(operation), *operands)


def _is_an_operand(index: ast.expr) -> bool:
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    return not any(isinstance(each, ast.Slice | ast.Starred) for each in parts)


def _keeping_source(node: _Definition | ast.expr, name: str) -> ast.Call:
    """Return a decorator that keeps the source, and a way to read each name that it uses."""
    used, own = set[str](), {name, _RECORDER}
    for each in ast.walk(node):
        match each:
            case ast.Name(id, ast.Load()):
                used.add(id)
            case ast.Name(id) | ast.arg(id) | ast.ClassDef(id) | ast.FunctionDef(id):
                own.add(id)
    call = _ask("defined", ast.Constant(name), ast.Constant(ast.unparse(node)))
    free = sorted(used - own - vars(builtins).keys())
    call.keywords = [ast.keyword(each, ast.Name(f"lambda: {each}")) for each in free]
    return call


def _going_on(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, ast.Global | ast.Nonlocal):
        return statement
    if isinstance(statement, ast.For):
        statement.body = list(map(_going_on, statement.body))
    line = next(each.lineno for each in ast.walk(statement) if hasattr(each, "lineno"))
    return ast.With([ast.withitem(_ask("going_on", ast.Constant(line)))], [statement])
