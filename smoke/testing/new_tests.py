"""Telling an old failure from a new test that the release does not live up to.

A test of a new feature or of a fix fails on the previous release too, and often in the same way.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from tftool.policy import OLD
from tftool.smoke.probes.causes import missing_name
from tftool.smoke.probes.evidence import is_own
from tftool.smoke.testing.failures import FailedTest
from tftool.smoke.testing.suite import Suite
from tftool.wheels.archive.wheel import Wheel

NEW_AND_UNMET = "the test is new, and the wheel lacks what it tests"
_LACKS_A_FILE = re.compile(r"No such file or directory: '(\w+)/(.*)'")
_ABOUT_BEHAVIOUR = re.compile(
    r"assert|(Assertion|Attribute|Type|Name|Value|Key|Index)Error|Failed: DID"
)


def mark_new_tests(
    failures: Sequence[FailedTest], wheel: Wheel, get_old_suite: Callable[[], Suite | None]
) -> list[FailedTest]:
    """Return the failures. One is no longer old if the previous release had no such test."""
    old = [each for each in failures if each.history == OLD]
    suite = get_old_suite() if old else None
    words = {
        word for code in (suite.code.values() if suite else ()) for word in re.findall(r"\w+", code)
    }

    def is_new_test(failure: FailedTest) -> bool:
        name = failure.id.partition("[")[0].rpartition("::")[2]
        return bool(suite) and name.isidentifier() and "::" in failure.id and name not in words

    # What the old tests fail of too, such as a missing service, is nothing that the wheel lacks.
    usual = {each.cause for each in old if suite and not is_new_test(each) and "::" in each.id}

    def is_unmet(failure: FailedTest) -> bool:
        if lacking := _own_name_lacking(failure.message, wheel):
            return lacking not in words and failure.cause not in usual
        is_about_behaviour = _ABOUT_BEHAVIOUR.match(failure.message)
        return bool(is_about_behaviour) and is_new_test(failure) and failure.cause not in usual

    return [
        replace(each, history=NEW_AND_UNMET) if each.history == OLD and is_unmet(each) else each
        for each in failures
    ]


def _own_name_lacking(message: str, wheel: Wheel) -> str:
    """Return the name, module or file of the wheel's own that an error misses, or ""."""
    file = _LACKS_A_FILE.search(message)
    if not (found := missing_name(message) or (file and file.groups())):
        return ""
    owner, name = found[0], found[1] or found[0].rpartition(".")[2]
    return name if is_own(owner, wheel) else ""
