import pytest

from tftool.config import Config, Waiver
from tftool.results import Result, Status
from tftool.waivers import conclude

FAILED = Result("smoke.import", "demo[a]", Status.FAIL)
PASSED = Result("smoke.import", "other", Status.PASS)


def statuses(results, subject, id="smoke.import", **options):
    config = Config(waive=(Waiver(id, "Known", subject),))
    return [(r.id, r.status) for r in conclude([], results, config, **options).results]


@pytest.mark.parametrize("subject", ["*", "dem?*", "demo[a]"])
def test_a_waived_failure_passes_and_keeps_its_reason(subject):
    report = conclude(
        [], [FAILED], Config(strict=True, waive=(Waiver(FAILED.id, "Known", subject),))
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
    assert statuses([PASSED], "gone", partial=True) == [("smoke.import", "pass")]
