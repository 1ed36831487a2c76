import pytest

from tftool.config import Config, Waiver
from tftool.outcome import Outcome
from tftool.results import Result, Status
from tftool.waivers import conclude

FAILED = Result("smoke.import", "demo[a]", Status.FAIL)
PASSED = Result("smoke.import", "other", Status.PASS)


def statuses(results, subject, id="smoke.import", **options):
    config = Config(waive=(Waiver(id, "Known", subject),))
    return [(r.id, r.status) for r in conclude(Outcome(tuple(results)), config, **options).results]


@pytest.mark.parametrize("subject", ["*", "dem?*", "demo[a]"])
def test_a_waived_failure_passes_and_keeps_its_reason(subject):
    report = conclude(
        Outcome((FAILED,)), Config(strict=True, waive=(Waiver(FAILED.id, "Known", subject),))
    )
    assert [(r.status, r.waiver) for r in report.results] == [("waived", "Known")]
    assert report.status == "pass"


def test_a_waiver_that_matches_nothing_warns():
    assert statuses([FAILED, PASSED], "other") == [
        ("smoke.import", "fail"),
        ("smoke.import", "pass"),
        ("smoke.unused-waiver", "warn"),
    ]


def test_a_misspelt_id_warns():
    assert statuses([PASSED], "*", id="smoke.imprt")[-1] == ("smoke.unused-waiver", "warn")


def test_it_does_not_warn_when_its_check_did_not_run():
    assert statuses([PASSED], "*", id="audit.record") == [("smoke.import", "pass")]
    assert statuses([PASSED], "gone", is_partial=True) == [("smoke.import", "pass")]


@pytest.mark.parametrize(
    ("id", "nearest"),
    [
        ("smoke.imprt", "smoke.import"),
        ("audit.manylinux", "audit.linux-tag"),
        ("Smoke.Script", "smoke.script"),
        ("audit.removed", "diff.removed"),
        ("top-level", "audit.top-level"),
    ],
)
def test_an_id_that_does_not_exist_warns_with_the_nearest_whatever_ran(id, nearest):
    config = Config(waive=(Waiver(id, "Known"),))
    [result] = conclude(Outcome(), config, is_partial=True).results
    assert (result.status, result.subject) == ("warn", f"{id} *")
    assert f"Did you mean {nearest!r}?" in result.hint


@pytest.mark.parametrize("id", ["notes.break", "diff.removed"])
def test_a_waiver_may_name_either_id_of_a_finding(id):
    found = Result("diff.removed", "demo.load", Status.FAIL, other_id="notes.break")
    assert statuses([found], "demo.*", id=id) == [("diff.removed", "waived")]
