"""The one reader of a module's imports.

It reads the text and builds no syntax tree. That is many times faster, and it also works on a file
whose syntax is broken, or is newer than the Python that runs tftool.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Flag, auto
from functools import lru_cache
from typing import NamedTuple

from tftool.wheels.archive.modules import Module, parents
from tftool.wheels.source.text import without_text


class Within(Flag):
    """The kinds of block that an import lies in. An import at the top level has none."""

    GUARD = auto()
    """An `if`, `try`, `with` or `match`, which may skip the import or catch its failure."""
    FUNCTION = auto()
    TYPE_CHECKING = auto()
    """`if TYPE_CHECKING:`, which never runs. It is a guard too."""
    MAIN = auto()
    """`if __name__ == "__main__":`, which an import never runs. It is a guard too."""
    LAZY = auto()
    """No block, but `lazy import`, which runs only when the name is first used."""


_TOP_LEVEL = Within(0)


class Import(NamedTuple):
    """One imported name. `import a, b` and `from c import a, b` each give two."""

    module: str
    """The absolute name, even for a relative import."""
    name: str = ""
    """What `from` takes from the module, which may be `*`. It is empty for a plain `import`."""
    within: Within = _TOP_LEVEL

    @property
    def path(self) -> str:
        """The dotted path of what is imported: `a.b` for `from a import b`."""
        return self.module if self.name in ("", "*") else f"{self.module}.{self.name}"

    @property
    def package(self) -> str:
        """The top-level package: `a` for `import a.b`."""
        return self.module.partition(".")[0]

    @property
    def is_guarded(self) -> bool:
        return Within.GUARD in self.within

    @property
    def runs_on_import(self) -> bool:
        """Whether importing the module is sure to run this import too."""
        return not self.within


# Each pattern starts with a literal word, which the regex engine can search for quickly.
_IMPORT = re.compile(r"import(?<!\wimport)\b[ \t\f]*(\([^()]*|[\w.,* \t\f]+)")
_BEFORE_IMPORT = re.compile(r"(?:^|[:;])\s*(?P<lazy>lazy\s+)?(?:from\b(?P<origin>[\w.\s]+))?$")
_NAME = re.compile(r"([\w.]+|\*)(?:\s+as\s+\w+)?")
_SPACED_DOT = re.compile(r"(?<=\w) *\. *")
_HEADER = re.compile(
    r"\n[ \t\f]*+(?:async[ \t]+)?"
    r"(def|class|if|elif|else|try|except|finally|with|for|while|match|case)\b"
)
_TYPE_CHECKING = re.compile(r"[\s(]*(?:\w+\.)*TYPE_CHECKING[\s)]*:")
# The string "__main__" is gone by the time that this is matched.
_MAIN = re.compile(r"[\s(]*(?:__name__\s*==|==\s*__name__)[\s)]*:")
_DEFINITION = re.compile(r"\n(?:def |class |@)")
_LONGEST_PREFIX = 1000


def read_imports(
    source: str, module: Module, wanted: Callable[[Import], bool] | None = None
) -> list[Import]:
    """Return a module's imports, in the order in which they are written.

    With `wanted`, return only the imports that it accepts. It must judge by the names alone and
    not by `within`, because it is first used to pass quickly over a module that has none of them.
    """
    source = "\n" + _up_to_last_import(source).replace("\\\n", " ")
    if wanted and not any(map(wanted, _candidates(source, module))):
        return []
    code = without_text(source)
    blocks = _Blocks(code)
    imports: list[Import] = []
    for position, names in _statements(code, module):
        if around := blocks.around(position):
            imports.extend(each._replace(within=each.within | around) for each in names)
        else:
            imports.extend(names)
    return list(filter(wanted, imports))


def absolute_name(name: str, importer: Module) -> str:
    """Return the absolute name of a module that may be named with leading dots."""
    rest = name.lstrip(".")
    dots = len(name) - len(rest)
    if not dots:
        return name
    parts = importer.name.split(".")
    package = parts if importer.is_package else parts[:-1]
    base = package[: max(0, len(package) - dots + 1)]
    return ".".join(filter(None, [*base, rest]))


def _candidates(source: str, module: Module) -> Iterator[Import]:
    """Yield the imports without telling code from strings, which is faster and finds more."""
    for _, names in _statements(re.sub(r"#.*", "", source), module):
        yield from names


def _up_to_last_import(source: str) -> str:
    """Save time by dropping the definitions that follow the last import."""
    if rest := _DEFINITION.search(source, max(0, source.rfind("import"))):
        # The cut may fall inside a long string. One of these quotes then ends it.
        return source[: rest.start()] + "\n\"\"\"'''"
    return source


def _statements(code: str, module: Module) -> Iterator[tuple[int, Sequence[Import]]]:
    """Yield the position of each `import` keyword, with the names that it imports."""
    for statement in _IMPORT.finditer(code):
        position = statement.start()
        line_so_far = code[max(0, position - _LONGEST_PREFIX) : position].rpartition("\n")[2]
        names: Sequence[Import] = _as_written(line_so_far, statement[1])
        if names and names[0].module.startswith("."):
            names = [each._replace(module=absolute_name(each.module, module)) for each in names]
        if names:
            yield position, names


@lru_cache(maxsize=8192)  # the modules of a package repeat each other's imports
def _as_written(before_keyword: str, after_keyword: str) -> tuple[Import, ...]:
    """Parse the text on both sides of `import`. A relative module keeps its leading dots."""
    if not (before := _BEFORE_IMPORT.search(before_keyword)):
        return ()
    within = Within.LAZY if before["lazy"] else _TOP_LEVEL
    names = _NAME.findall(_SPACED_DOT.sub(".", after_keyword))
    if origin := before["origin"]:
        return tuple(Import("".join(origin.split()), name, within) for name in names)
    return tuple(Import(name, within=within) for name in names)


class _OpenBlock(NamedTuple):
    indent: int
    line_start: int
    within: Within


class _Blocks:
    """Follows the indentation of code that has no strings or comments, from the top down."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._open: list[_OpenBlock] = []
        self._position = 0
        self._open_brackets = 0

    def around(self, position: int) -> Within:
        """Return the blocks around a statement. Each call must be for a later position."""
        line_start = self._code.rfind("\n", 0, position) + 1
        if self._code.startswith(("import", "from"), line_start):
            self._open.clear()
            self._position, self._open_brackets = position, 0
            return _TOP_LEVEL
        for header in _HEADER.finditer(self._code, self._position, position):
            self._advance(header.start())
            if not self._open_brackets:  # or it is the `if` or `for` of a long expression
                self._enter(header)
        self._advance(position)
        # In `try: import a`, the header and the statement share a line.
        if not (self._open and self._open[-1].line_start == line_start):
            self._leave_blocks(self._indent(line_start))
        return self._innermost

    @property
    def _innermost(self) -> Within:
        return self._open[-1].within if self._open else _TOP_LEVEL

    def _advance(self, position: int) -> None:
        passed = self._code[self._position : position]
        opened, closed = (sum(map(passed.count, brackets)) for brackets in ("([{", ")]}"))
        self._open_brackets = max(0, self._open_brackets + opened - closed)
        self._position = position

    def _indent(self, line_start: int) -> int:
        start = self._code[line_start : line_start + _LONGEST_PREFIX]
        return len(start) - len(start.lstrip(" \t"))

    def _leave_blocks(self, indent: int) -> None:
        while self._open and self._open[-1].indent >= indent:
            self._open.pop()

    def _enter(self, header: re.Match[str]) -> None:
        line_start = header.start() + 1
        indent = self._indent(line_start)
        self._leave_blocks(indent)
        self._open.append(_OpenBlock(indent, line_start, self._innermost | self._kind(header)))

    def _kind(self, header: re.Match[str]) -> Within:
        keyword = header[1]
        if keyword == "def":
            return Within.FUNCTION
        if keyword in ("class", "for", "while"):
            return _TOP_LEVEL
        if keyword in ("if", "elif") and _TYPE_CHECKING.match(self._code, header.end()):
            return Within.GUARD | Within.TYPE_CHECKING
        if keyword in ("if", "elif") and _MAIN.match(self._code, header.end()):
            return Within.GUARD | Within.MAIN
        return Within.GUARD


def imports_run_by(name: str, imports_of: Callable[[str], list[Import]]) -> dict[Import, str]:
    """Map each import that importing a module is sure to run, to a module that has it."""
    found: dict[Import, str] = {}
    seen, pending = set[str](), [name]
    while pending:
        path = pending.pop()
        for module in sorted({*parents(path), path} - seen):
            seen.add(module)
            for each in imports_of(module):
                if each.runs_on_import:
                    found.setdefault(each, module)
                    pending.append(each.path)
    return found
