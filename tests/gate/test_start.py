"""`init`, `doctor`, and what a new user meets first."""

import os
import shutil

import pytest
from typer.main import get_command

from support.command import PROJECT
from support.wheels import write_files
from tftool.cli.app import app

pytestmark = pytest.mark.slow


def test_init_gives_a_project_that_passes_and_overwrites_nothing(tftool, tmp_path):
    ignored = shutil.ignore_patterns("tests", "build", "*.egg-info")
    project = shutil.copytree(PROJECT / "examples/greeter", tmp_path / "greeter", ignore=ignored)
    assert tftool("init", project, "--action", "team/tftool@v1").stdout.count("Created") >= 2
    assert "uses: team/tftool@v1" in (project / ".github/workflows/release-gate.yml").read_text()
    run = tftool(
        "gate", project, "--strict", "--format", "json", "-o", "out", "--report-dir", "reports"
    )
    assert (run.code, run.verdicts) == (0, {"The installed package works": "pass"})
    assert (
        len(
            tftool("report", "reports", "--verify", "out", "-v").stdout.split(
                "is the file that was checked"
            )
        )
        == 3
    )
    test = project / "tests/smoke/first.bats"
    assert "import greeter\n" in test.read_text()
    test.write_text("Mine.")
    assert ("Created" in tftool("init", project, "--workflow").stdout, test.read_text()) == (
        False,
        "Mine.",
    )


def test_init_adds_no_second_configuration(tftool):
    assert tftool("init").code == 2
    write_files(tftool.folder, {"pyproject.toml": "[tool.tftool]"})
    assert tftool("init").code == 0
    assert not (tftool.folder / "tftool.toml").exists()


def test_doctor(tftool, own_cache):
    run = tftool("doctor", "--format", "json")
    assert run.failed == {}
    assert {r["subject"] for r in run.results} >= {
        "bash",
        "bats",
        "npm",
        "Python",
        "index",
        "Graphviz",
        "isolation",
    }
    write_files(tftool.folder, {"tftool.toml": "[smoke]\npython = ['3.99']"})
    run = tftool("doctor", "--no-index", "--format", "json", env={"PATH": os.devnull})
    assert {subject for _, subject in run.failed} == {"bash", "bats", "Python 3.99"}
    assert all(each["hint"] for each in (*run.failed.values(), run.result("doctor.npm")))


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from (
            commands(command, (*path, name))
            if hasattr(command, "commands")
            else [(" ".join((*path, name)), command)]
        )


def test_every_command_has_an_example():
    found = dict(commands(get_command(app)))
    assert len(found) > 20
    assert [
        name
        for name, command in found.items()
        if f"Example: tftool {name}" not in (command.epilog or "")
    ] == []


@pytest.mark.parametrize(
    ("words", "expected"),
    [("tftool ga", "gate"), ("tftool gate --sh", "--shard"), ("tftool notes ch", "check")],
)
def test_completion(tftool, words, expected):
    env = {"_TFTOOL_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": words.count(" ")}
    assert tftool(env=env).stdout.split() == [expected]


@pytest.mark.parametrize(("version", "policy"), [("1.4.0", "semver"), ("2025.3.1", "calver")])
def test_init_proposes_a_version_policy(tftool, tmp_path, version, policy):
    write_files(tmp_path, {"pyproject.toml": f"[project]\nname = 'demo'\nversion = '{version}'"})
    line = f'version-policy = "{policy}"'
    assert line in tftool("init").stderr
    assert f"# {line}" in (tmp_path / "tftool.toml").read_text()
