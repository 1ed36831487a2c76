"""Wheels for Python 3.15 and later, judged by whichever Python runs the tests."""

import ast
import shutil

import pytest

from support.binaries import elf, pe
from support.wheels import make_wheel
from tftool.config import Config
from tftool.results import Status
from tftool.wheels.archive.modules import module_at
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.audit.run import audit_wheels
from tftool.wheels.compare.api.skeleton import parse_skeleton
from tftool.wheels.source.imports import Import, Within, read_imports

INIT = "demo/__init__.py"
LINUX = "manylinux_2_17_x86_64"


@pytest.fixture
def audit(tmp_path):
    def run(files, python=None, **options):
        metadata = [f"Requires-Python: >={python}"] if python else []
        path = make_wheel(tmp_path, {INIT: ""} | files, metadata=metadata, **options)
        results = audit_wheels([open_wheel(path)], Config(), ()).results
        return [f"{r.status} {r.id}" for r in results if r.status in (Status.FAIL, Status.WARN)]

    return run


@pytest.mark.parametrize(
    ("source", "python", "findings"),
    [
        ("lazy import json", "3.15", []),
        ("x = [*a for a in ()]; y = {**a for a in ()}", "3.15", []),
        ("lazy import json", "3.14", ["fail audit.syntax"]),
        ("def f():\n    lazy import json", "3.15", ["fail audit.syntax"]),
        ("syntax of?.the future", "3.30", ["warn audit.syntax"]),
        ("lazy from .absent import a", "3.15", ["warn audit.imports"]),
    ],
)
def test_syntax(audit, source, python, findings):
    assert audit({INIT: source}, python) == findings


def test_a_lazy_import_is_read_and_does_not_run_on_import():
    source = "lazy import a\nif x:\n    lazy from .b import c\nimport lazy\nfrom lazy import d"
    found = read_imports(source, module_at(INIT))
    assert found == [
        Import("a", "", Within.LAZY),
        Import("demo.b", "c", Within.LAZY | Within.GUARD),
        Import("lazy"),
        Import("lazy", "d"),
    ]
    assert [each.runs_on_import for each in found] == [False, False, True, True]


def test_the_comparison_reads_the_new_syntax():
    source = (
        "lazy from .a import b\nfrom lazy import c\nfrom .d import lazy\n"
        "E = [*f(g, ',') for g in H]\nI = {\n    **j for j in K}\nL = [*M, *(n for n in O)]\n"
        "def p(*forms): ...\n"
    )
    tree = parse_skeleton(source)
    assert [type(node) for node in tree.body] == [
        *[ast.ImportFrom] * 3,
        *[ast.Assign] * 3,
        ast.FunctionDef,
    ]
    assert ast.unparse(tree.body[-2:]).startswith("L = [*M, *(n for n in O)]\n\ndef p(*forms)")


@pytest.mark.parametrize(
    ("suffix", "tag", "is_found"),
    [
        (".abi3t.so", "cp315-abi3.abi3t", True),
        (".abi3t-x86_64-linux-gnu.so", "cp315-abi3t", True),
        (".abi3t.so", "cp315-cp315t", True),
        (".abi3-x86_64-linux-gnu.so", "cp315-abi3", True),
        (".cpython-320t-x86_64-linux-gnu.so", "cp320-cp320t", True),
        (".abi3.so", "cp315-abi3.abi3t", False),
        (".abi3t.so", "cp312-abi3", False),
        (".abi3-x86_64-linux-gnu.so", "cp312-abi3", False),
        (".cpython-315t-x86_64-linux-gnu.so", "cp315-abi3t", False),
    ],
)
def test_extension_suffixes(audit, suffix, tag, is_found):
    found = audit({f"demo/a{suffix}": elf()}, tag=f"{tag}-{LINUX}")
    assert found == ([] if is_found else ["fail audit.extension-suffix"])


@pytest.mark.parametrize(
    ("name", "binary", "tag", "findings"),
    [
        ("a.abi3t.so", elf(imports=["PyABIInfo_Check"]), f"cp315-abi3t-{LINUX}", []),
        ("a.abi3t.so", elf(imports=["_PyLong_New"]), f"cp315-abi3t-{LINUX}", ["fail audit.abi3"]),
        ("a.abi3.so", elf(imports=["PyFuture_New"]), f"cp330-abi3-{LINUX}", ["warn audit.abi3"]),
        ("a.pyd", pe(dll="python3t.dll"), "cp315-abi3t-win_amd64", []),
        ("a.pyd", pe(dll="python315t.dll"), "cp315-abi3t-win_amd64", ["fail audit.abi3"]),
        ("a.so", elf(exports="PyModExport_a"), "py3-none-any", ["fail audit.pure-tag"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_stable_abi(audit, name, binary, tag, findings):
    assert audit({f"demo/{name}": binary}, tag=tag) == findings


@pytest.mark.parametrize(
    ("old", "new", "is_lost"),
    [
        ("cp315-cp315t", "cp315-abi3.abi3t", False),
        ("cp315-cp315", "cp315-abi3.abi3t", False),
        ("cp316-abi3t", "cp315-abi3t", False),
        ("cp315-cp315", "cp315-abi3t", True),
        ("cp315-abi3.abi3t", "cp315-abi3", True),
    ],
)
def test_which_tags_replace_which(tftool, tmp_path, old, new, is_lost):
    make_wheel(tmp_path / "old", tag=f"{old}-{LINUX}")
    make_wheel(tmp_path / "new", version="2", tag=f"{new}-{LINUX}")
    failed = list(tftool("diff", "old", "new", "--format", "json").failed)
    assert failed == ([("diff.platform", LINUX)] if is_lost else [])


@pytest.mark.parametrize(
    ("content", "is_sound"),
    [
        ("\ufeff# comment\n\ndemo:setup\n", True),
        ("demo", False),
        ("import demo", False),
        ("demo:absent", False),
        ("demo.absent:setup", False),
        (b"\xff", False),
    ],
)
def test_start_files(audit, content, is_sound):
    found = audit({INIT: "def setup(): pass", "demo.start": content})
    assert found == ([] if is_sound else ["fail audit.entry-points"])


def test_a_script_may_name_a_module_of_a_newer_standard_library(audit):
    found = audit({}, "3.30", entry_points="[console_scripts]\nrun = futurelib:main")
    assert found == ["warn audit.entry-points"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("python3.15"), reason="It needs python3.15 on PATH.")
def test_what_goes_wrong_as_python_starts(tftool, tmp_path):
    files = {
        INIT: """
            lazy from optional import extra
            lazy from demo.helper import absent
            __all__ = ["extra", "absent"]
            def crash(): raise RuntimeError
            def setup(): pass
        """,
        "demo/helper.py": "",
        "import.pth": "import missing_hook",
        "folder.pth": "missing_folder",
        "replaced.pth": "import missing_hook",
        "replaced.start": "demo:setup",
        "call.start": "demo:crash",
        "lookup.start": "missing_hook:setup",
        "syntax.start": "demo",
    }
    run = tftool.smoke(make_wheel(tmp_path, files), "--python", shutil.which("python3.15"))
    found = {r["subject"]: r["status"] for r in run.results if r["id"] == "smoke.import"}
    failures = ["import.pth", "call.start", "lookup.start", "syntax.start", "demo.absent"]
    assert {subject: status for subject, status in found.items() if status != "pass"} == {
        **dict.fromkeys(failures, "fail"),
        "folder.pth": "warn",
    }
