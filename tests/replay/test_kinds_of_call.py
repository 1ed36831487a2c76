"""Calls that take more than a plain test to find or to make."""

import pytest

from support.releases import make_release
from support.replays import findings

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("confinement")]


def test_declarations_shared_results_and_callers_in_other_modules(replay):
    code = """
import typing
from demo._texts import as_text
def load(model, data):
    return {{name: _convert(kind, data[name]) for name, kind in model.__annotations__.items()}}
def _convert(kind, value):
    return {convert}
class Basket:
    def __init__(self, items={default}): self.items = {items}
def quote(*values): return [as_text(each) for each in values]
"""
    old = code.format(convert="value", default="()", items="list(items)")
    convert = "tuple(value[:1]) if typing.get_origin(kind) is tuple else value"
    new = code.format(convert=convert, default="[]", items="items")
    tests = [
        "class Order: counts: list[int]",
        "demo.load(Order, {'counts': [1, 2]})",
        "demo.Basket()",
    ]
    texts = "def as_text(value): return str(value){}"
    old, new = (
        {"demo/__init__.py": init, "demo/_texts.py": texts.format(end)}
        for init, end in ((old, ""), (new, ".lower()"))
    )
    run = replay(old, new, tests)
    # The search may also come upon a number where the tuple should be.
    assert {("replay.crash", "demo.load"): "warn"} | findings(run) == {
        ("replay.result", "demo.load"): "fail",
        ("replay.crash", "demo.load"): "warn",
        ("replay.result", "demo.Basket"): "fail",
        ("replay.result", "demo.quote"): "warn",
    }
    assert "Tuple[int, ...]" in run.result("replay.result", "demo.load")["witness"]


def replay_with_the_index(tftool, folder, old, new, tests, **options):
    before = make_release(folder / "old", old, tests, **options)
    after = make_release(folder / "new", new, tests, version="1.0.1", **options)
    return tftool("replay", after, "--previous", before, "--format", "json")


def test_a_suite_that_the_newest_pytest_refuses_still_gives_its_calls(tftool, tmp_path):
    old, new = (f"def f(x): return x + {n}\n" for n in (1, 2))
    tests = {
        "tests/conftest.py": "def pytest_ignore_collect(path): ...",
        "tests/test_a.py": "import demo\ndef test_a(): demo.f(1)",
    }
    run = replay_with_the_index(tftool, tmp_path, old, new, tests)
    assert findings(run) == {("replay.result", "demo.f"): "fail"}


def test_a_django_app_is_set_up_for_its_calls_and_in_the_witness(tftool, tmp_path):
    code = "from django.utils.translation import gettext\ndef f(x): return gettext(x){}"
    readme = {"README.md": ">>> demo.f('Yes')"}
    old, new, needs = code.format(""), code.format(".lower()"), ["Requires-Dist: django"]
    run = replay_with_the_index(tftool, tmp_path, old, new, readme, metadata=needs)
    assert findings(run) == {("replay.result", "demo.f"): "fail"}
    assert "django.setup()" in run.result("replay.result")["witness"]


def test_keywords_iterators_and_a_container_that_moved_into_the_class(replay):
    code = """
import functools
from typing import Iterable
class Invoice:
    {shared}
    def __init__(self): {own}
def count(lines: Iterable[int] = ()): return {count}
def traced(function):
    return functools.wraps(function)(lambda *args, **options: function(*args{options}))
def tax(settings): return settings{tax}
"""
    was = {"shared": "", "own": "self.meta = {}", "count": "len(list(lines))"}
    now = {"shared": "meta = {}", "own": "self._ready = True", "count": "len(lines)"}
    old = code.format(**was, options=", **options", tax=".get('tax', 0)")
    new = code.format(**now, options="", tax="['tax']")
    tests = ["demo.Invoice()", "demo.count()", "demo.tax({'tax': 1})"]
    tests += ["@demo.traced", "def double(x): return 2 * x", "double(1)"]
    run = replay(old, new, tests)
    assert ".meta is " in run.result("replay.result", "demo.Invoice")["witness"]
    assert findings(run) == {
        ("replay.result", "demo.Invoice"): "fail",
        ("replay.crash", "demo.count"): "fail",
        ("replay.crash", "demo.traced"): "fail",
        ("replay.crash", "demo.tax"): "fail",
    }


def test_a_new_format_with_its_test_does_not_excuse_that_old_files_no_longer_load(replay):
    code = """
import json
def dump(data, path): open(path, 'w').write(json.dumps({}))
def load(path): return json.load(open(path)){}
"""
    old, new = code.format("data", ""), code.format("{'data': data}", "['data']")
    tests = """
        import demo
        def test_both(tmp_path):
            demo.dump({'a': 1}, path := str(tmp_path / 'a.json'))
            assert demo.load(path) == {'a': 1}
            assert 'data' in open(path).read()
    """
    run = replay(old, new, files={"test_b.py": tests})
    assert findings(run) == {("replay.crash", "demo.load"): "fail"}
    assert ("replay.result", "demo.dump") in run.having("pass")


