"""Mistakes of process: the tag, the working tree, and a version that is published already."""

import subprocess
from pathlib import Path

import pytest

from support.sdists import make_sdist
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

GIT = "git -c user.name=tests -c user.email=tests@example.invalid"


@pytest.fixture
def checkout(tftool, tmp_path):
    tftool.folder = write_files(
        tmp_path / "project",
        {"pyproject.toml": "[project]\nname = 'demo'\nversion = '1.0'", "src/demo/__init__.py": ""},
    )

    def run(script):
        subprocess.run(script.replace("git ", f"{GIT} "), shell=True, cwd=tftool.folder, check=True)

    run("git init -q && git add . && git commit -qm first")
    make_wheel(tftool.folder / "dist")
    return run


def findings(tftool, *flags):
    run = tftool.gate("dist", "--only", "audit", *flags)
    return [
        f"{r['status']} {r['id']} {r['subject']}"
        for r in run.results
        if r["status"] in ("fail", "warn")
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("true", []),
        ("git tag v1.0.0 && git tag v1.0rc1", []),
        ("git tag other-2.0 && git tag nightly", []),
        ("git tag v1.1", ["fail audit.tag demo"]),
        ("git tag demo-1.1", ["fail audit.tag demo"]),
        (
            "git tag v0.9 && echo >>pyproject.toml",
            ["warn audit.tag demo", "warn audit.clean-tree demo"],
        ),
        ("mkdir -p build/lib/demo && touch notes.txt build/lib/demo/__init__.py", []),
    ],
)
def test_the_tag_and_the_tree(tftool, checkout, script, expected):
    checkout(script)
    assert findings(tftool) == expected


def test_an_untracked_file_that_was_shipped_is_pointed_out(tftool, checkout):
    checkout(
        "touch src/demo/scratch.py src/demo/made.py todo.txt && echo made.py >.git/info/exclude"
    )
    shipped = dict.fromkeys(["demo/__init__.py", "demo/scratch.py", "demo/made.py"], "")
    make_wheel(tftool.folder / "dist", shipped)
    make_sdist(tftool.folder / "dist", {"todo.txt": ""})
    assert findings(tftool) == [
        "warn audit.untracked src/demo/scratch.py",
        "warn audit.untracked todo.txt",
    ]


def test_wheels_in_their_checkout_are_compared_with_the_source(tftool, checkout):
    checkout("touch src/demo/core.py && git add src && git commit -qm core")
    assert list(tftool.gate("dist").failed) == [("smoke.source", "demo/core.py")]
    older = make_wheel(tftool.folder / "older", version="0.9")
    assert tftool.gate(older).failed == {}


def test_a_wheel_from_before_the_last_edit_warns(tftool, checkout):
    checkout("echo 'fixed = 1' >src/demo/__init__.py && git commit -qam fix")
    assert list(tftool.gate("dist").having("warn")) == [("smoke.source", "demo")]


def test_delivering_points_out_another_release_in_the_folder(tftool, checkout):
    make_wheel(tftool.folder / "out", version="0.9")
    [warning] = tftool.gate("dist", "-o", "out").having("warn").values()
    assert "demo-0.9-py3-none-any.whl" in warning["message"]


def test_delivering_needs_a_new_version_from_its_own_tag(tftool, checkout, tmp_path):
    checkout("git tag v1.0 && git commit -q --allow-empty -m later")
    make_wheel(tmp_path / "index", {"demo/__init__.py": "# published"})
    run = tftool.gate("dist", "-o", "out", "--find-links", tmp_path / "index")
    assert list(run.failed) == [("diff.version", "demo")]
    assert list(run.having("warn")) == [("audit.tag", "demo")]
    assert not (tftool.folder / "out").exists()


def test_a_checkout_that_git_refuses_is_not_passed_over(tftool, checkout, monkeypatch):
    checkout("git tag v1.1")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")  # git's own stand-in for chown
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tftool.temp / "gitconfig"))
    assert findings(tftool) == ["warn audit.git demo"]
    assert findings(tftool, "--only", "smoke") == ["fail audit.tag demo"]
    checkout(f"git config --global --add safe.directory {tftool.folder}")
    assert findings(tftool) == ["fail audit.tag demo"]


def test_without_git_its_checks_are_a_skip(tftool, checkout):
    run = tftool.gate("dist", "--only", "audit", "--strict", env={"PATH": tftool.temp})
    assert (run.code, run.result("audit.git")["status"]) == (0, "skip")


@pytest.mark.parametrize("command", [["gate", "--only", "smoke"], ["build"]])
def test_another_file_of_the_same_name_is_not_lost(tftool, tmp_path, wheel, command):
    repaired = make_wheel(tmp_path / "out", {"demo/__init__.py": "# repaired"})
    content = repaired.read_bytes()
    command = [*command, wheel, "-o", "out", "--no-index", "--format", "json"]
    assert (tftool(*command, "--strict").code, repaired.read_bytes()) == (1, content)
    run = tftool(*command)
    copy = run.result("build.replaced")["message"].partition(" kept as ")[2].removesuffix(".")
    assert (run.code, Path(copy).read_bytes()) == (0, content)
    assert repaired.read_bytes() == wheel.read_bytes()
    assert tftool(*command, "--strict").code == 0
