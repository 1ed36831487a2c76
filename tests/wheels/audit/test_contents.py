import pytest

from support.wheels import make_wheel

INIT = {"demo/__init__.py": ""}
MATCH = "match x:\n    case 1: pass\n"


@pytest.mark.parametrize(
    ("paths", "metadata", "findings"),
    [
        ([], [], ["fail empty demo"]),
        ([], ["Requires-Dist: other"], ["fail empty demo"]),
        (["demo/py.typed", "my-package/__init__.py"], [], ["fail empty demo"]),
        ([], ["Requires-Dist: demo-core"], ["fail empty demo"]),
        ([], ["Requires-Dist: other", "Summary: Follows a redirect"], ["fail empty demo"]),
        ([], ["Requires-Dist: other", "Summary: A metapackage"], ["warn empty demo"]),
        (["demo-stubs/__init__.pyi"], [], []),
        (["demo-1.0.data/scripts/demo"], [], []),
        (["demo.py", "tests/test_a.py"], [], ["fail top-level tests"]),
        (["demo.py", "docs/index.md"], [], ["fail top-level docs"]),
        (["demo.py", "demo-1.0.data/purelib/examples/a.py"], [], ["fail top-level examples"]),
        (
            ["demo.py", "setup.py", "json.py"],
            [],
            ["warn top-level json.py", "warn top-level setup.py"],
        ),
        (["demo/tests/__init__.py", "other.py", "demo.libs/a"], [], []),
        ([*INIT, "demo/__pycache__/a.cpython-37.pyc"], [], ["fail bytecode demo"]),
        ([*INIT, "demo/tests/data/a.pyc"], [], ["warn bytecode demo"]),
        ([*INIT, "demo/a.py", "demo/a/__init__.py"], [], ["fail shadowing demo.a"]),
        ([*INIT, "demo/a.py", "demo/a/data.json"], [], []),
    ],
)
def test_contents(audit, paths, metadata, findings):
    assert audit(dict.fromkeys(paths, ""), metadata=metadata) == findings


@pytest.mark.parametrize(
    ("source", "requires", "tag", "fails"),
    [
        (MATCH, ">=3.9", "py3", True),
        (MATCH, ">=3.10", "py3", False),
        (MATCH, ">3.9.2", "py3", True),
        (MATCH, ">=3.6", "py310", False),
        (MATCH, None, "py3", False),
        ("type A[T] = list[T]", ">=3.12", "py3", False),
        ("type A[T] = list[T]", ">=3.11", "py3", True),
        ('f"{a["b"]}"', ">=3.11", "py3", True),
        ("print 'python 2'  # ruff: noqa", None, "py3", True),
        ("return", None, "py3", True),
        (b"\xef\xbb\xbfx = 1\r\n", ">=3.8", "py3", False),
        (b"# coding: latin-1\nx = '\xe9'\n", ">=3.8", "py3", False),
    ],
)
def test_syntax_is_judged_for_the_oldest_python(audit, source, requires, tag, fails):
    metadata = [f"Requires-Python: {requires}"] if requires else []
    found = audit(INIT | {"demo/a.py": source}, metadata=metadata, tag=f"{tag}-none-any")
    assert found == (["fail syntax demo/a.py"] if fails else [])


def test_files_that_are_not_meant_for_every_python(audit):
    paths = ["demo/_py310.py", "demo/templates/a.py", "demo/tests/a.py", "demo/a-b.py"]
    found = audit(INIT | dict.fromkeys(paths, MATCH), metadata=["Requires-Python: >=3.9"])
    assert found == ["fail syntax demo/_py310.py"]


@pytest.mark.parametrize(
    ("source", "missing"),
    [
        ("def f():\n    from .gone import g", "demo.gone"),
        ("def f():\n    import demo.sub.gone", "demo.sub.gone"),
        ("def f():\n    from .sub.here import (\n        x, # y\n        z)", "demo.sub.here.z"),
        ("from .sub.here import x as y\nfrom . import attribute\nimport other.gone", None),
        ("try:\n    import demo.gone\nexcept ImportError:\n    pass", None),
        ("'''\nimport demo.gone\n'''", None),
        ("import demo.gone\n__path__.append('elsewhere')", None),
    ],
)
def test_imports_of_its_own_modules(audit, source, missing):
    found = audit({"demo/__init__.py": source, "demo/sub/here.py": "x = 1"})
    assert found == ([f"warn imports {missing}"] if missing else [])


@pytest.mark.parametrize(
    ("line", "fails"),
    [
        (b"#!python\r", False),
        (b"#!/usr/bin/env sh", False),
        (b"#!/venv/bin/python", True),
        (b"#!/bin/sh\r", True),
    ],
)
def test_a_scripts_first_line(audit, line, fails):
    assert audit({"demo-1.0.data/scripts/a": line + b"\n"}) == (
        ["fail scripts demo.data/scripts/a"] if fails else []
    )


@pytest.mark.parametrize(
    "name", ["t_test", "email_templates", "external", "setup", "__main__", "_py2", "_py312"]
)
def test_no_name_excuses_a_syntax_error(audit, name):
    files = {"demo/__init__.py": "", f"demo/{name}.py": "def ("}
    assert audit(files, metadata=["Requires-Python: >=3.9"]) == [f"fail syntax demo/{name}.py"]


@pytest.mark.parametrize(("minor", "status"), [(10, "warn"), (9, "fail")])
def test_new_syntax_is_excused_by_a_check_of_the_version(audit, minor, status):
    package = f"import sys\nif sys.version_info >= (3, {minor}):\n    from . import _new"
    files = {"demo/__init__.py": package, "demo/_new.py": MATCH}
    assert audit(files, metadata=["Requires-Python: >=3.9"]) == [f"{status} syntax demo/_new.py"]


@pytest.mark.parametrize(("package", "status"), [("demo", "warn"), ("demo_core", "fail")])
def test_an_empty_wheel_may_leave_its_package_to_a_requirement(audit, tmp_path, package, status):
    make_wheel(tmp_path / "index", {f"{package}/__init__.py": ""}, name="demo-core")
    assert audit({}, metadata=["Requires-Dist: demo-core"]) == [f"{status} empty demo"]


@pytest.mark.parametrize(("file", "found"), [("part", []), ("other", ["fail imports demo.part"])])
def test_a_requirement_may_add_modules_to_the_package(audit, tmp_path, file, found):
    make_wheel(tmp_path / "index", {f"demo/{file}.py": ""}, name="demo-more")
    options = {"metadata": ["Requires-Dist: demo-more"], "tag": "py3-none-win_amd64"}
    assert audit({"demo/__init__.py": "import demo.part"}, **options) == found


def test_every_name_of_an_import_counts(audit):
    source = "def f():\n    import os, demo.gone"
    assert audit({"demo/__init__.py": source}) == ["warn imports demo.gone"]
