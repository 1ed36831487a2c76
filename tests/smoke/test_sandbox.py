"""What tests can see, and what a run leaves behind."""

import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support.command import HANGS, TFTOOL, Command, finish, wait_until
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow


def can_unshare():
    return (
        sys.platform == "linux" and subprocess.run("unshare -rn true", shell=True).returncode == 0
    )


def test_the_environment_is_allow_listed(tftool, wheel, tmp_path):
    write_files(tmp_path, {"demo/__init__.py": "raise SystemExit('the source tree')"})
    source = f"""
        @test "variables" {{
          [ "$TFTOOL_NAME $TFTOOL_VERSION $GIVEN" = "demo 1.0 a=b" ]
          cmp "$TFTOOL_WHEEL" "{wheel}"
          [ "$TF_WHEEL" = "$TFTOOL_WHEEL" ]
          [ "$(command -v python)" = "$TFTOOL_VENV/bin/python" ]
        }}
        @test "no secrets" {{ [ -z "$CI_TOKEN$PYTHONPATH$PYTHONDONTWRITEBYTECODE" ]; }}
        @test "folders" {{ [ "$HOME" != "{Path.home()}" ]; [ -z "$(ls -A ~)$(ls -A)" ]; }}
        @test "no shadowing" {{ python -c 'import demo'; }}
    """
    secrets = {"CI_TOKEN": "x", "PYTHONPATH": tmp_path, "PYTHONDONTWRITEBYTECODE": "1"}
    run = tftool.bats(wheel, source, "--env", "GIVEN=a=b", env=secrets)
    assert list(run.verdicts.values()) == ["pass"] * 4


def reaching(port):
    return f"""
        @test "outside" {{
          py -c 'import socket; socket.create_connection(("127.0.0.1", {port}))'
        }}
        @test "between py and the shell" {{
          py -c 'import socket; s = socket.create_server(("127.0.0.1", 0))
        print(s.getsockname()[1], flush=True); s.accept()' | {{
            read -r port; : >"/dev/tcp/127.0.0.1/$port"
          }}
        }}
    """


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.mark.skipif(not can_unshare(), reason="this system has no network namespaces for us")
@pytest.mark.parametrize(
    ("prefix", "flags", "outside", "isolation"),
    [
        ([], [], "fail", "pass"),
        (["unshare", "--map-user=1000", "--map-group=1000"], [], "fail", "pass"),
        ([], ["--network"], "pass", "skip"),
        # A user that is not mapped may not make namespaces.
        (["unshare", "--user"], [], "pass", "skip"),
    ],
    ids=["default", "ordinary user", "asked for", "not permitted"],
)
def test_only_loopback(tftool, wheel, port, prefix, flags, outside, isolation):
    run = tftool.bats(wheel, reaching(port), *flags, program=[*prefix, TFTOOL])
    assert run.verdicts == {"outside": outside, "between py and the shell": "pass"}
    assert run.result("smoke.isolation")["status"] == isolation


def start_hanging(tftool, wheel):
    write_files(tftool.folder, {"a.bats": HANGS})
    process = tftool.start("smoke", wheel, "--no-index", "--suite", "a.bats")
    wait_until(lambda: list(tftool.temp.glob("*/work/*/up")))
    return process


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_or_folder(tftool, wheel, own_cache, signum):
    process = start_hanging(tftool, wheel)
    process.send_signal(signum)
    assert finish(process).code == 130
    assert tftool.processes() == []
    assert [*tftool.temp.glob("tftool*"), *own_cache.glob("runs/*")] == []


def test_after_a_kill_the_tests_end_and_the_cache_works(tftool, wheel, own_cache):
    process = start_hanging(tftool, wheel)
    process.kill()
    finish(process)
    wait_until(lambda: not tftool.processes())
    assert not tftool.smoke(wheel).failed
    assert tftool("cache", "prune", "--max-age", "0").code == 0
    assert list(own_cache.glob("runs/*")) == []


def test_keep_says_where_the_venv_is(tftool, wheel, own_cache):
    venv = re.search(r"Kept the venv in (.*) and", tftool.smoke(wheel, "--keep").stderr)[1]
    assert subprocess.run([f"{venv}/bin/python", "-c", "import demo"]).returncode == 0


def test_awkward_and_long_paths(tmp_path):
    folder = tmp_path / "a b, 'ü' $x" / ("long" * 30)
    folder.mkdir(parents=True)
    tftool = Command(folder, folder / "cache")
    make_wheel(folder / "de ps", name="dep")
    wheel = make_wheel(folder, metadata=["Requires-Dist: dep"])
    write_files(folder, {"c d.txt": "dep==1.0"})
    source = """@test "ünïcode" { py -c 'import sys, dep; assert "demo" in sys.modules'; }"""
    if sys.platform != "linux":
        source = source.replace("import sys,", "import sys, demo,")
    run = tftool.bats(wheel, source, "--find-links", "de ps", "--constraint", "c d.txt")
    assert run.verdicts == {"ünïcode": "pass"}
