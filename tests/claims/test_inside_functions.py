"""Undefined names, stubs, and the names that functions take from outside."""

import sys

import pytest

from support.releases import having, make_demo, make_versions
from support.wheels import make_wheel
from tftool.smoke.claims.own_names import OwnNames
from tftool.wheels.archive.wheel import open_wheel

pytestmark = pytest.mark.slow
ALL_PYTHONS = f">=3.8,<=3.{sys.version_info.minor}.99"


def found(run, id):
    return {r["subject"]: r["status"] for r in run.results if r["id"] == id}


def test_an_undefined_name_fails_only_if_it_is_new(claims, tmp_path):
    old = "def a(): return stale\n"
    new = f"""{old}
import builtins, sys
builtins.injected = globals()["made"] = 1
def b(): return jsno, injected, made
def c(a: "Hint"): return accepted  # noqa: F821
def d(a: "Other"):
    if sys.version_info[0] == 2: return unicode
    if sys.platform == "win32": return on_windows
"""
    wheel = make_demo(tmp_path, new, version="1.1")
    run = claims(wheel, "--previous", make_demo(tmp_path, old))
    assert found(run, "claims.undefined-name") == {
        **dict.fromkeys(["demo:stale", "demo:Other"], "warn"),
        **dict.fromkeys(["demo:jsno", "demo:on_windows"], "fail"),
    }
    result = run.result("claims.undefined-name", "demo:jsno")
    assert (result["file"], result["line"]) == ("demo/__init__.py", 5)
    assert claims(wheel).code == 0


def test_a_name_that_only_type_checkers_or_newer_pythons_have(claims, tmp_path, oldest):
    code = """
        import gettext, sys, typing
        if typing.TYPE_CHECKING:
            from decimal import Decimal
        import os
        def at_once(): return os.sep
        at_once()
        del at_once, os
        def a(): return Decimal(1), ExceptionGroup
        def b():
            gettext.install("demo")
            if sys.version_info >= (3, 10): return _(anext)
            if "ipykernel" in sys.modules: return display
    """
    run = claims(make_demo(tmp_path, code, python=ALL_PYTHONS), "--quick")
    assert set(found(run, "claims.undefined-name")) == {"demo:Decimal", "demo:ExceptionGroup"}


def test_a_name_that_another_module_of_the_wheel_lacks(claims, tmp_path):
    user = """
        from . import _limits
        from ._limits import *
        def a(): return _limits.STALE, _limits.CHUNK, _limits.LATER, _limits.SIZE
        def b(): return SIZE, json, unknown
        def c(): return _limits.MAYBE if hasattr(_limits, "MAYBE") else _limits.__name__
        def d(): _limits.LATER = 1
        from . import _limits as other, _state as state
        def e(): return other.ALIASED, state.LEVEL
        def f(name): setattr(state, name, 1)
    """

    def release(version, limits):
        files = {"demo/__init__.py": user, "demo/_limits.py": limits, "demo/_state.py": ""}
        return make_wheel(tmp_path / version, files, version=version)

    old = release("1.0", "import json\nSIZE = CHUNK = 1")
    run = claims(release("1.1", "SIZE = 1"), "--previous", old, "--quick")
    assert found(run, "claims.undefined-name") == {
        **dict.fromkeys(["demo._limits:STALE", "demo._limits:ALIASED", "demo:unknown"], "warn"),
        **dict.fromkeys(["demo._limits:CHUNK", "demo:json"], "fail"),
    }


def test_a_stub_is_held_against_its_module(claims, tmp_path):
    def release(version, stub):
        files = {"demo/__init__.py": "def there(): ...", "demo/__init__.pyi": stub}
        return make_wheel(tmp_path / version, files, version=version)

    old = "from typing import Protocol\ndef stale() -> None: ...\n"
    new = f"{old}def there() -> Lost: ...\ndef absent() -> None: ...\n"
    new += "class P(Protocol): ...\nAlias = int\n"
    new += "_A: typing.TypeAlias = Later\nimport typing\nclass Later(Protocol): ..."
    run = claims(release("1.1", new), "--previous", release("1.0", old), "--quick")
    assert found(run, "claims.stub") == {
        "demo:stale": "warn",
        "demo:Lost": "fail",
        "demo:absent": "fail",
    }


