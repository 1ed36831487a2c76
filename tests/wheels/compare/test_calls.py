"""Which changes to parameters and classes are breaks."""

import inspect
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.wheels.compare.api.signatures import compare_signatures, signature_of
from tftool.wheels.compare.api.skeleton import parse_skeleton


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a, b", "a", "fail Calls break: `b` was removed."),
        ("a, b", "a, c", "fail Calls break: `b` is now `c`"),
        ("a, name=0", "a, pad=0, name=0", "fail Calls break: `name` moved from position 2 to 3"),
        ("a=1", "a", "fail Calls break: `a` is now required."),
        ("a", "a, *, b", "fail Calls break: `b` is new and required"),
        ("a", "*, a", "fail Calls break: `a` is now keyword-only."),
        ("a", "a, /", "fail Calls break: `a` is now positional-only."),
        ("a, **kw", "a", "fail Calls break: `**kwargs` was removed."),
        ("*, a=1", "**kw", "warn Calls may break: `a` was removed."),
        ("*args, **kw", "a, b=1", "warn Calls may break"),
        ("a, /", "b, /", None),
        ("*, a, b", "*, b, a", None),
        ("a", "a=1, b=2, *args, c=3, **kw", None),
        ("a, _cache=0", "a", None),
    ],
)
def test_parameters(changes, old, new, expected):
    found = changes(f"def f({old}): ...", f"def f({new}): ...")
    assert found["demo.f"].startswith(expected) if expected else found == {}


def test_a_wrapped_function_is_compared_by_its_keywords(changes):
    source = "def _op({}): ...\nOp = export('Op')(to_raw_op(_op))\n__all__ = ['Op']"
    assert changes(source.format("a, name=0"), source.format("a, b=0, name=0")) == {}
    assert changes(source.format("a, b"), source.format("a"))["demo.Op"].startswith("warn")


def test_a_new_decorator_may_keep_old_calls_working(changes):
    assert changes("def f(a): ...", "@renamed('a', 'b')\ndef f(b): ...")["demo.f"].startswith(
        "warn"
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("class A:\n def m(self): ...", "class A: ...", {"demo.A.m": "fail"}),
        ("class A:\n def m(self): ...", "class _B:\n def m(self): ...\nclass A(_B): ...", {}),
        ("class _B:\n def m(self): ...\nclass A(_B): ...", "class A: ...", {"demo.A.m": "fail"}),
        (
            "class Base:\n def m(s): ...\nclass A(Base): ...",
            "class Base: ...\nclass A(Base): ...",
            {"demo.Base.m": "fail"},
        ),
        ("class A(dict):\n def get(self): ...", "class A(dict): ...", {}),
        ("class A(dict):\n def m(self): ...", "class A(dict): ...", {"demo.A.m": "fail"}),
        ("class A(x.B):\n def m(self): ...", "class A(x.B): ...", {"demo.A.m": "warn"}),
        (
            "class A:\n @property\n def p(self): ...",
            "class A:\n def __init__(self):\n  self.p = 1",
            {},
        ),
        (
            "class A:\n @property\n def p(self): ...",
            "class A:\n def p(self): ...",
            {"demo.A.p": "fail"},
        ),
        ("class A:\n def m(self, a): ...", "class A:\n @staticmethod\n def m(a): ...", {}),
        ("class A:\n def __len__(self): ...", "class A: ...", {"demo.A.__len__": "fail"}),
        ("class A: ...", "class A:\n def __init__(self, a): ...", {"demo.A": "fail"}),
        (
            "@dataclass\nclass A:\n a: int",
            "@dataclass\nclass A:\n a: int\n b: int",
            {"demo.A": "fail"},
        ),
        (
            "@dataclass\nclass A:\n a: int",
            "@dataclass\nclass A:\n a: int\n b: int = field(default=1)",
            {},
        ),
        (
            "from enum import Enum\nclass A(Enum):\n X = 1\n Y = 2",
            "from enum import Enum\nclass A(Enum):\n X = 1",
            {"demo.A.Y": "fail"},
        ),
        (
            "class A:\n @classmethod\n def m(cls): ...",
            "class A:\n def m(self): ...",
            {"demo.A.m": "fail"},
        ),
        (
            "class A:\n @property\n def p(s): ...\n @p.setter\n def p(s, v): ...",
            "class A:\n @property\n def p(s): ...",
            {"demo.A.p": "fail"},
        ),
        ("class E(ValueError): ...", "class E(Exception): ...", {"demo.E": "fail"}),
        ("class E(Exception): ...", "class E(ValueError): ...", {}),
        ("class A(dict): ...", "class A: ...", {"demo.A": "warn"}),
        ("class A:\n def __init__(self, x): ...", "@attrs.define\nclass A:\n _x: int", {}),
        ("async def f(): ...", "def f(): ...", {"demo.f": "warn"}),
        ("def f(): ...", "async def f(): ...", {"demo.f": "fail"}),
        ("def f(a): ...", "class f:\n def __init__(self, a): ...", {}),
        ("@click.command()\ndef f(a): ...", "@click.command()\ndef f(a, b): ...", {}),
    ],
)
def test_classes_and_kinds(changes, old, new, expected):
    assert {subject: text[:4] for subject, text in changes(old, new).items()} == expected


