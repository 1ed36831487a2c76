"""What no import reaches."""

import re
from importlib.resources import files

import pytest

from support.releases import make_demo, make_versions
from support.wheels import make_wheel
from tftool.config import ModulesConfig
from tftool.smoke.claims.outside_imports import OutsideImports
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.source.standard import ADDED, NEWEST_MINOR, REMOVED, is_in_python

LATER = "def later():\n    import {}\n".format


def read(folder, code, **options):
    return OutsideImports(open_wheel(make_demo(folder, code, **options)), ModulesConfig())


@pytest.mark.parametrize(
    ("code", "package", "line"),
    [
        (LATER("yaml"), "yaml", 2),
        ("import os\nfrom importlib.resources import abc", "importlib.resources.abc", 2),
        ("import sys\nif sys.version_info >= (3, 10):\n    import tomllib", "tomllib", 3),
    ],
)
def test_an_import_has_its_line(tmp_path, code, package, line):
    assert read(tmp_path, code).first_import_of(package, "demo") == ("demo/__init__.py", line)


def test_the_tables_agree_with_typeshed():
    text = (files("mypy") / "typeshed/stdlib/VERSIONS").read_text()
    for name, first, last in re.findall(r"(?m)^([\w.]+): 3\.(\d+)-(?:3\.(\d+))?", text):
        if name in ADDED | REMOVED or not re.search(r"\.|^_", name):
            for minor in range(10, NEWEST_MINOR + 1):
                assert is_in_python(name, minor) == (int(first) <= minor <= int(last or 99)), name


@pytest.mark.parametrize(
    ("code", "python", "absent"),
    [
        (LATER("tomllib"), ">=3.10", ["tomllib"]),
        (LATER("tomllib"), ">=3.11", []),
        ("from distutils.util import strtobool", ">=3.9", ["distutils"]),
        ("import distutils", ">=3.9,<3.12", []),
        ("from importlib.resources import abc", ">=3.9", ["importlib.resources.abc"]),
        ("try:\n    import tomllib\nexcept ImportError:\n    pass", ">=3.9", []),
        ({"__init__": "if NEW:\n    from . import _new", "_new": "import tomllib"}, ">=3.9", []),
        ({"__init__": "from . import _new", "_new": "import tomllib"}, ">=3.9", ["tomllib"]),
        ("if sys.version_info >= (3, 10):\n    import tomllib", ">=3.9", ["tomllib"]),
        ("if sys.version_info[:2] > (3, 10):\n    import tomllib", ">=3.9", []),
        ("if sys.version_info.minor < 12: ...\nelse:\n    import imp", ">=3.9", ["imp"]),
        ("def f():\n if sys.version_info < (3, 11): return\n import tomllib", ">=3.9", []),
        ("def f():\n if not PY311: raise OSError\n import tomllib", ">=3.9", []),
        ("def f(path):\n if not path: return\n import tomllib", ">=3.9", ["tomllib"]),
        ("def f(path):\n if path.endswith('.toml'): import tomllib", ">=3.9", ["tomllib"]),
        ("def f():\n if HAS_TOML: import tomllib", ">=3.9", []),
        ("import tomllib\nprint 'not Python 3'", ">=3.9", ["tomllib"]),
        ({"tests/__init__": "", "tests/test_a": "import imp"}, ">=3.9", []),
    ],
)
def test_standard_modules_that_an_admitted_python_lacks(tmp_path, code, python, absent):
    assert list(read(tmp_path, code, python=python).absent_standard_modules) == absent


def test_a_wheel_for_one_python_admits_no_other(tmp_path):
    found = read(tmp_path, "import imp", python=">=3.9", tag="cp311-cp311-linux_x86_64")
    assert not found.absent_standard_modules


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ({"__init__": "from ._io import x", "_io": "import fcntl"}, ["fcntl"]),
        ({"unix": "import fcntl"}, []),
        (LATER("pwd"), []),
        ("import sys\nif sys.platform != 'win32':\n    import termios", []),
    ],
)
def test_unix_only_modules_on_the_way_to_the_package(tmp_path, code, found):
    assert list(read(tmp_path, code).unix_only) == found


@pytest.mark.slow
@pytest.mark.parametrize(("is_new", "status"), [(None, "warn"), (False, "warn"), (True, "fail")])
def test_findings_warn_and_fail_only_if_they_are_new(claims, tmp_path, is_new, status):
    code = "import fcntl\n" + LATER("nowhere, imp, winreg, demo.a")
    options = {"python": ">=3.11"}
    flags = ["--python", "3"]
    if is_new is not None:
        flags += ["--previous", make_demo(tmp_path, "" if is_new else code, **options)]
    run = claims(make_demo(tmp_path, code, version="1.1", **options), *flags)
    assert set(run.having(status)) == {
        ("claims.platform", "fcntl"),
        ("claims.stdlib", "imp"),
        ("claims.undeclared", "nowhere"),
    }


@pytest.mark.slow
def test_a_promise_of_every_system_fails(claims, tmp_path):
    wheel = make_demo(
        tmp_path, "import pwd", more=["Classifier: Operating System :: OS Independent"]
    )
    assert list(claims(wheel).failed) == [("claims.platform", "pwd")]


@pytest.mark.slow
def test_what_a_requirement_or_an_extra_supplies_is_declared(claims, index, tmp_path):
    make_versions(index, "indirect", [1], lambda _: "")
    make_wheel(index, {"odd.py": ""}, name="base", metadata=["Requires-Dist: indirect"])
    make_wheel(index, {"unusual/__init__.py": ""}, name="more")
    make_wheel(index, name="setuptools")
    wheel = make_demo(
        tmp_path,
        LATER("odd, indirect, unusual, yaml, distutils"),
        *("base", "setuptools", "more; extra == 'x'", "PyYAML; extra == 'dev'"),
        python=">=3.11",
        more=["Provides-Extra: x", "Provides-Extra: dev"],
    )
    assert not claims(wheel, "--python", "3").having("warn")


@pytest.mark.slow
def test_no_hint_calls_a_standard_module_a_dependency(tftool, tmp_path):
    code = {
        "a": "import urllib2",
        "b": "from typing import Nothing",
        "c": "import winreg\nmain = print",
    }
    scripts = "[console_scripts]\nrun = demo.c:main"
    wheels = [make_demo(tmp_path, code, entry_points=scripts)]
    wheels += [make_demo(tmp_path, code[name], version=f"2.{n}") for n, name in enumerate("ab")]
    hints = [
        r["hint"]
        for w in wheels
        for r in tftool.smoke(w).results
        if r["status"] in ("warn", "fail")
    ]
    assert len(hints) == 6
    assert all(
        ("standard library" in hint or "system" in hint) and "dependency" not in hint
        for hint in hints
    )
