"""`tftool replay` and the gate's stage, from the releases to the witness."""

from pathlib import Path

import pytest

from support.releases import make_release
from support.replays import findings, run_with
from support.wheels import make_wheel

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("confinement")]

FIRST = "def first(items):\n    return items[0] if items else None\n"
CARELESS_FIRST = "def first(items):\n    return items[0]\n"
CALL_FIRST = ["assert demo.first([1, 2]) == 1"]


def test_each_cause_has_a_witness_that_passes_before_and_fails_now(replay, tmp_path):
    rest = """
class Spec:
    def __init__(self, suffix): self._suffix = suffix
    def matches(self, name): return name.endswith(self._suffix){or_none}
def split(text, strip=False):
    return [each.{strip}() if strip else each for each in text.split(';')]
def setting(name):
    import os
    return os.environ[name]{lower}
def check(number):
    if number < 0: raise {error}('negative')
def pairs(count):
    return sum(1 for _ in range({pairs})) and count
def _unused(): return {unused}
"""
    was = {"or_none": "", "strip": "strip", "lower": "", "error": "ValueError"}
    now = {"or_none": " or None", "strip": "lstrip", "lower": ".lower()", "error": "KeyError"}
    old = FIRST + rest.format(**was, pairs="count", unused=1)
    new = CARELESS_FIRST + rest.format(**now, pairs="count * count", unused=2)
    tests = [
        *CALL_FIRST,
        "assert list(filter(demo.Spec('.c').matches, ['a.c', 'a.h'])) == ['a.c']",
        "assert demo.split('a;b') == ['a', 'b']",
        "import os; os.environ['MODE'] = 'fast'; assert demo.setting('MODE') == 'fast'",
        "demo.check(1)",
        "demo.pairs(100)",
    ]
    run = replay(old, new, tests, "--report-dir", "reports")
    assert findings(run) == {
        ("replay.crash", "demo.first"): "fail",
        ("replay.result", "demo.Spec.matches"): "fail",
        ("replay.result", "demo.split"): "fail",
        ("replay.result", "demo.setting"): "fail",
        ("replay.result", "demo.check"): "warn",
        ("replay.cost", "demo.pairs"): "warn",
    }
    crash = run.result("replay.crash")
    assert crash["witness"] == "import demo; demo.first([])"
    assert (crash["file"], crash["line"]) == ("demo/__init__.py", 2)
    assert run.result("replay.unreached")["subject"] == "demo._unused"
    witnesses = ("-m", "pytest", tmp_path / "reports/test_tftool_witnesses.py")
    assert b" 6 passed" in run_with(old, tmp_path / "with-old", *witnesses).stdout
    assert b" 6 failed" in run_with(new, tmp_path / "with-new", *witnesses).stdout


def test_the_findings_do_not_depend_on_the_number_of_jobs(replay):
    old, new = (f"def cut(text): return text.{way}(' ')" for way in ("strip", "rstrip"))
    runs = [replay(old, new, ["demo.cut('a b')"], "--jobs", jobs) for jobs in (1, 3)]
    first, second = ([(r["message"], r["witness"]) for r in run.results] for run in runs)
    assert first == second
    assert runs[0].failed


def test_only_a_test_that_passes_now_asks_for_a_change(replay):
    old, new = ("".join(f"def {name}(x): return x + {n}\n" for name in "fgh") for n in (1, 2))
    asking = """
        import demo
        def test_f():
            assert demo.f(1) == 3
            assert '_tftool_recorder' not in globals()
        def check(): assert demo.h(1) == 3
        test_h = check
        def test_g(): assert demo.g(1) == 99
        def test_g_runs(): assert demo.g(1)
        def test_fails_when_rewritten(): assert demo.g(1) and '_tftool_recorder' not in globals()
    """
    run = replay(old, new, files={"test_b.py": asking})
    assert findings(run) == {("replay.result", "demo.g"): "fail"}
    assert run.result("replay.result", "demo.f")["reason"] == "A test asks for the change."


def test_a_fixed_crash_with_a_test_does_not_block_for_its_neighbours(replay):
    code = """
def pair(line):
    if line{}.startswith('#'): return []
    key, value = line.split('=')
    return [key, value]
"""
    asking = {"test_b.py": "import demo\ndef test_comment(): assert demo.pair('  # x') == []"}
    run = replay(code.format(""), code.format(".lstrip()"), ["demo.pair(' a=b')"], files=asking)
    assert not run.failed
    assert ("replay.result", "demo.pair") in run.having("pass")


def test_what_a_context_manager_does_is_compared(replay):
    code = """
import contextlib
class Box:
    size = 0
    def add(self): self.size += 1
    def count(self): return self.size
@contextlib.contextmanager
def undoing(box):
    saved = box.size
    try:
        yield
    except KeyError:
        box.size = {}
"""
    tests = [
        "box = demo.Box(); box.add()",
        "with demo.undoing(box): box.add(); {}[0]",
        "box.count()",
    ]
    run = replay(code.format("saved"), code.format("0"), tests)
    assert "gave 1, and now gives 0" in run.result("replay.result")["message"]
    assert run.failed


