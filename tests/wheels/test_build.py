"""Building with the real setuptools, and with a configured command."""

import json
import os
import subprocess
import zipfile

import pytest

from support.command import TFTOOL
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

PROJECT = {
    "pyproject.toml": "[build-system]\nrequires = ['setuptools']\n",
    "setup.py": "from setuptools import *; setup(name='demo', version='1.0', packages=['demo'])",
    "demo/__init__.py": "",
}


def test_the_sdist_and_wheel_are_dated_by_the_last_commit(tftool, tmp_path):
    project = write_files(tmp_path / "project", PROJECT)
    identity = "-c user.name=tests -c user.email=tests@example.invalid -c commit.gpgsign=false"
    env = os.environ | {"GIT_COMMITTER_DATE": "2021-02-03T04:05:06Z"}
    commit = f"git init -q && git add . && git {identity} commit -qm first"
    subprocess.run(commit, shell=True, cwd=project, env=env, check=True)
    assert tftool("build", "project", "-o", "out", env={"SOURCE_DATE_EPOCH": None}).code == 0
    assert sorted(os.listdir(tmp_path / "out")) == ["demo-1.0-py3-none-any.whl", "demo-1.0.tar.gz"]
    with zipfile.ZipFile(tmp_path / "out/demo-1.0-py3-none-any.whl") as archive:
        assert archive.getinfo("demo/__init__.py").date_time == (2021, 2, 3, 4, 5, 6)
    from_sdist = tftool("smoke", "out/demo-1.0.tar.gz", "--format", "json")
    assert {("build.wheel", "demo"), ("smoke.import", "demo")} <= set(from_sdist.having("pass"))


def test_a_file_missing_from_the_sdist_fails_the_build(tftool, tmp_path):
    setup = "open('needed.txt').close()\n" + PROJECT["setup.py"]
    write_files(tmp_path / "demo", PROJECT | {"setup.py": setup, "needed.txt": ""})
    failure = tftool("smoke", "demo", "--format", "json").failed["build.wheel", "demo"]
    assert "needed.txt" in failure["message"]
    assert "Traceback" in failure["detail"]


def test_an_earlier_build_does_not_supply_a_file_that_is_lost(tftool, tmp_path):
    setup = "open('needed.txt').close()\n" + PROJECT["setup.py"]
    files = {"setup.py": setup, "needed.txt": "", "demo.egg-info/SOURCES.txt": "needed.txt\n"}
    write_files(tmp_path, PROJECT | files)
    assert [id for id, _ in tftool("build", "--format", "json").failed] == ["build.wheel"]


def test_tracked_lists_of_files_stay_and_supply_nothing(tftool, tmp_path):
    setup = "open('needed.txt').close()\n" + PROJECT["setup.py"]
    kept = {
        "demo.egg-info/SOURCES.txt": "needed.txt\n",
        "demo.egg-info/requires.txt": "six\n",
        "tests/sample.egg-info/SOURCES.txt": "fixture\n",
    }
    project = write_files(tmp_path / "demo", PROJECT | kept | {"setup.py": setup, "needed.txt": ""})
    subprocess.run("git init -q && git add -f .", shell=True, cwd=project, check=True)
    assert list(tftool("build", "demo", "--format", "json").failed) == [("build.wheel", "demo")]
    assert {name: (project / name).read_text() for name in kept} == kept


def test_a_corrupt_wheel_from_the_command_fails(tftool, tmp_path):
    configure(tmp_path, "mkdir out; echo junk >out/demo-1-py3-none-any.whl")
    assert list(tftool("build", "--format", "json").failed) == [("audit.archive", "demo")]


def configure(folder, script):
    command = json.dumps(["sh", "-c", script])
    write_files(folder, {"tftool.toml": f"[build]\ncommand = {command}\nwheels = 'out/**/*.whl'"})


def test_only_wheels_newer_than_the_command_count(tftool, tmp_path):
    make_wheel(tmp_path / "out", name="stale")
    make_wheel(tmp_path / "source")
    configure(tmp_path, "mkdir out/new; cp source/*.whl out/new; touch -t 200001010000 out/new/*")
    run = tftool.smoke()
    assert not run.failed
    assert [artifact["name"] for artifact in json.loads(run.stdout)["artifacts"]] == ["demo"]


@pytest.mark.parametrize(
    ("script", "message", "detail"),
    [("echo done", "older than its start", "done"), ("seq 9999; exit 4", "status 4", "9998\n9999")],
)
def test_a_command_that_makes_no_wheel_fails(tftool, tmp_path, script, message, detail):
    make_wheel(tmp_path / "out", name="stale")
    configure(tmp_path, script)
    failure = tftool("build", "--format", "json").failed["build.command", "sh"]
    assert message in failure["message"]
    assert failure["detail"].endswith(detail)
    assert len(failure["detail"]) < 1000


@pytest.mark.parametrize(
    ("source", "status"),
    [("int ok;", None), ("int broken", "fail"), ("", "fail"), ("#include <stdabsent.h>", "warn")],
)
def test_an_extension_that_silently_did_not_compile(tftool, source, status):
    setup = (
        "from setuptools import Extension, setup\n"
        "fast = Extension('demo._fast', ['fast.c'], optional=True)\n"
        "setup(name='demo', version='1', packages=['demo'], ext_modules=[fast])"
    )
    write_files(tftool.folder / "c", {"setup.py": setup, "demo/__init__.py": ""})
    write_files(tftool.folder / "c", {"fast.c": source} if source else {})
    results = tftool("build", "c", "--format", "json").results
    found = {r["subject"]: r["status"] for r in results if r["id"] == "build.extension"}
    assert found == ({"demo._fast": status} if status else {})


@pytest.mark.parametrize(
    ("is_read_only", "setup", "code"),
    [
        (True, PROJECT["setup.py"], 3),
        (True, "raise SystemExit('a fault of its own')", 1),
        (False, "raise PermissionError(13, 'Permission denied')", 1),
    ],
)
def test_a_read_only_project_is_no_fault_of_the_wheel(tftool, tmp_path, is_read_only, setup, code):
    project = write_files(tmp_path / "project", PROJECT | {"setup.py": setup})
    project.chmod(0o555 if is_read_only else 0o755)
    as_a_user = ["setpriv", "--bounding-set", "-dac_override", "--inh-caps", "-dac_override"]
    program = [*as_a_user, TFTOOL] if os.geteuid() == 0 else [TFTOOL]
    assert tftool("build", "project", "-o", "out", program=program).code == code
    project.chmod(0o755)
