"""Which functions differ between two wheels, apart from layout, docstrings and annotations."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from itertools import starmap

from tftool.config import ModulesConfig
from tftool.wheels.archive.modules import Module
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import Function, parse_module, read_source

LINES_IN_A_FILE = 10_000_000
"""A line is known by one number: its file's number times this, plus its own."""

_Block = ast.stmt | ast.ExceptHandler | ast.match_case
_IGNORED_FIELDS = ("annotation", "returns", "type_params", "type_comment", "kind", "simple")
_NO_BEHAVIOUR = re.compile(r".*\.(pyi|pyc|md|rst|h|hpp|c|cpp|pyx|pxd|typed)|.*\.dist-info/.*")
_PRIVATE, _DEEPEST_CALL = re.compile(r"(^|\.)_[^_][^.]*$"), 2
_ABOUT_THE_RELEASE = re.compile(r"(?i)_*(version\w*|commit_id|all|author\w*|copyright|date)_*")


@dataclass(frozen=True)
class ChangedFunction:
    """A function of the new wheel that has changed, is new, or uses a constant that has changed."""

    name: str
    path: str
    span: tuple[int, int]
    lines: frozenset[int]
    """The changed lines, by their numbers in the file."""
    before: tuple[str, tuple[int, int]] | None
    """Its path and its span in the previous wheel. A new function has none."""


@dataclass
class Changes:
    """All that may make the new wheel behave differently."""

    functions: list[ChangedFunction] = field(default_factory=list)
    constants: list[object] = field(default_factory=list)
    """The strings and numbers in the changed statements of both releases."""
    nearby_constants: list[object] = field(default_factory=list)
    """Those in the rest of the changed functions."""
    ways_in: list[tuple[str, str]] = field(default_factory=list)
    """The module and the name of each function that may be public, and leads to a change."""
    has_more: bool = False
    """Whether compiled code, a data file, or code outside functions has changed."""

    has_compiled: bool = False
    """Whether an extension module has."""
    data_files: list[str] = field(default_factory=list)
    """The changed files that are no Python source."""

    def __bool__(self) -> bool:
        return bool(self.functions) or self.has_more

    @cached_property
    def words(self) -> set[str]:
        """The public names of the changed functions, and of their classes and modules."""
        parts = {part for each in self.functions for part in each.name.split(".")[1:]}
        return {each for each in parts if not each.startswith("_")}

    @cached_property
    def offsets(self) -> dict[str, int]:
        """What to add to the line numbers of each file."""
        paths = sorted({each.path for each in self.functions})
        return {path: number * LINES_IN_A_FILE for number, path in enumerate(paths)}

    @cached_property
    def function_at(self) -> dict[int, ChangedFunction]:
        """The function of each changed line."""
        return {self.offsets[f.path] + line: f for f in self.functions for line in f.lines}


class _Code:
    """One module, divided into its functions and its other statements."""

    def __init__(self, wheel: Wheel, module: Module | None) -> None:
        is_source = module is not None and not module.is_extension
        text = read_source(wheel, module.path) if module and is_source else ""
        tree = parse_module(text)
        self.module, self.is_readable, self._lines = module, tree is not None, text.split("\n")
        self.functions: dict[str, Function] = {}
        self.others: list[_Block] = []
        self._divide(tree.body if tree else [], "")

    def _divide(self, statements: Iterable[_Block], prefix: str) -> None:
        for node in filter(_does_something, statements):
            if isinstance(node, Function):
                name = prefix + node.name
                while name in self.functions:  # a property's setter, or another platform's
                    name += "'"
                if not any("overload" in ast.dump(each) for each in node.decorator_list):
                    self.functions[name] = node
            else:
                self.others.append(node)
                inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
                self._divide(_blocks_in(node), inner)

    def text_of(self, function: Function) -> list[str]:
        first, last = _span(function)
        return self._lines[first - 1 : last]


