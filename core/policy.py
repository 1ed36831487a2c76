"""Judging: the one place where what was found becomes a status.

Each check has a policy, which is a table from conditions to statuses. The code that finds a fault
says only which of the conditions hold. The first row that holds decides, and `tftool explain`
prints the rows.
"""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

from tftool.results import Status

Condition = str
"""A clause that completes "It warns if ...". Name each with a constant."""
Policy = Mapping[Condition, Status]
"""The rows, in order. If none holds, the status is that of `OTHERWISE`, or else FAIL."""
Facts = Mapping[Condition, object]
"""Whether each condition holds for one finding. One that is left out does not hold."""

FAIL, WARN, SKIP, PASS = Status.FAIL, Status.WARN, Status.SKIP, Status.PASS
OTHERWISE = "otherwise"
ALWAYS_FAILS: Policy = MappingProxyType({})
ONLY_WARNS: Policy = MappingProxyType({OTHERWISE: WARN})
NO_FACTS: Facts = MappingProxyType({})

# What `compare` can find out about a failure.
NEW = "it is new since the previous release"
OLD = "the previous release fails in the same way"
FLAKY = "it passes when it is run again"
UNKNOWN = "the previous release neither passes nor fails in the same way"
NO_REFERENCE = "there is no previous release to compare with"
HISTORIES = (NEW, OLD, FLAKY, UNKNOWN, NO_REFERENCE)

LEFT_OUT = "the file belongs to the tests, the examples or the like"
PUBLISHED = "the release is published already, and only an upload would be refused"

_VERBS = {FAIL: "fails", WARN: "warns", SKIP: "is a skip", PASS: "passes"}


def judge(policy: Policy, facts: Facts) -> Status:
    """Return the status of the first row whose condition holds."""
    return policy.get(deciding_row(policy, facts), FAIL)


def deciding_row(policy: Policy, facts: Facts) -> Condition:
    """Return the first condition that holds, or else `OTHERWISE`."""
    if unknown := facts.keys() - {*policy, *HISTORIES}:
        raise ValueError(f"The policy has no row for: {min(unknown)}")
    return next((condition for condition in policy if facts.get(condition)), OTHERWISE)


def describe_policy(policy: Policy) -> Iterator[str]:
    """Yield a sentence for each row."""
    rows = {condition: status for condition, status in policy.items() if condition != OTHERWISE}
    yield from (f"It {_VERBS[status]} if {condition}." for condition, status in rows.items())
    yield f"{'Otherwise it' if rows else 'A finding'} {_VERBS[policy.get(OTHERWISE, FAIL)]}."


def holding(*conditions: Condition | None) -> Facts:
    """Return the facts that say that these conditions hold."""
    return dict.fromkeys(filter(None, conditions), True)
