"""Which breaks block the gate."""

import subprocess
import sys
import sysconfig

import pytest

from support.releases import make_release
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

LOAD = {"demo/__init__.py": "def load(): ..."}


@pytest.fixture
def weigh(tftool, tmp_path):
    """Runs the stage `diff` on two releases. Each is a folder, or the files of a wheel."""

    def run(old, new, *flags, version="1.1", was=(), now=()):
        if isinstance(old, dict):
            old = make_wheel(tmp_path / "old", old, metadata=was)
        if isinstance(new, dict):
            files = {"demo/__init__.py": ""} | new
            new = make_wheel(tmp_path / "new", files, version=version, metadata=now)
        return tftool.gate(new, "--previous", old, "--only", "diff", *flags)

    return run


def verdicts(run):
    return {r["subject"]: r["status"] for r in run.results if r["reason"] or r["excused_by"]}


def fails_only_on_the_new_wheel(witness, tmp_path):
    def runs(folder):
        [wheel] = (tmp_path / folder).glob("*.whl")
        command = [sys.executable, "-Sc", witness]
        return not subprocess.run(
            command, env={"PYTHONPATH": wheel}, capture_output=True
        ).returncode

    return runs("old") and not runs("new")


def test_a_break_blocks_only_with_a_sign_that_users_rely_on_it(weigh, tmp_path):
    helpers = ["passed_on", "documented", "described", "tested", "plain", "load"]
    old = {
        "demo/__init__.py": "from .deep import passed_on\nLIMIT = 1\ndef top(): ...\n"
        "def shifts(a, b=1): ...\ndef needs(a): ...\nclass Box:\n def open(self): ...",
        "demo/deep.py": "".join(f"def {name}(): ...\n" for name in helpers) + "SIZE = 2",
        "demo/listed.py": "__all__ = ['NAME']\nNAME = 1",
        "demo/whole.py": "",
    }
    new = {
        "demo/__init__.py": "def shifts(a, new=0, b=1): ...\ndef needs(a, b): ...\nclass Box: ...",
        "demo/deep.py": "",
        "demo/listed.py": "",
    }
    others = {
        "docs/api.rst": ".. autofunction:: demo.deep.documented\n\nYou can load deep data.",
        "docs/changelog.rst": "Added demo.deep.plain.",
        "tests/test_deep.py": "from demo.deep import (\n tested,\n)",
    }
    description = ["", "Call `demo.deep.described()`.", "# Changelog", "Added `demo.deep.plain`."]
    run = weigh(make_release(tmp_path / "old", old, others, metadata=description), new)
    signs = {subject: result["reason"] for (_, subject), result in run.failed.items()}
    assert signs == {
        "demo.passed_on": "It is exported.",
        "demo.listed.NAME": "It is exported.",
        "demo.LIMIT": "It is at the top level.",
        "demo.top": "It is at the top level.",
        "demo.needs": "It is at the top level.",
        "demo.Box.open": "Its class is at the top level.",
        "demo.whole": "It is a whole public module.",
        "demo.deep.documented": "It is documented in docs/api.rst.",
        "demo.deep.described": "It is documented in the README.",
        "demo.deep.tested": "The previous release's tests/test_deep.py uses it.",
    }
    warned = {subject for _, subject in run.having("warn")}
    assert warned == {"demo.deep.plain", "demo.deep.load", "demo.deep.SIZE", "demo.shifts"}
    for result in run.failed.values():
        assert fails_only_on_the_new_wheel(result["witness"], tmp_path), result
        assert result["is_new"]
    needs = run.failed["diff.signature", "demo.needs"]
    assert (needs["file"], needs["line"]) == ("demo/__init__.py", 2)


def test_a_name_outside_all_matters_only_if_it_is_documented(weigh, tmp_path):
    old = "__all__ = []\nclass EntryPoint(tuple): ...\ndef only_tested(): ..."
    others = {"docs/use.md": "demo gives `EntryPoint`s.", "tests/test_a.py": "demo.only_tested()"}
    new = {"demo/__init__.py": "__all__ = []\nclass EntryPoint: ..."}
    run = weigh(make_release(tmp_path / "old", old, others), new)
    assert verdicts(run) == {"demo.EntryPoint": "fail"}
    assert "only_tested" not in run.stdout


