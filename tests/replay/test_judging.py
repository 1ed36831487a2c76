"""Which differences count, which have one cause, and which of them block."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.results import Status
from tftool.smoke.replay.cases import (
    TOO_MUCH_WORK,
    TOO_SLOW,
    CaseOutcome,
    CaseStep,
    ReplayCase,
    StepOutcome,
)
from tftool.smoke.replay.changes import ChangedFunction, Changes
from tftool.smoke.replay.differences import Comparer, DifferenceKind
from tftool.smoke.replay.findings import MOST_FINDINGS, Findings
from tftool.smoke.replay.search import Search

COMPARER = Comparer("1.0", "1.0.1")
CRASH = StepOutcome("!IndexError: list index", place="f", bases=("IndexError", "Exception"))
REFUSAL = StepOutcome("!ValueError: no", place="f", is_deliberate=True, bases=("ValueError",))


def call(argument=1, function="f", **facts):
    step = CaseStep("result_0", f"demo.{function}({argument})", f"demo.{function}")
    return ReplayCase((step,), **facts)


def outcome(step, **more):
    return CaseOutcome((StepOutcome(step) if isinstance(step, str) else step,), **more)


def kind(was, now, case=None):
    both = (each if isinstance(each, CaseOutcome) else outcome(each) for each in (was, now))
    found = COMPARER.difference(case or call(), *both)
    return found and found.kind


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        ("1", "2", DifferenceKind.RETURNS),
        ("False", "None", DifferenceKind.RETURNS),
        ("<Match>", "None", DifferenceKind.RETURNS),
        ("[1]", "<generator>", DifferenceKind.RETURNS),
        ("1", CRASH, DifferenceKind.RAISES),
        ("1", TOO_SLOW, DifferenceKind.RAISES),
        ("1", CaseOutcome(crash="SIGSEGV"), DifferenceKind.RAISES),
        ("1", TOO_MUCH_WORK, DifferenceKind.COSTS),
        (REFUSAL, "1", DifferenceKind.ACCEPTS),
        (REFUSAL, CRASH, DifferenceKind.OTHER_ERROR),
        ("1", StepOutcome("1", warnings=("UserWarning",)), DifferenceKind.WARNS),
        (StepOutcome("1", work=900), StepOutcome("1", work=20_000), DifferenceKind.COSTS),
        (StepOutcome("1", work=9), StepOutcome("1", work=200), None),
        (CRASH, "1", None),
        (TOO_SLOW, CRASH, None),
    ],
)
def test_the_kinds_of_difference(was, now, expected):
    assert kind(was, now) is expected


@pytest.mark.parametrize(
    ("was", "harmless", "fault"),
    [
        ("0.3", "0.30000000000000004", "0.301"),
        ("1.0", "1.0000000001", "1.1"),
        ("[0.3]", "[0.30000000000000004]", "[0.3, 0.3]"),
        ("'demo/1.0 a'", "'demo/1.0.1 a'", "'demo/1.0.1 b'"),
        ("'A at 0x7f0012345'", "'A at 0x7f0054321'", "'B at 0x7f0054321'"),
        ("'0x100000'", "'0x100000'", "'0x100001'"),
        ("{'a': 1, 'b': 2}", "{'b': 2, 'a': 1}", "{'a': 1, 'b': 2, 'c': 3}"),
        ("1e-09", "1.0000000001e-09", "2e-09"),
    ],
)
def test_a_fault_beside_a_harmless_difference_is_seen(was, harmless, fault):
    assert kind(was, harmless) is None
    assert kind(was, fault) is DifferenceKind.RETURNS


def test_a_tested_fix_of_a_crash_is_listed_where_only_the_errors_text_is_known():
    assert kind("!IndexError: list index", "1", call(is_asked_for=True)) is DifferenceKind.ACCEPTS


def test_an_object_may_gain_an_option_but_not_change_one():
    was, more, other = (
        outcome("<A>", answers={"result_0.options": each})
        for each in ("{'a': 1}", "{'a': 1, 'b': 2}", "{'a': 2, 'b': 2}")
    )
    assert kind(was, more) is None
    assert kind(was, other) is DifferenceKind.RETURNS


def test_an_arrays_tolerance_goes_by_its_largest_number():
    was, rounded, other = (
        outcome("<ndarray>", answers={"result_0.tolist()": f"[5.0, {each}]"})
        for each in (0.0, 3e-08, 0.01)
    )
    assert kind(was, rounded) is None
    assert kind(was, other) is DifferenceKind.RETURNS


def test_a_call_that_draws_random_numbers_may_give_anything_but_not_raise():
    assert kind(outcome("1", uses_chance=True), "2") is None
    assert kind(outcome("1", uses_chance=True), CRASH) is DifferenceKind.RAISES


def test_raising_at_once_is_no_change_only_if_the_iterator_raised_before():
    items = "[item for _, item in zip(range(20), result_0)]"
    assert kind(outcome("<generator>", answers={items: "!ValueError: no"}), REFUSAL) is None
    assert kind(outcome("<generator>", answers={items: "[1]"}), REFUSAL) is DifferenceKind.RAISES


def test_what_the_previous_release_stored_may_be_ignored_but_must_not_crash():
    assert kind("1", "2", call(stored="files")) is None
    assert kind("1", CRASH, call(stored="files")) is DifferenceKind.RAISES


def test_a_lost_name_is_left_to_diff_unless_the_wheels_own_code_uses_it():
    lost = {"value": "!AttributeError: no x", "bases": ("AttributeError",)}
    assert kind("1", StepOutcome(**lost)) is None
    assert kind("1", StepOutcome(**lost, place="f")) is DifferenceKind.RAISES


LITERALS = st.recursive(
    st.none() | st.integers() | st.text() | st.floats(), lambda each: st.lists(each, max_size=3)
)


@given(LITERALS)
def test_nothing_differs_from_itself(value):
    assert kind(ascii(value), ascii(value)) is None


def judged(*runs, is_patch=True, notes="", is_unfinished=False):
    """Each run is a case, what it gave before and now, and the changed lines that it ran."""
    functions = [
        ChangedFunction(f"demo.f{n}", "demo.py", (n, n), frozenset({n}), None) for n in range(99)
    ]
    search = Search(Changes(functions), COMPARER)
    for case, was, now, lines in runs:
        after = outcome(now).steps[0]
        fields = {name: getattr(after, name) for name in after.__struct_fields__}
        search.note(case, outcome(was), outcome(StepOutcome(**fields | {"lines": lines})))
    findings = Findings(
        search, is_patch, lambda name: notes if name in notes else "", is_unfinished
    )
    return findings.results(lambda groups: [(each, each.differences[0], "") for each in groups])


def statuses(*runs, **options):
    return [each.status.value for each in judged(*runs, **options)]


@pytest.mark.parametrize(
    ("case", "now", "options", "status"),
    [
        (call(), "2", {}, "fail"),
        (call(), "2", {"is_patch": False}, "warn"),
        (call(), "2", {"notes": "Change demo.f."}, "warn"),
        (call(), "2", {"notes": "Change demo.g."}, "fail"),
        (call(is_asked_for=True), "2", {}, "pass"),
        (call(is_made_up=True), "2", {}, "warn"),
        (call(), "2", {"is_unfinished": True}, "warn"),
        (call(), CRASH, {"is_unfinished": True}, "fail"),
        (call(is_varied=True), CRASH, {"is_patch": False}, "fail"),
        (call(is_varied=True, is_usual=False), CRASH, {}, "warn"),
        (call(is_varied=True), REFUSAL, {}, "warn"),
        (call(), REFUSAL, {}, "fail"),
        (call(is_example=True), CRASH, {"is_patch": False}, "fail"),
    ],
)
def test_what_blocks(case, now, options, status):
    assert statuses((case, "1", now, (1,)), **options) == [status]


def test_a_change_in_data_alone_only_warns_unless_the_call_raises():
    assert statuses((call(), "1", "2", ())) == ["warn"]
    assert statuses((call(), "1", CRASH, ())) == ["fail"]


ASKED = (call(is_asked_for=True), "1", "2", (1,))


def test_a_test_asks_for_the_differences_with_its_cause():
    assert statuses(ASKED, (call(5), "5", "6", (1,))) == ["pass"]


def test_a_test_does_not_ask_for_a_crash_on_the_same_line():
    assert statuses(ASKED, (call(5), "5", CRASH, (1,))) == ["fail", "pass"]


def test_a_test_does_not_ask_for_a_change_in_another_function():
    assert statuses(ASKED, (call(5, "g"), "5", "6", (2,))) == ["fail", "pass"]


def test_a_test_that_wants_a_yes_does_not_ask_for_a_no():
    asked = (call(is_asked_for=True), "False", "True", (1,))
    assert statuses(asked, (call(5), "True", "False", (1,))) == ["warn", "pass"]


def test_a_thousand_differences_on_one_line_are_one_finding():
    [result] = judged(*((call(n), str(n), "-1", (7,)) for n in range(1000)))
    assert (result.message, result.line) == ("demo.f(0) gave 0, and now gives -1.", 7)


def test_of_many_causes_ten_are_shown_and_the_crash_is_first():
    runs = [(call(1, f"g{n}"), "1", "2", (n,)) for n in range(50)]
    results = judged(*runs, (call(1, "z"), "1", CRASH, (60,)), is_patch=False)
    assert sum(each.status in (Status.FAIL, Status.WARN) for each in results) == MOST_FINDINGS
    assert (results[0].id, results[0].status) == ("replay.crash", Status.FAIL)
    assert results[-1].subject == "more differences"
