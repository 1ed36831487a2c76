"""Each command on Windows, as a user runs it. CI runs those that are not marked as slow."""

import os
import sys

import pytest

from support.command import TFTOOL
from support.projects import make_project
from support.releases import ONLY_THIS_PYTHON, make_demo, make_release
from support.wheels import make_wheel, write_files

slow = pytest.mark.slow
CODE = "def size(n, unit='B'):\n    return f'{n} {unit}'\n"
TESTS = "import demo\n\ndef test_size():\n    assert demo.size(1).startswith('1')\n"
SCRIPT = "[console_scripts]\ndemo = demo:main\n"


@slow
def test_the_gate_delivers_a_sound_project(tftool, tmp_path, offline):
    crlf = {
        "demo/__init__.py": CODE,
        "tests/test_a.py": TESTS,
        "CHANGELOG.md": "## 1.1\n\n- Größe\n",
    }
    files = {name: text.replace("\n", "\r\n").encode() for name, text in crlf.items()}
    project = make_project(
        tmp_path / "a é", files | {"tests/smoke/a.bats": '@test "t" { :; }'}, version="1.1"
    )
    old = make_release(
        tmp_path / "old", CODE.replace("{unit}'", "' + unit"), {"tests/test_a.py": TESTS}
    )
    flags = ["--previous", old, "-o", "out", "--report-dir", "reports", "--format", "json"]
    run = tftool("gate", project, *flags, *offline)
    assert not run.failed
    assert sorted(os.listdir(tmp_path / "out")) == ["demo-1.1-py3-none-any.whl", "demo-1.1.tar.gz"]
    ran = {id.partition(".")[0] for id, _ in run.having("pass")}
    assert ran >= {"build", "audit", "smoke", "tests", "replay", "notes"}
    assert "Install Git for Windows" in run.result("smoke.test", "t")["message"]
    assert "Only the tests' own calls" in run.result("replay.calls", "confinement")["message"]
    assert not os.listdir(tftool.temp)
    assert not os.listdir(tftool.cache / "tftool-v1/runs")


def test_faults_are_reported_as_on_linux(tftool, tmp_path):
    files = {
        "demo/__init__.py": "def main():\n    print('usage: demo'); import os; os.abort()",
        "demo/posix.py": "import signal\nHANG_UP = signal.SIGHUP",
        "demo/sub/crash.py": "import faulthandler; faulthandler._read_null()",
        "demo/sub/__init__.py": "",
        "demo/sub/lost.py": "import demo.sub.gone",
        "demo-1.0.data/scripts/tool": "#!python\nraise KeyError('größe → 1')",
    }
    run = tftool.smoke(make_wheel(tmp_path, files, entry_points=SCRIPT), "--no-audit")
    found = {result["message"].partition(": ")[2]: result for result in run.failed.values()}
    assert sorted(found) == [
        "AttributeError: module 'signal' has no attribute 'SIGHUP'",
        "Crashed with SIGABRT",
        "Crashed with SIGSEGV",
        "KeyError: 'größe → 1'",
        "ModuleNotFoundError: No module named 'demo.sub.gone'",
    ]
    lost = found["ModuleNotFoundError: No module named 'demo.sub.gone'"]
    assert (lost["file"], lost["line"]) == ("demo/sub/lost.py", 1)
    assert not any("\\" in each["detail"] or "\r" in each["detail"] for each in found.values())


def test_a_windows_shard_tests_its_wheel(tftool, tmp_path):
    for platform in ("win_amd64", "manylinux2014_x86_64"):
        make_wheel(tmp_path / "dist", tag=f"py3-none-{platform}")
    flags = ["--shard", "2/2", "--only", "smoke", "--report-dir", "reports"]
    assert not tftool.gate("dist", *flags).failed
    merged = tftool("report", "reports", "--format", "json")
    assert set(merged.failed) == {
        ("smoke.shard", "1/2"),
        ("smoke.untested", "demo py3-none-manylinux2014_x86_64"),
    }


@slow
def test_a_posix_name_at_import_fails(tftool, tmp_path):
    wheel = make_demo(tmp_path, "from os import getuid")
    assert list(tftool.smoke(wheel).failed) == [("smoke.import", "demo")]


