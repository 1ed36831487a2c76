"""From facts to a status."""

import pytest

from tftool.checks import all_checks
from tftool.policy import FAIL, NEW, OLD, ONLY_WARNS, OTHERWISE, WARN, describe_policy, judge

POLICY = {"it is in doubt": WARN, NEW: FAIL, OTHERWISE: WARN}


@pytest.mark.parametrize(
    ("policy", "facts", "status"),
    [
        ({}, {}, FAIL),
        ({}, {OLD: True}, FAIL),
        (ONLY_WARNS, {NEW: True}, WARN),
        (POLICY, {}, WARN),
        (POLICY, {NEW: True}, FAIL),
        (POLICY, {NEW: True, "it is in doubt": False}, FAIL),
        (POLICY, {NEW: True, "it is in doubt": True}, WARN),
    ],
)
def test_the_first_row_that_holds_decides(policy, facts, status):
    assert judge(policy, facts) is status


def test_a_fact_without_a_row_is_a_mistake():
    with pytest.raises(ValueError, match="it is Tuesday"):
        judge(POLICY, {"it is Tuesday": False})


def test_a_policy_reads_as_sentences():
    assert list(describe_policy(POLICY)) == [
        "It warns if it is in doubt.",
        "It fails if it is new since the previous release.",
        "Otherwise it warns.",
    ]


def test_explain_prints_every_row(tftool):
    printed = " ".join(tftool("explain", "tests.own").stdout.split())
    rows = list(describe_policy(all_checks()["tests.own"].policy))
    assert len(rows) == 4
    assert " ".join(f"- {row}" for row in rows) in printed