def find_changes(old: Wheel, new: Wheel, config: ModulesConfig) -> Changes:
    """Compare the code of two wheels. Tests and examples are left out."""
    roles, changes = roles_of_wheel(new, config), Changes()
    edited = [
        m for m in new.modules_unlike_those_of(old) if not roles.of_module(m.name).is_left_out
    ]
    pairs = [(_Code(old, old.modules.get(each.name)), _Code(new, each)) for each in edited]
    gone = [_Code(old, each) for name, each in old.modules.items() if name not in new.modules]
    # A function may have moved to another module.
    anywhere = {name: was for was in (*gone, *(p[0] for p in pairs)) for name in was.functions}
    names = {name for was, now in pairs for name in _changed_names(was, now, changes)}
    if names and not new.is_large:
        uses = re.compile(rf"\b({'|'.join(map(re.escape, sorted(names)))})\b")
        others = (m for m in new.modules.values() if m not in edited and not m.is_extension)
        for module in (each for each in others if uses.search(read_source(new, each.path))):
            if not roles.of_module(module.name).is_left_out:
                pairs.append((code := _Code(new, module), code))
    for was, now in pairs:
        for name in now.functions:
            origin = was if name in was.functions else anywhere.get(name)
            _compare_function(name, origin, now, names, changes)
    own = (m for m in new.modules.values() if not roles.of_module(m.name).is_left_out)
    read = {now.module: now for _, now in pairs}
    changes.ways_in = _ways_in(changes.functions, new, edited if new.is_large else [*own], read)

    def has_changed(path: str) -> bool:
        before = old.installed_paths.get(path)
        return not before or before.CRC != new.installed_paths[path].CRC

    files = (p for p in new.installed_paths if not p.endswith(".py") and not _NO_BEHAVIOUR.match(p))
    changes.has_compiled = any(m.is_extension and has_changed(m.path) for m in new.modules.values())
    changes.data_files = [p for p in files if has_changed(p) and not roles.of_file(p).is_left_out]
    changes.has_more |= bool(changes.data_files)
    changes.has_more |= bool(old.installed_paths.keys() - new.installed_paths.keys() - _info(old))
    return changes


def _info(wheel: Wheel) -> set[str]:
    return set(filter(_NO_BEHAVIOUR.fullmatch, wheel.installed_paths))


def _changed_names(was: _Code, now: _Code, changes: Changes) -> set[str]:
    """Note what changed outside functions, and return the names that have another value."""
    before, after = ({_fingerprint(each): each for each in code.others} for code in (was, now))
    edited = [node for key, node in (before | after).items() if (key in before) != (key in after)]
    edited = [n for n in edited if not all(map(_ABOUT_THE_RELEASE.fullmatch, _stored(n) or [""]))]
    changes.constants += [value for node in edited for value in _constants(_header(node))]
    lost_functions = was.functions.keys() - now.functions.keys()
    changes.has_more |= bool(edited or lost_functions) or not (was.is_readable and now.is_readable)
    known = {name for node in was.others for name in _stored(node)}
    names = {name for node in edited for name in _stored(node)} & known
    for node in now.others if names else ():  # one constant is often made from another
        if _mentions(node, names):
            names.update(_stored(node))
    return names


def _compare_function(
    name: str, was: _Code | None, now: _Code, constants: set[str], changes: Changes
) -> None:
    function = now.functions[name]
    is_same = was is not None and was.text_of(was.functions[name]) == now.text_of(function)
    if is_same and not constants:
        return
    placed = list(_statements(function))
    after = [node for node, _ in placed]
    edited = [node for node in after if _mentions(node, constants)]
    if not is_same:
        before = list(_statements(was.functions[name])) if was else []
        texts = [list(starmap(_fingerprint, each)) for each in (before, placed)]
        matcher = SequenceMatcher(a=texts[0], b=texts[1], autojunk=False)
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                # Where statements were only removed, those around the gap stand for them.
                edited += after[new_start:new_end] or after[max(new_start - 1, 0) : new_start + 1]
                changes.constants += [
                    v for node, _ in before[start:end] for v in _constants(_header(node))
                ]
    if not (edited and now.module):
        return
    changes.constants += [value for node in edited for value in _constants(_header(node))]
    changes.nearby_constants += [value for node in after for value in _constants(_header(node))]
    # Where users choose the names, as of fields, one of the code's own may be in the way.
    changes.nearby_constants += [
        each.attr for node in edited for each in _header(node) if isinstance(each, ast.Attribute)
    ]
    # A call does not run the `def` line, so the first statement stands for that.
    running = [after[:2][-1] if node is function else node for node in edited]
    changes.functions.append(
        ChangedFunction(
            name=f"{now.module.name}.{name}".rstrip("'"),
            path=now.module.path,
            span=_span(function),
            lines=frozenset(line for node in running for line in _lines_of(node)),
            before=(was.module.path, _span(was.functions[name])) if was and was.module else None,
        )
    )


