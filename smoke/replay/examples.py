"""The examples in a release's README, docs and docstrings."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence

from tftool.smoke.replay.cases import CaseStep, ReplayCase
from tftool.smoke.testing.tree import SourceTree
from tftool.wheels.archive.modules import Module
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.source.text import MAX_SOURCE_SIZE, parse_module, read_source

_MOST_FILES, _MOST_STATEMENTS = 200, 150
_DOCUMENT = re.compile(r"(?i)(readme[^/]*|(docs?|documentation)/.*)\.(md|rst|txt)|readme")
# These show what earlier releases did.
_HISTORY = re.compile(r"(?i)change|history|news|release|migrat|upgrad|whats")
_PROMPTED = re.compile(r"(?m)^[ \t]*>>> (.*\n(?:[ \t]*\.\.\.(?: .*)?\n)*)")
_FENCED = re.compile(r"(?im)^[ \t]*```+ ?(?:py|python3?)\b.*\n((?:(?![ \t]*```).*\n)*)")
_INDENTED = re.compile(
    r"(?m)^( *)(?:\.\. (?:code-block|code|sourcecode|testcode)::.*|(?!\.\. )\S.*::)\n"
    r"(?: +:.*\n)*((?:\n|\1 +.*\n)*)"
)


def find_examples(
    wheel: Wheel, tree: SourceTree | None, modules: Sequence[Module], package: str
) -> list[ReplayCase]:
    """Return a case for each file with examples. The subject of each step is `FILE:LINE`."""
    files = filter(_DOCUMENT.fullmatch, tree.files if tree else ())
    texts = {
        file: tree.read(file)
        for file in sorted(files, key=lambda file: file.count("/"))
        if tree and not _HISTORY.search(file) and _is_readable(tree, file)
    }
    texts = texts or {"README": wheel.metadata.get("description", "")}
    cases = [_case(file, statements_in(text), f"import {package}") for file, text in texts.items()]
    for module in modules:
        if ">>> " in (source := "" if module.is_extension else read_source(wheel, module.path)):
            start = f"import {package}; from {module.name} import *"
            cases.append(_case(module.path, statements_in(source), start))
    return [each for each in cases if len(each.steps) > 1][:_MOST_FILES]


def statements_in(text: str) -> list[tuple[int, str]]:
    """Return each statement of the examples in Markdown, reStructuredText or a docstring."""
    return sorted(set(_statements(text.replace("\r\n", "\n") + "\n")))[:_MOST_STATEMENTS]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    for pattern in (_PROMPTED, _FENCED, _INDENTED):
        line, position = 0, 0
        for found in pattern.finditer(text):
            start = found.start(pattern.groups)
            line, position = line + text.count("\n", position, start), start
            code = found[pattern.groups]
            code = re.sub(r"(?m)^[ \t]*\.\.\. ?", "", code) if pattern is _PROMPTED else code
            block = parse_module(textwrap.dedent(code))
            yield from ((line + n.lineno, ast.unparse(n)) for n in (block.body if block else ()))


def _is_readable(tree: SourceTree, file: str) -> bool:
    path = tree.root / file
    return path.is_file() and path.stat().st_size < MAX_SOURCE_SIZE // 20


def _case(file: str, statements: list[tuple[int, str]], start: str) -> ReplayCase:
    steps = (CaseStep("", code, f"{file}:{line}") for line, code in statements)
    return ReplayCase((CaseStep("", start, f"{file}:1"), *steps), is_example=True)
