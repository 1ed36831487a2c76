"""Whether a line runs on a system and a Python, judged by the conditions around it."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from tftool.wheels.archive.modules import Module, is_within
from tftool.wheels.source.imports import absolute_name, read_imports
from tftool.wheels.source.standard import NEWEST_MINOR
from tftool.wheels.source.text import parse_module
from tftool.wheels.source.version_guards import holds_on

# What `sys.platform`, `os.name` and the module `platform` answer, and the flags named after that.
_SYSTEMS = re.compile(
    r"(?<![a-z])(linux|posix|unix|darwin|mac(?:os|osx)?|osx|win(?:32|dows)?|nt|cygwin|msys|\w*bsd"
    r"|sunos|aix|android|ios|emscripten|wasi|java|jython|cli|cpython|pypy|graalpy|py2|py3)(?![a-z])"
)
_IS_ABOUT_THE_MACHINE = re.compile(
    r"platform|system|os\.name|implementation"
    r"|^(\w+\.)*_*((is|on)_?(win|mac|osx|darwin|linux|posix|unix|pypy|jython|py2|py3)\w*(\(\))?"
    r"|win(32|dows)?|macos|osx|darwin|linux|posix|pypy|jython|py2|py3)$"
)
_WORDS_OF = {
    "win32": "win win32 windows nt",
    "linux": "linux posix unix",
    "darwin": "darwin mac macos macosx osx posix unix",
}


@dataclass(frozen=True, kw_only=True)
class Machine:
    """Where code runs."""

    system: str
    """The value of `sys.platform`."""
    implementation: str
    minor: int

    def decides(self, test: ast.expr) -> bool | None:
        """Return the value that a condition has here, or None if it is about something else."""
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return None if (value := self.decides(operand)) is None else not value
            case ast.BoolOp(operator, operands):
                values, decisive = set(map(self.decides, operands)), isinstance(operator, ast.Or)
                return decisive if decisive in values else None if None in values else not decisive
        text = ast.unparse(test).lower()
        if not (_IS_ABOUT_THE_MACHINE.search(text) and (named := _SYSTEMS.findall(text))):
            return holds_on(test, self.minor)
        own = {*_WORDS_OF.get(self.system, "").split(), self.implementation, "py3"}
        return own.isdisjoint(named) == bool(re.search(" != | not in ", text))

    def branches_to(self, tree: ast.Module, line: int) -> list[bool | None]:
        """Say for each `if` around a line, from the outside in, whether it leads there."""
        return [
            None if (value := self.decides(node.test)) is None else value == _holds(node.body, line)
            for node in statements_around(tree, line)
            if isinstance(node, ast.If) and _holds([*node.body, *node.orelse], line)
        ]

    def never_imports(
        self, name: str, modules: Mapping[str, Module], read: Callable[[str], str]
    ) -> bool:
        """Return whether some of the modules import this one, and do so only on other machines."""
        is_reached = (
            False not in self.branches_to(tree, line)
            for importer in importers_of(name, modules, read)
            if (tree := parse_module(read(importer.path)))
            for line in _lines_importing(name, tree, importer)
        )
        # Stop at the first import that runs here, since a large package has thousands.
        return next(is_reached, True) is False and not any(is_reached)


def is_dead_code(tree: ast.Module, line: int) -> bool:
    """Return whether no CPython 3 runs a line, on any of the common systems."""
    machines = (
        Machine(system=system, implementation="cpython", minor=minor)
        for system in _WORDS_OF
        for minor in (8, NEWEST_MINOR)
    )
    return all(False in each.branches_to(tree, line) for each in machines)


def importers_of(
    name: str, modules: Mapping[str, Module], read: Callable[[str], str]
) -> Iterator[Module]:
    """Yield the modules that import a module or a package from outside it."""
    last = name.rpartition(".")[2]
    for each in modules.values():
        source = "" if each.is_extension or is_within(each.name, name) else read(each.path)
        if last in source and read_imports(source, each, lambda i: is_within(i.path, name)):
            yield each


def statements_around(tree: ast.Module, line: int) -> list[ast.stmt]:
    """Return the statements that hold a line, from the outside in."""
    return [each for each in ast.walk(tree) if isinstance(each, ast.stmt) and _holds([each], line)]


def _holds(body: list[ast.stmt], line: int) -> bool:
    return bool(body) and body[0].lineno <= line <= (body[-1].end_lineno or 0)


def _lines_importing(name: str, tree: ast.Module, importer: Module) -> Iterator[int]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = ""
            if isinstance(node, ast.ImportFrom):
                origin = absolute_name("." * node.level + (node.module or ""), importer) + "."
            if any(is_within(origin + each.name, name) for each in node.names):
                yield node.lineno
