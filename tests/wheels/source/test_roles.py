import pytest

from tftool.config import ModulesConfig
from tftool.wheels.archive.modules import module_at
from tftool.wheels.source.role import Role
from tftool.wheels.source.roles import Roles

TEST = "def test_it():\n    assert 1"
CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_it(self): pass"
COMMAND = "from unittest import TestLoader\nclass test(Command):\n    def test_args(self): pass"
CODE = "def run(): pass"


def roles_of(files, entry_modules=(), **config):
    files = {"demo/__init__.py": ""} | {f"demo/{path}": text for path, text in files.items()}
    return Roles(
        files,
        files.__getitem__,
        project="demo",
        config=ModulesConfig(**config),
        entry_modules=entry_modules,
    )


@pytest.mark.parametrize(
    ("files", "role"),
    [
        ({"t_test.py": "def t_test(a, b): assert len(a)"}, Role.PUBLIC),
        ({"test_statistics.py": "def test_mean(a): return 1"}, Role.PUBLIC),
        ({"email_templates.py": "HELLO = '{{ name }}'"}, Role.PUBLIC),
        ({"email_templates/a.py": CODE, "email_templates/__init__.py": ""}, Role.PUBLIC),
        ({"external.py": CODE}, Role.PUBLIC),
        ({"setup.py": "def setup(app): pass"}, Role.PUBLIC),
        ({"command/test.py": COMMAND, "command/__init__.py": ""}, Role.PUBLIC),
        ({"test/client.py": CODE, "test/__init__.py": ""}, Role.PUBLIC),
        ({"hypothesis_tests/a.py": CODE, "hypothesis_tests/__init__.py": ""}, Role.PUBLIC),
        ({"testing/__init__.py": "import pytest", "testing/test_a.py": TEST}, Role.PUBLIC),
        ({"test_kit/__init__.py": CODE, "test_kit/tests/test_a.py": TEST}, Role.PUBLIC),
        ({"unittest.py": "import pytest"}, Role.PUBLIC),
        ({"sample.py": "if __name__ == '__main__':\n    run()"}, Role.PUBLIC),
        ({"benchmark.py": CODE}, Role.PUBLIC),
        ({"docs.py": CODE}, Role.PUBLIC),
        ({"external/a.py": "from .. import b", "external/__init__.py": ""}, Role.PUBLIC),
        ({"internal/a.py": ""}, Role.INTERNAL),
        ({"_a.py": ""}, Role.PRIVATE),
        ({"__main__.py": ""}, Role.PRIVATE),
        ({"vendor/six.py": CODE}, Role.VENDORED),
        ({"extern/six.py": "# Copyright A", "extern/__init__.py": ""}, Role.VENDORED),
        ({"external/stripe.py": CODE, "external/__init__.py": ""}, Role.PUBLIC),
        ({"vendor/models.py": "import demo.api"}, Role.PUBLIC),
        ({"a_test.py": TEST}, Role.TEST),
        ({"test_a.py": CASE}, Role.TEST),
        ({"test_helpers.py": "import pytest"}, Role.TEST),
        ({"conftest.py": ""}, Role.TEST),
        ({"tests/data/broken.py": "def ("}, Role.TEST),
        (
            {"unit_tests/a.py": "", "unit_tests/__init__.py": "", "unit_tests/test_b.py": TEST},
            Role.TEST,
        ),
        ({"test_data/broken.py": "def ("}, Role.TEST),
        ({"_test_helper.abi3.so": ""}, Role.TEST),
        ({"examples/a.py": CODE, "examples/__init__.py": ""}, Role.EXAMPLE),
        ({"io_benchmark.py": "if __name__ == '__main__':\n    run()"}, Role.EXAMPLE),
        ({"templates/app/__init__.py": "import project"}, Role.TEMPLATE),
        ({"templates/a.py": "class {{ name }}: pass", "templates/__init__.py": ""}, Role.TEMPLATE),
        ({"setup.py": "from setuptools import setup\nsetup()"}, Role.BUILD_SCRIPT),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else value.name,
)
def test_the_role_of_the_first_file(files, role):
    assert roles_of(files).of_module(module_at(f"demo/{next(iter(files))}").name) is role


@pytest.mark.parametrize(
    ("source", "role"),
    [
        ("from .examples import a", Role.PRIVATE),
        ("def show():\n    from .examples import a", Role.PRIVATE),
        ("try: from .examples import a\nexcept ImportError: pass", Role.EXAMPLE),
    ],
)
def test_what_the_package_imports_is_not_left_out(source, role):
    examples = {"examples/a.py": "from . import b", "examples/b.py": "", "examples/c.py": ""}
    roles = roles_of({"cli.py": source} | examples)
    found = [roles.of_module(f"demo.examples.{name}") for name in "abc"]
    assert found == [role, role, Role.EXAMPLE]


def test_a_package_may_offer_a_submodule_on_demand_but_not_its_tests():
    source = "__all__ = ['samples', 'tests']\ndef test():\n    from . import tests"
    roles = roles_of({"__init__.py": source, "samples/__init__.py": "", "tests/__init__.py": ""})
    assert (roles.of_module("demo.samples"), roles.of_module("demo.tests")) == (
        Role.PRIVATE,
        Role.TEST,
    )


def test_nor_is_the_target_of_an_entry_point():
    roles = roles_of({"demos/a.py": ""}, entry_modules=["demo.demos.a"])
    assert roles.of_module("demo.demos.a") is Role.PRIVATE


def test_the_configuration_overrides_and_the_report_lists():
    files = dict.fromkeys(["examples/a.py", "old/__init__.py", "old/a.py", "tests/a.py"], "")
    roles = roles_of(files, include=("demo.examples",), exclude=("*.old",))
    assert roles.of_module("demo.examples.a") is Role.PUBLIC
    [result] = roles.report_left_out("audit")
    assert (result.id, result.status) == ("audit.left-out", "skip")
    assert result.message.startswith("3 modules not checked")
    assert result.detail == "demo.old (excluded by the configuration)\ndemo.tests.a (tests)"
    assert roles_of({"a.py": ""}).report_left_out("audit") == []


@pytest.mark.parametrize(
    ("path", "is_for_developers"),
    [("tests/data/a.so", True), ("test/a.bin", True), ("templates/a.html", False), ("a.db", False)],
)
def test_a_data_file_has_the_role_of_its_folder(path, is_for_developers):
    assert roles_of({path: ""}).of_file(f"demo/{path}").is_for_developers is is_for_developers
