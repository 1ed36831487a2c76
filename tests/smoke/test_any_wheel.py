"""Each kind of fault that shows only when the wheel runs."""

import subprocess

import pytest

from support.index import serve_index
from support.wheels import make_wheel, write_files
from tftool.smoke.probes.causes import python_failure

pytestmark = pytest.mark.slow

both_ways = pytest.mark.parametrize("flags", [(), ("--no-fork",)], ids=["forked", "fresh"])


def findings(run, id):
    return {
        r["subject"]: r["status"] for r in run.results if r["id"] == id and r["status"] != "pass"
    }


MODULES = {
    "__init__": "def helper(a, b): pass",
    "a_crash": "import ctypes, sys; print('last words', file=sys.stderr); ctypes.string_at(0)",
    "b_hang": "import time; time.sleep(999)",
    "c_exit": "import sys; sys.exit(0)",
    "d_hard_exit": "import os; os._exit(0)",
    "e_syntax": "def",
    "f_lost": "from . import lost_user",
    "lost_user": "import demo.lost",
    "g_stale_name": "from demo import gone",
    "h_stale_call": "from demo import helper; helper(1)",
    "h_without_data": "open(__file__[:-2] + 'json')",
    "i_optional": "import absent",
    "j_optional/__init__": "import absent",
    "j_optional/child": "",
    "j_wrapped": "raise RuntimeError('Error loading the database driver')",
    "k_win32": "import demo._win32_api",
    "l_pollutes": "import builtins; builtins.POLLUTED = True",
    "m_sensitive": "import builtins, os; hasattr(builtins, 'POLLUTED') and os.abort()",
    "n_forks": "import os; os.fork()",
    "z_sound": "",
    **dict.fromkeys(["__main__", "_private", "tests/__init__"], "import demo.never"),
    "a_test": "import demo.never\ndef test_it(): assert True",
}


@both_ways
def test_every_public_module_is_tried_and_failures_are_grouped(tftool, tmp_path, flags):
    files = {f"demo/{name}.py": source for name, source in MODULES.items()}
    files["demo/_speedups.abi3.so"] = b"\x7fELF" + bytes(99)
    run = tftool.smoke(make_wheel(tmp_path, files), "--timeout", "3", "--no-audit", *flags)
    assert findings(run, "smoke.import") == {
        "demo._speedups": "fail",
        "demo.a_crash": "fail",
        "demo.b_hang": "fail",
        "demo.c_exit": "fail",
        "demo.d_hard_exit": "fail",
        "demo.e_syntax": "fail",
        "demo.lost": "fail",
        "demo.gone": "fail",
        "demo.h_stale_call": "fail",
        "demo/h_without_data.json": "fail",
        "absent": "warn",
        "demo.j_wrapped": "fail",
        "demo._win32_api": "fail",
    }
    assert "last words" in run.result("smoke.import", "demo.a_crash")["detail"]
    assert (
        "3 modules: demo.i_optional, demo.j_optional,"
        in run.result("smoke.import", "absent")["detail"]
    )
    assert tftool.processes() == []


def test_one_top_level_package_does_not_cover_for_another(tftool, tmp_path):
    files = {
        "demo.py": "import builtins; builtins.READY = True",
        "other.py": "READY",
        "space/name/__init__.py": "import absent",
        "demo.pth": "import missing_hook",
    }
    run = tftool.smoke(make_wheel(tmp_path, files))
    assert findings(run, "smoke.import") == dict.fromkeys(
        ["other", "space.name", "demo.pth"], "fail"
    )


def test_a_failure_counts_only_if_it_also_occurs_alone_and_without_a_fork(tftool, tmp_path):
    files = {
        "demo/__init__.py": "import os\nPID, FLAGS = os.getpid(), []",
        "demo/a.py": "import demo\ndemo.FLAGS.append(1)",
        "demo/b_after_a.py": "import demo\nassert not demo.FLAGS",
        "demo/c_in_a_fork.py": "import demo, os\nif os.getpid() != demo.PID: raise OSError",
        "demo/d_always.py": "import demo\nraise ValueError(demo.FLAGS)",
    }
    run = tftool.smoke(make_wheel(tmp_path, files))
    assert findings(run, "smoke.import") == {"demo.d_always": "fail"}


def test_only_a_second_package_may_need_an_extra(tftool, tmp_path):
    metadata = ["Provides-Extra: more", "Requires-Dist: shiny; extra == 'more'"]
    files = dict.fromkeys(["demo.py", "server.py"], "import shiny")
    run = tftool.smoke(make_wheel(tmp_path, files, metadata=metadata))
    assert findings(run, "smoke.import") == {"demo": "fail", "server": "warn"}


