"""`py` must be indistinguishable from `python`, only faster."""

import sys

import pytest

from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PACKAGE = """
    import atexit, os, sys, tempfile

    print("banner")
    print("warning", file=sys.stderr)
    IMPORTED_BY = os.getpid()
    MODE = os.environ.get("DEMO_MODE", "plain")
    state = []
    source = open(__file__, "rb", buffering=0)
    scratch = tempfile.TemporaryDirectory()
"""

# Each is run with $run as `python` and as `py`, and must give the same output and status.
SAME_AS_PYTHON = {
    "arguments": """$run -c 'import sys; print(sys.argv, repr(sys.path[0]))' a 'b c' '' é""",
    "script": "mkdir -p d; echo 'import sys; print(sys.argv, __name__, sys.path[0])' >d/s.py;"
    " $run d/s.py -x",
    "module": """echo '{"a":1}' | $run -m json.tool""",
    "missing script": "$run nope.py 2>&1 | cut -d: -f2-; $run nope.py 2>/dev/null",
    "missing module": "$run -m nope",
    "folder": "mkdir -p app; echo 'print(7)' >app/__main__.py; $run app",
    "program on stdin": "echo 'import sys; print(sys.argv, __file__)' | $run - x",
    "data on stdin": r"printf 'a\0b' | $run -c 'import sys; print(sys.stdin.buffer.read())'",
    "separate streams": """$run -c 'import sys; print(1); print(2, file=sys.stderr)' 2>/dev/null""",
    "exit status": "$run -c 'raise SystemExit(259)'",
    "exit message": """$run -c 'raise SystemExit("no")'""",
    "traceback": r"printf 'def f():\n    1 / 0\nf()\n' >t.py; $run t.py 2>&1 | sed 's|/.*/||'",
    "syntax error": "$run -c 'def' 2>&1 | tail -n 1",
    "killed": "$run -c 'import os; os.kill(os.getpid(), 15)'",
    "keyboard interrupt": "$run -c 'raise KeyboardInterrupt' 2>/dev/null",
    "signal from outside": """rm -f up; $run -c 'import signal, sys, time
signal.signal(15, lambda *_: sys.exit(42)); open("up", "w").close(); time.sleep(60)' &
until [ -e up ]; do sleep 0.05; done; kill $!; wait $!""",
    "folder and variables": "mkdir -p w; cd w;"
    """ A=1 $run -c 'import os; print(os.getcwd(), os.environ["A"])'""",
    "variable read on import": "DEMO_MODE=loud $run -c 'import demo; print(demo.MODE)' | sort",
    "start-up variable": "PYTHONOPTIMIZE=1 $run -c 'print(__debug__)'",
    "interpreter option": "$run -O -c 'print(__debug__)'",
    "umask and limits": "umask 027; $run -c 'import os; print(os.umask(0))'; ulimit -n 99;"
    " $run -c 'import resource as r; print(r.getrlimit(r.RLIMIT_NOFILE))'",
    "other descriptors": "$run <(echo 'import os; os.write(7, b\"seven\")') 7>&1",
    "output of the import": "$run -c 'print(0); import demo; print(1)' 2>/dev/null",
    "exit handlers and threads": """$run -c 'import atexit, threading
atexit.register(print, "last"); threading.Timer(0.1, print, ["late"]).start()'""",
    "unclosed file": """$run -c 'import os; os.f = open("f", "w"); os.f.write("x")'; cat f""",
    "temporary folder": """test -e "$($run -c 'import os, tempfile
os.d = tempfile.TemporaryDirectory(); print(os.d.name)')" """,
    "native output": """$run -c 'import ctypes; ctypes.CDLL(None).puts(b"c")'""",
    "no leaked imports": "$run -c 'import importlib; print(hasattr(importlib, \"machinery\"))';"
    " echo 'print(7)' >socket.py; $run -c 'import socket'; rm socket.py",
    "destructors": "$run -c 'import os\nclass A:\n def __del__(self): print(os.sep)"
    "\na = A(); a.a = a'",
    "full disk": "$run -c 'print(1)' >/dev/full 2>/dev/null",
    "niceness": "nice $run -c 'import os; print(os.nice(0))'",
    "pickling": "$run -c 'import pickle\nclass A: pass\nprint(len(pickle.dumps(A())))'",
}


