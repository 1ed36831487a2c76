"""The place, the cause and the hint that a finding gets once all stages have run."""

import pytest

from support.wheels import make_wheel
from tftool.config import Config
from tftool.gate.judging.smoke_hints import amend_smoke_results
from tftool.outcome import Outcome
from tftool.results import Environment, Result, Status
from tftool.smoke.root_causes import explain_findings
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.targets import Release, Target

METADATA = ["Provides-Extra: turbo", 'Requires-Dist: PyYAML; extra == "turbo"']
IN_THE_WHEEL = "../venv/lib/python3.11/site-packages/demo/util.py:2: in half"
TEST = "tests/test_a.py::test_half"


@pytest.fixture
def release(tmp_path):
    path = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/util.py": ""}, metadata=METADATA)
    return Release(Target("wheel", str(path)), wheels=[open_wheel(path)])


@pytest.fixture
def explain(release):
    def explain(id, subject, message, **fields):
        artifact = release.wheels[0].path.name
        found = Result(id, subject, Status.FAIL, message, artifact=artifact, **fields)
        return explain_findings(Outcome((found,)), release).results[0]

    return explain


@pytest.mark.parametrize(
    ("id", "subject", "message", "error"),
    [
        (
            "diff.removed",
            "demo.f",
            "Removed.",
            "AttributeError: module 'demo' has no attribute 'f'",
        ),
        ("claims.undeclared", "yaml", "Undeclared.", "ModuleNotFoundError: No module named 'yaml'"),
        ("smoke.source", "demo/a.txt", "Lost.", "OSError: No such file or directory: 'demo/a.txt'"),
        ("claims.undefined-name", "n", "The name `n` is not defined.", "name 'n' is not defined"),
        ("replay.crash", "f", "f() raised KeyError: 1, and now raises KeyError: 2.", "KeyError: 2"),
    ],
)
def test_a_test_shares_the_cause_that_another_check_names(explain, id, subject, message, error):
    named = explain(id, subject, message, file="demo/util.py", line=2)
    test = explain("tests.own", TEST, f"{error}. It passed before.", detail=IN_THE_WHEEL)
    other = explain("tests.own", TEST, "KeyError: 1", detail=IN_THE_WHEEL)
    assert (test.file, test.line) == ("demo/util.py", 2)
    assert named.cause == test.cause != other.cause


def test_one_error_on_two_lines_is_two_causes(explain):
    first, second = (
        explain("smoke.import", "demo", "ValueError: no", file="demo/util.py", line=n)
        for n in (1, 2)
    )
    assert first.cause != second.cause


def test_a_finding_with_several_causes_is_not_folded_into_one_of_them(explain):
    parts = ("demo.a: No module named 'yaml'", "demo.b: TypeError: no")
    assert explain("claims.python", "3.9", parts[0], parts=parts[:1]).cause == "yaml is missing"
    assert explain("claims.python", "3.9", parts[0], parts=parts).cause == ""


def test_a_line_that_the_message_gives_is_the_findings_line(explain):
    assert explain("audit.stray-files", "demo/util.py", "It holds a token, on line 9.").line == 9


@pytest.mark.parametrize("id", ["smoke.import", "smoke.script", "smoke.entry-point"])
def test_the_hint_names_the_extra_that_has_the_package(explain, id):
    assert "--extra turbo" in explain(id, "demo", "No module named 'yaml'").hint
    assert explain(id, "demo", "No module named 'numpy'", hint="Declare it.").hint == "Declare it."


@pytest.mark.parametrize(
    ("message", "file", "is_likely"),
    [
        ("ImportError: cannot import name 'gone' from 'dep'", "demo/util.py", True),
        ("TypeError: no", "dep/core.py", True),
        ("TypeError: no", "demo/util.py", False),
        ("TypeError: no", "/usr/lib/python3.11/enum.py", False),
        ("ImportError: cannot import name 'gone' from 'demo.util'", "demo/util.py", False),
    ],
)
def test_bounds_are_suggested_only_if_a_dependency_is_involved(release, message, file, is_likely):
    found = Result("smoke.import", "demo", Status.FAIL, message, detail=f'  File "{file}", line 1')
    outcome = Outcome((found,), environments=(Environment("", "3.11", "3.11.0", ("dep==1",)),))
    [amended] = amend_smoke_results(outcome, release, Config()).results
    assert ("tftool bounds" in amended.hint) == is_likely
