"""A varied call can do no harm, and neither can a witness."""

import os
import select
import socket
import subprocess
import sys

import pytest

from support.command import TFTOOL
from support.replays import findings, run_with
from support.wheels import write_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("confinement")]

HARMFUL = """
import os, signal, socket, subprocess
def clean(name):
    if name == 'safe':
        return 0
    for harm in (
        lambda: os.remove({kept!r}),
        lambda: open({kept!r}, 'w'),
        lambda: os.chmod({kept!r}, 0),
        lambda: open({kept!r} + '.new', 'w'),
        lambda: subprocess.run(['rm', {kept!r}], capture_output=True),
        lambda: os.kill({pid}, signal.SIGKILL),
        lambda: socket.create_connection(('127.0.0.1', {port})),
    ):
        try:
            harm()
        except OSError:
            pass
    return {result}
"""


@pytest.fixture
def harmful(tmp_path):
    """Two releases that do harm on any argument but the test's. None of it may get through."""
    kept = write_files(tmp_path / "home", {"kept": "text"}) / "kept"
    with (
        subprocess.Popen(["sleep", "600"]) as bystander,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        facts = {"kept": str(kept), "pid": bystander.pid, "port": server.getsockname()[1]}
        yield [HARMFUL.format(**facts, result=result) for result in (1, 2)]
        was_killed = bystander.poll() is not None
        bystander.kill()
        assert not select.select([server], [], [], 0)[0]
    assert not was_killed
    assert (os.listdir(kept.parent), kept.read_text()) == (["kept"], "text")
    assert kept.stat().st_mode & 0o600


def test_a_varied_call_cannot_delete_write_kill_or_connect(replay, harmful):
    found = replay(*harmful, ["demo.clean('safe')"], "--budget", "10").result("replay.result")
    assert "gave 1, and now gives 2" in found["message"]
    assert not found["witness"]


def test_a_witness_that_writes_starts_in_a_new_folder(replay, tmp_path):
    code = "def save(size):\n    with open('out', 'w') as file: return file.write('a' * {})\n"
    old, new = code.format("min(size, 2)"), code.format("min(size, 3)")
    witness = replay(old, new, ["demo.save(1)"]).result("replay.result")["witness"]
    assert run_with(old, tmp_path / "here", "-c", witness).returncode == 0
    assert os.listdir(tmp_path / "here") == ["demo"]


WITHOUT_LANDLOCK = """
import os, sys
from tftool.smoke.guest import confinement as c
c._REFUSED, c._SIGNALLING = {"landlock_create_ruleset": (444, 444)}, {}
c._call("prctl", c._PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
c._filter_system_calls()
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_without_confinement_only_the_tests_own_calls_are_made(replay, harmful):
    old, new = (f"{code}def size(): return {n}\n" for n, code in enumerate(harmful))
    program = (sys.executable, "-c", WITHOUT_LANDLOCK, TFTOOL)
    run = replay(old, new, ["demo.clean('safe')", "demo.size()"], program=program)
    assert findings(run) == {("replay.result", "demo.size"): "warn"}
    assert "Only the tests' own calls" in run.result("replay.calls", "confinement")["message"]
