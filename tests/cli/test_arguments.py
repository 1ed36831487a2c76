"""Empty values, stale reports, and inputs that cannot be used."""

import pytest

from support.command import PROJECT
from support.wheels import write_files


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["gate", "dist", "--tags", ""], "after --tags"),
        (["gate", "dist", "--previous="], "after --previous"),
        (["report", "r", "--verify", " "], "after --verify"),
        (["audit", ""], "An argument"),
    ],
)
def test_an_empty_value_is_wrong_usage(tftool, arguments, named):
    run = tftool(*arguments)
    assert (run.code, f"{named} is empty" in run.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "is_kept"),
    [
        (["gate", "absent.whl", "--report-dir", "r"], False),
        (["gate", "--no-such-option", "--report-dir=r"], False),
        (["smoke", "--tags", "", "--report-dir", "r"], False),
        (["report", "absent", "--report-dir", "r"], False),
        (["report", "r", "--report-dir", "r"], True),
        (["gate", "--report-dir", "r", "--help"], True),
    ],
)
def test_an_earlier_report_is_gone_whatever_stops_the_run(tftool, tmp_path, arguments, is_kept):
    old = (PROJECT / "tests/released/0.1.0/reports/gate.json").read_bytes()
    write_files(tmp_path, {"r/report.json": old, "r/mine.txt": "", "r/junit.xml": "mine"})
    tftool(*arguments)
    assert (tmp_path / "r/report.json").exists() is is_kept
    assert ((tmp_path / "r/mine.txt").exists(), (tmp_path / "r/junit.xml").exists()) == (True, True)


@pytest.mark.parametrize(
    "path",
    ["tests/smoke/a.bats", "tests/smoke", "tftool.toml", "dist/demo-1.0.tar.gz", "dist/b.whl"],
)
def test_a_link_to_nothing_is_not_passed_over(tftool, wheel, tmp_path, path):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).symlink_to("gone")
    run = tftool("smoke", "dist", "--list")
    assert (run.code, f"{path} is a link to gone" in run.stderr) == (2, True)


@pytest.mark.slow
def test_tests_in_a_subfolder_are_named_as_not_run(tftool, wheel):
    write_files(tftool.folder, {"tests/smoke/gpu/a.bats": '@test "a" { false; }'})
    assert "gpu/a.bats" in tftool.smoke(wheel).result("smoke.suite", "tests/smoke")["message"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("report.md", "# Our yearly report"),
        ("report.md", "# PASS: our audit"),
        ("junit.xml", '<?xml version="1.0"?><testsuites><testsuite name="tftool" tests="1"/>'),
        ("report.json", '{"schema": 1, "sales": 3}'),
        ("report.html", "<!doctype html><title>tftool: a review</title>"),
    ],
)
def test_only_a_report_of_its_own_is_replaced(tftool, tmp_path, wheel, name, text):
    assert [tftool("audit", wheel, "--report-dir", "r").code for _ in range(2)] == [0, 0]
    write_files(tmp_path, {f"r/{name}": text})
    run = tftool("audit", wheel, "--report-dir", "r")
    assert (run.code, f"{name}, which tftool did not write" in run.stderr) == (2, True)
    assert [path.read_text() for path in (tmp_path / "r").iterdir()] == [text]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("tftool.toml", ["audit"]),
        ("limits.txt", ["smoke", "--constraint", "limits.txt"]),
        ("requirements-test.txt", ["test"]),
    ],
)
def test_an_oversize_file_is_refused(tftool, tmp_path, wheel, name, arguments):
    files = {"pyproject.toml": "project.name = 'demo'", "tests/test_a.py": "def test_a(): ..."}
    with (write_files(tmp_path, files) / name).open("w") as file:
        file.truncate(2**32)
    run = tftool(*arguments, wheel, "--no-index")
    assert (run.code, f"{name} is larger than the limit" in run.stderr) == (2, True)
