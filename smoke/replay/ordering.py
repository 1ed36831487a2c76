"""Which tests to record first, since the time seldom suffices for a whole suite."""

import ast
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import accumulate

from tftool.smoke.testing.suite import Suite
from tftool.wheels.source.text import Function, parse_module

_WORD = re.compile(r"\w+")
_TEST = re.compile(r"(?s)def (test\w*)(.*?)(?=def test|\Z)")
_MOST_CODE = 1_500_000


@dataclass(frozen=True)
class RecordingOrder:
    """Tests are known by their functions' names."""

    edited: frozenset[str]
    """Those that the other release's suite lacks, or has in another form."""
    ranks: dict[str, int]
    """The lowest come first."""
    left_out: dict[str, Collection[str]]
    """The files for which there will be no time, with their tests."""


def order_of(
    suite: Suite, other: Suite | None, words: Collection[str], *, half: int
) -> RecordingOrder:
    """Put the edited tests first, and then those that name changed code with one of the `words`.

    Two suites that run side by side mostly hold the same tests, so each begins with its own `half`.
    """
    words_in = {
        file: {name: set(_WORD.findall(text)) for name, text in tests_in(suite.code[file])}
        for file in suite.test_files
    }
    tests = {name: used for each in words_in.values() for name, used in each.items()}
    edited = {name for file in suite.test_files for name in _edited_in(file, suite, other)}
    # A word that most tests have, such as the name of the main class, says little.
    users = {word: sum(word in each for each in tests.values()) for word in words}
    rare = {word for word, count in users.items() if count <= max(20, len(tests) // 10)}

    def rank(name: str) -> int:
        if name in edited and other:
            return 0
        tier = 1 if tests[name] & rare else 3 if not tests[name].isdisjoint(words) else 5
        return tier + (zlib.crc32(name.encode()) + half) % 2

    ranks = {name: rank(name) for name in tests}
    # Rewriting and collecting a very large suite would take all the time.
    files = sorted(words_in, key=lambda file: min((ranks[t] for t in words_in[file]), default=3))
    sizes = accumulate(len(suite.code[file]) for file in files)
    late = (file for file, size in zip(files[1:], sizes, strict=False) if size > _MOST_CODE)
    return RecordingOrder(frozenset(edited & tests.keys()), ranks, {f: words_in[f] for f in late})


def tests_in(source: str) -> list[tuple[str, str]]:
    """Return the name of each test function, with its text up to the next one."""
    return _TEST.findall(source)


def _edited_in(file: str, suite: Suite, other: Suite | None) -> set[str]:
    """Return the names whose statements differ in the other suite, or use such a name."""
    now, was = suite.code[file], other.code.get(file, "") if other else ""
    if now == was:
        return set()
    parts, known = list(_parts(now)), set(_parts(was))
    edited = {name for name, text in parts if (name, text) not in known}
    for _ in range(2):  # a test may use a fixture that uses a constant
        edited |= {name for name, text in parts if not edited.isdisjoint(_WORD.findall(text))}
    return edited


def _parts(source: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each function and variable, also of those in classes."""
    tree, lines = parse_module(source), source.split("\n")
    pending: list[ast.stmt] = tree.body if tree else []
    for node in pending:
        if isinstance(node, ast.ClassDef):
            pending += node.body
            continue
        first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        text = "\n".join(lines[first - 1 : node.end_lineno])
        if isinstance(node, Function):
            yield node.name, text
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            yield "".join(_WORD.findall(text)[:1]), text
