"""The oldest and the newest admitted Python."""

import json
import os
import sys
import tarfile

import pytest

from support.releases import make_demo
from support.sdists import BACKEND, PYPROJECT
from support.wheels import make_wheel, write_files
from tftool.wheels.envs.interpreters import find_interpreter

pytestmark = pytest.mark.slow
THIS = f"3.{sys.version_info.minor}"


def test_a_name_that_the_oldest_python_lacks_fails(tftool, tmp_path, oldest, installed_minors):
    wheel = make_demo(tmp_path, "from typing import Self", python=">=3.8")
    run = tftool.gate(wheel, "--no-quick")
    assert sorted(run.failed) == sorted(
        ("claims.python", f"3.{n}") for n in installed_minors if n < 11
    )
    assert "cannot import name 'Self'" in run.result("claims.python", oldest)["message"]
    assert tftool.smoke(wheel).code == 0


def test_a_python_between_the_ends_is_tried_or_named(tftool, tmp_path, installed_minors):
    if len(installed_minors) < 3:
        pytest.skip("needs three Pythons")
    minor = next(n for n in installed_minors[1:-1] if n != sys.version_info.minor)
    wheel = make_demo(tmp_path, f"import sys; 1 / (sys.version_info[1] - {minor})", python=">=3.8")
    assert list(tftool.gate(wheel, "--no-quick").failed) == [("claims.python", f"3.{minor}")]
    assert ("claims.python", f"3.{minor}") in tftool.gate(wheel, "--quick").having("skip")


def test_chosen_pythons_mean_exactly_those(tftool, tmp_path, oldest):
    wheel = make_demo(tmp_path, "from typing import Self", python=">=3.8")
    run = tftool.gate(wheel, "--python", THIS)
    assert run.code == 0
    assert "you did not choose it" in run.having("skip")["claims.python", oldest]["message"]


def test_a_submodule_that_only_the_newest_python_breaks_fails(claims, tmp_path, newest):
    code = {"old": "import unittest; unittest.TestCase.assertEquals"}
    if sys.version_info >= (3, 12):
        code = {"old": f"import sys; {{{sys.version_info.minor}: 0}}[sys.version_info.minor]"}
    run = claims(make_demo(tmp_path, code, python=f">={THIS}"))
    assert ("claims.python", newest) in run.failed


def test_a_module_that_is_meant_for_newer_pythons_only_warns(claims, tmp_path, oldest):
    code = {
        "__init__": "import sys\nif sys.version_info >= (3, 11):\n    from . import compat",
        "compat": "from typing import Self",
        "picky": "import sys\nif sys.version_info < (3, 11):\n    raise ImportError('too old')",
    }
    run = claims(make_demo(tmp_path, code, python=f">=3.8,<={THIS}.99"))
    assert (run.code, run.result("claims.python", oldest)["status"]) == (0, "warn")
    only_by_name = make_demo(tmp_path, {"compat_py311": code["compat"]}, python=">=3.8")
    assert ("claims.python", oldest) in claims(only_by_name).failed


@pytest.mark.parametrize(
    ("before", "status"),
    [("from typing import Self", "warn"), ("from typing import Never", "fail")],
)
def test_only_the_same_fault_of_the_previous_release_excuses(
    claims, tmp_path, oldest, before, status
):
    python = f">=3.8,<={THIS}.99"
    new = make_demo(tmp_path, "from typing import Self", python=python, version="1.1")
    run = claims(new, "--previous", make_demo(tmp_path, before, python=python))
    assert run.result("claims.python", oldest)["status"] == status


def test_a_wheel_that_fails_everywhere_passes_nowhere(tftool, claims, tmp_path, oldest):
    wheel = make_demo(tmp_path, "1 / 0", python=f">=3.8,<={THIS}.99")
    assert ("claims.python", oldest) in claims(wheel).failed
    assert ("claims.python", oldest) in tftool.gate(wheel).having("skip")


def test_dependencies_that_this_machine_lacks_for_a_python_only_warn(
    claims, index, tmp_path, oldest
):
    make_wheel(index, name="dep", tag=f"py3{sys.version_info.minor}-none-any")
    run = claims(make_demo(tmp_path, "import dep", "dep", python=">=3.8"))
    assert (run.code, run.result("claims.python", oldest)["status"]) == (0, "warn")


@pytest.mark.parametrize("requirement", ["dep", "dep>=10; python_version < '3.11'"])
def test_a_requirement_that_cannot_be_met_there_fails(tftool, index, tmp_path, oldest, requirement):
    make_wheel(index / "dep", name="dep", metadata=["Requires-Python: >=3.11"])
    link = '<a data-requires-python="&gt;=3.11" href="dep-1.0-py3-none-any.whl">dep</a>'
    write_files(index, {"dep/index.html": link})
    wheel = make_demo(tmp_path, "", requirement, python=">=3.8")
    run = tftool(
        "gate", wheel, "--only", "claims", "--index-url", index.as_uri(), "--format", "json"
    )
    assert "cannot be installed there" in run.failed["claims.python", oldest]["message"]


