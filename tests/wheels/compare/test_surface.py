"""Defaults, constants, annotations, attributes, special methods and moves."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.wheels.compare.api.annotations import no_longer_allowed
from tftool.wheels.source.text import parse_module

MODES = "import enum\nclass Mode(enum.Enum):\n    A = 1\n    B = 2\nTEN = 10\n_UNSET = object()\n"
MODES += "class Limits:\n    SIZE = 10\n"


def statuses(found):
    return {subject: text.partition(" ")[0] for subject, text in found.items()}


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("True", "False", "fail"),
        ("'a'", "'b'", "fail"),
        ("TEN", "11", "fail"),
        ("Mode.A", "Mode.B", "fail"),
        ("60 * 60", "60 * 30", "fail"),
        ("str", "bytes", "fail"),
        ("timedelta(hours=1)", "timedelta(minutes=1)", "fail"),
        ("timedelta(hours=1)", "datetime.timedelta(0, 60 * 60)", None),
        ("10", "Limits.SIZE", None),
        ("11", "Limits.SIZE", "fail"),
        ("1024", "2**10", None),
        ("'demo/1.0'", "'demo/2.0'", None),
        ("30", "None", "warn"),
        ("None", "30", "warn"),
        ("30", "_UNSET", "warn"),
        *((old, new, None) for old, new in [("10", "TEN"), ("1", "1.0"), ("[]", "None")]),
        *((old, new, None) for old, new in [("[1]", "(1,)"), ("None", "_UNSET"), ("f()", "g()")]),
    ],
)
def test_a_default(changes, old, new, status):
    found = changes(*(f"{MODES}def get(url, *, a={each}): ..." for each in (old, new)))
    assert statuses(found) == ({"demo.get(a)": status} if status else {})


@pytest.mark.parametrize(
    "field", ["{}", "field(default={})", "field(default_factory=lambda: [{}])"]
)
def test_the_default_of_a_dataclass_is_reported_once(changes, field):
    code = f"@dataclass\nclass A:\n    size: int = {field}\nclass B(A): ..."
    assert list(changes(code.format(1), code.format(2))) == ["demo.A(size)"]


def test_a_default_may_change_in_another_module(changes):
    def release(value):
        return {
            "demo/__init__.py": "from ._a import N\ndef get(a=N): ...",
            "demo/_a.py": f"N = {value}",
        }

    assert statuses(changes(release(1), release(2))) == {"demo.get(a)": "fail", "demo.N": "warn"}


def test_a_new_override_may_change_an_inherited_default(changes):
    start = "class Base:\n    def __init__(self, n=3): ...\nclass Sub(Base):\n    "
    assert list(changes(f"{start}...", f"{start}def __init__(self, n=0): ...")) == ["demo.Sub(n)"]


def test_a_member_that_auto_has_renumbered_is_shown(changes):
    code = "from enum import IntEnum, auto\nclass E(IntEnum):\n    A = auto(); {}Z = auto()"
    assert list(changes(code.format(""), code.format("M = auto(); "))) == ["demo.E.Z"]


def test_a_constant_is_shown_unless_it_is_the_version(changes):
    def release(n):
        code = f"import enum\nLIMIT = {n}\nVERSION = {n}\nAGENT = 'demo/{n}.0'\n"
        return {
            "demo/__init__.py": f"{code}class E(enum.Enum):\n    A = {n}",
            "demo/deep.py": f"SIZE = {n}",
        }

    assert statuses(changes(release(1), release(2))) == {"demo.LIMIT": "warn", "demo.E.A": "warn"}
    assert "demo.deep.SIZE" in changes(release(1), release(2), passes=True)


def lost(old, new):
    return no_longer_allowed(*(parse_module(each).body[0].value for each in (old, new)))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("str | bytes", "str", ["bytes"]),
        ("Optional[int]", "'int'", ["None"]),
        ("Iterable[str]", "List[str]", ["Iterable[str]"]),
        ("Literal['a', 'b']", "Literal['a']", ["'b'"]),
        ("Union[int, float]", "float", []),
        ("List[str]", "Sequence[str]", []),
        ("str | Path", "StrPath", []),
    ],
)
def test_what_an_annotation_no_longer_allows(old, new, expected):
    assert lost(old, new) == expected


@given(
    *[st.lists(st.sampled_from(["int", "float", "None", "list[a]", "Iterable[a]"]), min_size=1)] * 2
)
def test_a_union_that_only_gains_members_loses_nothing(members, more):
    assert not lost(" | ".join(members), f"Union[{', '.join([*more, *members])}]")


@pytest.mark.parametrize(("marker", "found"), [("py.typed", ["demo.f(a)"]), ("a.txt", [])])
def test_annotations_count_only_in_a_typed_package(changes, marker, found):
    old, new = (
        {"demo/__init__.py": f"def f(a: {t}): ...", f"demo/{marker}": ""} for t in ("A | B", "A")
    )
    assert list(changes(old, new)) == found


@pytest.mark.parametrize(
    ("body", "is_lost"),
    [
        ("def __init__(self): self._outlet = 1", True),
        ("def __init__(self): print(self.outlet)", True),
        ("def __init__(self): self.inlet, self.outlet = 1, 2", False),
        ("def open(self): self.outlet = 1", False),
        ("def open(self):\n        self.outlet: int = 1", False),
        ("def open(self): return {\n        self.outlet: self.inlet == 1}", True),
        ("@classmethod\n    def open(cls): cls.inlet, cls.outlet = 1, 2", False),
        ("def __new__(cls): pump = object.__new__(cls); pump.outlet: int = 1", False),
        ("def open(self, pipe): self.inlet, _ = pipe.outlet, 2", True),
        ("def open(self): self.outlet: list[\n        int\n    ] = []", False),
        ("def open(self): (self.outlet,\n        self.inlet) = 1, 2", False),
        ("def open(self):\n        with pipe() as self.outlet: ...", False),
        ("def open(self):\n        for self.outlet in pipes(): ...", False),
        ("def open(self):\n        '''\ndef example(): ...'''\n        self.outlet = 1", False),
        ("def open(self): ...\nclass Valve:\n    def open(self): self.outlet: int = 1", True),
        ("def open(self):\n        if self.outlet: flow = 1", True),
        ("@property\n    def outlet(self): ...", False),
        ("def __getattr__(self, name): ...", False),
        ("outlet = None", False),
    ],
)
@pytest.mark.parametrize("old", ["def __init__(self): self.outlet = 1", "outlet = 1"])
def test_an_attribute(changes, old, body, is_lost):
    found = changes(f"class Pump:\n    {old}", f"class Pump:\n    {body}")
    assert statuses(found) == ({"demo.Pump.outlet": "warn"} if is_lost else {})


@pytest.mark.parametrize(
    ("method", "base", "status"),
    [
        ("__init__(self, path)", "abc.ABC", "fail"),
        ("__init__(self)", "abc.ABC", None),
        ("__init__(self, path)", "Exception", None),
        ("__init__(self, path)", "other.Base", None),
        ("__bool__(self)", "abc.ABC", "warn"),
    ],
)
def test_a_special_method(changes, method, base, status):
    start = f"import abc, other\nclass Lock({base}):\n    "
    found = changes(f"{start}def {method}: ...", f"{start}...")
    assert statuses(found) == ({f"demo.Lock.{method.partition('(')[0]}": status} if status else {})


@pytest.mark.parametrize(
    ("decorator", "body", "expected"),
    [
        ("@dataclass(frozen=True)", "...", {"demo.Line.__lt__": "fail"}),
        ("@dataclass(eq=False)", "def __gt__(self, other): ...", {"demo.Line.__eq__": "warn"}),
        ("@dataclass(frozen=True, order=ORDERED)", "...", {}),
        ("@dataclass(frozen=True, **OPTIONS)", "...", {}),
        ("@dataclass(frozen=True)", "def __lt__(self, other): ...", {}),
        ("@other.ordered\n@dataclass(frozen=True)", "...", {}),
    ],
)
def test_a_comparison_that_dataclass_wrote(changes, decorator, body, expected):
    code = "import other\nfrom dataclasses import dataclass\n{}\nclass Line:\n    a: int\n    {}"
    old = code.format("@dataclass(frozen=True, order=True)", "...")
    assert statuses(changes(old, code.format(decorator, body))) == expected


ORDERED = "@functools.total_ordering\nclass A:\n def __lt__(self, b): ...\n def __bool__(self): ..."


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (ORDERED, ORDERED.replace("__bool__", "_other"), {"demo.A.__bool__": "warn"}),
        (ORDERED, ORDERED.partition("\n")[2], {"demo.A.__le__": "fail"}),
        (ORDERED, ORDERED.partition("\n")[2] + "\n def __ge__(self, b): ...", {}),
        (
            "@dataclass\nclass A: a: int",
            "@dataclass(frozen=True)\nclass A: a: int",
            {"demo.A.__setattr__": "fail"},
        ),
        ("@dataclass(frozen=ALL)\nclass A: a: int", "@dataclass(frozen=True)\nclass A: a: int", {}),
        (
            "class A:\n def __init__(self): self.a = 1",
            "class A:\n def __init__(self): self.a: int",
            {"demo.A.a": "warn"},
        ),
        ("KINDS = ('a', 'b')", "KINDS = ('a')", {"demo.KINDS": "warn"}),
    ],
)
def test_a_slip_of_one_line(changes, old, new, expected):
    found = statuses(changes(old, new))
    assert {subject: status for subject, status in found.items() if status != "pass"} == expected


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("field(default='')", "It now compares the field `note`."),
        ("''", "It now compares the field `note`."),
        ("field(compare=False, repr=False, default='')", None),
        ("field(default='', **QUIET)", None),
        ("quiet('')", None),
    ],
)
def test_a_field_that_joins_the_comparison(changes, field, message):
    code = "from dataclasses import *\n@dataclass\nclass Line:\n    note: str = {}"
    found = changes(code.format("field(default='', compare=False)"), code.format(field))
    assert found.get("demo.Line.__eq__") == (message and f"warn {message}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ({"a": "class R: ...\nX = 1"}, {"a": "X = 1", "b": "class R: ..."}, "now at `demo.b.R`"),
        ({"a": "class R: ..."}, {"b/__init__": "", "b/a": "class R: ..."}, "now at `demo.b.a`"),
        ({"a": "def f(path): ..."}, {"a": "", "b": "def f(name, group): ..."}, None),
        ({"a": "class R: ..."}, {"a": "", "_b": "class R: ..."}, None),
        ({"a": "class R: ...", "b": "class R: ..."}, {"a": "", "b": "class R: 1"}, None),
    ],
)
def test_a_move_names_the_new_place(changes, old, new, message):
    [found] = changes(
        *({f"demo/{k}.py": v for k, v in each.items()} for each in (old, new))
    ).values()
    assert message in found if message else "now at" not in found


@pytest.mark.parametrize(("now", "found"), [({}, ["demo-stubs"]), ({"demo/py.typed": ""}, [])])
def test_a_lost_stubs_package(changes, now, found):
    assert list(changes({"demo-stubs/__init__.pyi": ""}, now)) == found
