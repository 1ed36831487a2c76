"""Every kind of target, and choosing wheels for interpreters."""

import hashlib
import json
import sys

import pytest

from support.wheels import make_wheel, write_files
from tftool.errors import MachineError
from tftool.wheels.envs.interpreters import find_interpreter

pytestmark = pytest.mark.slow

THIS_PYTHON = "{}.{}".format(*sys.version_info)


def test_a_wheel_installs_imports_and_is_identified(tftool, wheel):
    run = tftool.smoke(wheel)
    assert {
        ("install.wheel", "demo"),
        ("install.dependencies", "demo"),
        ("smoke.import", "demo"),
    } <= set(run.having("pass"))
    assert json.loads(run.stdout)["artifacts"] == [
        {
            "file": "demo-1.0-py3-none-any.whl",
            "name": "demo",
            "version": "1.0",
            "size": wheel.stat().st_size,
            "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        }
    ]
    assert run.result("install.wheel")["python"] == THIS_PYTHON


def test_in_a_folder_the_wheels_that_do_not_fit_are_skipped(tftool, wheel):
    make_wheel(wheel.parent, tag="py3-none-win_amd64")
    make_wheel(wheel.parent, name="future", metadata=["Requires-Python: >=4"])
    run = tftool.smoke(wheel.parent)
    assert not run.failed
    assert run.result("install.wheel")["artifact"] == wheel.name
    assert "win_amd64" in run.having("skip")["install.compatible", "demo"]["message"]
    assert "Python >=4" in run.having("skip")["install.compatible", "future"]["message"]


def test_the_wheels_of_a_folder_may_require_each_other(tftool, wheel):
    make_wheel(wheel.parent, name="plugin", metadata=["Requires-Dist: demo"])
    assert not tftool.smoke(wheel.parent).failed


def test_no_fitting_wheel_is_a_failure(tftool, tmp_path):
    (tmp_path / "dist").mkdir()
    assert list(tftool.smoke("dist").failed) == [("install.compatible", "dist")]
    wheel = make_wheel(tmp_path / "dist", tag="py3-none-win_amd64")
    for target in (wheel, "dist"):
        assert list(tftool.smoke(target).failed) == [("install.compatible", "demo")]


def test_a_requirement_is_found_with_its_extras(tftool, tmp_path):
    metadata = ["Provides-Extra: more", "Requires-Dist: dep; extra == 'more'"]
    for version in ("1.0", "2.0"):
        make_wheel(tmp_path / "links", version=version, metadata=metadata)
    make_wheel(tmp_path / "links", name="dep")
    run = tftool.smoke("Demo[more]<2", "--find-links", "links")
    assert run.result("install.wheel")["artifact"] == "demo-1.0-py3-none-any.whl"
    assert run.result("install.dependencies")["detail"] == "dep==1.0"
    missing = tftool.smoke("demo==3", "--find-links", "links")
    assert missing.code == 2
    assert "It has 2.0, 1.0" in missing.stderr


@pytest.mark.parametrize("content", [b"", b"not a zip", "half"])
def test_a_corrupt_wheel_is_a_failure(tftool, wheel, content):
    wheel.write_bytes(wheel.read_bytes()[:200] if content == "half" else content)
    assert list(tftool.smoke(wheel).failed) == [("audit.archive", "demo")]


def test_the_projects_own_tests_run_on_its_own_wheels_only(tftool, wheel, tmp_path):
    files = {
        "tests/smoke/a.bats": '@test "own" { true; }',
        "pyproject.toml": "project.name = 'Demo'",
    }
    write_files(tmp_path, files)
    assert tftool.smoke(wheel).verdicts == {"own": "pass"}
    other = tftool.smoke(make_wheel(tmp_path, name="other"))
    assert other.verdicts == {}
    assert ("smoke.suite", "tests/smoke") in other.having("skip")


def test_an_inactive_pyenv_version_is_found(tmp_path, monkeypatch):
    """The stand-in is this Python, made to give a version that no machine has."""
    python = tmp_path / "versions/3.98.1/bin/python"
    script = (
        f'''#!/bin/sh\n"{sys.executable}" "$@" | sed 's/"version": [^]]*/"version": [3,98,1/'\n'''
    )
    write_files(tmp_path, {python: script})
    python.chmod(0o755)
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    assert find_interpreter("3.98").version == (3, 98, 1)
    with pytest.raises(MachineError, match=r"No Python 3\.98\.2"):
        find_interpreter("3.98.2")


def other_pythons():
    found = []
    for version in ("3.8", "3.13"):
        try:
            found.append(find_interpreter(version).label)
        except MachineError:
            continue
    return found


def test_a_matrix_runs_on_each_python(tftool, wheel):
    if not (versions := other_pythons()):
        pytest.skip("neither Python 3.8 nor 3.13 is installed")
    source = """@test "t" { py -c 'import demo, sys; sys.exit("%d.%d" % sys.version_info[:2])'; }"""
    run = tftool.bats(wheel, source, *(f"--python={version}" for version in versions))
    tests = [result for result in run.results if result["id"] == "smoke.test"]
    assert [(t["python"], t["detail"].split()[-1]) for t in tests] == [(v, v) for v in versions]


@pytest.mark.parametrize(
    ("wanted", "version"),
    [("demo", "1.0"), ("demo<3", "1.0"), ("demo>=1.0b1", "2.0b1"), ("demo>1", "2.0b1")],
)
def test_a_pre_release_is_taken_only_if_asked_for_or_alone(tftool, tmp_path, wanted, version):
    for each in ("1.0", "2.0b1"):
        make_wheel(tmp_path / "index", version=each)
    run = tftool("audit", wanted, "--no-index", "--find-links", "index")
    assert f"demo-{version}-py3" in run.stdout


def test_a_bare_version_is_not_taken_for_a_name(tftool, wheel):
    run = tftool.gate(wheel, "--previous", "v0.9.0")
    assert (run.code, "NAME==0.9.0" in run.stderr) == (2, True)