@pytest.fixture
def no_other_pythons(tmp_path):
    """Variables that hide the machine's Pythons, and give uv only a local list to fetch from."""
    (tmp_path / "bin").mkdir()
    for tool in ("bash", "env"):
        (tmp_path / "bin" / tool).symlink_to(f"/usr/bin/{tool}" if tool == "env" else "/bin/bash")
    (tmp_path / "downloads.json").write_text("{}")
    return {
        "PATH": tmp_path / "bin",
        "PYENV_ROOT": tmp_path,
        "RUNNER_TOOL_CACHE": None,
        "UV_PYTHON_INSTALL_DIR": tmp_path / "fetched",
        "UV_PYTHON_DOWNLOADS_JSON_URL": tmp_path / "downloads.json",
        "UV_PYTHON_DOWNLOADS": None,
    }


@pytest.mark.parametrize(
    ("flags", "why"), [([], "Pass --fetch-pythons"), (["--fetch-pythons"], "fetch it")]
)
def test_a_python_that_is_not_here_is_a_skip(claims, tmp_path, no_other_pythons, flags, why):
    wheel = make_demo(tmp_path, "", python=f">=3.9,<={THIS}.99")
    run = claims(wheel, *flags, env=no_other_pythons)
    assert run.code == 0
    assert why in run.having("skip")["claims.python", "3.9"]["message"]
    assert ("claims.python", "3.8") not in run.having("skip")


@pytest.mark.skipif(sys.platform != "linux", reason="the list names a Linux build")
def test_uv_fetches_a_python_on_request(claims, tmp_path, oldest, no_other_pythons):
    real = find_interpreter(oldest)
    major, minor, patch = real.version
    files = {
        f"python/bin/python{oldest}": f'#!/bin/sh\nexec {real.path} "$@"\n',
        f"python/lib/python{oldest}/_sysconfigdata__linux.py": "# system configuration generated"
        " and used by the sysconfig module\nbuild_time_vars = {}\n",
    }
    write_files(tmp_path, files)
    (tmp_path / f"python/bin/python{oldest}").chmod(0o755)
    with tarfile.open(tmp_path / "python.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "python", "python")
    machine = os.uname().machine
    entry = {"name": "cpython", "arch": {"family": machine, "variant": None}, "os": "linux"}
    entry |= {"libc": "gnu", "major": major, "minor": minor, "patch": patch, "prerelease": ""}
    entry |= {"url": (tmp_path / "python.tar.gz").as_uri(), "sha256": None, "variant": None}
    key = f"cpython-{major}.{minor}.{patch}-linux-{machine}-gnu"
    (tmp_path / "downloads.json").write_text(json.dumps({key: entry}))

    wheel = make_demo(tmp_path, "from typing import Self", python=f">={oldest},<={THIS}.99")
    assert claims(wheel, env=no_other_pythons).code == 0
    run = claims(wheel, "--fetch-pythons", env=no_other_pythons)
    assert list(run.failed) == [("claims.python", oldest)]


@pytest.mark.parametrize("kind", ["wheel", "requirement", "project"])
def test_a_python_that_fits_is_taken_if_none_was_asked_for(tftool, tmp_path, newest, kind):
    wheel = make_demo(
        tmp_path, "", python=f">={newest}", tag=f"py{newest.replace('.', '')}-none-any"
    )
    project = {
        "pyproject.toml": f"{PYPROJECT}[project]\nname = 'demo'\nversion = '1.0'\n"
        f"requires-python = '>={newest}'",
        "demo/__init__.py": "",
        "PKG-INFO": f"Metadata-Version: 2.4\nName: demo\nVersion: 1.0\n"
        f"Requires-Python: >={newest}\n",
        "backend.py": BACKEND.format(stem="demo-1.0")
        + "def build_sdist(folder, config_settings=None):\n    import tarfile\n"
        "    with tarfile.open(folder + '/demo-1.0.tar.gz', 'w:gz') as t: t.add('.', 'demo-1.0')\n"
        "    return 'demo-1.0.tar.gz'\n",
    }
    target = {
        "wheel": wheel,
        "requirement": "demo",
        "project": write_files(tmp_path / "p", project),
    }
    flags = ["--only", "smoke", "--find-links", wheel.parent]
    run = tftool.gate(target[kind], *flags)
    assert (run.code, run.result("smoke.import", "demo")["python"]) == (0, newest)
    assert tftool.gate(target[kind], *flags, "--python", THIS).code == 1
