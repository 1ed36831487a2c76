"""Which tests are found in a source tree, and what is installed for them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

from support.wheels import make_wheel, write_files
from tftool import config
from tftool.errors import UsageError
from tftool.smoke.testing.frameworks import set_up_for
from tftool.smoke.testing.requirements import needs_of
from tftool.smoke.testing.suite import find_suite
from tftool.smoke.testing.tree import SourceTree
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.envs.interpreters import find_interpreter

CASE = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): ...\n"
EXTRAS = [
    *("Provides-Extra: color", "Requires-Dist: colorama; extra == 'color'"),
    *("Provides-Extra: web", "Requires-Dist: requests; extra == 'web'"),
]


def suite_of(folder, files, metadata=(), **settings):
    wheel = open_wheel(make_wheel(folder / "dist", metadata=metadata))
    tree = SourceTree(write_files(folder / "tree", files), tuple(sorted(files)), "the sdist")
    return find_suite(tree, wheel, config.TestsConfig(**settings))


def needs(folder, files, metadata=(), **settings):
    suite = suite_of(folder, {"tests/test_a.py": "", **files}, metadata, **settings)
    found = needs_of(suite, find_interpreter())
    return {*found.requirements, *(f"[{extra}]" for extra in found.extras)} - {"pytest"}


@pytest.mark.parametrize(
    ("own", "others"),
    [
        (["tests/test_a.py", "tests/unit/b_test.py"], []),
        (["tests.py"], []),
        (["examples/test_b.py", "src/demo/tests/test_a.py"], []),
        (["tests/test_a.py"], ["third_party/x/tests/test_b.py", ".hidden/test_c.py"]),
        (["tests/test_a.py"], ["plugin/setup.py", "plugin/tests/test_b.py"]),
        (["tests/fixture/test_a.py"], ["tests/fixture/setup.py"]),
        ([], ["demo/core.py", "vendor/tests/test_a.py"]),
    ],
)
def test_which_tests_are_the_projects_own(tmp_path, own, others):
    suite = suite_of(tmp_path, dict.fromkeys([*own, *others], CASE))
    assert list(suite.test_files if suite else ()) == own


@pytest.mark.parametrize(
    ("files", "found"),
    [
        (["app/__init__.py", "app/tests.py", "tests/api_tests.py", "demo/testing/helpers.py"], 2),
        (["tests/tests.py", "tests/test_a.py"], 1),
    ],
)
def test_plain_functions_in_tests_py_count_if_they_are_the_whole_suite(tmp_path, files, found):
    assert len(suite_of(tmp_path, dict.fromkeys(files, "def test_a(): ...")).test_files) == found


def test_a_unittest_file_that_would_hide_a_package_is_left_to_pytest(tmp_path):
    files = ["tests/__init__.py", "tests/by_hand/tests.py", "app/__init__.py", "app/tests.py"]
    assert suite_of(tmp_path, dict.fromkeys(files, CASE)).unittest_files == ("app/tests.py",)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pytest.ini", "\ufeff[pytest]\r\ntestpaths = checks\r\npython_files = c_*.py\r\n"),
        ("setup.cfg", "[tool:pytest]\ntestpaths =\n  checks\npython_files = c_*.py"),
        ("pyproject.toml", "[tool.pytest]\ntestpaths = ['checks']\npython_files = ['c_*.py']"),
    ],
)
def test_pytests_settings_are_followed(tmp_path, file, text):
    suite = suite_of(tmp_path, {file: text, "checks/c_a.py": "", "tests/test_a.py": ""})
    assert suite.test_files == ("checks/c_a.py",)


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[dependency-groups]\ntest = ['a>=1,<2']\ndocs = ['sphinx']"},
        {"pyproject.toml": "[dependency-groups]\nTests = [{include-group = 'b'}]\nb = ['a>=1,<2']"},
        {"pyproject.toml": "[tool.poetry.group.test.dependencies]\na = '^1'"},
        {"pyproject.toml": "[tool.hatch.envs.hatch-test]\ndependencies = ['a>=1,<2']"},
        {"hatch.toml": "[envs.hatch-test]\nextra-dependencies = ['a>=1,<2']"},
        {"pyproject.toml": '[tool.tox]\nlegacy_tox_ini = "[testenv]\\ndeps = a>=1,<2"'},
        {"requirements-test.txt": "\ufeff# why\r\n\r\n-r more.txt\r\n", "more.txt": "a>=1,<2  # x"},
        {"tests/requirements.txt": "--pre\na>=1,<2 \\\n --hash=sha256:0\nb @ git+https://b.test/b"},
        {"requirements/tests.in": "a>=1,<2", "requirements/tests.txt": "a==1.0"},
        {"tox.ini": "[base]\ndeps = a>=1,<2\n[testenv]\ndeps =\n {[base]deps}\n py27: mock"},
    ],
)
def test_a_list_for_the_tests_is_taken_whole(tmp_path, files):
    assert list(map(Requirement, needs(tmp_path, files))) == [Requirement("a>=1,<2")]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(("^1.2.3", ">=1.2.3,<2"), ("^0.21", ">=0.21,<0.22"), ("^0.0.3", ">=0.0.3,<0.0.4")),
        *(("^0.0", ">=0.0,<0.1"), ("^0", ">=0,<1"), ("~1.2", ">=1.2,<1.3"), ("~1", ">=1,<2")),
        *(("1.2.*", "==1.2.*"), ("*", ""), ("~=1.2", "~=1.2"), ("^1, !=1.5", ">=1,<2,!=1.5")),
    ],
)
def test_poetrys_versions(tmp_path, written, meant):
    files = {"pyproject.toml": f"[tool.poetry.group.test.dependencies]\na = '{written}'"}
    assert needs(tmp_path, files) == {f"a{meant}"}


@pytest.mark.parametrize("line", ["a=1.0", "a @ https://a.test/a.whl", "-r absent.txt"])
def test_a_line_that_is_left_out_is_reported(tmp_path, line):
    suite = suite_of(tmp_path, {"tests/test_a.py": "", "requirements-test.txt": f"b\n{line}"})
    [change] = needs_of(suite, find_interpreter()).changes
    assert line.removeprefix("-r ") in change


@pytest.mark.parametrize("text", ["a=1.0", "-r absent.txt", "a==1.0".encode("utf-16")])
def test_a_configured_list_is_refused_and_never_altered(tmp_path, text):
    with pytest.raises(UsageError):
        needs(tmp_path, {"r.txt": text}, requirements="r.txt")


@pytest.mark.parametrize(
    ("files", "module", "folder"),
    [
        ({"tox.ini": "[testenv]\nsetenv = DJANGO_SETTINGS_MODULE = tests.conf"}, "tests.conf", ""),
        ({"tox.ini": "[testenv]\ncommands = django-admin test --settings=conf"}, "conf", "tests"),
        ({"runtests.py": "os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.conf'"}, "tests.conf", ""),
        ({"tests/manage.py": 'setdefault("DJANGO_SETTINGS_MODULE", "conf")'}, "conf", "tests"),
        ({"tests/settings.py": "INSTALLED_APPS = []"}, "tests.settings", ""),
        ({"example/manage.py": 'setdefault("DJANGO_SETTINGS_MODULE", "conf")'}, None, None),
    ],
)
def test_where_djangos_settings_are_named(tmp_path, files, module, folder):
    found = set_up_for(suite_of(tmp_path, {"tests/test_a.py": "", "tests/conf.py": "", **files}))
    assert found.variables.get("DJANGO_SETTINGS_MODULE") == module
    assert found.folders == ((folder,) if module else ())


def test_a_malformed_group_gives_its_other_lines(tmp_path):
    files = {"pyproject.toml": "[dependency-groups]\ntest = ['a', 'not one!', 1]"}
    assert needs(tmp_path, files) == {"a"}


def test_a_group_that_is_included_many_times_is_read_once(tmp_path):
    twice = "g{0} = [{{include-group = 'g{1}'}}, {{include-group = 'g{1}'}}]"
    groups = [twice.format(number, number + 1) for number in range(50)]
    text = "\n".join(["[dependency-groups]", *groups, "g50 = ['a']"])
    assert needs(tmp_path, {"pyproject.toml": text}, group="g0") == {"a"}


def test_the_extra_for_the_tests_is_the_only_one(tmp_path):
    metadata = [*EXTRAS, "Provides-Extra: testing", "Requires-Dist: a; extra == 'testing'"]
    assert needs(tmp_path, {}, metadata) == {"[testing]"}


def test_of_a_list_for_developers_only_what_the_tests_use_is_taken(tmp_path):
    files = {
        "requirements-dev.txt": "sphinx\nPyYAML>=6\npytest-mock",
        "tests/test_a.py": "import yaml\nimport never_declared",
    }
    assert needs(tmp_path, files) == {"PyYAML>=6", "pytest-mock"}


def test_an_optional_package_is_taken_only_if_most_tests_need_it(tmp_path):
    files = {"tests/test_b.py": "import colorama", "tests/conftest.py": "import requests"}
    assert needs(tmp_path, files, EXTRAS) == {"requests"}


def test_pytests_settings_show_the_plug_ins(tmp_path):
    files = {"pytest.ini": "[pytest]\naddopts = --cov=demo\nasyncio_mode = auto"}
    assert needs(tmp_path, files) == {"pytest-cov", "pytest-asyncio"}


def test_a_test_that_will_not_run_asks_for_no_plug_in(tmp_path):
    files = {"tests/unit/test_a.py": "", "tests/test_b.py": "@pytest.mark.asyncio"}
    assert needs(tmp_path, files, paths=("tests/unit",)) == set()


def test_the_configuration_replaces_what_would_be_found(tmp_path):
    files = {"pyproject.toml": "[dependency-groups]\ntest = ['a']\nci = ['b']", "r.txt": "c"}
    settings = {"group": "CI", "extras": ("web",), "requirements": ("r.txt", "d>1")}
    assert needs(tmp_path, files, EXTRAS, **settings) == {"b", "c", "d>1", "[web]"}


@pytest.mark.parametrize(
    "settings", [{"group": "tset"}, {"extras": ("tset",)}, {"requirements": "tset.txt"}]
)
def test_a_name_that_the_project_lacks_is_an_error(tmp_path, settings):
    with pytest.raises(UsageError, match="tset"):
        needs(tmp_path, {}, **settings)


PIECES = [
    *("[testenv]", "[dependency-groups]", "[tool.poetry.group.test.dependencies]", "[pytest]"),
    *("deps = a", "deps = {[testenv]deps}", "test = 1", "test = ['a', {include-group = 'test'}]"),
    *(
        "a = {version = 2}",
        "-r requirements-test.txt",
        "-r ..",
        "-e .[x]",
        "a ==",
        "\\",
        "%(",
        " b",
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=6))
def test_malformed_lists_give_only_valid_requirements(tmp_path_factory, lines):
    names = ["tox.ini", "pyproject.toml", "requirements-test.txt"]
    found = needs(tmp_path_factory.mktemp("tree"), dict.fromkeys(names, "\n".join(lines)))
    assert all(Requirement(f"demo{each}" if each[0] == "[" else each) for each in found)
