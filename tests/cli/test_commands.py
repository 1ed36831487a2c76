"""Exit codes, streams and messages."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from support.wheels import make_wheel, write_files


@pytest.fixture
def broken(tmp_path):
    return make_wheel(tmp_path, {"demo/__init__.py": "raise ValueError('[bold]oh\\x1b[2J')"})


def test_a_failure_has_its_cause_output_and_command(tftool, broken):
    run = tftool("smoke", broken.name, "--no-index", "--env", "API_TOKEN=hunter2", "-v")
    assert run.code == 1
    assert (
        "FAIL smoke.import demo (demo/__init__.py:1)\n"
        "  Import fails: ValueError: [bold]oh\\x1b[2J\n" in run.stdout
    )
    assert '  |   File "demo/__init__.py", line 1' in run.stdout
    assert f"Repeat: tftool smoke {broken.name} --no-index" in run.stdout
    assert "--filter '^Top-level packages import$'" in run.stdout
    assert run.stdout.index("Repeat:") < run.stdout.index("\nFAIL: 1 failed")
    assert "Install demo 1.0" in run.stderr
    assert "\x1b" not in run.stdout + run.stderr
    assert "hunter2" not in run.stdout


def test_a_waiver_shows_in_every_report(tftool, broken, tmp_path):
    waiver = "[[waive]]\nid = 'smoke.import'\nsubject = 'de*'\nreason = 'Fixed next week'"
    write_files(tmp_path, {"tftool.toml": waiver})
    run = tftool("smoke", broken, "--no-index", "--report-dir", "out")
    assert run.code == 0
    reports = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert set(reports) == {"report.json", "junit.xml", "report.md", "report.html"}
    assert all("Fixed next week" in text for text in (run.stdout, *reports.values()))
    assert json.loads(reports["report.json"])["status"] == "pass"


def test_waiving_the_install_does_not_pass_an_untested_wheel(tftool, tmp_path):
    write_files(tmp_path, {"tftool.toml": "[[waive]]\nid = 'install.wheel'\nreason = 'Offline'"})
    wheel = make_wheel(tmp_path, metadata=["Requires-Dist: absent"])
    assert list(tftool.smoke(wheel).failed) == [("smoke.ran", "tests")]


def test_audit_takes_several_targets_and_explains_its_rules(tftool, wheel, tmp_path):
    run = tftool("audit", wheel, make_wheel(tmp_path, {}, name="hollow"), "--format", "json")
    assert list(run.failed) == [("audit.empty", "hollow")]
    assert "Fix: Tell the build backend" in tftool("audit", "--explain", "audit.empty").stdout
    assert "Did you mean 'audit.record'?" in tftool("audit", "--explain", "recrod").stderr


def test_warnings_fail_only_when_strict_and_a_flag_beats_the_file(tftool, wheel, tmp_path):
    unused = "[[waive]]\nid = 'smoke.import'\nreason = 'Long ago'"
    write_files(tmp_path, {"tftool.toml": f"strict = true\n{unused}"})
    assert [tftool.smoke(wheel, *flags).code for flags in ([], ["--no-strict"])] == [1, 0]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["missing.whl"], 2, "missing.whl does not exist"),
        (["wheelhouse"], 2, "There is no folder wheelhouse"),
        (["dist", "other"], 2, "takes one target"),
        (["no such thing"], 2, "neither a path nor a requirement"),
        (["."], 2, "has no wheels, pyproject.toml or setup.py"),
        (["dist", "--suite", "tensorflw"], 2, "Did you mean 'tensorflow'?"),
        (["dist", "--filter", "("], 2, "not an extended regular expression"),
        (["dist", "--tags", "a b"], 2, "not a list of tags"),
        (["dist", "--env", "A"], 2, "NAME=VALUE"),
        (["dist", "--extra", "nope"], 2, "no extra 'nope'"),
        (["dist", "--with", "--quiet"], 2, "neither a requirement nor a path"),
        (["dist", "--constraint", "nope"], 2, "nope does not exist"),
        (["dist", "--find-links", "nope"], 2, "nope does not exist"),
        (["dist", "--index-url", "me:hunter2@host"], 2, "neither a valid URL"),
        (["dist", "--index-url", "file:///no/index"], 2, "does not exist"),
        (["dist", "--timeout", "0"], 2, "more than 0"),
        (["dist", "--installer", "pip", "--resolution", "lowest-direct"], 2, "pip cannot"),
        (["dist", "--report-dir", os.devnull], 2, "Cannot write reports"),
        (["dist", "--python", "/no/python"], 2, "not a Python version or a working interpreter"),
        (["dist", "--python", "3.7"], 2, "too old"),
        (["dist", "--python", "3.99"], 3, "No Python 3.99"),
    ],
)
def test_bad_input_gets_one_message(tftool, wheel, arguments, code, message):
    run = tftool.smoke(*arguments)
    assert (run.code, run.stdout, run.stderr.count("error:")) == (code, "", 1)
    assert message in run.stderr


def test_a_terminal_gets_live_progress(tftool, wheel):
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm", "NO_COLOR": None}
    shown = b""
    with tftool.start(
        "smoke", wheel, "--no-index", env=env, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0
    assert b"\x1b[?25l" in shown  # the live display hides the cursor
    assert b"\x1b[1;32mPASS" in shown


def test_start_up_imports_nothing_heavy():
    script = "import sys, tftool.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"unearth", "psutil", "msgspec", "packaging", "tftool.wheels"} & set(loaded)


@pytest.mark.slow
def test_a_passing_gate_on_a_small_wheel_fits_in_25_lines(tftool, tmp_path):
    run = tftool("gate", make_wheel(tmp_path), "--no-index", "--quick")
    assert (run.code, "imported on Python" in run.stdout) == (0, True)
    assert len((run.stdout + run.stderr).splitlines()) <= 25