@slow
def test_a_module_for_another_system_passes(tftool, tmp_path):
    choice = """
        import sys
        if sys.platform == "win32":
            from . import win
        else:
            from . import unix
    """
    wheel = make_demo(
        tmp_path, {"__init__": choice, "win": "import msvcrt", "unix": "import fcntl"}
    )
    assert not tftool.smoke(wheel).failed


@slow
def test_only_a_dll_of_the_system_may_be_missing(tftool, tmp_path):
    own = "import ctypes, os; ctypes.CDLL(os.path.join(os.path.dirname(__file__), 'own.dll'))"
    run = tftool.smoke(
        make_demo(tmp_path, {"gpu": "import ctypes; ctypes.CDLL('no.dll')", "own": own})
    )
    assert [each["file"] for each in run.failed.values()] == ["demo/own.py"]
    assert [
        each["file"] for (id, _), each in run.having("warn").items() if id == "smoke.import"
    ] == ["demo/gpu.py"]


@slow
def test_a_repeat_command_runs_in_cmd(tftool, tmp_path):
    wheel = make_demo(tmp_path / "a b", {"broken": "undefined"})
    [failure] = tftool.smoke(wheel).failed.values()
    env = {"PATH": f"{TFTOOL.parent};{os.environ['PATH']}"}
    write_files(tmp_path, {"repeat.bat": failure["command"]})
    again = tftool("/c", "repeat.bat", program=("cmd",), env=env)
    assert (again.code, "NameError" in again.stdout) == (1, True)


@slow
def test_paths_as_users_and_their_tests_spell_them(tftool, tmp_path, offline):
    conftest = "import os, sys; sys.path.insert(0, os.path.dirname(__file__).upper())"
    tests = {"conftest.py": conftest, "tests/test_a.py": TESTS, "tests/test_b.py": "1 / 0"}
    release = make_release(tmp_path / "dist", CODE, tests)
    flags = ["--select", ".\\tests\\test_a.py", "--format", "json"]
    assert not tftool("test", release, *flags, *offline).failed


@slow
def test_a_suite_goes_on_after_a_crash_and_a_hang(tftool, tmp_path, offline):
    tests = """
        import faulthandler, pathlib, subprocess, time
        import demo
        def test_crash(): faulthandler._read_null()
        def test_hang(): time.sleep(100)
        def test_wheel(): demo.broken()
        def test_script(): assert subprocess.check_output(["demo"], text=True).strip() == "é"
        def test_data(): assert pathlib.Path("demo/__init__.py").samefile(demo.__file__)
    """
    code = "def broken():\n    raise KeyError(1)\ndef main():\n    print('é')"
    release = make_release(tmp_path / "dist", code, {"tests/test_a.py": tests}, entry_points=SCRIPT)
    run = tftool("test", release, "--timeout", "4", "--format", "json", *offline)
    found = {subject.partition("::")[2]: each for (_, subject), each in run.failed.items()}
    assert {name: each["message"].partition(".")[0] for name, each in found.items()} == {
        "test_crash": "Crashed with SIGSEGV",
        "test_hang": "Timed out after 4 s",
        "test_wheel": "KeyError: 1",
    }
    assert found["test_wheel"]["file"] == "demo/__init__.py"
    assert "demo/__init__.py:2: in broken" in found["test_wheel"]["detail"]


@slow
def test_a_write_into_the_cache_is_undone(tftool, tmp_path, offline):
    make_wheel(tmp_path / "index", {"helper.py": "VALUE = 1"}, name="helper")
    tests = """
        import demo, helper
        def test():
            assert helper.VALUE == 1
            open(helper.__file__, "a").write("+1")
    """
    metadata = ["Requires-Dist: helper"]
    release = make_release(tmp_path / "dist", "", {"tests/test_a.py": tests}, metadata=metadata)
    for _ in range(2):
        flags = ["--find-links", "index", "--format", "json"]
        assert not tftool("test", release, *flags, *offline).failed