def test_a_dependents_use_is_a_sign(tftool, tmp_path):
    old = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/deep.py": "def helper(): ..."})
    new = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/deep.py": ""}, version="1.1")
    code = {"user.py": "import demo.deep\ndef run(): demo.deep.helper()"}
    user = make_wheel(tmp_path, code, name="user", metadata=["Requires-Dist: demo"])
    run = tftool.gate(new, "--previous", old, "--only", "diff,downstream", "--downstream", user)
    assert run.failed["diff.removed", "demo.deep.helper"]["reason"] == "user uses it."


def test_what_installers_or_nobody_would_miss_warns_unless_every_break_blocks(weigh, tmp_path):
    extras = {"docs": "sphinx", "fast": "speed", "built-in": "always"}
    was = ["Requires-Python: >=3.8", *(f"Provides-Extra: {name}" for name in extras)]
    was += [f"Requires-Dist: {needs}; extra == '{name}'" for name, needs in extras.items()]
    now = ["Requires-Python: >=3.9", "Requires-Dist: always"]
    old = {"demo/__init__.py": ""}
    expected = {"Requires-Python": "warn", "docs": "warn", "built-in": "warn", "fast": "fail"}
    assert verdicts(weigh(old, {}, was=was, now=now)) == expected
    write_files(tmp_path, {"tftool.toml": "[diff]\nblock-every-break = true"})
    run = weigh(old, {}, was=was, now=now, version="2")
    assert verdicts(run) == dict.fromkeys(expected, "fail")


DEPRECATED = {
    "demo/__init__.py": "import warnings\ndef load():\n warnings.warn('Old', DeprecationWarning)"
}


@pytest.mark.parametrize(
    ("old", "version", "entry", "policy", "status"),
    [
        (LOAD, "2.0", "", "", "warn"),
        (LOAD, "2.0", "Faster.", "", "fail"),
        (LOAD, "2.0", "", "calver", "fail"),
        (DEPRECATED, "1.1", "", "", "warn"),
        (DEPRECATED, "1.1", "Faster.", "", "fail"),
        (LOAD, "1.0.1", "Removed a stray debug print from `load`.", "", "fail"),
        (LOAD, "1.0.1", "Removed `load`.", "", "pass"),
        (LOAD, "1.0.1", "Removed `load`.", "calver", "fail"),
        (LOAD, "1.1", "Removed `load`.", "calver", "pass"),
        (LOAD, "1.1", "Removed `load`.", "semver", "warn"),
        (LOAD, "2.0", "Removed `load`.", "semver", "pass"),
    ],
)
def test_the_version_and_the_notes(weigh, tmp_path, old, version, entry, policy, status):
    write_files(tmp_path, {"CHANGELOG.md": f"## {version}\n\n- {entry}\n"} if entry else {})
    write_files(tmp_path, {"tftool.toml": f"version-policy = '{policy}'"} if policy else {})
    assert verdicts(weigh(old, {}, version=version)) == {"demo.load": status}


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("NEWS.md", "## 1.1\n\n### Removed\n\n- `load`\n\n## 1.0\n"),
        ("doc/source/release/1.1.0-notes.rst", "Removals\n========\n\n* ``load``\n"),
    ],
)
def test_without_a_checkout_the_sdists_notes_excuse_and_are_shown(tftool, tmp_path, file, text):
    new = make_release(tmp_path / "new", "", {file: text}, version="1.1")
    run = tftool("gate", new, "--previous", make_wheel(tmp_path, LOAD), "--only", "diff")
    assert run.code == 0
    assert "EXCUSED diff.removed demo.load" in run.stdout
    assert "Entry: `load`" in run.stdout


def test_running_settles_what_the_source_leaves_in_doubt(weigh, tmp_path):
    old = "def kept(): ...\ndef lost(): ...\ndef same(a, b): ...\ndef fewer(a, b): ..."
    old += "\ndef emptied(): ..."
    new = """
        def _make(code):
            exec(code, made := {})
            return made["f"]
        emptied = None
        same, fewer = _make("def f(a, b): ..."), _make("def f(a): ...")
        def __getattr__(name):
            if name.startswith("k"):
                return print
            raise AttributeError(name)
    """
    run = weigh({"demo/__init__.py": old}, {"demo/__init__.py": new})
    assert verdicts(run) == dict.fromkeys(["demo.lost", "demo.fewer", "demo.emptied"], "fail")
    assert {("diff.removed", "demo.kept"), ("diff.signature", "demo.same")} < set(
        run.having("pass")
    )
    assert all(fails_only_on_the_new_wheel(r["witness"], tmp_path) for r in run.failed.values())