GUARDED = """
import argparse, datetime, os, sys
def a():
    if sys.version_info >= (3, 11): return datetime.UTC
def b():
    if sys.version_info < (3, 11): return None
    return datetime.UTC
def c():
    try: return datetime.UTC
    except AttributeError: pass
def d(): return hasattr(os, "absent") and os.absent
class Parser(argparse.Action):
    def show(self): return self.dest
def _only_new(): return datetime.UTC
now = _only_new if sys.version_info >= (3, 11) else None
major, minor = sys.version_info[:2]
def g():
    if minor >= 11: return datetime.UTC
    if is_modern(): return datetime.UTC
def e(): return os.startfile, sys.frozen, sys.stdout.absent
"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (GUARDED, {}),
        (f"{GUARDED}def f(late):\n    if late: return datetime.UTC", {"datetime.UTC": "fail"}),
        (
            "import datetime\nMOST = 9\ndef f(version):\n    if version > MOST: datetime.UTC",
            {"datetime.UTC": "fail"},
        ),
        ("import json\ndef f(): json.dumsp", {"json.dumsp": "fail"}),
        ("def f():\n    from itertools import pairwise", {"itertools.pairwise": "fail"}),
    ],
)
def test_a_standard_name_must_be_on_every_python(claims, tmp_path, oldest, code, expected):
    new = make_demo(tmp_path, code, python=ALL_PYTHONS, version="1.1")
    run = claims(new, "--previous", make_demo(tmp_path, GUARDED, python=ALL_PYTHONS), "--quick")
    assert found(run, "claims.outside-name") == expected


@pytest.mark.parametrize(
    ("versions", "before", "status"),
    [([1], "", "fail"), ([2], "", "fail"), ([2], "dep", "warn"), ([2], "dep>=2", "fail")],
)
def test_a_dependencys_name_must_be_in_its_lowest_and_newest_version(
    claims, index, tmp_path, versions, before, status
):
    make_versions(index, "dep", [1, 2], having("tree_map", versions))
    code = "import dep\ndef f(): return dep.tree_map"
    old = make_demo(tmp_path, code, before) if before else make_demo(tmp_path, "")
    run = claims(make_demo(tmp_path, code, "dep", version="1.1"), "--previous", old)
    result = run.result("claims.outside-name", "dep.tree_map")
    assert (result["status"], result["line"]) == (status, 2)
    assert f"dep {3 - versions[0]}.0 does not have it" in result["message"]


@pytest.mark.parametrize(
    ("condition", "expected"), [("path", {"absent": "fail"}), ("sys.platform == 'win32'", {})]
)
def test_an_ordinary_if_hides_no_undeclared_import(claims, tmp_path, condition, expected):
    code = f"import sys\ndef f(path):\n    if {condition}:\n        import absent"
    run = claims(make_demo(tmp_path, code, version="1.1"), "--previous", make_demo(tmp_path, ""))
    assert found(run, "claims.undeclared") == expected


def test_an_early_return_guards_an_import(claims, tmp_path):
    code = "import sys\ndef f():\n    if sys.platform != 'win32': return\n    import absent"
    assert found(claims(make_demo(tmp_path, code)), "claims.undeclared") == {}


def test_in_a_large_wheel_only_a_new_lack_of_an_own_name_is_looked_for(tmp_path):
    def names(version, uses, limits, earlier=None):
        user = f"from . import _limits\ndef f(): return {uses}"
        files = {"demo/__init__.py": user, "demo/_limits.py": limits}
        return OwnNames(open_wheel(make_wheel(tmp_path / version, files, version=version)), earlier)

    old = names("1.0", "_limits.STALE, _limits.LOST", "LOST = 1")
    same = names("1.1", "_limits.STALE, _limits.LOST", "LOST = 2", old)
    new = names("1.2", "_limits.STALE, _limits.LOST", "", old)
    assert list(same.absent(["demo/__init__.py"])) == []
    assert ("demo._limits", "LOST", "demo/__init__.py", 2) in new.absent(["demo/__init__.py"])
