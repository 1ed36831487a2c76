"""Processes, locks, paths and bash on Windows, each tried directly."""

import io
import os
import subprocess
import sys
import tarfile
import threading
from pathlib import Path

import psutil
import pytest

from support.command import wait_until
from support.wheels import write_files
from tftool import process
from tftool.cache import Cache
from tftool.errors import MachineError, UsageError
from tftool.files import temporary_folder, write_atomically
from tftool.smoke.bats.line_ends import readable_by_bash
from tftool.smoke.probes.causes import Cause, why_it_failed
from tftool.system.bash import command_for_bash, find_bash
from tftool.system.files import any_length, try_lock
from tftool.system.layout import pythons_in
from tftool.system.paths import relative_path, replace_folder
from tftool.wheels.archive.sdist import unpack
from tftool.wheels.envs.index.settings_files import read_pip_settings, read_uv_tables
from tftool.wheels.envs.interpreters import find_interpreter

START_A_DAEMON = """
import os, subprocess, sys, time
code = "import os, sys, time; open(sys.argv[1], 'w').write(str(os.getpid())); time.sleep(60)"
command = [sys.executable, "-c", code, sys.argv[1]]
subprocess.Popen(command, creationflags=subprocess.DETACHED_PROCESS)
while not (os.path.exists(sys.argv[1]) and os.path.getsize(sys.argv[1])):
    time.sleep(0.05)
time.sleep(float(sys.argv[2]))
"""


def python(code, *arguments, timeout=60):
    command = [sys.executable, "-X", "faulthandler", "-c", code, *arguments]
    return process.run(command, timeout=timeout)


@pytest.mark.parametrize(("seconds", "timeout"), [("0", 60), ("60", 15)])
def test_a_daemon_ends_with_its_command(tmp_path, seconds, timeout):
    done = python(START_A_DAEMON, tmp_path / "pid", seconds, timeout=timeout)
    assert done.timed_out == (seconds == "60")
    wait_until(lambda: not psutil.pid_exists(int((tmp_path / "pid").read_text())), 5)


def test_a_daemon_dies_when_tftool_is_killed(tmp_path):
    file = tmp_path / "pid"
    code = (
        "import os, sys; from tftool import process; print(os.getpid(), flush=True); "
        "process.run([sys.executable, '-c', *sys.argv[1:]], timeout=60)"
    )
    command = [sys.executable, "-c", code, START_A_DAEMON, file, "60"]
    # Without the launcher of a venv, which has a job object of its own.
    env = os.environ | {"__PYVENV_LAUNCHER__": sys.executable}
    with subprocess.Popen(
        command, executable=sys._base_executable, env=env, stdout=subprocess.PIPE
    ) as parent:
        assert int(parent.stdout.readline()) == parent.pid
        wait_until(lambda: file.exists() and file.read_text())
        daemon = psutil.Process(int(file.read_text()))
        parent.kill()
    daemon.wait(10)


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import faulthandler; faulthandler._read_null()", "Crashed with SIGSEGV"),
        ("import os; os.abort()", "Crashed with SIGABRT"),
        ("import os; os._exit(-1073741515)", "Crashed with the exception 0xC0000135"),
        ("raise SystemExit(3)", "Python exited with status 3"),
        ("raise SystemExit(-1)", "Python exited with status 255"),
        ("raise ValueError('no')", "ValueError: no"),
    ],
)
def test_an_end_is_told_as_on_linux(code, said):
    assert why_it_failed(python(code), 60) == said


def test_a_flood_of_output_is_read_to_its_end():
    assert python("print('x' * 3_000_000); print('end')").output.endswith("x\nend\n")


def test_locks_are_shared_or_exclusive(tmp_path):
    cache = Cache(tmp_path)
    with cache.in_use(), cache.in_use(), (cache.folder(".locks") / "use").open("a") as file:
        assert not try_lock(file.fileno(), exclusive=True)
    with cache.exclusively(), (cache.folder(".locks") / "use").open("a") as file:
        assert not try_lock(file.fileno(), exclusive=False)


def test_a_file_that_stays_open_is_kept_and_named(tmp_path):
    file = write_files(tmp_path, {"notes.md": "old"}) / "notes.md"
    with file.open(), pytest.raises(UsageError, match=r"Cannot write .*notes\.md") as error:
        write_atomically(file, b"new")
    assert "open" in error.value.hint
    assert (file.read_text(), os.listdir(tmp_path)) == ("old", ["notes.md"])


def test_a_file_that_is_open_for_a_moment_is_written(tmp_path):
    file = write_files(tmp_path, {"notes.md": "old"}) / "notes.md"
    threading.Timer(0.2, file.open().close).start()
    write_atomically(file, b"new")
    assert file.read_text() == "new"


