"""How a report ends: the verdict, what it rests on, and the gaps."""

import re
from dataclasses import replace

from support.command import PROJECT
from tftool.cli import github
from tftool.cli.formats import RENDERERS, basis, text
from tftool.cli.formats.groups import group_findings
from tftool.config import Config
from tftool.gate.merge import merge_reports
from tftool.outcome import skipped_stage
from tftool.reports import load_report
from tftool.results import IN_BASELINE, Artifact, FileRecord, Report, Result, Run, Status

WHEEL = "demo-2.0-py3-none-any.whl"


def result(id, subject, status=Status.PASS, message="", **fields):
    return Result(id, subject, status, message, **{"artifact": WHEEL, "python": "3.11"} | fields)


def report_of(*results, imports=True, wheels=(WHEEL,)):
    old = Artifact("demo-1.0-py3-none-any.whl", "demo", "1.0", 1, "0" * 64)
    return Report(
        tuple(Artifact(each, "demo", "2.0", 1, "1" * 64) for each in wheels),
        (result("smoke.import", "demo"), *results),
        runs=(Run("today", "here", {}, ("smoke",), previous=(old,)),),
        records=(FileRecord(file=WHEEL, sha256="", stage="smoke", python="3.11", imports=imports),),
    )


def on_pythons(*pythons):
    return [result("claims.python", each, python=each, count=3) for each in pythons]


def test_a_pass_ends_with_its_basis_and_then_only_the_real_gaps():
    report = report_of(
        *on_pythons("3.9", "3.10", "3.13"),
        *(result("tests.own", f"test_a.py::test_{n}") for n in range(1204)),
        result("tests.previous", "demo 1.0"),
        result("diff.api", "demo"),
        result("replay.calls", "demo", count=38, total=41),
        result("replay.unreached", "demo.f", Status.SKIP, "No call reached it.", hint="Test it."),
        result("claims.bound", "demo", Status.SKIP, "It requires nothing.", no_gap=True),
        *skipped_stage("notes", "Left out.").results,
        *skipped_stage("diagram", "Left out.").results,
    )
    assert text.render(report).plain.splitlines()[2:] == [
        "PASS: 3 skipped, 1211 passed",
        "Imported on Python 3.9 to 3.11, 3.13; 1,204 tests passed on 3.11.",
        "Compared with 1.0: API checked; its tests were run on this release; "
        "38 of 41 changed functions replayed.",
        "",
        "Not covered:",
        "  replay.unreached demo.f: No call reached it. Test it.",
        "  notes, diagram: Left out.",
    ]
    verbose = text.render(report, verbose=True).plain
    assert ("It requires nothing." in verbose, "tests    pass" in verbose) == (True, True)


def test_the_basis_claims_no_more_than_was_seen():
    report = report_of(
        result("claims.python", "3.9", Status.WAIVED, python="3.9", waiver="Known."),
        result("claims.python", "3.10", python="3.10", count=0),
        result("tests.own", "a"),
        result("tests.own", "a", Status.WAIVED, python="3.12", waiver="Known."),
        result("tests.own", "b"),
        result("tests.own", "b", python="3.12"),
        result("tests.own", "c", Status.SKIP),
        result("replay.calls", "demo", Status.SKIP, count=0, total=4),
        wheels=(WHEEL, "demo-2.0-cp311-cp311-win_amd64.whl"),
    )
    assert basis.sentences(report) == [
        "1 of 2 wheels imported on Python 3.11; 1 of 2 tests passed on 3.11, 3.12."
    ]
    assert basis.sentences(report_of(imports=False)) == []


def test_what_the_baseline_excuses_is_counted_beside_the_verdict():
    known = result("audit.record", "a", Status.WAIVED, waiver=IN_BASELINE)
    report = report_of(known, result("baseline.known", "b.json", message="It covers 1 finding."))
    for shown in (text.render(report).plain, RENDERERS["markdown"](report)):
        assert "Baseline b.json: It covers 1 finding." in shown


def test_stored_and_merged_reports_of_the_first_release_have_a_basis():
    folder = PROJECT / "tests/released/0.1.0/reports"
    shown = text.render(load_report(folder / "gate.json")).plain
    assert "1 file audited; imported on Python 3.11." in shown
    assert shown.endswith("Not covered:\n  diff: No previous release was given.\n")
    shards = [load_report(folder / f"shard-{n}.json") for n in (1, 2)]
    assert "imported on Python 3.11" in basis.sentences(merge_reports(shards, Config()))[0]


def test_the_matrix_tells_an_import_from_a_suite():
    failure = result("claims.python", "3.9", Status.FAIL, python="3.9")
    report = report_of(*on_pythons("3.10"), result("tests.own", "a"), failure)
    rows = re.findall(
        r'<th>(3\.\d+)<td class="badge (\w+)">(.*)<td>(.*)', RENDERERS["html"](report)
    )
    assert rows == [
        ("3.9", "fail", "fail", "findings of claims.python"),
        ("3.10", "skip", "import only", "imported"),
        ("3.11", "pass", "pass", "imported; 1 test passed"),
    ]


def test_a_cause_that_several_checks_see_is_one_finding():
    test = result("tests.own", "test_a.py::test_f", Status.FAIL, "No f.", cause="demo.f is missing")
    removal = replace(test, id="diff.removed", subject="demo.f", hint="Restore it.")
    report = report_of(test, replace(test, id="tests.previous"), removal)
    [group] = group_findings(report)
    assert group.results == [removal]
    assert group.also == [f"FAIL tests.{each} test_a.py::test_f" for each in ("own", "previous")]
    assert len(re.findall(r"(?m)^FAIL \w+\.", text.render(report).plain)) == 1
    assert RENDERERS["markdown"](report).count("## FAIL") == 1
    assert len(list(github.annotations(report, group.results))) == 1
    assert RENDERERS["junit"](report).count("<failure") == 3
    assert len(group_findings(report, one_by_one=True)) == 3


def test_neither_a_warning_nor_a_waiver_hides_a_failure_of_the_same_cause():
    failure = result("tests.own", "test_a.py::test_f", Status.FAIL, cause="same")
    warning = result("diff.removed", "demo.f", Status.WARN, cause="same")
    waived = result("smoke.import", "demo.f", Status.WAIVED, cause="same", waiver="Meant.")
    groups = group_findings(report_of(warning, waived, failure))
    assert [(each.results, each.echoes) for each in groups] == [
        ([failure], [warning]),
        ([waived], []),
    ]


def test_each_finding_of_a_group_has_its_own_line_and_reason():
    report = report_of(
        *(
            result("diff.signature", name, Status.FAIL, "Calls break.", **fields)
            for name, fields in [
                ("demo.f", {"reason": "It is documented.", "file": "a.py", "line": 3}),
                ("demo.g", {"reason": "It is tested.", "file": "b.py", "line": 7}),
            ]
        )
    )
    assert group_findings(report)[0].lines == [
        "demo.f (a.py:3): Calls break. It is documented.",
        "demo.g (b.py:7): Calls break. It is tested.",
    ]
    assert RENDERERS["html"](report).count("<li><b>demo.") == 2