@slow
def test_a_dependent_and_the_replay_see_a_break(tftool, tmp_path, offline):
    old = make_release(tmp_path / "old", CODE + "def gone(): ...", {"tests/test_a.py": TESTS})
    new = CODE.replace("{n} ", "{n}")
    new = make_release(tmp_path / "new", new, {"tests/test_a.py": TESTS}, version="1.0.1")
    files, needs = {"user.py": "from demo import gone"}, ["Requires-Dist: demo"]
    user = make_wheel(tmp_path / "user", files, name="user", metadata=needs)
    flags = ["--previous", old, "--downstream", user, "--only", "downstream,replay,diff"]
    run = tftool("gate", new, *flags, "--format", "json", *offline)
    found = {id.partition(".")[0] for id, _ in run.failed | run.having("warn")}
    assert found == {"downstream", "replay", "diff"}


@slow
def test_pip_installs_and_its_scripts_start(tftool, tmp_path):
    wheel = make_demo(tmp_path, "def main(): print('usage → demo')", entry_points=SCRIPT)
    run = tftool.smoke(wheel, "--installer", "pip", "--filter", "^Console|^Top")
    script = run.result("smoke.script")
    assert (script["status"], "if its output is redirected" in script["message"]) == ("warn", True)


@slow
def test_names_that_windows_cannot_hold_are_audited(tftool, tmp_path):
    files = {"demo/__init__.py": "", "demo/a.py": "", "demo/A.py": "def (", "demo/x:y.py": ""}
    wheel = make_wheel(tmp_path, files, metadata=[f"Requires-Python: {ONLY_THIS_PYTHON}"])
    assert ("audit.syntax", "demo/A.py") in tftool("audit", wheel, "--format", "json").failed


@slow
def test_commands_without_a_venv(tftool, tmp_path):
    project = make_project(
        tmp_path / "project", {"demo/__init__.py": "import demo.a", "demo/a.py": ""}
    )
    tftool.folder, legacy = project, {"PYTHONIOENCODING": "cp437"}
    assert tftool("build", "-o", "../dist", "--no-index").code == 0
    old = make_wheel(tmp_path / "old", {"demo/__init__.py": "def 大(): ..."}, version="0.9")
    diff = tftool("diff", old, "..\\dist", env=legacy)
    assert (diff.code, "demo.大" in diff.stdout) == (1, True)
    write_files(project, {"CHANGELOG.md": b"# Changelog\r\n\r\n## 0.9\r\n\r\n- Old.\r\n"})
    assert tftool("notes", "add", "Fix 大.", "--type", "bugfix", env=legacy).code == 0
    assert tftool("notes", "build", env=legacy).code == 0
    changelog = (project / "CHANGELOG.md").read_bytes()
    assert "- Fix 大.\r\n".encode() in changelog
    assert changelog.count(b"\n") == changelog.count(b"\r\n") == changelog.count(b"\r")
    assert tftool("diagram", "imports", "-o", "docs\\a.drawio.png", env=legacy).code == 0
    assert (project / "docs/a.drawio.png").read_bytes().startswith(b"\x89PNG")
    assert tftool("cache", "prune").code == 0


@slow
def test_ctrl_break_leaves_nothing_behind(tftool, tmp_path):
    started = tmp_path / "started"
    wheel = make_demo(tmp_path, f"open({str(started)!r}, 'w').close(); import time; time.sleep(99)")
    # Wine passes on no console event between processes, so tftool signals itself.
    code = (
        "import os, signal, sys, threading, time; from tftool.cli.app import main\n"
        "def stop():\n"
        f"    while not os.path.exists({str(started)!r}): time.sleep(0.1)\n"
        "    signal.raise_signal(signal.SIGBREAK)\n"
        "threading.Thread(target=stop, daemon=True).start(); main()"
    )
    run = tftool.smoke(wheel, program=(sys.executable, "-c", code))
    assert (run.code, os.listdir(tftool.temp)) == (130, [])


@slow
@pytest.mark.parametrize("release", ["pydantic-core==2.50.5", "pillow==13.0.0"])
def test_real_compiled_wheels_pass(tftool, release):
    assert not tftool("smoke", release, "--format", "json").failed


@slow
def test_a_real_wheel_with_a_missing_dll_fails(tftool):
    run = tftool("smoke", "meshpy==2025.1.1", "--format", "json")
    assert {id for id, _ in run.failed} == {"audit.libraries", "smoke.import"}
