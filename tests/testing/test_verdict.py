"""A suite's verdict is that of plain pytest on the installed wheel."""

import pytest

from support.releases import make_release
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

ONE = "def one():\n    return 1\n"
PASSES = "import demo\ndef test_ok(): ...\n"
FAILS = "import demo\ndef test_it(): assert demo.one() == 2\n"


def failed(run):
    return {subject for _, subject in run.failed}


@pytest.mark.parametrize(
    ("files", "subject"),
    [
        ({"integration/test_b.py": FAILS}, "integration/test_b.py::test_it"),
        (
            {".pytest.toml": "[pytest]\npython_files = ['check_*.py']", "check_a.py": FAILS},
            "check_a.py::test_it",
        ),
        (
            {"conftest.py": "import atexit, ctypes; atexit.register(ctypes.string_at, 0)"},
            "pytest (exit)",
        ),
        (
            {"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1"},
            "pytest (exit)",
        ),
    ],
)
def test_what_fails_under_pytest_fails(run_tests, tmp_path, files, subject):
    run = run_tests(make_release(tmp_path / "dist", ONE, {"tests/test_a.py": PASSES, **files}))
    assert failed(run) == {subject}


def test_the_tests_of_another_project_are_named(run_tests, tmp_path):
    files = {"tests/test_a.py": PASSES, "plugin/setup.py": "", "plugin/test_b.py": FAILS}
    run = run_tests(make_release(tmp_path / "dist", ONE, files))
    assert (run.code, run.result("tests.suite", "plugin/")["status"]) == (0, "skip")


def test_state_that_one_file_leaves_reaches_the_next(run_tests, tmp_path):
    code = "def collect(x, into=[]): into.append(x); return into"
    test = "import demo, time\ndef test_it(): time.sleep(2); assert demo.collect(1) == [1]"
    run = run_tests(make_release(tmp_path / "dist", code, {"test_a.py": test, "test_b.py": test}))
    assert failed(run) == {"test_b.py::test_it"}


def test_a_failure_on_first_use_is_not_flaky(run_tests, tmp_path):
    code = """
        import pathlib
        def start():
            for folder in (pathlib.Path.home(), pathlib.Path(), pathlib.Path(__file__).parent):
                if (folder / "used").exists(): return
                (folder / "used").touch()
            raise NameError
    """
    tests = {"test_a.py": f"{PASSES}def test_it(): demo.start()"}
    assert failed(run_tests(make_release(tmp_path / "dist", code, tests))) == {"test_a.py::test_it"}


def test_a_test_that_needs_an_earlier_one_is_compared_after_it(run_tests, tmp_path):
    tests = {
        "test_a.py": "import demo\ndef test_add(): demo.add('a')",
        "test_b.py": "import demo\ndef test_get(): demo.known['a']",
    }
    old = make_wheel(tmp_path / "old", {"demo.py": "known = {}\ndef add(a): known[a] = 1"})
    new = make_release(tmp_path / "new", "known = {}\ndef add(a): ...", tests, version="1.1")
    assert failed(run_tests(new, "--previous", old)) == {"test_b.py::test_get"}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("demo.export()", "fail"),
        ("assert demo.one() == 2", "fail"),
        ("import absent_service", "warn"),
        ("assert not 'served'", "warn"),
    ],
)
def test_a_new_test_is_no_old_failure(run_tests, tmp_path, body, status):
    before = f"{PASSES}def test_old(): assert not 'served'\n"
    old = make_release(tmp_path / "old", ONE, {"test_a.py": before})
    tests = {"test_a.py": f"{before}def test_new(): {body}"}
    run = run_tests(make_release(tmp_path / "new", ONE, tests, version="1.1"), "--previous", old)
    assert run.result("tests.own", "test_a.py::test_new")["status"] == status
    assert run.result("tests.own", "test_a.py::test_old")["status"] == "warn"


def test_an_old_test_is_known_by_its_id_in_any_folder(run_tests, tmp_path):
    test = f"{PASSES}import pytest\n@pytest.mark.parametrize('f', [__file__])\n"
    test += "def test_it(f): demo.one()"
    old = make_release(tmp_path / "old", ONE, {"test_a.py": test})
    new = make_release(tmp_path / "new", "", {"test_a.py": PASSES}, version="1.0.1")
    assert failed(run_tests(new, "--previous", old)) == {"test_a.py::test_it[test_a.py]"}


