"""Constants, tuples, hashes, imports by name, and what was deprecated."""

import pytest

from support.wheels import make_wheel
from tftool.config import Config
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.compare.run import compare
from tftool.wheels.targets import Release, parse_target

DATACLASS = "from dataclasses import dataclass\n@dataclass{}\nclass A: ..."
TUPLE = "from collections import namedtuple\nclass A(namedtuple('A', 'x')): ..."
NAMED = "from typing import NamedTuple\nclass A(NamedTuple):\n x: int\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("LIMIT = 1\nretries = 3", "", {"demo.LIMIT": "warn", "demo.retries": "warn"}),
        ("T = TypeVar('T')\nLOG = getLogger()\nPAIR = Tuple[int]\nTYPE_CHECKING = False", "", {}),
        (TUPLE, "class A: ...", {"demo.A": "fail"}),
        ("A = namedtuple('A', 'x')", "class A: ...", {"demo.A": "fail"}),
        (
            TUPLE,
            "class A:\n def __init__(s, x): ...\n def __getitem__(s, i): ...",
            {"demo.A": "warn"},
        ),
        (TUPLE, "from typing import NamedTuple\nclass A(NamedTuple):\n x: int", {}),
        (TUPLE, TUPLE.replace("'x'", "''"), {"demo.A": "fail"}),
        ("A = namedtuple('A', 'x, y')", "A = namedtuple('A', ['y', 'x'])", {"demo.A": "fail"}),
        ("A = namedtuple('A', 'x')", "A = NamedTuple('A', [('x', int)])", {}),
        (
            "class A: ...\nclass B(A): ...",
            "class A:\n def __eq__(s, o): ...\nclass B(A): ...",
            {"demo.A": "fail"},
        ),
        ("class A: ...", "class A:\n __hash__ = None", {"demo.A": "fail"}),
        ("class A: ...", "class A:\n def __eq__(s, o): ...\n def __hash__(s): ...", {}),
        (DATACLASS.format("(frozen=True)"), DATACLASS.format(""), {"demo.A": "fail"}),
        ("class A: ...", DATACLASS.format("(eq=False)"), {}),
        ("class A:\n import os", "class A: ...", {}),
    ],
)
def test_constants_tuples_and_hashes(changes, old, new, expected):
    assert {subject: text[:4] for subject, text in changes(old, new).items()} == expected


@pytest.mark.parametrize(
    ("old", "new", "warns"),
    [
        (NAMED, NAMED + " y: int = 0", True),
        ("A = namedtuple('A', 'x')", "A = namedtuple('A', 'x y', defaults=[0])", True),
        (TUPLE, NAMED + " y: int = 0", True),
        (NAMED, NAMED + " @property\n def y(self): ...", False),
        (DATACLASS.format(""), DATACLASS.format("").replace("...", "y: int = 0"), False),
    ],
)
def test_a_named_tuple_that_gains_a_field(changes, old, new, warns):
    found = changes(old, new)
    assert list(found) == (["demo.A"] if warns else [])
    assert all(text.startswith("warn") and "2 fields, and had 1" in text for text in found.values())


def test_a_constant_that_only_its_deep_module_used_is_just_listed(changes):
    old, new = {"demo/m.py": "WORD = 'a'\nprint(WORD)"}, {"demo/m.py": ""}
    assert changes(old, new) == {}
    assert "demo.m.WORD" in changes(old, new, passes=True)


@pytest.mark.parametrize(
    "call",
    [
        "import_module(f'._t{n}', __name__)",
        "import_module('._t%d' % n, package=__package__)",
        "importlib.import_module('{}._t{}'.format(__name__, n))",
        "name = 'demo._t' + n; __import__(name)",
    ],
)
@pytest.mark.parametrize(("left", "status"), [({}, "fail"), ({"demo/_t2.py": ""}, "warn")])
def test_modules_that_are_loaded_by_a_computed_name(changes, call, left, status):
    loader = {"demo/__init__.py": f"def load(n): {call}"}
    found = changes(loader | {"demo/_t1.py": "", "demo/_t2.py": ""}, loader | left)
    assert {subject: text[:4] for subject, text in found.items()} == {"demo._t*": status}


def test_a_lost_name_that_a_function_still_imports(changes):
    user = {"demo/_user.py": "def run():\n    from ._errors import Kept, Lost\n"}
    old, new = (user | {"demo/_errors.py": code} for code in ("Kept = Lost = 1", "Kept = 1"))
    assert changes(old, new) == {
        "demo._errors.Lost": "fail The name is gone, and is still imported by demo._user."
    }


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("@deprecated('x')\ndef f(): ...", "", True),
        ("def f():\n '''Does.\n\n .. deprecated:: 1\n '''", "", True),
        ("def f():\n warnings.warn('x', FutureWarning)", "", True),
        ("class f:\n def __init__(s):\n  warn('x', DeprecationWarning)", "", True),
        ("def f(a):\n if a:\n  warn('x', DeprecationWarning)", "", False),
        ("@deprecated_args('a')\ndef f(a): ...", "", False),
        ("def f(a):\n '''Does.\n\n a:\n   .. deprecated:: 1\n '''", "", False),
        ("def f(a, b):\n if b:\n  warn('x', DeprecationWarning)", "def f(a): ...", True),
        ("def f(a, b):\n if a:\n  warn('x', DeprecationWarning)", "def f(a): ...", False),
    ],
)
def test_what_counts_as_deprecated(tmp_path, old, new, expected):
    wheels = [make_wheel(tmp_path, {"demo.py": c}, version=v) for c, v in ((old, "1"), (new, "2"))]
    releases = [Release(parse_target(str(path)), [open_wheel(path)]) for path in wheels]
    [broken] = compare(*releases, Config()).breaks.values()
    assert broken.api.is_deprecated is expected


def test_a_module_that_an_entry_point_names_is_no_test(changes):
    command = {"demo/test.py": "import unittest\nclass Loader(unittest.TestLoader): ..."}
    found = changes(command, "", was={"entry_points": "[commands]\ntest = demo.test:Loader"})
    assert found["demo.test"] == "fail The module was removed."
