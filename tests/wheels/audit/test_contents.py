import pytest

INIT = {"demo/__init__.py": ""}
MATCH = "match x:\n    case 1: pass\n"


@pytest.mark.parametrize(
    ("paths", "metadata", "findings"),
    [
        ([], [], ["fail empty demo"]),
        ([], ["Requires-Dist: other"], ["fail empty demo"]),
        (["demo/py.typed", "my-package/__init__.py"], [], ["fail empty demo"]),
        ([], ["Requires-Dist: demo-core"], ["warn empty demo"]),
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
    assert found == ["warn syntax demo/_py310.py"]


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
    ("name", "status"),
    [
        *(
            (name, "fail")
            for name in ("t_test", "email_templates", "external", "setup", "__main__")
        ),
        *((name, "fail") for name in ("_py3", "_py38", "m0031_add")),
        *((name, "warn") for name in ("_py2", "_py312", "compat_3_12")),
    ],
)
def test_a_name_excuses_a_syntax_error_only_if_it_is_for_another_python(audit, name, status):
    files = {"demo/__init__.py": "", f"demo/{name}.py": "def ("}
    found = audit(files, metadata=["Requires-Python: >=3.9"])
    assert found == [f"{status} syntax demo/{name}.py"]


def test_every_name_of_an_import_counts(audit):
    source = "def f():\n    import os, demo.gone"
    assert audit({"demo/__init__.py": source}) == ["warn imports demo.gone"]