@st.composite
def parameter_lists(draw):
    names = draw(st.lists(st.sampled_from("abc"), unique=True))
    slash, star, optional = (draw(st.integers(0, len(names))) for _ in range(3))
    parts = [f"{name}=0" if index >= optional else name for index, name in enumerate(names)]
    slash = min(slash, star)
    rest = ["*", *parts[star:]] if parts[star:] else []
    return ", ".join([*parts[:slash], *(["/"] if slash else []), *parts[slash:star], *rest])


@given(parameter_lists(), parameter_lists())
def test_no_call_that_python_would_now_refuse_is_missed(old, new):
    def accepts(parameters, count, names):
        try:
            inspect.signature(eval(f"lambda {parameters}: 0")).bind(
                *[0] * count, **dict.fromkeys(names)
            )
        except TypeError:
            return False
        return True

    calls = [(n, names) for n in range(4) for k in range(4) for names in combinations("abc", k)]
    is_broken = any(accepts(old, *call) and not accepts(new, *call) for call in calls)
    was, now = (signature_of(parse_skeleton(f"def f({p}): ...").body[0], False) for p in (old, new))
    faults = list(compare_signatures(was, now))
    assert not is_broken or any(fault.is_certain for fault in faults)
    assert old != new or not faults


ABSTRACT = "\n  @abstractmethod\n  def {}(self): ..."


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("\n  def f(self): ...", {"demo.A.f": "warn"}),
        (ABSTRACT.format("g"), {"demo.A.f": "warn"}),
        ("\n  pass", {"demo.A": "fail"}),
    ],
)
def test_a_new_abstract_method(changes, before, expected):
    head = "from abc import ABC, abstractmethod\nclass A(ABC):"
    found = changes(head + before, head + before + ABSTRACT.format("f"))
    assert {subject: text[:4] for subject, text in found.items()} == expected


@pytest.mark.parametrize("name", ["f", "_f", "__len__", "__lt__"])
@pytest.mark.parametrize("bases", ["ABC", "metaclass=ABCMeta", "object"])
@pytest.mark.parametrize(
    "heir",
    [
        "class A(_Base): ...",
        "class A(_Base):\n  def {}(self): ...",
        "class A(_Base):\n  {} = None",
        "class A(_Base):\n  {}: int",
        "class A(dict, _Base): ...",
        "class _Mixin:\n  def {}(self): ...\nclass A(_Mixin, _Base): ...",
        "class _Mixin:\n  def {}(self): ...\nclass A(_Base, _Mixin): ...",
    ],
)
def test_an_heir_fails_where_python_refuses_it(changes, name, bases, heir):
    head = f"from abc import ABC, ABCMeta, abstractmethod\nclass _Base({bases}):\n  pass"
    new = f"{head}{ABSTRACT.format(name)}\n{heir.format(name)}"
    exec(new, real := {})
    found = changes(f"{head}\nclass A(_Base): ...", new)
    assert [text[:4] for text in found.values() if "__hash__" not in text] == (
        ["fail"] if inspect.isabstract(real["A"]) else []
    )