COMMANDS = """
import os, sys, time
def sound(): print("usage")
def grumpy(): sys.exit("unknown flag")
def raises(): raise TypeError("no")
async def unawaited(): pass
def crashes(): os.abort()
def serves(): time.sleep(999)
def undeclared(): import absent
def optional(): import shiny
def explains(): raise RuntimeError("Install demo[more]")
"""


@both_ways
def test_scripts(tftool, tmp_path, flags):
    names = [
        "sound",
        "grumpy",
        "raises",
        "crashes",
        "unawaited",
        "serves",
        "undeclared",
        "optional",
        "explains",
    ]
    entries = [*(f"{name} = demo:{name}" for name in names), "gated = demo:raises [more]"]
    wheel = make_wheel(
        tmp_path,
        {"demo.py": COMMANDS, "demo-1.0.data/scripts/legacy": "#!python\nimport absent"},
        entry_points="\n".join(["[console_scripts]", *entries]),
        metadata=["Provides-Extra: more", "Requires-Dist: shiny; extra == 'more'"],
    )
    run = tftool.smoke(wheel, "--timeout", "3", *flags)
    assert findings(run, "smoke.script") == {
        **dict.fromkeys(["raises", "crashes", "unawaited", "undeclared", "legacy"], "fail"),
        "grumpy": "warn",
        "serves": "warn",
        "optional": "warn",
        "explains": "warn",
        "gated": "skip",
    }
    message = run.result("smoke.script", "undeclared")["message"]
    assert message == "The script crashes: ModuleNotFoundError: No module named 'absent'"


def test_entry_points(tftool, tmp_path):
    files = {
        "demo/__init__.py": "from os import *",
        "demo/_plugin.py": "import its_host",
        "demo/_late.py": "",
    }
    entries = (
        "[g]\nsound = demo:path.join\nabsent = demo:nope\nlost = demo.lost\nhosted = demo._plugin"
    )
    entries += "\nlate = demo:_late"
    run = tftool.smoke(make_wheel(tmp_path, files, entry_points=entries))
    assert findings(run, "smoke.entry-point") == {
        "g:absent": "fail",
        "g:lost": "fail",
        "g:hosted": "warn",
        "g:late": "warn",
    }


@pytest.mark.parametrize(
    ("stated", "version", "status"),
    [
        ("'0.9'", "1.0", "fail"),
        ("'1.0rc1'", "1.0", "fail"),
        ("'1.0.0-rc1 (build 7)'", "1.0rc1", "pass"),
        ("'1.2.3'", "1.2.3.4.post1", "pass"),
        ("'unknown'", "1.0", "warn"),
        ("(1, 0)", "1.0", "skip"),
    ],
)
def test_version(tftool, tmp_path, stated, version, status):
    wheel = make_wheel(tmp_path, {"demo.py": f"__version__ = {stated}"}, version=version)
    assert tftool.smoke(wheel, "--tags", "version").result("smoke.version")["status"] == status


@pytest.mark.usefixtures("no_index_settings", "own_cache")
def test_extras(tftool, tmp_path):
    make_wheel(tmp_path / "files", name="dep", version="0.5")
    make_wheel(tmp_path / "files", name="windows", tag="py3-none-win32")
    extras = {
        "sound": "dep",
        "itself": "demo[sound]",
        "contradictory": "dep==1.1,==1.3",
        "misspelt": "dpe",
        "lockstep": "dep>=1.0",
        "elsewhere": "windows",
    }
    metadata = [
        f"Provides-Extra: {e}\nRequires-Dist: {r}; extra == '{e}'" for e, r in extras.items()
    ]
    wheel = make_wheel(tmp_path, metadata=metadata)
    with serve_index(tmp_path / "files") as (url, _):
        run = tftool("smoke", wheel, "--index-url", url, "--format", "json")
    assert findings(run, "smoke.extra") == {
        "contradictory": "fail",
        "misspelt": "fail",
        "lockstep": "warn",
        "elsewhere": "warn",
    }
    offline = tftool.smoke(wheel, "--find-links", "files")
    assert list(offline.failed) == [("smoke.extra", "contradictory")]


def test_lowest_direct_finds_a_missing_lower_bound(tftool, tmp_path):
    for version, source in [("1", ""), ("2", "new = 1")]:
        make_wheel(tmp_path / "links", {"dep.py": source}, name="dep", version=version)
    write_files(tmp_path, {"links/dep-0.1.tar.gz": "too old to build"})
    wheel = make_wheel(
        tmp_path, {"demo.py": "from dep import new"}, metadata=["Requires-Dist: dep"]
    )
    assert not tftool.smoke(wheel, "--find-links", "links").failed
    run = tftool.smoke(wheel, "--find-links", "links", "--resolution", "lowest-direct")
    assert "'new' from 'dep'" in run.failed["smoke.import", "demo"]["message"]


