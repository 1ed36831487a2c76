import ast
import sysconfig
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tftool.wheels.compare.api.skeleton import parse_skeleton

PIECES = [
    'def f(a, b=")"):\n    return """\ndef hidden(): ...\n"""\n',
    "async def g(\n    a,  # (\n):\n    x = [\n1]\n# comment\n    return x\n",
    "class A:\n\tdef m(self): return 1\n\tdef n(self):\n\t\tpass\n\tx = 1\n",
    "text = '''\ndef fake():\n    pass\n'''\n",
    "if x:\n    def h():\n        y = 'it\\'s' \\\n  + 'b'\nelse:\n    h = 1\n",
    "deep = " + "[" * 20 + "]" * 20 + "\n",
    "\n\f\n",
]


def without_bodies(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = []
    return ast.dump(tree)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_only_bodies_are_lost(source):
    assert without_bodies(parse_skeleton(source)) == without_bodies(ast.parse(source))


def test_it_agrees_with_the_parser_on_real_code():
    for path in sorted(Path(sysconfig.get_path("stdlib"), "email").glob("*.py")):
        source = path.read_text(encoding="utf-8")
        assert without_bodies(parse_skeleton(source)) == without_bodies(ast.parse(source))


def test_a_body_is_not_parsed():
    assert (
        parse_skeleton("def f():\n    this is no python at all\nx = 1").body[1].targets[0].id == "x"
    )
