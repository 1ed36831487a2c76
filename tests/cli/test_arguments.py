"""Empty values, stale reports, and inputs that cannot be used."""

import subprocess

import pytest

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
    write_files(tmp_path, {"r/report.json": "old", "r/mine.txt": ""})
    tftool(*arguments)
    assert (tmp_path / "r/report.json").exists() is is_kept
    assert (tmp_path / "r/mine.txt").exists()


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


def test_a_tracked_file_is_replaced_only_if_it_is_a_report(tftool, tmp_path, wheel):
    def run_after_tracking():
        subprocess.run("git init -q && git add r", shell=True, cwd=tmp_path, check=True)
        return tftool("audit", wheel, "--report-dir", "r")

    tftool("audit", wheel, "--report-dir", "r")
    assert run_after_tracking().code == 0
    write_files(tmp_path, {"r/report.md": "# Our yearly report"})
    run = run_after_tracking()
    assert (run.code, "which git tracks" in run.stderr) == (2, True)
    assert [path.read_text() for path in (tmp_path / "r").iterdir()] == ["# Our yearly report"]