def test_a_stand_in_must_do_all_that_the_original_did(weigh):
    old = {
        "demo/__init__.py": "def call(a): ...\nclass Box:\n def __exit__(self, a, b, c): ...",
        "demo/whole.py": "def load(): ...",
        "demo/partial.py": "def load(): ...\ndef save(): ...",
        "hooked.py": "def load(): ...",
    }
    new = {
        "demo/__init__.py": """
            import sys
            from . import _io
            sys.modules["demo.whole"] = sys.modules["demo.partial"] = _io
            globals()["call"] = lambda: None
            class Box:
                def __exit__(self, *error): ...
        """,
        "demo/_io.py": "def load(): ...",
        "demo.pth": "import sys, demo; sys.modules['hooked'] = demo._io",
    }
    run = weigh(old, new)
    assert verdicts(run) == {
        "demo.partial": "fail",
        "demo.call": "fail",
        "hooked": "fail",
        "demo.Box.__exit__": "warn",
    }
    assert run.failed["diff.removed", "demo.partial"]["witness"] == "from demo.partial import save"


def test_running_one_platforms_wheel_does_not_clear_anothers(weigh, tmp_path):
    lazy = {"demo/__init__.py": "def __getattr__(name): return print"}
    for tag, files in (("cp311-abi3-win_amd64", {"demo/__init__.py": ""}), ("py3-none-any", lazy)):
        make_wheel(tmp_path / "old", LOAD, tag=tag)
        make_wheel(tmp_path / "new", files, version="1.1", tag=tag)
    failure = weigh(tmp_path / "old", tmp_path / "new").failed["diff.removed", "demo.load"]
    assert failure["artifact"].endswith("win_amd64.whl")


def test_the_source_decides_if_a_release_cannot_be_installed(weigh, tmp_path):
    write_files(tmp_path, {"pins.txt": "demo>1"})
    assert weigh(LOAD, {}, "--constraint", "pins.txt").result("diff.asked")["status"] == "skip"
    run = weigh(LOAD, {}, was=["Requires-Dist: absent"])
    assert run.result("diff.asked")["status"] == "skip"
    assert run.failed["diff.removed", "demo.load"]["witness"] == ""


def test_a_class_that_lost_its_tuple_or_its_hash(weigh, tmp_path):
    old = "import typing\nclass Pair(typing.NamedTuple):\n a: int\nclass Key: ..."
    new = "class Pair:\n def __init__(self, a): ...\nclass Key:\n def __eq__(self, other): ..."
    run = weigh({"demo/__init__.py": old}, {"demo/__init__.py": new})
    assert set(run.failed) == {("diff.base", "demo.Pair"), ("diff.hash", "demo.Key")}
    assert all(fails_only_on_the_new_wheel(r["witness"], tmp_path) for r in run.failed.values())


@pytest.mark.parametrize(("method", "code"), [("__lt__", 0), ("__call__", 1)])
def test_only_a_call_can_name_the_argument_of_a_special_method(weigh, method, code):
    old = f"class A:\n def {method}(self, o): ..."
    new = f"def add(c):\n c.{method} = lambda self, other: 0\n return c\n@add\nclass A: ..."
    assert weigh({"demo/__init__.py": old}, {"demo/__init__.py": new}).code == code


