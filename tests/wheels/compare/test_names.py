"""Which vanished names are breaks."""

import pytest

FUNCTION = "def f(a): ...\n"
INIT = "demo/__init__.py"


def statuses(found):
    return {subject: text.split()[0] for subject, text in found.items()}


def test_a_removed_module_stands_for_all_in_it(changes):
    old = {"demo/sub/__init__.py": FUNCTION, "demo/sub/deep.py": FUNCTION}
    assert changes(old, "") == {"demo.sub": "fail The module was removed."}


def test_a_definition_is_reported_once_by_the_path_that_users_type(changes):
    def release(source):
        names = "from demo.src.conv import Conv as Conv\n" if source else ""
        return {
            "demo/src/conv.py": source,
            "demo/layers/__init__.py": names,
            "demo/legacy/layers.py": names,
        }

    assert list(changes(release("class Conv: ..."), release(""))) == ["demo.layers.Conv"]


def test_another_spelling_is_another_removal(changes):
    assert set(changes("class With: ...\nwith_ = With", "")) == {"demo.With", "demo.with_"}


def test_a_lost_alias_says_where_the_definition_still_is(changes):
    found = changes({INIT: "from .a import f", "demo/a.py": FUNCTION}, {"demo/a.py": FUNCTION})
    assert found == {"demo.f": "fail The function was removed. It is still at `demo.a.f`."}


@pytest.mark.parametrize(
    "source",
    [
        "import os\nfrom typing import List\nfrom demo.other import f\ndef g(): f()",
        "Alias = list[int]\nT = TypeVar('T')\nlog = logging.getLogger()",
        "import re\npattern = re.compile('a')",
        "def _private(): ...",
        "import sys\nif sys.version_info[0] == 2:\n    def u(s): ...",
        "__all__ = []\ndef helper(): ...",
        "def gone(): ...\ndel gone",
        "if __name__ == '__main__':\n    def main(): ...",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    class Hint: ...",
    ],
)
def test_noise_is_no_break(changes, source):
    other = {"demo/other.py": FUNCTION}
    assert changes(other | {"demo/a.py": source}, other | {"demo/a.py": "def g(): ..."}) == {}


@pytest.mark.parametrize("path", ["_impl", "src/a", "internal/a", "tests/test_a", "vendor/six"])
def test_private_trees_may_go(changes, path):
    assert changes({f"demo/{path}.py": FUNCTION}, "") == {}


@pytest.mark.parametrize(
    "files",
    [
        {INIT: "from ._a import f"},
        {INIT: "from ._a import *"},
        {INIT: "from . import _a\nf = _a.f"},
        {INIT: "from . import _a\nfrom ._a import *\n__all__ = []\n__all__ += _a.__all__"},
        {INIT: "try:\n    from ._fast import f\nexcept ImportError:\n    from ._a import f"},
        {INIT: "from elsewhere import f as f"},
        {INIT: "import sys\nif sys.platform == 'linux':\n    def f(a): ..."},
        {
            INIT: (
                "def __getattr__(n):\n    if n == 'f':\n        return 1\n    raise AttributeError"
            ),
            "demo/__init__.pyi": FUNCTION,
        },
        {INIT: "__getattr__ = lazy(__name__)", "demo/__init__.pyi": "from ._a import f as f"},
        {INIT: "from ._native import *", "demo/_native.abi3.so": "", "demo/_native.pyi": FUNCTION},
    ],
)
def test_a_name_is_followed(changes, files):
    moved = {"demo/_a.py": "__all__ = ['f']\n" + FUNCTION} | files
    assert "fail" not in statuses(changes(FUNCTION, moved)).values()
    assert statuses(changes(moved, ""))["demo.f"] == "fail"


def test_a_re_export_of_what_is_gone_is_a_break(changes):
    init = {INIT: "from ._a import f"}
    assert list(changes(init | {"demo/_a.py": FUNCTION}, init | {"demo/_a.py": ""})) == ["demo.f"]
    assert list(changes(init | {"demo/_a.py": FUNCTION}, init)) == ["demo.f", "demo._a"]


def test_a_packages_stub_describes_what_it_imports_from_compiled_code(changes):
    files = {INIT: "from ._native import A", "demo/_native.abi3.so": ""}
    old, new = (files | {"demo/__init__.pyi": f"class A:\n  def {n}(self): ..."} for n in "fg")
    assert statuses(changes(old, new)) == {"demo.A.f": "fail"}
    typed = files | {INIT: "from ._native import A, NaN", "demo/__init__.pyi": "NaN: float"}
    assert statuses(changes(typed, files)) == {"demo.NaN": "fail", "demo/__init__.pyi": "warn"}


