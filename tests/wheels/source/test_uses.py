"""Reading which names of another package a module uses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.wheels.archive.modules import Module
from tftool.wheels.source.uses import Arguments, uses_of

MODULE = Module(name="user.a", path="user/a.py", suffix=".py", is_package=False)


def paths(source, *, guarded=False):
    uses = uses_of(["demo"], source, MODULE)
    return {use.path for use in uses if use.is_guarded == guarded} - {"demo"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import demo as d\nd.a.b", {"demo.a.b"}),
        ("def f():\n    from demo._a import b as c\n    c.d", {"demo._a.b", "demo._a.b.d"}),
        ("import demo\nclass A(demo.B):\n def f(self): self.g(self.f)", {"demo.B", "demo.B.g"}),
        ("import demo\ndemo.a = 1", set()),
        ("import demo\ndef f(settings):\n    if 'A' in settings: demo.a", {"demo.a"}),
        ("import demo\ndef f(a: demo.A) -> demo.B:\n    b: demo.C = 1", set()),
        ("if TYPE_CHECKING:\n    from demo import A", set()),
        ("if a and typing.TYPE_CHECKING:\n    from demo import A", set()),
        ("import demo\ndef f(demo): demo.a", set()),
        ("import demo\nf = lambda demo: demo.a; g = lambda: demo.b", {"demo.b"}),
        ("import demo\ndef f(demo): ...\ndef g(): demo.a", {"demo.a"}),
        ("from demo import a\ndef f():\n    a = g()\n    a.b", {"demo.a"}),
        ("import demos, other.demo\ndemos.a", set()),
        ("import demo\nprint 'a'", set()),
    ],
)
def test_what_counts_as_a_use(source, expected):
    assert paths(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "try:\n    from demo import a\nexcept ImportError:\n    pass",
        "import demo\nif hasattr(demo, 'a'):\n    demo.a",
        "import demo\nb = demo.a if IS_NEW else None",
        "if 'COLAB_RELEASE_TAG' in os.environ:\n    from demo import a",
        "import demo\nwith suppress(AttributeError):\n    demo.a",
    ],
)
def test_a_use_that_allows_for_absence_is_guarded(source):
    assert (paths(source), paths(source, guarded=True)) == (set(), {"demo.a"})


@given(st.integers(0, 4), st.lists(st.sampled_from("abcd"), unique=True))
def test_the_shape_of_a_call(count, keywords):
    arguments = ", ".join([*["0"] * count, *(f"{name}=0" for name in keywords)])
    uses = uses_of(["demo"], f"import demo\ndemo.f({arguments})", MODULE)
    assert [use.arguments for use in uses if use.arguments] == [Arguments(count, tuple(keywords))]
