"""Which failures to import are excused, and that each excuse needs its evidence."""

import pytest

from support.wheels import make_wheel
from tftool.smoke.anywheel.scripts import explain_crash
from tftool.smoke.probes.asking import Attempt
from tftool.smoke.probes.blame import blame
from tftool.smoke.probes.evidence import NEEDS_THE_MACHINE, NOT_FOR_HERE, WheelFacts
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.envs.interpreters import find_interpreter
from tftool.wheels.source.text import read_source

FILES = {"demo/__init__.py": "", "demo/a.py": "", "demo/lazy.py": "def __getattr__(name): ..."}
OPTIONAL = "try:\n    import absent\n    HAS_IT = True\nexcept ImportError:\n    HAS_IT = False\n"
EXCUSED = {
    "third_party": "import absent",
    "explained": "try: import absent\nexcept ImportError:\n    raise RuntimeError('install it')",
    "unbound": f"{OPTIONAL}class A(absent.Base): ...",
    "flagged": f"{OPTIONAL}if not HAS_IT:\n    raise RuntimeError",
    "windows_module": "import winreg",
    "windows_name": "from ctypes import WinDLL",
    "asserts": "import sys\nassert sys.platform == 'win32'",
    "refuses": "import os\nif os.name != 'nt':\n    raise OSError('no')",
    "declines": "import shutil\nif not shutil.which('absent'):\n    raise ImportError('no')",
    "library": "import ctypes; ctypes.CDLL('libabsent.so.1')",
    "variable": "import os; os.environ['ABSENT']",
    "network": "import socket; socket.create_connection(('127.0.0.1', 1))",
    "program": "import argparse; argparse.ArgumentParser().parse_args(['a'])",
    "guarded": "from . import _lost_there",
    "arguments": "import sys; sys.argv[9]",
    "template": "NAME = __NAME__",
    "data/loose": "c = get_config()",
}
DISGUISED = {
    "win32": "undefined",
    "sliding_windows": "open(__file__ + '.txt')",
    "cuda": "raise RuntimeError('needs a GPU on Windows')",
    "tombstone": "raise ImportError('optional')",
    "divides": "1 / 0",
    "exits": "import sys; sys.exit(1)",
    "needs_tests": "import demo.tests.data",
    "hides_own": "try: import demo._gone\nexcept ImportError:\n    raise ImportError('optional')",
    "typo_in_handler": "try: import absent\nexcept ImportError:\n    print(mesage)",
    "beside_optional": f"{OPTIONAL}class A(other.Base): ...",
    "typo_by_optional": f"{OPTIONAL}READERS = [HAS_IT, jsno]",
    "typo_in_fallback": "try: import absent as json\nexcept ImportError: import json\njson.lods",
    "declines_own_file": "import os\nif not os.path.exists(__file__ + '.txt'): raise ImportError",
    "without_init/a": "undefined",
    "typo_in_ctypes": "from ctypes import CDL",
    "asserts_else": "import sys\nassert len(sys.platform) > 99",
    "below_a_guard": "import os\nif os.name == 'posix':\n    if os.sep:\n        raise OSError",
    "own_library": "import ctypes; ctypes.CDLL(__file__ + '.so')",
    "own_key": "{}['ABSENT']",
    "reached": "from . import _lost_here",
    "data/used": "c = get_config()",
}
PACKAGE = """
    import sys
    def load():
        if sys.platform.startswith("win"):
            from . import guarded
        else:
            from . import reached
        import demo.data.used
        return "template.py", "reached.py"
"""


@pytest.mark.slow
@pytest.mark.parametrize(("modules", "status"), [(EXCUSED, "warn"), (DISGUISED, "fail")])
def test_only_evidence_excuses_a_module(tftool, tmp_path, modules, status):
    files = {f"demo/{name}.py": code for name, code in modules.items()}
    run = tftool.smoke(
        make_wheel(tmp_path, {"demo/__init__.py": PACKAGE, "demo/data/a.txt": "", **files}),
        "--no-audit",
    )
    found = {part.partition(":")[0]: r["status"] for r in run.results for part in r["parts"]}
    assert found == {f"demo.{name.replace('/', '.')}": status for name in modules}


@pytest.mark.slow
def test_an_old_failure_is_excused_unless_it_is_a_plain_mistake(tftool, tmp_path):
    files = {"demo/__init__.py": "", "demo/same.py": "raise KeyError", "demo/typo.py": "undefined"}
    old = make_wheel(tmp_path / "old", files | {"demo/other.py": "raise KeyError"})
    new = make_wheel(tmp_path / "new", files | {"demo/other.py": "raise OSError"}, version="1.1")
    run = tftool.gate(new, "--previous", old, "--only", "smoke")
    assert {subject for _, subject in run.failed} == {"demo.typo", "demo.other"}
    assert ("smoke.import", "demo.same") in run.having("warn")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old_files", "extra", "status"),
    [
        ({}, "other", "fail"),
        ({}, "dist", "warn"),
        ({"demo/was.py": "import oddly"}, "other", "warn"),
    ],
)
def test_a_new_module_may_need_only_what_is_declared(tftool, tmp_path, old_files, extra, status):
    make_wheel(tmp_path / "links", {"oddly.py": ""}, name="dist")
    make_wheel(tmp_path / "links", name="other")
    metadata = ["Provides-Extra: more", f"Requires-Dist: {extra}; extra == 'more'"]
    old = make_wheel(tmp_path / "old", {"demo/__init__.py": "", **old_files})
    files = {"demo/__init__.py": "", "demo/new.py": "import oddly"}
    new = make_wheel(tmp_path / "new", files, version="1.1", metadata=metadata)
    run = tftool.gate(new, "--previous", old, "--only", "smoke", "--find-links", "links")
    assert run.result("smoke.import", "oddly")["status"] == status


