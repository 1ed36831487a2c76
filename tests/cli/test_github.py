import os
import subprocess

import pytest
import yaml

from support.command import PROJECT, TFTOOL
from support.wheels import make_wheel, write_files

SAYS = "::error::forged\n  ::stop-commands::x\nmid ##[error]forged %0A::warning::"


@pytest.fixture
def github(tmp_path):
    return {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}


@pytest.mark.slow
@pytest.mark.parametrize("format_", ["text", "json", "junit", "markdown"])
def test_a_test_can_issue_no_workflow_command(tftool, tmp_path, github, format_):
    wheel = make_wheel(tmp_path, {"demo/__init__.py": f"raise SystemExit({SAYS!r})"})
    write_files(
        tmp_path, {"tests/smoke/a.bats": '@test "::a ##[b]" { echo "::error::forged"; false; }'}
    )
    run = tftool("gate", wheel, "--no-index", "--format", format_, "-v", env=github)
    log = run.stdout + run.stderr
    commands = [
        line.strip().split("::")[1].split()[0]
        for line in log.splitlines()
        if line.strip().startswith("::")
    ]
    assert (commands, "##[" in log) == (["group", "endgroup", "error", "error"], False)
    assert (tmp_path / "summary.md").read_text().startswith("# FAIL")


def test_the_actions_script_runs_the_gate_and_takes_inputs_as_text(tftool, tmp_path, github):
    make_wheel(tmp_path / "$(touch ran) dist")
    step = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"][-1]
    inputs = {
        "COMMAND": "gate",
        "TARGET": "$(touch ran) dist",
        "PREVIOUS": "",
        "SHARD": "1/1",
        "REPORT_DIR": "out",
        "FETCH_PYTHONS": "true",
        "ARGUMENTS": "--no-index --only audit",
    }
    assert set(inputs) == set(step["env"])
    ours = {"PATH": f"{TFTOOL.parent}:{os.environ['PATH']}", "TFTOOL_CACHE_DIR": str(tftool.cache)}
    done = subprocess.run(
        ["bash", "-ec", step["run"]], cwd=tmp_path, env=os.environ | github | inputs | ours
    )
    assert (
        done.returncode,
        (tmp_path / "out/report.html").exists(),
        (tmp_path / "ran").exists(),
    ) == (0, True, False)


def test_an_annotation_points_at_the_checkouts_line(tftool, tmp_path, github):
    code = "\n\ndef broken(:\n"
    write_files(tmp_path, {"pyproject.toml": "[project]\nname = 'demo'", "src/demo/m.py": code})
    wheel = make_wheel(tmp_path / "dist", {"demo/__init__.py": "", "demo/m.py": code})
    run = tftool(
        "gate", wheel, "--only", "audit", env=github | {"GITHUB_WORKSPACE": tmp_path.parent}
    )
    assert f",file={tmp_path.name}/src/demo/m.py,line=3::" in run.stdout