@pytest.mark.parametrize("tests", ["tests", "demo/tests"])
@pytest.mark.parametrize(
    ("code", "unshipped"),
    [
        ("open(os.path.join(__path__[0], '..', 'data.txt'))", "data.txt"),
        ("open(os.path.join(__path__[0], 'testdata/a.txt'))", "demo/testdata/a.txt"),
        ("import demo_core", "demo_core/__init__.py"),
        ("__import__('demo_core')", "demo_core/__init__.py"),
        ("import demo.tests.helper", "demo/tests/helper.py"),
        ("import demo.testing", "demo/testing.py"),
    ],
)
def test_the_wheel_sees_nothing_that_it_lacks(run_tests, tmp_path, code, unshipped, tests):
    files = {
        f"{tests}/__init__.py": "",
        f"{tests}/test_a.py": f"{PASSES}def test_it(): demo.run()",
        unshipped: "",
    }
    run = run_tests(make_release(tmp_path / "dist", f"import os\ndef run():\n    {code}", files))
    assert failed(run) == {f"{tests}/test_a.py::test_it"}


@pytest.mark.parametrize("options", ["", "--pyargs demo", "--import-mode=importlib"])
def test_tests_in_a_package_find_their_own_files(run_tests, tmp_path, options):
    files = {
        "pytest.ini": f"[pytest]\naddopts = {options}",
        "demo/tests/__init__.py": "",
        "demo/tests/helper.py": "",
        "demo/tests/a.txt": "",
        "demo/tests/test_a.py": "from . import helper\nfrom .. import one\n"
        "def test_it(): open(helper.__file__.replace('helper.py', 'a.txt'))",
    }
    run = run_tests(make_release(tmp_path / "dist", ONE, files))
    assert (run.code, run.result("tests.own")["status"]) == (0, "pass")


def test_data_behind_a_link_out_of_the_project_is_there(tftool, run_tests, tmp_path):
    test = "import demo, os\ndef test_it(): assert os.listdir('tests/cases') == ['a']"
    write_files(
        tmp_path, {"cases/a": "", "project/tftool.toml": "", "project/tests/test_a.py": test}
    )
    (tmp_path / "project/tests/cases").symlink_to("../../cases")
    tftool.folder = tmp_path / "project"
    assert run_tests(make_wheel(tmp_path / "dist")).result("tests.own")["status"] == "pass"


def test_a_deep_temporary_folder_leaves_room_for_a_socket(run_tests, tmp_path):
    test = "import demo, multiprocessing\ndef test_it(): multiprocessing.Manager().shutdown()"
    (deep := tmp_path / ("x" * 50)).mkdir()
    assert not run_tests(
        make_release(tmp_path / "d", "", {"test_a.py": test}), env={"TMPDIR": deep}
    ).failed


def test_a_list_that_had_to_be_loosened_is_reported(run_tests, tmp_path):
    make_wheel(tmp_path / "links", name="helper")
    files = {"test_a.py": PASSES, "requirements-test.txt": "helper==9\nabsent"}
    run = run_tests(make_release(tmp_path / "dist", ONE, files), "--find-links", "links")
    message = run.having("warn")["tests.requirements", "demo"]["message"]
    assert ("helper==9" in message, "`absent` was left out" in message) == (True, True)


def test_a_pinned_pytest_that_crashes_on_this_python_is_replaced(run_tests, tmp_path):
    make_wheel(tmp_path / "links", {"pytest.py": "1 / 0"}, name="pytest", version="6.0")
    files = {"test_a.py": PASSES, "requirements-test.txt": "pytest==6.0"}
    run = run_tests(make_release(tmp_path / "dist", ONE, files), "--find-links", "links")
    assert run.code == 0
    assert "pytest==6.0" in run.having("warn")["tests.requirements", "demo"]["message"]


def test_a_configured_list_keeps_its_options(run_tests, tmp_path):
    for version in ("1.0", "2.0"):
        make_wheel(
            tmp_path / "links", {"helper.py": f"v = {version}"}, name="helper", version=version
        )
    files = {
        "tftool.toml": "[tests]\nrequirements = 'lists/r.txt'",
        "lists/r.txt": "-c pins.txt\n-f ../links\nhelper",
        "lists/pins.txt": "helper<2",
        "test_a.py": "import demo, helper\ndef test_it(): assert helper.v == 1",
    }
    write_files(tmp_path, files)
    assert run_tests(make_wheel(tmp_path / "dist")).result("tests.own")["status"] == "pass"