@pytest.mark.slow
@pytest.mark.parametrize(
    ("says", "before", "status"),
    [
        ("usage: demo FILE", "", "pass"),
        ("error: No module named 'click'", "", "fail"),
        ("Something is wrong", "sys.exit(1)", "warn"),
        ("Something is wrong", "...", "fail"),
    ],
)
def test_a_command_that_exits_with_an_error(tftool, tmp_path, says, before, status):
    def release(version, body):
        files, scripts = (
            {"demo.py": f"import sys\ndef main(): {body}"},
            "[console_scripts]\nd = demo:main",
        )
        return make_wheel(tmp_path / version, files, version=version, entry_points=scripts)

    previous = ["--previous", release("1.0", before)] if before else []
    run = tftool.gate(release("1.1", f"sys.exit({says!r})"), *previous, "--only", "smoke")
    assert run.result("smoke.script")["status"] == status


def facts_of(folder, files=FILES, extra="more", installed=(), **more):
    metadata = [f"Provides-Extra: {extra}", f"Requires-Dist: shiny; extra == '{extra}'"]
    wheel = open_wheel(make_wheel(folder, files, metadata=metadata))
    return WheelFacts(
        wheel=wheel,
        source=lambda path: read_source(wheel, path),
        interpreter=find_interpreter(),
        installed=installed,
        can_import=lambda name: False,
        **more,
    )


@pytest.mark.parametrize(
    ("message", "fields", "subject", "is_mistake"),
    [
        ("ModuleNotFoundError", {"missing": "demo.gone"}, "demo.gone", True),
        ("SyntaxError: bad", {"file": "demo/lazy.py"}, "demo.lazy", True),
        ("crash", {}, "demo.a", True),
        ("hang", {}, "demo.a", False),
        ("ImportError: libz.so.9: cannot open shared object file", {}, "demo.a", True),
        ("ValueError: size changed, may indicate binary incompatibility", {}, "demo.a", True),
        ("TypeError: f() missing 1 argument", {"callee": "demo"}, "demo.a", True),
        ("TypeError: f() missing 1 argument", {"callee": "other"}, "demo.a", False),
        ("FileNotFoundError: [Errno 2] No such file: 'demo/a.json'", {}, "demo/a.json", True),
        ("FileNotFoundError: [Errno 2] No such file: '/etc/demo'", {}, "demo.a", False),
        ("ImportError: cannot import name 'x' from 'demo'", {}, "demo.x", True),
        ("ImportError: cannot import name 'x' from 'demo.lazy'", {}, "demo.lazy.x", False),
        ("AttributeError: module 'numpy' has no attribute 'x'", {}, "numpy.x", False),
    ],
)
def test_the_root_of_each_cause(tmp_path, message, fields, subject, is_mistake):
    attempt = Attempt("demo.a", message.partition(":")[0], message, **fields)
    found = blame(attempt, facts_of(tmp_path))
    assert (found.subject, found.is_mistake, found.excuse) == (subject, is_mistake, None)


def test_a_driver_is_the_machines(tmp_path):
    message = "ImportError: libcuda.so.1: cannot open shared object file"
    found = blame(Attempt("demo.a", "ImportError", message), facts_of(tmp_path))
    assert found.excuse == NEEDS_THE_MACHINE


@pytest.mark.parametrize(("elsewhere", "excuse"), [("demo._mac", NOT_FOR_HERE), ("", None)])
def test_a_module_that_another_wheel_has_is_for_that_system(tmp_path, elsewhere, excuse):
    attempt = Attempt("demo.a", "ModuleNotFoundError", missing="demo._mac")
    facts = facts_of(tmp_path, is_shipped_elsewhere=elsewhere.__eq__)
    assert blame(attempt, facts).excuse == excuse


@pytest.mark.parametrize(
    ("condition", "runs_on"),
    [
        ("sys.platform == 'win32'", ""),
        ("sys.platform != 'win32'", "linux darwin"),
        ("platform.system() in ('Darwin', 'FreeBSD')", "darwin"),
        ("os.name == 'posix' and not is_macos()", "linux"),
        ("WINDOWS or sys.version_info < (3, 0)", ""),
        ("WINDOWS or fast", "linux darwin"),
        ("sliding_windows", "linux darwin"),
    ],
)
def test_where_a_guard_lets_an_import_run(tmp_path, condition, runs_on):
    files = FILES | {"demo/lazy.py": f"if {condition}:\n    from demo import a"}
    systems = {each: facts_of(tmp_path, files, system=each) for each in ("linux", "darwin")}
    failing = [s for s in systems if not blame(Attempt("demo.a", "crash"), systems[s]).excuse]
    assert failing == runs_on.split()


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


@pytest.mark.slow
@pytest.mark.parametrize("file", ["__init__", "a", "_command", "_plug_in"])
def test_a_failure_on_first_use_is_not_forgotten(tftool, tmp_path, file):
    once = "import pathlib\nmark = pathlib.Path.home() / 'a'\n"
    once += "if not mark.exists(): mark.touch(); 1 / 0"
    files = {
        f"demo/{name}.py": "main = print\n" for name in ("__init__", "a", "_command", "_plug_in")
    }
    files[f"demo/{file}.py"] += once
    entries = "[console_scripts]\nd = demo._command:main\n[host]\nd = demo._plug_in"
    assert tftool.smoke(make_wheel(tmp_path, files, entry_points=entries)).code == 1