def test_a_project_folder_is_compared_with_its_wheel(tftool, tmp_path):
    shipped = {
        "demo/__init__.py": "CONFIG = 'config.json', 'templates', 'words.db', 'data'\n"
        "def f(n):\n    import helper\n    open(f'{HERE}/tables/{n}.json')"
    }
    left_out = [
        "sub/__init__.py",
        "config.json",
        "templates/a.html",
        "_unused.py",
        "py.typed",
        "logo.png",
        "a.c",
        "tests/a.py",
        "ignored.py",
        "tables/en.json",
        "notes.db",
        "words.db",
        "data/a.csv",
    ]
    project = write_files(
        tmp_path / "project",
        {
            "tftool.toml": "build.command = ['cp', '-r', '../made', 'dist']",
            "src/helper.py": "",
            ".gitignore": "ignored.py\n*.db\ndata/",
            "src/demo/__init__.py": shipped["demo/__init__.py"],
            **{f"src/demo/{name}": "" for name in [*left_out, "deleted.py"]},
        },
    )
    commit = "git -c user.name=tests -c user.email=tests@example.invalid commit -qm change"
    history = f"git init -q && git add . && {commit} && git rm -q src/demo/deleted.py && {commit}"
    subprocess.run(history, shell=True, cwd=project, check=True)
    extra = dict.fromkeys(["demo/deleted.py", "demo/generated.py", "demo/_version.py"], "")
    make_wheel(tmp_path / "made", shipped | extra)
    assert findings(tftool.smoke("project"), "smoke.source") == {
        **dict.fromkeys(["demo/sub/__init__.py", "demo/config.json", "demo/py.typed"], "fail"),
        **dict.fromkeys(["demo/templates/a.html", "demo/tables/en.json"], "fail"),
        **dict.fromkeys(["demo/words.db", "demo/data/a.csv"], "warn"),
        "helper.py": "fail",
        "demo/_unused.py": "warn",
        "demo/logo.png": "warn",
        "demo/deleted.py": "fail",
        "demo/generated.py": "warn",
    }


def test_smoke_audits_unless_told_not_to(tftool, tmp_path):
    wheel = make_wheel(tmp_path, {"demo.py": "", "docs/index.md": ""})
    assert list(tftool.smoke(wheel).failed) == [("audit.top-level", "docs")]
    assert not tftool.smoke(wheel, "--no-audit").failed


@pytest.mark.parametrize(
    ("more", "code"), [("", 1), ("def __getattr__(name): raise AttributeError", 0)]
)
def test_all_lists_only_what_is_defined(tftool, tmp_path, more, code):
    source = f"a = b = 1\n__all__ = ['sub', 'a' 'b']\n{more}"
    run = tftool.smoke(make_wheel(tmp_path, {"demo/__init__.py": source, "demo/sub.py": ""}))
    assert list(run.failed) == ([("smoke.import", "demo.ab")] if code else [])


@pytest.mark.parametrize(
    ("name", "elsewhere", "before", "status"),
    [
        ("Gone", "", None, "warn"),
        ("Gone", "", "__all__ = ['Gone']", "warn"),
        ("Gone", "", "class Gone: ...", "fail"),
        ("Gone", "class Gone: ...", None, "fail"),  # only its import was lost
        ("gone", "", None, "fail"),  # a module that was not packaged
    ],
)
def test_a_name_that_only_all_has(tftool, tmp_path, name, elsewhere, before, status):
    files = {"demo/__init__.py": f"__all__ = [{name!r}]", "demo/_core.py": elsewhere}
    old = make_wheel(tmp_path / "old", {"demo/__init__.py": before or ""}, version="0.9")
    flags = ["--only", "smoke", "--filter", "^Top", "--previous", old if before else "none"]
    run = tftool.gate(make_wheel(tmp_path, files), *flags)
    assert run.result("smoke.import", f"demo.{name}")["status"] == status


def test_the_cause_is_found_below_a_traceback_that_rich_drew():
    output = "╭─ Traceback ─╮\n│ a.py:1 in f │\n╰─────────────╯\nTypeError: too many\n"
    assert python_failure(output) == "TypeError: too many"


def test_a_cause_that_many_modules_share_is_confirmed_once(tftool, tmp_path):
    log = tmp_path / "imports.log"
    settings = (
        f"def need(name):\n    print(name, file=open({str(log)!r}, 'a'))\n    raise KeyError(name)"
    )
    make_wheel(tmp_path / "links", {"settings.py": settings}, name="settings")
    modules = {f"demo/m{n}.py": f"import settings; settings.need({n})" for n in range(20)}
    wheel = make_wheel(
        tmp_path, {"demo/__init__.py": "", **modules}, metadata=["Requires-Dist: settings"]
    )
    run = tftool.smoke(wheel, "--no-audit", "--find-links", "links")
    assert {each["group"] for each in run.failed.values()} == {"KeyError in settings.py"}
    # One module is tried again: in a fork, and then in a fresh interpreter.
    assert (len(run.failed), len(log.read_text().split())) == (20, 22)
