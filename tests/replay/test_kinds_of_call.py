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
    assert findings(run) == {
        ("replay.result", "demo.load"): "fail",
        ("replay.result", "demo.Basket"): "fail",
        ("replay.result", "demo.quote"): "warn",
    }
    assert "Tuple[int, ...]" in run.result("replay.result", "demo.load")["witness"]
    assert ".items is " in run.result("replay.result", "demo.Basket")["witness"]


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