def test_a_folder_with_long_paths_is_removed(tmp_path):
    with temporary_folder(tmp_path) as folder:
        assert folder.parent == tmp_path
        deep = Path(any_length(folder), *["d" * 50] * 7)
        deep.mkdir(parents=True)
        (deep / "file").touch()
    assert not os.listdir(tmp_path)


def archive_of(tmp_path, *names):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        for name in names:
            member = tarfile.TarInfo(f"top/{name}")
            member.size = len(name)
            archive.addfile(member, io.BytesIO(name.encode()))
    (tmp_path / "out").mkdir()
    return tmp_path / "a.tar.gz"


def test_an_sdist_writes_nothing_outside_its_folder(tmp_path):
    escapes = ["..\\up", f"{tmp_path}\\absolute", "kept:stream", "nul", "a?"]
    unpack(archive_of(tmp_path, "kept", *escapes), tmp_path / "out")
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["a.tar.gz", "kept", "out"]


def test_a_test_is_not_lost_to_one_whose_name_differs_in_case(tmp_path):
    with pytest.raises(MachineError, match="only in case"):
        unpack(archive_of(tmp_path, "test_a.py", "test_A.py"), tmp_path / "out")


def test_paths_are_reported_with_slashes():
    site = Path("C:/v/Lib/site-packages")
    text = 'File "c:\\v\\lib\\site-packages\\a\\b.py"\n' + repr(str(site / "a/c.py"))
    assert replace_folder(text, site, "") == "File \"a/b.py\"\n'a/c.py'"
    assert replace_folder("tests\\test_a.py:3: in f", site, "") == "tests/test_a.py:3: in f"
    assert replace_folder("C:\\v\\Scripts\\a.exe", site.parents[1], "$V") == "$V/Scripts/a.exe"
    assert (relative_path("C:/a/b/c", "C:/a"), relative_path("D:/a", "C:/")) == ("b/c", "D:/a")
    assert Cause.of("OSError: 'C:\\\\one\\\\a'") == Cause.of("OSError: 'C:\\\\two\\\\a'")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    names = ["Git/cmd/git", "Git/bin/bash", "Git/usr/bin/bash", "Windows/System32/bash"]
    write_files(tmp_path, {f"{name}.exe": "" for name in names})
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "nothing"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "nothing"))
    monkeypatch.setenv("PATH", str(tmp_path / "Windows/System32"))
    return tmp_path


def test_the_bash_of_wsl_is_never_taken(programs):
    assert find_bash() is None


@pytest.mark.parametrize(("name", "folder"), [("PATH", "Git/cmd"), ("PROGRAMFILES", ".")])
def test_the_bash_of_git_is_found(programs, monkeypatch, name, folder):
    before = f"{os.environ['PATH']};" if name == "PATH" else ""
    monkeypatch.setenv(name, f"{before}{programs / folder}")
    assert command_for_bash(Path("D:/a b/bats")) == [
        str(programs / "Git/bin/bash.exe"),
        "/d/a b/bats",
    ]


def test_only_a_suite_with_a_bom_is_copied(tmp_path):
    files = {"suite/a.bats": b"load x\r\n", "suite/data/d": "", "other": ""}
    suite = [write_files(tmp_path, files) / "suite/a.bats"]
    assert readable_by_bash(suite, tmp_path / "mirror") == suite
    write_files(tmp_path, {"suite/x.bash": b"\xef\xbb\xbftrue\r\n"})
    [copy] = readable_by_bash(suite, tmp_path / "mirror")
    assert copy.with_name("x.bash").read_bytes() == b"true\r\n"
    assert (copy.read_bytes(), (copy.parent / "data/d").exists()) == (b"load x\r\n", True)


def test_pythons_are_found_with_their_tags():
    home = Path(sys.base_prefix)
    assert list(pythons_in(home)) == [(sys.version_info.minor, home / "python.exe")]
    minor = sys.version_info.minor
    for folder in (sys.base_prefix, sys.prefix):
        assert str(find_interpreter(folder).tags[0]) == f"cp3{minor}-cp3{minor}-win_amd64"


def test_the_settings_of_pip_and_uv_are_found(tmp_path, monkeypatch):
    files = {"pip/pip.ini": "[global]\r\ntimeout = 7\r\n", "uv/uv.toml": "offline = true\r\n"}
    monkeypatch.setenv("APPDATA", str(write_files(tmp_path, files)))
    assert read_pip_settings()["timeout"] == "7"
    assert ({"offline": True}, tmp_path / "uv") in read_uv_tables(tmp_path)