def test_the_budget_covers_installing(run_tests, tmp_path):
    make_release(
        tmp_path / "slow", "", {"backend.py": "import time; time.sleep(200)"}, name="helper"
    )
    next(tmp_path.glob("slow/*.whl")).unlink()
    make_wheel(tmp_path / "slow", name="helper", version="2.0")
    files = {"test_a.py": PASSES, "requirements-test.txt": "helper==1.0"}
    run = run_tests(
        make_release(tmp_path / "dist", ONE, files), "--find-links", "slow", "--budget", "20"
    )
    assert (run.code, run.result("tests.own")["status"]) == (0, "pass")
    assert "helper==1.0" in run.result("tests.requirements")["message"]


@pytest.mark.parametrize(
    "runner",
    [
        "import os; os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.conf'",
        "from django.conf import settings; from tests.conf import *\n"
        "settings.configure(INSTALLED_APPS=INSTALLED_APPS, DATABASES=DATABASES); 1 / 0",
    ],
)
def test_a_django_app_is_set_up_for_its_imports_and_its_tests(tftool, tmp_path, runner):
    app = {
        "demo/__init__.py": "",
        "demo/models.py": "from django.db import models\nclass Tag(models.Model): ...",
        "demo/conf.py": "from django.conf import settings\nKEY = settings.DEMO_KEY",
        "demo/forms.py": "from django import forms\nfrom .models import Tag\n"
        "class F(forms.ModelForm):\n    class Meta: model = Tag",
        "demo/views.py": "from .models import Tag\nundefined",
    }
    tests = {
        "runtests.py": runner,
        "tests/__init__.py": "",
        "tests/conf.py": "INSTALLED_APPS = ['demo']\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}",
        "tests/tests.py": "from django.test import TestCase\nfrom demo.models import Tag\n"
        "class T(TestCase):\n    def test_it(self): Tag.objects.create()",
    }
    dist = make_release(tmp_path / "dist", app, tests, metadata=["Requires-Dist: django"])
    run = tftool("gate", dist, "--only", "smoke,tests", "--no-build-sdist", "--format", "json")
    assert (failed(run), len(run.having("warn"))) == ({"demo.views", "demo.forms"}, 1)
    assert run.result("tests.own")["status"] == "pass"


MIGRATION = """
from django.db import migrations, models
class Migration(migrations.Migration):
    operations = [migrations.CreateModel("Tag", [("id", models.AutoField(primary_key=True))])]
"""


def test_a_model_needs_its_migration(tftool, tmp_path):
    def release(version, **more):
        files = {"demo/__init__.py": ""}
        for app in ("sound", "field", "model", "old"):
            code = "from django.db import models\nclass Tag(models.Model):\n    "
            code += more.get(app, "...")
            files |= {f"demo/{app}/__init__.py": "", f"demo/{app}/models.py": code}
            files |= {f"demo/{app}/migrations/__init__.py": ""}
            files |= {f"demo/{app}/migrations/0001_initial.py": MIGRATION}
        return make_wheel(
            tmp_path / version, files, version=version, metadata=["Requires-Dist: django"]
        )

    field, harmless = "text = models.TextField()", "class Meta: verbose_name = 'label'"
    old = release("1.0", old=field)
    new = release(
        "1.1", old=field, field=field, sound=harmless, model="...\nclass B(models.Model): ..."
    )
    flags = ["--only", "smoke", "--tags", "migrations", "--previous", old, "--format", "json"]
    results = tftool("gate", new, *flags).results
    assert {r["subject"]: r["status"] for r in results if r["id"] == "smoke.migrations"} == {
        "demo.sound": "pass",
        "demo.field": "fail",
        "demo.model": "fail",
        "demo.old": "warn",
    }


def test_the_cases_of_one_assertion_are_one_finding(tftool, tmp_path, offline):
    tests = """
        import demo, pytest
        @pytest.mark.parametrize("n", range(4))
        def test_it(n):
            assert n != 3
            assert demo.VALUE == n
    """
    dist = make_release(tmp_path / "dist", "VALUE = 9", {"tests/test_a.py": tests})
    printed = tftool("test", dist, *offline).stdout
    assert (printed.count("FAIL tests.own"), "Same cause, 2 more" in printed) == (2, True)
