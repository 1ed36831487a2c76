"""The reader of imports, held to Python's own parser."""

import ast
import re
import sysconfig
from pathlib import Path
from textwrap import dedent, indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.wheels.archive.modules import module_at
from tftool.wheels.source.imports import Import, Within, read_imports

MODULE = module_at("demo/sub/here.py")
GUARD, FUNCTION = Within.GUARD, Within.FUNCTION


def by_ast(node, within=None):
    within = within or Within(0)
    if isinstance(node, ast.Import):
        yield from (Import(alias.name, "", within) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = ["demo", "sub"][: max(0, 3 - node.level)] if node.level else []
        module = ".".join([*base, *filter(None, [node.module])])
        yield from (Import(module, alias.name, within) for alias in node.names)
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        within |= FUNCTION
    elif isinstance(node, ast.If | ast.Try | ast.TryStar | ast.With | ast.AsyncWith | ast.Match):
        within |= GUARD
    for child in ast.iter_child_nodes(node):
        inside = within
        if isinstance(node, ast.If) and child in node.body:
            test = ast.unparse(node.test)
            if re.fullmatch(r"(\w+\.)*TYPE_CHECKING", test):
                inside |= Within.TYPE_CHECKING
            if test == "__name__ == '__main__'":
                inside |= Within.MAIN
        elif isinstance(node, ast.For | ast.While) and child in node.orelse:
            inside |= GUARD
        yield from by_ast(child, inside)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import a, b.c as d", [("a", ""), ("b.c", "")]),
        ("from . import a", [("demo.sub", "a")]),
        ("from ..a import (b as c,  # d, e\n  f)", [("demo.a", "b"), ("demo.a", "f")]),
        ("from .import*", [("demo.sub", "*")]),
        ("x = 1; import a", [("a", "")]),
        ("from a \\\n import b, \\\n c", [("a", "b"), ("a", "c")]),
        ("'''\nimport a\n'''\n# import b\nimportant = reimport", []),
        ("import a\ndef broken(", [("a", "")]),
    ],
)
def test_names(source, expected):
    assert [each[:2] for each in read_imports(source, MODULE)] == expected


def test_where_an_import_lies():
    source = """
    import top
    try: import tried
    except ImportError: pass
    if TYPE_CHECKING:
        import typed
    else:
        import untyped
    class A:
        def f(
    self,
    ):
            x = [a
    for a in b
    if c]
            import late
    if __name__ == "__main__":
        import main
    """
    assert {each.module: each.within for each in read_imports(dedent(source), MODULE)} == {
        "top": Within(0),
        "tried": GUARD,
        "typed": GUARD | Within.TYPE_CHECKING,
        "untyped": GUARD,
        "late": FUNCTION,
        "main": GUARD | Within.MAIN,
    }


STATEMENTS = st.sampled_from(
    [
        "import a",
        "import a .b as c, d",
        "from . import (\ne,  # import no\n f as g)",
        "from ..h import *",
        "x = 1; import i",
        "x = (1\nif y\nelse 2)",
        "x = '''\nimport no\ndef f():\n'''",
        "x = '# ('  # import (no",
        "if y: import j",
        "match = 1",
        "yield from k",
    ]
)
HEADERS = st.sampled_from(
    [
        "def f(\na,\n):\n{}",
        "async def f():\n{}",
        "class A:\n{}",
        "for a in b:\n{}",
        "with a:\n{}",
        "if TYPE_CHECKING:\n{}",
        "if __name__ == '__main__':\n{}",
        "if a:\n  pass\nelse:\n{}",
        "try:\n{}\nfinally:\n  pass",
    ]
)


def blocks(inner):
    body = st.lists(inner, min_size=1, max_size=3).map("\n".join)
    return st.builds(lambda header, text: header.format(indent(text, "    ")), HEADERS, body)


@given(st.lists(st.recursive(STATEMENTS, blocks, max_leaves=8), max_size=4).map("\n".join))
def test_it_agrees_with_ast_on_generated_code(source):
    expected = list(by_ast(ast.parse(source)))
    assert read_imports(source, MODULE) == expected
    for wanted in {each.path for each in expected}:
        found = read_imports(source, MODULE, lambda each, path=wanted: each.path == path)
        assert found == [each for each in expected if each.path == wanted]


def test_it_agrees_with_ast_on_the_standard_library():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-i]*.py"))
    assert len(files) > 30
    for file in files:
        source = file.read_text(encoding="utf-8")
        assert read_imports(source, MODULE) == list(by_ast(ast.parse(source))), file.name