def test_a_previous_release_that_does_not_import_is_no_pass(replay):
    run = replay(
        f"{FIRST}1 / 0", CARELESS_FIRST, CALL_FIRST, files={"README.md": ">>> demo.first([1])"}
    )
    assert run.failed
    assert "ZeroDivisionError" in run.result("replay.calls", "previous release")["message"]


def test_the_notes_ask_for_a_change_only_in_this_releases_section(replay):
    old, new = (f"def grow(x): return x + {n}\ndef more(x): return x + {n}\n" for n in (1, 2))
    notes = "# 1.0.1\n\n- `grow()` adds two.\n\n# 1.0\n\n- Add `more()`.\n"
    run = replay(old, new, ["demo.grow(1)", "demo.more(1)"], files={"CHANGELOG.md": notes})
    assert findings(run) == {
        ("replay.result", "demo.grow"): "warn",
        ("replay.result", "demo.more"): "fail",
    }


def test_chance_the_clock_and_private_fields_are_no_difference(replay):
    code = """
import os, random, time
def draw(): return {}random.random()
def stamp(): return {}time.time_ns(), os.urandom(8), id([])
def order(words): return {}list(set(words))
class Box:
    def __init__(self, size): self.{field} = size
    def size(self): return self.{field}
"""
    old, new = code.format("", "", "", field="_a"), code.format("0 + ", "0 + ", "[] + ", field="_b")
    tests = ["demo.draw()", "demo.stamp()", "demo.order(list('abcdefg'))", "demo.Box(1).size()"]
    run = replay(old, new, tests)
    assert not findings(run)
    assert "5 of 5 changed functions" in run.result("replay.calls")["message"]


def test_an_example_that_ran_before_and_fails_now_is_one_finding(replay):
    readme = "# Demo\n\n```python\nimport demo\ndemo.first([])\ndemo.never_there()\n```\n"
    run = replay(FIRST, CARELESS_FIRST, files={"README.md": readme})
    assert findings(run) == {("replay.example", "README.md:5"): "fail"}


def test_a_dependents_tests_are_a_source_of_calls(replay, tmp_path):
    code = "import demo\nclass Queue:\n    def next(self): return demo.first([1])\n"
    tests = {"test_u.py": "import user\ndef test_next(): user.Queue().next()"}
    user = make_release(tmp_path / "u", code, tests, name="user", metadata=["Requires-Dist: demo"])
    run = replay(FIRST, CARELESS_FIRST, None, "--downstream", user)
    assert run.result("replay.crash")["witness"] == "import demo; demo.first([])"


def test_a_call_that_kills_python_is_a_crash(replay):
    new = "import os\ndef first(items):\n    return items[0] if items else os.abort()\n"
    assert "ends Python" in replay(FIRST, new, CALL_FIRST).result("replay.crash")["message"]


def test_with_no_change_it_says_so_and_installs_nothing(replay):
    run = replay(FIRST, f"# A comment.\n{FIRST}", CALL_FIRST, "--verbose")
    assert run.result("replay.calls")["message"] == "No code has changed since 1.0."
    assert "Install" not in run.stderr


def test_a_replay_that_was_asked_for_and_made_no_call_is_no_pass(replay):
    old, new = (code.replace("first", "_first") for code in (FIRST, CARELESS_FIRST))
    assert list(replay(old, new).failed) == [("replay.calls", "replay")]


def test_without_tests_calls_are_made_up_and_only_warn(replay):
    code = """
import sys
def _head(text): return text{}
def title(text): return _head(text).upper()
def where(): return {}sys.modules['__main__'].__file__
class Box:
    def __init__(self, size: int): self._size = size
    def fits(self, size: int): return size {} self._size
"""
    run = replay(code.format("[:1]", "", "<="), code.format("[0]", "'' + ", "<"))
    assert findings(run) == {
        ("replay.crash", "demo.title"): "warn",
        ("replay.result", "demo.Box.fits"): "warn",
    }