@pytest.fixture
def demo(tmp_path):
    return make_wheel(tmp_path, {"demo/__init__.py": PACKAGE})


def test_py_behaves_like_python(tftool, demo, tmp_path):
    write_files(tmp_path / "suite", {f"{n}.sh": code for n, code in SAME_AS_PYTHON.items()})
    observe = 'observe() { run=$1 bash "$BATS_TEST_DIRNAME/$2.sh" 2>&1 || echo "status $?"; }\n'
    tests = "".join(
        f'@test "{name}" {{\n'
        f"  observe python '{name}' >expected; observe py '{name}' >actual\n"
        "  [ -s expected ]; diff <(grep -v Terminated expected) <(grep -v Terminated actual)\n}\n"
        for name in SAME_AS_PYTHON
    )
    run = tftool.bats(demo, observe + tests)
    assert not run.failed
    assert run.verdicts == dict.fromkeys(SAME_AS_PYTHON, "pass")


@linux_only
@pytest.mark.parametrize(("flags", "forked"), [((), True), (("--no-fork",), False)])
def test_the_import_is_shared_unless_told_otherwise(tftool, demo, flags, forked):
    check = "import demo, os; assert (demo.IMPORTED_BY != os.getpid()) =="
    source = f"""
        @test "py" {{ OTHER=1 py -c '{check} {forked}'; }}
        @test "fresh" {{ py --fresh -c '{check} False'; }}
    """
    assert tftool.bats(demo, source, *flags).verdicts == {"py": "pass", "fresh": "pass"}


def test_tests_cannot_affect_each_other(tftool, demo):
    source = """
        @test "meddles" {
          py -c 'import demo, os; demo.state.append(1); demo.source.read(); os.environ["X"] = "1"'
        }
        @test "is untouched" {
          py -c 'import demo, os
        assert not demo.state and demo.source.read() and "X" not in os.environ
        assert os.path.isdir(demo.scratch.name)'
        }
    """
    assert set(tftool.bats(demo, source).verdicts.values()) == {"pass"}


@pytest.mark.parametrize("flags", [(), ("--no-fork",)])
def test_a_crash_reports_its_signal_and_stack(tftool, demo, flags):
    source = """
        @test "crashes" {
          py <<'PY'
        import ctypes
        def culprit():
            ctypes.string_at(0)
        culprit()
        PY
        }
        @test "goes on" { py -c 'import demo'; }
    """
    run = tftool.bats(demo, source, *flags)
    crash = run.result("smoke.test", "crashes")
    assert crash["message"] == "Crashed with SIGSEGV"
    assert "in culprit" in crash["detail"]
    assert run.verdicts["goes on"] == "pass"


@linux_only
def test_a_package_that_starts_threads_is_not_forked(tftool, tmp_path):
    package = """
        import threading, time
        thread = threading.Thread(target=time.sleep, args=[99], daemon=True)
        thread.start()
    """
    wheel = make_wheel(tmp_path, {"demo/__init__.py": package})
    run = tftool.bats(
        wheel, """@test "t" { py -c 'import demo; assert demo.thread.is_alive()'; }"""
    )
    assert run.verdicts == {"t": "pass"}
    assert "threads" in run.result("smoke.fork")["message"]


@pytest.mark.parametrize("flags", [(), ("--no-fork",)])
def test_a_crash_at_exit_is_not_hidden_by_forking(tftool, tmp_path, flags):
    package = "import atexit, os; atexit.register(os.abort)"
    run = tftool.smoke(make_wheel(tmp_path, {"demo/__init__.py": package}), *flags)
    assert "exit" in run.failed["smoke.import", "demo"]["message"]
