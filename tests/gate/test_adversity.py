"""A clear message, the right exit code and nothing lost, whatever gets in the way."""

import os
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from support.command import TFTOOL, finish, wait_until
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

needs_mounts = pytest.mark.skipif(
    sys.platform != "linux"
    or subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/mnt"]).returncode != 0,
    reason="needs a private mount",
)


def on_own_disk(folder, options):
    """A prefix for the command, in whose namespace alone the folder is such a disk."""
    folder.mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o {options} none "$0" && exec "$@"'
    return "unshare", "-rm", "sh", "-c", script, folder, TFTOOL


@pytest.fixture
def dead_index(no_index_settings):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unanswered.getsockname()[1]}/simple"


def test_an_unreachable_index_is_no_verdict_unless_something_failed(
    tftool, tmp_path, wheel, dead_index
):
    flags = "--previous", "auto", "--index-url", dead_index, "--format", "json"
    run = tftool("gate", wheel, *flags, "--report-dir", "reports")
    assert (run.code, "cannot be reached" in run.stderr, os.listdir(tmp_path / "reports")) == (
        3,
        True,
        [],
    )
    run = tftool("gate", make_wheel(tmp_path, {"demo/__init__.py": "1/0"}), *flags)
    assert ("smoke.import", "demo") in run.failed
    assert "cannot be reached" in run.result("diff.stage")["message"]


@needs_mounts
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("size=64k", "tftool cache prune"),
        ("size=1500k", "tftool cache prune"),
        ("ro", "TFTOOL_CACHE_DIR"),
    ],
)
def test_a_full_or_read_only_cache(tftool, tmp_path, own_cache, options, cause):
    wheel = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/data": os.urandom(1_000_000)})
    run = tftool.gate(wheel, program=on_own_disk(tftool.cache, options))
    assert (run.code, cause in run.stderr, run.stdout) == (3, True, "")
    assert os.listdir(tftool.temp) == []


@needs_mounts
def test_a_full_disk_under_the_reports(tftool, tmp_path, wheel):
    run = tftool.gate(
        wheel, "--report-dir", "reports", program=on_own_disk(tmp_path / "reports", "size=4k")
    )
    assert (run.code, "No space left" in run.stderr) == (3, True)


def slow_project(folder, stage):
    """One whose stage takes long, and the words with which that stage announces itself."""
    many = "".join(f"def f{n}(a): ...\n" for n in range(3000))
    wide = (
        {f"demo/m{n}.py": f"{many}#{n}" for n in range(60)}
        if stage in ("audit", "diff", "diagram")
        else {}
    )
    make_wheel(folder / "old", {"demo/__init__.py": ""} | wide)
    make_wheel(
        folder / "dist",
        {"demo/__init__.py": ""} | {path: f"{text} " for path, text in wide.items()},
        version="2",
    )
    write_files(
        folder,
        {
            "project/tftool.toml": "[build]\ncommand = ['sleep', '600']",
            "tftool.toml": "[[diagram]]\nsource = 'imports'\ninput = 'dist'\noutput = 'a.svg'",
            "a.svg": "",
            "tests/smoke/a.bats": '@test "waits" { sleep 600; }',
            "CHANGELOG.md": "## 2.0\n\n" + "- An entry.\n" * (150_000 if stage == "notes" else 1),
        },
    )
    return {
        "build": "Build with",
        "audit": "Audit",
        "smoke": "Run ",
        "diff": "Compare",
        "notes": "Check the notes",
        "diagram": "Check a.svg",
    }[stage]


@pytest.mark.parametrize("stage", ["build", "audit", "smoke", "diff", "notes", "diagram"])
def test_ctrl_c_in_each_stage(tftool, stage):
    words = slow_project(tftool.folder, stage)
    before = {path: path.read_bytes() for path in tftool.folder.rglob("*") if path.is_file()}
    process = tftool.start(
        "gate",
        "project" if stage == "build" else "dist",
        "--only",
        stage,
        "--previous",
        "old",
        "--no-index",
        "-o",
        "out",
        "--verbose",
    )
    assert any(line.startswith(words) for line in process.stderr)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    wait_until(
        lambda: (
            not any(c.is_running() and c.status() != "zombie" for c in children)
            and not tftool.processes()
        ),
        10,
    )
    assert {
        path: path.read_bytes() for path in tftool.folder.rglob("*") if path.is_file()
    } == before


def test_two_gates_at_once_on_an_empty_cache(tftool, wheel, own_cache):
    flags = "gate", wheel, "--no-index", "--format", "json", "-o", "out", "--report-dir", "reports"
    first, second = map(finish, [tftool.start(*flags), tftool.start(*flags)])
    assert (first.code, second.code) == (0, 0)
    assert set(first.having("pass")) == set(second.having("pass"))
    assert tftool("report", "reports", "--verify", "out").code == 0


def test_paths_with_spaces_and_other_letters(tftool, tmp_path, own_cache):
    home = tmp_path / "mön ami 模型"
    make_wheel(home / "öld one")
    make_wheel(home / "néw one", version="2")
    config = (
        "previous = 'öld one'\n[[diagram]]\nsource = 'pipeline'\noutput = 'my döcs/ä b.drawio.png'"
    )
    files = {
        "tftool.toml": config,
        "CHANGELOG.md": "## 2.0\n\n- É.\n",
        "tests/smoke/é 1.bats": '@test "é" { py -c "import demo"; }',
    }
    write_files(home, files)
    tftool.folder, tftool.cache, tftool.temp = (
        home,
        home / "cäche dir",
        shutil.move(tftool.temp, home / "tëmp dir"),
    )
    assert tftool("diagram", "build").code == 0
    run = tftool.gate("néw one", "--report-dir", "my repörts")
    assert run.failed == {}
    assert {id.partition(".")[0] for id, _ in run.having("pass")} == {
        "audit",
        "install",
        "smoke",
        "claims",
        "diff",
        "notes",
        "diagram",
    }
    assert tftool("report", "my repörts", "--verify", "néw one").code == 0


@pytest.mark.parametrize(
    "sender",
    [
        "threading.Timer(0.3, send).start()",
        "weakref.finalize(threading.Event(), send)",
    ],
    ids=["another thread", "a finaliser"],
)
def test_a_signal_interrupts_wherever_it_lands(sender):
    script = f"""
import signal, threading, weakref
from tftool.system.signals import interrupt_on_signals
interrupt_on_signals()
send = lambda: signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
try:
    {sender}
    threading.Event().wait()
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 130