def test_files_coroutines_mocks_and_stored_data(replay, tmp_path):
    code = """
import functools, json, os
def load(path): return open(path).read().{strip}()
def save(path, text):
    with open(path, 'w') as file: file.write(text{end})
async def fetch(number): return abs(number) + {one}
async def count(number): return [abs(number), {one}]
def is_there(path): return path
def send(text, log=None): return text.{case}()
class Cache:
    def put(self, key):
        with open(os.path.expanduser('~/.demo'), 'w') as file: json.dump({entry}, file)
    def get(self): return json.load(open(os.path.expanduser('~/.demo'))){item}
class Point:
    def __getstate__(self): return {state}
    def __setstate__(self, state): state[{key}]
def traced(function): return {wraps}(lambda: function())
"""
    was = {"strip": "strip", "end": "", "one": 0, "case": "lower", "item": "", "entry": "key"}
    now = {"strip": "rstrip", "end": " + '!'", "one": 1, "case": "upper", "item": "['key']"}
    old = code.format(**was, state="[1]", key=0, wraps="functools.wraps(function)")
    new = code.format(**now, entry="{'key': key}", state="{'x': 1}", key="'x'", wraps="")
    tests = """
        import asyncio, demo, unittest.mock
        def test_load(tmp_path):
            (tmp_path / 'a.txt').write_text('one')
            demo.load(tmp_path / 'a.txt')
        def test_save(tmp_path):
            demo.save(str(tmp_path / 'b.txt'), 'one')
            demo.is_there(tmp_path / 'b.txt').name
        def test_fetch():
            async def main(): await demo.fetch(1)
            asyncio.run(main())
        def test_count(): asyncio.run(demo.count(1))
        def test_send(): demo.send('a', log=unittest.mock.Mock())
        def test_cache(): cache = demo.Cache(); cache.put('a'); cache.get()
        class TestPoint:
            kind = demo.Point
            def test_point(self): self.kind()
        def test_traced():
            @demo.traced
            def job(): ...
            job()
    """
    run = replay(old, new, files={"test_b.py": tests})
    failing = ("load", "save", "fetch", "count", "send", "traced")
    assert findings(run) == {
        **{("replay.result", f"demo.{each}"): "fail" for each in failing},
        ("replay.crash", "demo.Cache.get"): "fail",
        ("replay.crash", "demo.Point"): "warn",
    }
    witnesses = [each["witness"] for each in run.results if each["witness"]]
    assert len(witnesses) == 8
    for witness in witnesses:
        assert run_with(old, tmp_path / "with-old", "-c", witness).returncode == 0, witness
        assert run_with(new, tmp_path / "with-new", "-c", witness).returncode == 1, witness


@pytest.mark.parametrize(
    ("returned", "more", "shown"),
    [("function", ".upper()", "run() gave 'a'"), ("None", "", "callable(index) gave True")],
)
def test_what_a_decorator_does_is_replayed(replay, returned, more, shown):
    code = """
class App:
    def route(self, function):
        self._function = function
        return {}
    def run(self): return self._function(){}
"""
    tests = ["app = demo.App()", "@app.route", "def index(): return 'a'", "app.run()"]
    run = replay(code.format("function", ""), code.format(returned, more), tests)
    assert any(shown in each["message"] for each in run.failed.values())


def test_a_difference_after_a_refused_call_has_a_witness(replay):
    code = """
class Box:
    def __init__(self): self._size = 0
    def add(self):
        self._size += {}
        raise ValueError
    def size(self): return self._size
"""
    tests = ["box = demo.Box()", "with pytest.raises(ValueError): box.add()", "box.size()"]
    assert replay(code.format(0), code.format(1), tests).failed


def test_a_suite_that_does_not_start_is_a_gap(replay):
    run = replay(FIRST, CARELESS_FIRST, files={"test_b.py": "def test_b(absent): ..."})
    assert "'absent' not found" in run.result("replay.calls", "demo 1.0.1")["message"]


def test_the_gate_replays_and_delivers_nothing(tftool, offline, tmp_path):
    tests = {"test_a.py": f"import demo\ndef test_a(): {CALL_FIRST[0]}"}
    old = make_release(tmp_path / "old", FIRST, tests)
    new = make_release(tmp_path / "new", CARELESS_FIRST, tests, version="1.1")
    flags = ("--previous", old, *offline, "--skip", "claims")
    run = tftool("gate", new, *flags, "-o", "out")
    assert run.code == 1
    assert "Witness: import demo; demo.first([])" in run.stdout
    assert not list(tmp_path.glob("out/*"))
    assert tftool("gate", new, *flags, "--quick").code == 0


@pytest.mark.parametrize("python", sorted(Path.home().glob(".pyenv/versions/3.8.*/bin/python")))
def test_it_works_on_python_3_8(tftool, tmp_path, python):
    docstring = '"""\n>>> first([1])\n1\n"""\n'
    old = make_wheel(tmp_path / "old", {"demo/__init__.py": docstring + FIRST})
    new = make_wheel(tmp_path, {"demo/__init__.py": docstring + CARELESS_FIRST}, version="1.1")
    run = tftool("replay", new, "--previous", old, "--python", python, "--format", "json")
    assert list(run.failed) == [("replay.crash", "demo.first")]


def test_a_test_that_fails_only_after_another_asks_for_nothing(replay):
    old, new = (f"def f(x): return x + {n}\n" for n in (1, 2))
    tests = """
        import demo, pytest
        runs = []
        @pytest.fixture
        def alone():
            yield
            assert len(runs) == 1
        def test_a(): runs.append(1)
        def test_b(alone): runs.append(demo.f(1))
    """
    run = replay(old, new, files={"test_b.py": tests})
    assert findings(run) == {("replay.result", "demo.f"): "fail"}