EXTENSION = """
#include <Python.h>
static PyObject *nothing(PyObject *self, PyObject *args) { Py_RETURN_NONE; }
static PyMethodDef methods[] = {%s {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "demo.fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""


def compiled(folder, *functions):
    rows = "".join(f'{{"{name}", nothing, METH_VARARGS}},' for name in functions)
    (folder / "fast.c").write_text(EXTENSION % rows)
    flags = ["-shared", "-fPIC", f"-I{sysconfig.get_path('include')}"]
    flags += ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
    subprocess.run(["cc", *flags, "fast.c", "-o", "fast.so"], cwd=folder, check=True)
    return {"demo/__init__.py": "", "demo/fast.so": (folder / "fast.so").read_bytes()}


def test_a_compiled_module_is_asked_for_its_names(weigh, tmp_path):
    old = compiled(tmp_path, "kept", "shared", "helper")
    old |= {"demo/fast.pyi": "def kept(a=0): ...", "demo/fast.pxd": "cpdef shared()"}
    new = compiled(tmp_path, "kept") | {"demo/fast.pyi": "def kept(*, a=0): ..."}
    run = weigh(old, new)
    assert verdicts(run) == {"demo.fast.shared": "fail", "demo.fast.helper": "warn"}
    assert run.result("diff.signature", "demo.fast.kept")["status"] == "skip"


def test_a_second_package_that_needs_the_machine_warns_if_it_always_did(tftool, tmp_path):
    files = {"demo/__init__.py": "", "bridge.py": "raise RuntimeError('No runtime is installed')"}
    new, flags = make_wheel(tmp_path, files, version="1.1"), ("--only", "smoke", "--previous")
    run = tftool.gate(new, *flags, make_wheel(tmp_path / "same", files))
    assert (run.code, run.having("warn")["smoke.import", "bridge"]["is_new"]) == (0, False)
    run = tftool.gate(new, *flags, make_wheel(tmp_path / "sound", files | {"bridge.py": ""}))
    assert run.failed["smoke.import", "bridge"]["is_new"]


def test_a_module_that_the_build_lost_blocks_even_a_major_release(weigh, tmp_path):
    old = {f"demo/{name}.py": "" for name in ("__init__", "described", "kept", "retired")}
    new = make_release(
        tmp_path / "new",
        {"demo/__init__.py": ""},
        {"demo/kept.py": ""},
        version="2.0",
        metadata=["", "from demo import described", "# Changes", "demo.retired was slow."],
    )
    assert verdicts(weigh(old, new)) == {
        "demo.described": "fail",
        "demo.kept": "fail",
        "demo.retired": "warn",
    }


WRAPPERS = """
import functools
def timed(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper
def shim(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **{"b": 0, **kwargs})
    return wrapper
"""


@pytest.mark.parametrize(
    ("decorator", "status"), [("functools.lru_cache", "fail"), ("timed", "fail"), ("shim", "warn")]
)
def test_only_a_decorator_that_alters_arguments_leaves_doubt(weigh, decorator, status):
    new = {"demo/__init__.py": f"{WRAPPERS}@{decorator}\ndef load(a, b): ..."}
    assert verdicts(weigh({"demo/__init__.py": "def load(a): ..."}, new)) == {"demo.load": status}


@pytest.mark.parametrize(("call", "status"), [("'a)', 100", "fail"), ("'a', width=100", "warn")])
def test_a_moved_optional_parameter_matters_if_it_is_passed_by_position(weigh, call, status):
    old = {"demo/__init__.py": "def resize(path, width=1): ..."}
    new = {"demo/__init__.py": "def resize(path, force=False, width=1): ..."}
    assert verdicts(weigh(old, new, was=["", f"demo.resize({call})"])) == {"demo.resize": status}


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ("`get` no longer verifies by default.", "pass"),
        ("The default of `verify` is now False.", "pass"),
        ("Changed the default of `timeout` in `get`.", "fail"),
        ("`get` is faster.", "fail"),
    ],
)
def test_a_changed_default_blocks_unless_it_is_announced(weigh, tmp_path, entry, status):
    write_files(tmp_path, {"CHANGELOG.md": f"## 1.1\n\n- {entry}\n"})
    run = weigh(*({"demo/__init__.py": f"def get(verify={each}): ..."} for each in (True, False)))
    assert verdicts(run) == {"demo.get(verify)": status}
    if status == "fail":
        assert fails_only_on_the_new_wheel(run.result("diff.default")["witness"], tmp_path)


@pytest.mark.parametrize(("readme", "status"), [("", "warn"), ("Read `Pump.outlet`.", "fail")])
def test_a_lost_attribute_blocks_if_it_is_documented(weigh, tmp_path, readme, status):
    code = "class Pump:\n    def __init__(self): self.{} = 1"
    old, new = ({"demo/__init__.py": code.format(each)} for each in ("outlet", "_outlet"))
    result = weigh(old, new, was=["", readme]).result("diff.attribute")
    assert result["status"] == status
    assert fails_only_on_the_new_wheel(result["witness"], tmp_path)


def test_a_lost_init_has_a_witness(weigh, tmp_path):
    start = "import abc\nclass Lock(abc.ABC):\n    "
    old, new = (
        {"demo/__init__.py": start + each} for each in ("def __init__(self, a): ...", "...")
    )
    failure = weigh(old, new).failed["diff.special-method", "demo.Lock.__init__"]
    assert fails_only_on_the_new_wheel(failure["witness"], tmp_path)


@pytest.mark.parametrize(("version", "status"), [("0.46", "fail"), ("1.0", "warn")])
def test_before_1_0_a_lost_entry_point_is_never_expected(weigh, tmp_path, version, status):
    old = make_wheel(tmp_path / "old", version="0.45", entry_points="[host]\na = demo")
    assert verdicts(weigh(old, {}, version=version)) == {"host:a": status}
