import pytest


@pytest.mark.parametrize(
    ("body", "fails"),
    [
        ("from ._wrap import Wrapper", True),
        ("import demo._wrap", True),
        ("from . import (\n        use,\n        _wrap as w,\n    )", True),
        ("try:\n        import demo._wrap\n    except ImportError: ...", False),
        ("'''\n    import demo._wrap\n    '''", False),
    ],
)
def test_a_private_module_that_is_gone_and_still_imported(changes, body, fails):
    code = {"demo/use.py": f"def f():\n    {body}"}
    message = "fail The module is gone, and is still imported by demo.use."
    assert changes(code | {"demo/_wrap.py": ""}, code) == ({"demo._wrap": message} if fails else {})


@pytest.mark.parametrize("supplier", ["_wrap = 1", "import sys\nsys.modules['demo._wrap'] = sys"])
def test_a_module_that_is_supplied_in_another_way(changes, supplier):
    code = {"demo/use.py": "def f():\n    from . import _wrap"}
    assert changes(code | {"demo/_wrap.py": ""}, code | {"demo/__init__.py": supplier}) == {}


def test_a_dropped_dependency_that_is_still_imported_warns(changes):
    code = "def f():\n    import yaml\n    import moved\n    '''\n    import unused\n    '''"
    was = {"metadata": [f"Requires-Dist: {name}" for name in ("PyYAML", "moved", "unused")]}
    now = {"metadata": ["Provides-Extra: x", "Requires-Dist: moved; extra == 'x'"]}
    assert changes(code, code, was, now) == {
        "pyyaml": "warn It is no longer required, and is still imported by demo."
    }