def test_a_removed_test_excuses_no_crash_and_still_blocks_the_gate(tftool, offline, tmp_path):
    code = "def f(items): return {0}\ndef g(items): return {0}\ndef h(items): return {1}\n"
    test = "def test_{0}(): assert demo.{0}([]) is None\n".format
    was = {"test_a.py": "import demo\n" + "".join(map(test, "fgh"))}
    now = {"test_a.py": "import demo\ndef test_renamed(): demo.g([])"}
    old = make_release(tmp_path / "old", code.format(*["items[0] if items else None"] * 2), was)
    new = make_release(tmp_path / "new", code.format("items[:1]", "items[0]"), now, version="1.0.1")
    run = tftool.gate(new, "--previous", old, *offline, "--only", "tests,replay")
    assert {key: status for key, status in findings(run).items() if "replay" in key[0]} == {
        ("replay.result", "demo.f"): "warn",
        ("replay.result", "demo.g"): "fail",
        ("replay.crash", "demo.h"): "fail",
    }
    assert ("tests.previous", "test_a.py::test_f") in run.failed


def test_a_lost_file_of_the_wheel_fails_although_only_a_varied_call_opens_it(replay):
    code = """
import pathlib
def greet(is_formal=False):
    return pathlib.Path(__file__).with_name({!r}).read_text()[:0] if is_formal else ""
"""
    run = replay(code.format("__init__.py"), code.format("formal.txt"), ["demo.greet()"])
    assert findings(run) == {("replay.crash", "demo.greet"): "fail"}


def test_a_key_that_is_no_longer_optional_in_a_file_that_the_wheel_writes(replay):
    code = """
import json
def dump(path):
    with open(path, "w") as file: json.dump({{"name": "a", "rows": [{{"n": 1, "tax": 2}}]}}, file)
def load(path):
    with open(path) as file: return [row{} for row in json.load(file)["rows"]]
"""
    tests = "import demo\ndef test_b(tmp_path):\n demo.dump(p := tmp_path / 'a')\n demo.load(p)"
    run = replay(code.format(".get('tax', 0)"), code.format("['tax']"), files={"test_b.py": tests})
    assert findings(run) == {("replay.crash", "demo.load"): "fail"}


def test_a_wrapper_that_drops_keywords_although_no_test_passes_any(replay):
    code = """
def logged(function):
    def wrapper(*args, **kwargs): return function(*args{})
    return wrapper
"""
    tests = ["@demo.logged", "def f(): return 7", "assert f() == 7"]
    run = replay(code.format(", **kwargs"), code.format(""), tests)
    assert list(findings(run).items()) == [(("replay.crash", "demo.logged"), "fail")]


def test_a_new_option_and_the_replays_own_variables_are_no_change_but_a_lost_key_is(replay):
    code = """
import os
class Parser:
    def __init__(self, **options):
        self.options = dict.fromkeys({known}, len)
        if unknown := options.keys() - self.options.keys(): raise ValueError(sorted(unknown))
def add(**options):
    if options.keys() - {known}: raise TypeError("add() got an unexpected keyword 'strict'")
class Codecs:
    def __init__(self): self.table = dict.fromkeys({codecs}, len)
def settings(): return {{key: os.environ[key] for key in {keys} if 'WHEEL' in key}}
"""
    old = code.format(known="['a']", codecs="'abcdefg'", keys="os.environ")
    new = code.format(known="['a', 'strict']", codecs="'abcdefh'", keys="list(os.environ)")
    tests = ["demo.Parser(a=1)", "demo.Codecs()", "demo.settings()", "0 and demo.table"]
    newer = "import demo\ndef test_b():\n    for n in range(30): demo.Parser(strict=n)"
    newer += "\ndef test_c():\n    demo.add(a=1)\n    demo.add(strict=1)\n    assert False"
    run = replay(old, new, tests, files={"test_b.py": newer})
    assert findings(run) == {("replay.result", "demo.Codecs"): "fail"}


def test_an_unread_attribute_and_a_missing_file_block_only_if_a_test_shows_their_use(replay):
    code = """
import os
class Parser:
    def __init__(self): self.marks = {0}
class Reader:
    def __init__(self): self.position = {0}
def size(path): return {1}
def length(path): return {2}
"""
    checked, careless = "os.path.exists(path) and os.path.{}(path) and 1", "os.path.{}(path) and 1"
    old = code.format(1, checked.format("getsize"), checked.format("getmtime"))
    new = code.format(2, careless.format("getsize"), careless.format("getmtime"))
    tests = ["demo.Parser()", "demo.Reader().position", "demo.size('/')", "demo.length('absent')"]
    found = findings(replay(old, new, tests))
    failed = {subject.split(".")[1] for (_, subject), status in found.items() if status == "fail"}
    assert failed == {"Reader", "length"}
    assert found["replay.result", "demo.Parser"] == found["replay.crash", "demo.size"] == "warn"
