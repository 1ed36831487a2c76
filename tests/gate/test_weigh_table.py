"""Each row of the policy for breaks, without a wheel."""

import pytest
from packaging.version import Version

from tftool.config import Config, DiffConfig
from tftool.gate.judging.weighing import Evidence, weigh
from tftool.release_notes.matching.mentions import Mentions, Note
from tftool.results import Result, Status
from tftool.wheels.compare.change import Break, BreakKind, PublicName

ANNOUNCES, MENTIONS = "Removed `demo.load`.", "Removed a stray print from `demo.load`."
SEMVER, CALVER = Config(version_policy="semver"), Config(version_policy="calver")
EVERY_BREAK = Config(diff=DiffConfig(block_every_break=True))


def weighed(new, notes="", config=None, relied="Used.", accident="", deprecated=False, **fields):
    api = PublicName(paths=("demo.load",), noun="function", is_deprecated=deprecated)
    fields = {"kind": BreakKind.REMOVED, "api": api} | fields
    evidence = Evidence(
        old=Version("1.0.0"),
        new=Version(new),
        config=config or Config(),
        notes=lambda: Mentions([Note(notes)] if notes else []),
        sign_of_reliance=lambda _: relied,
        sign_of_passing=lambda *_: "",
        sign_of_accident=lambda _: accident,
    )
    found = Result("diff.removed", "demo.load", Status.FAIL, "It was removed.")
    return weigh(found, Break(note="", names=api.paths, **fields), evidence)


@pytest.mark.parametrize(
    ("new", "given", "status", "reason"),
    [
        ("1.0.1", {"notes": ANNOUNCES, "config": SEMVER}, "fail", "must break nothing"),
        ("1.0.1", {"notes": ANNOUNCES, "config": CALVER}, "fail", "must break nothing"),
        ("1.1.0", {"notes": ANNOUNCES, "config": SEMVER}, "warn", "calls for a major"),
        ("1.1.0", {"notes": ANNOUNCES, "config": CALVER}, "pass", ""),
        ("2.0.0", {"notes": ANNOUNCES, "config": SEMVER}, "pass", ""),
        ("1.0.1", {"notes": ANNOUNCES}, "pass", ""),
        ("1.0.1", {"relied": "", "config": SEMVER}, "warn", "not exported"),
        ("1.0.1", {"relied": "", "config": EVERY_BREAK}, "fail", "every break"),
        ("1.0.1", {"is_in_doubt": True, "config": EVERY_BREAK}, "warn", "for certain"),
        ("1.1.0", {"notes": MENTIONS}, "fail", "have its name"),
        ("2.0.0", {"notes": "Faster."}, "fail", "leave it out"),
        ("2.0.0", {}, "warn", "expect breaks"),
        ("2.0.0", {"accident": "Still in the source."}, "fail", "Still in the source."),
        ("2.0.0", {"kind": BreakKind.FILE_REMOVED, "api": None}, "fail", "by accident"),
        ("2.0.0", {"config": EVERY_BREAK}, "fail", "every break"),
        ("1.1.0", {"deprecated": True}, "warn", "deprecated already"),
        ("1.1.0", {"deprecated": True, "notes": "Faster."}, "fail", "leave it out"),
        ("1.1.0", {}, "fail", "Used."),
    ],
)
def test_a_break_is_weighed(new, given, status, reason):
    result = weighed(new, **given)
    assert (result.status, reason in result.reason) == (status, True)
    assert bool(result.excused_by) == (status == "pass")
