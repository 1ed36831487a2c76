"""Which functions count as changed."""

import pytest

from support.wheels import make_wheel
from tftool.config import ModulesConfig
from tftool.smoke.replay.changes import find_changes
from tftool.wheels.archive.wheel import open_wheel

CODE = "LIMIT = 1\ndef f(x):\n    return x + 1\ndef g(x):\n    return x > LIMIT\n"


@pytest.fixture
def changes(tmp_path):
    def find(old, new):
        files = [{"demo/__init__.py": c} if isinstance(c, str) else c for c in (old, new)]
        paths = [make_wheel(tmp_path, each, version=f"1.{n}") for n, each in enumerate(files)]
        return find_changes(*map(open_wheel, paths), ModulesConfig())

    return find


def names(changes):
    return [each.name for each in changes.functions]


@pytest.mark.parametrize(
    "new",
    [
        CODE.replace("x + 1", "(x +\n 1)  # one more"),
        CODE.replace("def f(x):", 'def f(x: int) -> int:\n    """One more."""'),
        CODE.replace("LIMIT = 1", "from typing import Final\nLIMIT: Final = 1"),
        CODE.replace("\n", "\r\n"),
        CODE.replace("    ", "\t"),
        f"__version__ = '1.1'\n{CODE}",
    ],
)
def test_layout_docstrings_annotations_and_the_version_are_no_change(changes, new):
    assert not changes(CODE, new)


def test_a_changed_function_has_its_lines_and_the_constants_of_both_releases(changes):
    found = changes(CODE, CODE.replace("x + 1", "x + 22"))
    assert [(each.name, each.lines) for each in found.functions] == [("demo.f", {3})]
    assert set(found.constants) == {1, 22}


def test_a_statement_that_moves_out_of_a_block_is_a_change(changes):
    old = "def f(x):\n    if x:\n        x += 1\n        x *= 2\n    return x\n"
    assert names(changes(old, old.replace("        x *= 2", "    x *= 2"))) == ["demo.f"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("g(a, (b, c))", "g((a, b), c)"), ("x[a:]", "x[:a]"), ("[[a], b]", "[[a, b]]")],
)
def test_the_same_names_in_another_shape_are_a_change(changes, old, new):
    assert names(changes(f"def f(): return {old}", f"def f(): return {new}")) == ["demo.f"]


def test_a_changed_constant_changes_its_users_in_other_modules_too(changes):
    user = {"demo/b.py": "import demo\ndef h(): return demo.LIMIT\ndef i(): return 1\n"}
    old, new = ({"demo/__init__.py": c, **user} for c in (CODE, CODE.replace("T = 1", "T = 2")))
    assert names(changes(old, new)) == ["demo.g", "demo.b.h"]


def test_a_function_that_only_moved_is_no_changed_function(changes):
    assert not names(changes({"demo/a.py": CODE}, {"demo/b.py": CODE}))


@pytest.mark.parametrize("file", ["demo/table.json", "demo/_fast.abi3.so"])
def test_data_and_compiled_code_are_changes(changes, file):
    old, new = ({"demo/__init__.py": CODE, file: content} for content in "12")
    assert changes(old, new).has_more


def test_shipped_tests_are_no_change(changes):
    files = ({"demo/__init__.py": CODE, "demo/tests/a.py": f"def f(): return {n}"} for n in "12")
    assert not changes(*files)
