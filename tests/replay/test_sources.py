"""Reading examples, writing values as source, and varying that source."""

import ast
import io
from collections import OrderedDict, UserList
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.smoke.guest.values import look_at, shown, source_of
from tftool.smoke.replay.cases import CaseStep, ReplayCase, variables_in
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.examples import statements_in
from tftool.smoke.replay.known import CallParameter, KnownCalls
from tftool.smoke.replay.variations import Variations

SCALARS = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.text() | st.binary()
DATA = st.recursive(
    SCALARS | st.floats(allow_nan=False, allow_infinity=False),
    lambda each: (
        st.lists(each, max_size=3)
        | st.lists(each, max_size=3).map(tuple)
        | st.sets(SCALARS, max_size=3)
        | st.dictionaries(SCALARS, each, max_size=3)
    ),
    max_leaves=8,
)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "Use\n\n```python\nf(1,\n  2)\n```\n",
        "Use\n\n.. code-block:: python\n   f(1,\n     2)\n\nMore.\n",
        "Use\nit::\n\n   f(1, 2)\n",
        "Use\n\n\n  >>> f(1,\n  ...   2)\n  3\n",
    ],
)
def test_examples_are_found_with_their_lines(text, newline):
    assert statements_in(text.replace("\n", newline)) == [(4, "f(1, 2)")]


def test_what_is_not_python_is_no_example():
    assert statements_in("```sh\nls\n```\n\nRun::\n\n   $ pip install demo\n") == []


@given(DATA)
def test_plain_data_is_written_as_source_that_gives_it_back(value):
    assert eval(source_of(value)) == value


def test_an_ordered_dict_is_shown_as_a_dict_and_an_object_by_its_type():
    assert shown(OrderedDict(a=1)) == "{'a': 1}"
    assert shown([object()]) == "<list>"


def test_an_object_is_asked_only_what_users_may_ask():
    class Box:
        def __init__(self):
            self.label, self._size = "a", 2

        @property
        def size(self):
            return self._size

    answers = look_at({"box": Box()}, most=10, used=())
    assert answers == {"box": "<Box>", "box.size": "2", "box.label": "'a'"}


def test_a_stream_is_asked_for_its_text_and_a_value_whether_it_can_be_hashed():
    variables = {"out": io.StringIO("a"), "half": Fraction(1, 2), "items": UserList()}
    answers = look_at(variables, most=30, used=())
    assert (answers["out.getvalue()"], answers["len({half})"]) == ("'a'", "1")
    assert answers["len({items})"].startswith("!TypeError")


def varied(code, *parameters, constants=(), seen=(), count=400):
    seed = ReplayCase((CaseStep("result_0", code, "demo.f"),))
    described = [CallParameter(name, "POSITIONAL_OR_KEYWORD", *rest) for name, *rest in parameters]
    variations = Variations(
        KnownCalls([seed], {"demo.f": described}), Changes(constants=list(constants))
    )
    return [variations.of(seed, [0], seen) for _ in range(count)]


@given(DATA, DATA)
def test_every_variation_is_python_and_the_same_each_time(first, second):
    code = f"demo.f({source_of(first)}, b={source_of(second)})"
    cases = varied(code, ("a", "", ""), ("b", "1", ""), ("c", "None", ""), count=10)
    assert cases == varied(code, ("a", "", ""), ("b", "1", ""), ("c", "None", ""), count=10)
    assert all(ast.parse(step.code) for case in cases for step in case.steps)


def test_the_changed_codes_words_and_an_unused_option_are_tried():
    cases = varied("demo.f('a b')", ("text", "", ""), ("strip", "False", ""), constants=["BEGIN"])
    codes = [each.steps[0].code for each in cases if each.is_usual]
    assert any("BEGIN" in each for each in codes)
    assert "demo.f('a b', strip=True)" in codes


TABLE = [
    ("", "import pathlib; pathlib.Path('a.txt').write_text('one\\ntwo')", ""),
    ("", "def key(row): return row", ""),
    ("data_1", "{'a': [1, 'b']}", ""),
    ("table_2", "demo.Table(data_1, key=key)", "demo.Table"),
    ("style_3", "demo.Style('bold')", "demo.Style"),
    ("result_4", "table_2.show(style=style_3)", "demo.Table.show"),
    ("result_5", "table_2.show(lambda row: 1)", "demo.Table.show"),
]
OPTIONS = [CallParameter("style", "", "None", ""), CallParameter("more", "VAR_KEYWORD", "", "")]


def varied_table(steps, count):
    whole = ReplayCase(tuple(CaseStep(*each) for each in TABLE))
    resizing = ReplayCase((CaseStep("result_0", "demo.resize(width=7)", "demo.resize"),))
    known = KnownCalls([whole, resizing], {"demo.Table.show": OPTIONS})
    variations = Variations(known, Changes(constants=["width"]))
    seed = ReplayCase(tuple(CaseStep(*each) for each in steps))
    return [variations.of(seed, [len(steps) - 1], ["a"]) for _ in range(count)]


def test_each_variation_of_a_program_is_python_and_makes_the_objects_that_it_uses():
    for case in varied_table(TABLE, 2000):
        made = set()
        for step in case.steps:
            ast.parse(step.code)
            assert made >= set(variables_in(step.code)), case
            made.add(step.variable)


def test_a_call_gets_another_tests_object_a_subclass_and_an_option_that_it_takes_by_name():
    steps = [*TABLE[:4], ("result_4", "table_2.show()", "demo.Table.show")]
    cases = [each for each in varied_table(steps, 2000) if each.is_usual]
    programs = "\n".join("; ".join(step.code for step in each.steps) for each in cases)
    assert "demo.Style('bold'); table_2.show(style=style_" in programs
    assert "class Table(demo.Table): pass; Table(data_1" in programs
    assert "table_2.show(width=7)" in programs
    assert "Path('a.txt')" in programs
    assert programs.count("write_text") == programs.count("Path('a.txt').write_text")


@pytest.mark.parametrize(
    ("annotation", "usual", "unusual"),
    [
        ("", "0", "None"),
        ("int | None", "None", "1.5"),
        ("<class 'float'>", "1.5", "None"),
        ("dict[str, float]", "{}", "1.5"),
    ],
)
def test_an_argument_is_usual_if_a_test_or_the_annotation_has_its_type(annotation, usual, unusual):
    cases = varied("demo.f(1)", ("a", "", annotation), count=1000)
    codes = {each.steps[0].code for each in cases if each.is_usual}
    assert f"demo.f({usual})" in codes
    assert f"demo.f({unusual})" not in codes