def test_a_stale_stub_hides_nothing(changes):
    assert statuses(changes(FUNCTION, {"demo/__init__.pyi": FUNCTION})) == {"demo.f": "fail"}


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("def __getattr__(name):\n    return getattr(other, name)", "warn"),
        ("from elsewhere import *", "warn"),
        ("globals().update(table)", "warn"),
        ("import sys\nsys.modules[__name__] = Lazy()", "warn"),
        ("def broken(:", "warn"),
        (
            "def __getattr__(n):\n    if n in ('g', 'h'):\n        return 1\n    raise "
            "AttributeError",
            "fail",
        ),
        ("import sys\nsys.modules[__name__] = Wrapper(sys.modules[__name__])", "fail"),
    ],
)
def test_only_what_cannot_be_decided_warns(changes, source, status):
    assert statuses(changes(FUNCTION, source))["demo.f"] == status


def test_an_exported_constant_warns_and_an_exported_object_fails(changes):
    kept = "class Signal: ...\n__all__ = ['Signal']\n"
    old = kept + "LIMIT = 3\nstarted = Signal()\n__all__ += ['LIMIT', 'started']"
    assert statuses(changes(old, kept)) == {"demo.LIMIT": "warn", "demo.started": "fail"}


def test_a_generated_api_is_all_that_its_package_offers(changes):
    def release(extra):
        return {
            INIT: (
                "import sys\nfrom demo._api.v2 import nn\nfrom demo.python.lazy import Lazy "
                "as _Lazy\n"
            )
            + (
                "estimator = _Lazy('estimator')\nsetattr(sys.modules[__name__], 'estimator', "
                "estimator)"
                if extra
                else ""
            ),
            "demo/_api/v2/nn/__init__.py": "from demo.python.ops import f\n" if extra else "",
            "demo/python/lazy.py": "class Lazy: ...",
            "demo/python/ops.py": FUNCTION + ("def helper(): ..." if extra else ""),
        }

    assert statuses(changes(release(True), release(False))) == {
        "demo.estimator": "fail",
        "demo.nn.f": "fail",
    }


def test_public_roots_are_configurable(changes):
    old = {"demo/a.py": FUNCTION, "demo/b.py": FUNCTION, "demo/_c.py": FUNCTION}
    new = dict.fromkeys(old, "")
    assert list(changes(old, new, public=("demo._c",))) == ["demo._c.f"]
    assert list(changes(old, new, private=("demo.a",))) == ["demo.b.f"]


def test_a_kit_for_tests_is_public_and_tests_are_not(changes):
    assert list(changes({"demo/test.py": "class Client: ..."}, "")) == ["demo.test"]
    assert changes({"demo/test/__init__.py": FUNCTION, "demo/test/test_a.py": ""}, "") == {}


def test_a_main_module_is_a_script(changes):
    assert list(changes({"demo/__main__.py": ""}, "")) == ["python -m demo"]


def test_additions_pass(changes):
    found = changes(FUNCTION, "def f(a, b=1): ...\nclass New: ...", passes=True)
    assert (found["demo.New"], found["demo.f"]) == ("pass A new class.", "pass It gains `b`.")


def test_cycles_end(changes):
    cycle = {
        INIT: "from .a import *",
        "demo/a.py": "from demo import *\nx = y\ny = x\nclass A(A): ...",
    }
    assert list(changes(cycle | {"demo/b.py": FUNCTION}, cycle)) == ["demo.b"]


def test_syntax_newer_than_the_running_python_is_read(changes):
    source = (
        "type Pair[T] = list[T]\nclass Box[T: int]:\n    def get[U](self, {}):\n        "
        'f"{{a["b"]}}"'
    )
    assert changes(source.format("a"), source.format("b")) == {
        "demo.Box.get": "fail Calls break: `a` is now `b`."
    }


def test_windows_line_ends_and_a_byte_order_mark_are_read(changes):
    assert list(changes({INIT: b"\xef\xbb\xbfdef f():\r\n    pass\r\n"}, "")) == ["demo.f"]


def test_a_function_does_not_stand_in_for_a_module(changes):
    module = {"demo/request.py": "class Methods: ..."}
    assert changes(module, "def request(): ...") == {"demo.request": "fail The module was removed."}
    hidden = {INIT: "from .request import request", "demo/request.py": "def request(): ..."}
    assert statuses(changes(hidden, "def request(): ...")) == {"demo.request": "warn"}


def test_a_name_that_is_handed_to_a_lazy_importer_may_be_there(changes):
    new = "from other import lazy\nlazy(globals(), aliases={'connect': '.legacy'})"
    found = changes("def connect(): ...\ndef serve(): ...", new)
    assert statuses(found) == {"demo.connect": "warn", "demo.serve": "fail"}


def test_the_tests_of_an_exported_package_of_examples_are_not_public(changes):
    files = {"demo/__init__.py": "from . import examples", "demo/examples/__init__.py": ""}
    gone = {"demo/examples/plot.py": FUNCTION, "demo/examples/tests/test_a.py": FUNCTION}
    assert list(changes(files | gone, files)) == ["demo.examples.plot"]
