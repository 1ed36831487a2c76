"""Which tests are recorded first, and which may ask for a change."""

from types import SimpleNamespace

import pytest

from tftool.smoke.replay.ordering import order_of

TESTS = """
SIZES = [1, {size}]
def box(): return SIZES
def test_plain(): demo.other()
def test_near(): demo.resize()
def test_by_fixture(box): ...
class TestBox:
    @pytest.mark.parametrize('number', [{number}])
    def test_cases(self, number): ...
"""


def suite(size=2, number=1):
    code = {"test_a.py": TESTS.format(size=size, number=number)}
    return SimpleNamespace(code=code, test_files=tuple(code))


@pytest.mark.parametrize(
    ("change", "edited"),
    [({}, set()), ({"size": 3}, {"test_by_fixture"}), ({"number": 2}, {"test_cases"})],
)
def test_a_test_is_edited_if_its_cases_or_what_it_uses_are(change, edited):
    assert order_of(suite(**change), suite(), (), half=0).edited == edited


def test_without_the_earlier_suite_any_test_may_be_new():
    order = order_of(suite(), None, (), half=0)
    assert order.edited == order.ranks.keys()


def test_edited_tests_come_first_and_then_those_that_name_changed_code():
    ranks = order_of(suite(number=2), suite(), {"resize"}, half=0).ranks
    assert ranks["test_cases"] < ranks["test_near"] < ranks["test_plain"]
