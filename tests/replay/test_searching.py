"""Where the search spends its calls."""

import ast
import random
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.smoke.guest.seen_values import seen_at
from tftool.smoke.replay.cases import CaseStep, ReplayCase
from tftool.smoke.replay.changes import Changes
from tftool.smoke.replay.definitions import Definitions
from tftool.smoke.replay.known import KnownCalls
from tftool.smoke.replay.parents import Parent, Parents
from tftool.smoke.replay.samples import samples_of
from tftool.smoke.replay.variations import Variations


def case_of(*codes):
    return ReplayCase(tuple(CaseStep("", code, "demo.f") for code in codes))


def parents_of(*lines_and_seconds):
    parents = Parents()
    for number, (lines, seconds) in enumerate(lines_and_seconds):
        parents.add(Parent(case_of(f"f({number})"), [lines], {2: ["rare"]}, 0, seconds), lines)
    return parents


def test_a_line_that_one_case_reaches_gets_as_many_calls_as_those_that_all_do():
    aims = parents_of(([1, 2, 3], 0), *[([1, 3], 0)] * 99).by_count()
    rare = [each for each in aims if each.lines == {2}]
    assert 0.45 < len(rare) / len(aims) < 0.55
    assert (rare[0].seen, rare[0].indexes) == (["rare"], [0])


def test_by_the_clock_a_slow_case_does_not_take_the_time_of_the_others():
    aims = parents_of(([1], 0.1), ([2], 0)).by_the_clock(seconds=2)
    calls = Counter(min(each.lines) for each in aims)
    assert 3 < calls[1] < 20
    assert calls[2] > 500


def test_a_line_shows_its_names_and_values_without_running_any_code():
    class Reader:
        def __init__(self):
            self.limit, self.unused = 7, "no"

        def __getattribute__(self, name):
            raise AssertionError

        def read(self, rows, x):
            return rows, x, ["limit"], seen_at(sys._getframe())

    *_, seen = Reader.read(Reader(), {"k\ud800": b"cell"}, 10**5000)
    assert seen == ["limit", "rows", "limit", "7", "k?", "cell"]


def test_the_part_of_a_text_that_a_changed_line_saw_is_varied_most():
    seed = case_of(*(f"demo.f('{word} thing')" for word in "abcdefghi"), "demo.f('k=expires;z')")

    def slips(seen):
        variations = Variations(KnownCalls([seed], {}), Changes())
        cases = [variations.of(seed, [], seen) for _ in range(6000)]
        return sum("k=EXPIRES;z" in each.steps[-1].code for each in cases)

    assert slips(["expires"]) > 3 * slips([])


DEFINITIONS = [
    case_of("import demo", "@demo.model(strict=True)\nclass A:\n    a: int = demo.field()"),
    case_of("from decimal import Decimal", "@demo.model\nclass B: b: Decimal = demo.field(x=1)"),
    case_of("@demo.route('/', **{})\nasync def c(d: list[str], e) -> None:\n    pass"),
]


def test_a_definition_gets_the_options_members_and_types_of_others_with_their_imports():
    definitions = Definitions(DEFINITIONS, random.Random(0))
    cases = [definitions.vary(DEFINITIONS[0], 0) for _ in range(500)]
    programs = {"\n".join(step.code for step in each.steps): each.is_usual for each in cases}
    assert any("a: int = demo.field(x=1)" in each for each in programs)
    assert any("b: Decimal" in each and "a: int" in each for each in programs)
    assert all("import Decimal" in each for each in programs if ": Decimal" in each)
    assert {usual for each, usual in programs.items() if "a: typing.Optional[int]" in each} == {
        True
    }
    assert {usual for each, usual in programs.items() if "a: Decimal" in each} == {False}


@given(st.sampled_from(DEFINITIONS), st.integers(0, 1000))
def test_a_definition_stays_python_however_often_it_is_varied(case, seed):
    definitions = Definitions(DEFINITIONS, random.Random(seed))
    for _ in range(5):
        case = definitions.vary(case, 0)
        ast.parse("\n".join(step.code for step in case.steps))


@pytest.mark.parametrize(
    ("annotation", "samples"),
    [
        ("<class 'bool'>", ["True", "False"]),
        ("typing.Union[int, bytes, NoneType]", ["3", "b'One two'", "None"]),
        ("Optional[Literal['é', 2]]", ["'\\xe9'", "2", "None"]),
        ("list[int] | dict[str, Line]", ["[3]", "{}"]),
        ("typing.Iterator[demo.Line]", ["iter([])"]),
        ("<demo.Marker object at 0x1>", []),
        ("", []),
    ],
)
def test_the_values_that_an_annotation_allows(annotation, samples):
    assert samples_of(annotation) == samples