BASE = "\nclass _Base({}):" + ABSTRACT.format("f")
SIZED = "\nclass A({}):\n  def __len__(self): ..."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            BASE.format("ABC") + "\nclass A(_Base):\n  def f(self): ...",
            BASE.format("ABC") + "\nclass A(_Base): ...",
        ),
        (BASE.format("") + SIZED.format("_Base"), BASE.format("ABC") + SIZED.format("_Base")),
        (SIZED.format(""), BASE.format("Protocol") + SIZED.format("_Base")),
        (
            "\nclass _Base(ABC):\n  def f(self): ..." + SIZED.format("_Base"),
            BASE.format("ABC") + SIZED.format("_Base"),
        ),
        (SIZED.format(""), BASE.format("ABC") + "\n@dataclass" + SIZED.format("_Base")),
        (
            "\nclass A(Container):\n  def __iter__(self): ...\n  def __contains__(self, x): ...",
            "\nclass A(Container):\n  def __iter__(self): ...",
        ),
        (SIZED.format("Sized"), SIZED.format("Sequence")),
    ],
)
def test_other_ways_to_become_abstract(changes, old, new):
    head = "from abc import ABC\nfrom typing import Container, Protocol, Sequence, Sized"
    assert changes(head + old, head + new)["demo.A"].startswith("fail It can no longer be inst")


@pytest.mark.parametrize("kept", ["x", "getitem", "index", "add", "gt", "eq"])
@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("contains", "1 in a"),
        ("int", "int(a)"),
        ("fspath", "__import__('os').fspath(a)"),
        ("add", "a + 1"),
        ("rsub", "1 - a"),
        ("iadd", "a += 1"),
        ("lt", "a < A()"),
        ("hash", "hash(a)"),
        ("repr", "repr(a)"),
    ],
)
def test_a_lost_special_method_fails_where_python_raises(changes, name, use, kept):
    new = f"class A:\n  def __{kept}__(self, *args): return 1"
    found = changes(f"{new}\n  def __{name}__(self, *args): return 1", new)
    try:
        exec(f"{new}\na = A()\n{use}", {})
    except TypeError:
        assert found == {f"demo.A.__{name}__": "fail The method was removed."}
    else:
        assert not found


def test_dropping_six_makes_nothing_abstract(changes):
    heir = SIZED.format("_Base")
    old = "import six\n@six.add_metaclass(ABCMeta)" + BASE.format("") + heir
    assert not changes(old, "from abc import ABC" + BASE.format("ABC") + heir)


@pytest.mark.parametrize(("now", "status"), [("a, /", "warn"), ("b", "warn"), ("a, b", "fail")])
def test_a_stub_may_have_been_wrong_about_names(changes, now, status):
    old, new = ({"demo/m.abi3.so": "", "demo/m.pyi": f"def f({p}): ..."} for p in ("a", now))
    assert changes(old, new)["demo.m.f"].startswith(status)


def test_a_decorator_may_supply_what_seems_to_be_missing(changes):
    heir = "from abc import ABC" + BASE.format("ABC") + "\n@delegate\nclass A(_Base): ..."
    assert changes("class A: ...", heir)["demo.A.f"].startswith("warn")
    found = changes("class A:\n  def __le__(self, other): ...", "@total_ordering\nclass A: ...")
    assert found["demo.A.__le__"].startswith("warn")


@pytest.mark.parametrize(
    ("base", "name", "is_break"),
    [
        ("object", "__call__", True),
        ("abc.ABC", "register", True),
        ("enum.Enum", "__iter__", True),
        ("collections.abc.Mapping", "__len__", True),
        ("collections.abc.Mapping", "keys", False),
        ("dict", "__len__", False),
    ],
)
def test_a_lost_method_is_excused_only_by_one_that_instances_inherit(changes, base, name, is_break):
    head = f"import abc, collections.abc, enum\nclass A({base}):\n  pass"
    found = changes(f"{head}\n  def {name}(self): ...", head)
    assert found.get(f"demo.A.{name}") == ("fail The method was removed." if is_break else None)