def _ways_in(
    changed: Sequence[ChangedFunction],
    wheel: Wheel,
    searched: Sequence[Module],
    read: dict[Module | None, _Code],
) -> list[tuple[str, str]]:
    """Return the changed functions, and then those that call the private ones among them."""
    modules = {each.path: each for each in wheel.modules.values()}
    found = [(m := modules[f.path], f.name.removeprefix(f"{m.name}.")) for f in changed]
    is_new = {place for place, each in zip(found, changed, strict=True) if not each.before}
    for _ in range(_DEEPEST_CALL):
        methods = {(m, name.rpartition(".")[2]) for m, name in found if _PRIVATE.search(name)}
        # Any module may call a function of a private module.
        shared = {name for m, name in found if "._" in m.name and "." not in name}
        for module in (each for each in searched if not each.is_extension):
            callees = shared | {name for home, name in methods if home is module}
            if callees and _uses_any(read_source(wheel, module.path), callees):
                code = read[module] = read.get(module) or _Code(wheel, module)
                texts = ((name, "\n".join(code.text_of(f))) for name, f in code.functions.items())
                found += [(module, n.rstrip("'")) for n, text in texts if _uses_any(text, callees)]
        found = list(dict.fromkeys(found))
    return [(m.name, n) for m, n in found if (m, n) not in is_new and not _PRIVATE.search(n)]


def _uses_any(text: str, names: set[str]) -> bool:
    return not names.isdisjoint(re.findall(r"\w+", text))


def _span(function: Function) -> tuple[int, int]:
    first = min(each.lineno for each in (function, *function.decorator_list))
    return first, function.end_lineno or first


def _does_something(node: _Block) -> bool:
    """Return False for a docstring, and for what only type checkers read."""
    match node:
        case ast.Expr(ast.Constant()) | ast.ImportFrom("typing" | "__future__") | ast.Pass():
            return False
        case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"), orelse=[]):
            return False
    return True


def _blocks_in(node: ast.AST) -> list[_Block]:
    return [each for each in ast.iter_child_nodes(node) if isinstance(each, _Block)]


def _statements(node: _Block, place: str = "") -> Iterator[tuple[_Block, str]]:
    """Yield each statement with the blocks that it lies in, such as `/body/orelse`."""
    yield node, place
    for name, value in ast.iter_fields(node):
        for each in value if isinstance(value, list) else ():
            if isinstance(each, _Block) and _does_something(each):
                yield from _statements(each, f"{place}/{name}")


def _header(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a statement's nodes, without the statements inside it and without annotations."""
    yield node
    for name, value in ast.iter_fields(node):
        for each in value if isinstance(value, list) else [value]:
            if isinstance(each, ast.AST) and name not in _IGNORED_FIELDS:
                yield from () if isinstance(each, _Block) else _header(each)


def _fingerprint(statement: _Block, place: str = "") -> str:
    """Statements that do the same in the same place have the same one."""

    def describe(node: object) -> object:
        if isinstance(node, list):
            return [describe(each) for each in node if not isinstance(each, _Block)]
        if isinstance(node, ast.AnnAssign) and node.value:
            return describe(ast.Assign([node.target], node.value))
        if not isinstance(node, ast.AST):
            return node
        fields = (value for name, value in ast.iter_fields(node) if name not in _IGNORED_FIELDS)
        return type(node).__name__, *map(describe, fields)

    return repr((place, describe(statement)))


def _lines_of(statement: _Block) -> set[int]:
    return {each.lineno for each in _header(statement) if hasattr(each, "lineno")}


def _constants(nodes: Iterable[ast.AST]) -> list[object]:
    values = (each.value for each in nodes if isinstance(each, ast.Constant))
    return [each for each in values if type(each) in (str, bytes, int, float)]


def _stored(statement: _Block) -> list[str]:
    names = (each for each in _header(statement) if isinstance(each, ast.Name))
    return [each.id for each in names if isinstance(each.ctx, ast.Store)]


def _mentions(statement: _Block, names: set[str]) -> bool:
    nodes = _header(statement) if names else ()
    return any(getattr(each, "id", getattr(each, "attr", "")) in names for each in nodes)
