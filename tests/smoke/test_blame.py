"""The verdict on a failure to load, without a venv."""

import pytest

from support.wheels import make_wheel
from tftool.config import ModulesConfig
from tftool.smoke.anywheel.scripts import explain_crash
from tftool.smoke.probes.asking import Attempt
from tftool.smoke.probes.blame import WheelFacts, blame
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.source.roles import roles_of_wheel
from tftool.wheels.source.text import read_source

PYTHON = find_interpreter()
NAMES = ["__init__", "a", "linux", "_pswindows", "darwin", "linux_cuda", "window", "data/loose"]
FILES = {f"demo/{name}.py": "" for name in NAMES} | {"demo/lazy.py": "def __getattr__(name): ..."}


def facts_of(folder, system="linux", extra="more", installed=()):
    metadata = [f"Provides-Extra: {extra}", f"Requires-Dist: shiny; extra == '{extra}'"]
    wheel = open_wheel(make_wheel(folder, FILES, metadata=metadata))
    return WheelFacts(
        wheel=wheel,
        roles=roles_of_wheel(wheel, ModulesConfig()),
        source=lambda path: read_source(wheel, path),
        interpreter=PYTHON,
        installed=installed,
        system=system,
    )


@pytest.mark.parametrize(
    ("message", "fields", "verdict"),
    [
        ("ModuleNotFoundError", {"missing": "demo.gone"}, "fail demo.gone"),
        ("ModuleNotFoundError", {"missing": "demo.t_test"}, "fail demo.t_test"),
        ("ModuleNotFoundError", {"missing": "demo.tests.data"}, "warn demo.tests.data"),
        ("ModuleNotFoundError", {"missing": "demo._win32"}, "warn demo._win32"),
        ("ModuleNotFoundError", {"missing": "yaml"}, "warn yaml"),
        ("SyntaxError: bad", {"file": "demo/lazy.py"}, "fail demo.lazy"),
        ("crash", {}, "fail demo.a"),
        ("hang", {}, "warn demo.a"),
        ("ImportError: libz.so.9: cannot open shared object file", {}, "fail demo.a"),
        ("ImportError: libcuda.so.1: cannot open shared object file", {}, "warn demo.a"),
        (
            "ValueError: numpy.dtype size changed, may indicate binary incompatibility",
            {},
            "fail demo.a",
        ),
        ("TypeError: f() missing 1 argument", {"callee": "demo"}, "fail demo.a"),
        ("TypeError: f() missing 1 argument", {"callee": "other"}, "warn demo.a"),
        ("FileNotFoundError: [Errno 2] No such file: 'demo/a.json'", {}, "fail demo/a.json"),
        ("FileNotFoundError: [Errno 2] No such file: '/etc/demo'", {}, "warn demo.a"),
        ("ImportError: cannot import name 'x' from 'demo'", {}, "fail demo.x"),
        ("ImportError: cannot import name 'x' from 'demo.lazy'", {}, "warn demo.lazy.x"),
        ("AttributeError: module 'numpy' has no attribute 'x'", {}, "warn numpy.x"),
        ("RuntimeError: configure me", {}, "warn demo.a"),
    ],
)
def test_each_cause(tmp_path, message, fields, verdict):
    attempt = Attempt("demo.a", message.partition(":")[0], message, **fields)
    found = blame(attempt, facts_of(tmp_path))
    assert f"{'fail' if found.is_fault else 'warn'} {found.subject}" == verdict


@pytest.mark.parametrize(
    ("system", "failing"),
    [("linux", ["linux", "window"]), ("darwin", ["darwin", "window"])],
)
def test_only_a_module_for_another_platform_is_excused(tmp_path, system, failing):
    facts = facts_of(tmp_path, system)
    names = ["linux", "darwin", "_pswindows", "linux_cuda", "window", "data.loose"]
    assert [n for n in names if blame(Attempt(f"demo.{n}", "crash"), facts).is_fault] == failing


@pytest.mark.parametrize(
    ("extra", "status"),
    [
        *((name, "warn") for name in ("docker", "device", "typer", "testbed", "document")),
        *((name, "fail") for name in ("dev", "docs", "test", "testing", "lint", "docs-build")),
    ],
)
def test_a_script_may_need_an_extra_for_users(tmp_path, extra, status):
    cause = "ModuleNotFoundError: No module named 'shiny'"
    doubt, _ = explain_crash(cause, facts_of(tmp_path, extra=extra))
    assert ("warn" if doubt else "fail") == status
    assert explain_crash(cause, facts_of(tmp_path, extra=extra, installed=["shiny"]))[0] is None
