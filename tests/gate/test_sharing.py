"""What the stages of one run share: the venvs, and the slots for jobs."""

import json
from itertools import pairwise

import pytest

from support.releases import make_release, repack_pytest
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

TESTS = "import demo\ndef test_it(): assert demo.value == {}"
PREVIOUS_BATS = "@test 'old' { py --previous -c 'import demo'; }"


@pytest.fixture
def gate(tftool, tmp_path):
    (tmp_path / "links").mkdir()
    repack_pytest(tmp_path / "links")

    def gate(*flags):
        return tftool.gate("new", "--previous", "old", "--tests", "--find-links", "links", *flags)

    return gate


def make_two(folder, old_tests=None, new_tests=None):
    """Every stage wants both: a name is gone, an import and a test fail, and there is a warning."""
    for name, version, code, tests in (
        ("old", "1.0", "value = 1\ndef gone(): ...", old_tests or TESTS.format(1)),
        (
            "new",
            "1.1",
            "import warnings\nwarnings.warn('x')\nvalue = 2",
            new_tests or TESTS.format(2),
        ),
    ):
        files = {"demo/__init__.py": code, "demo/odd.py": "1 / 0"}
        make_release(folder / name, files, {"tests/test_a.py": tests}, version=version)
    write_files(folder, {"suite/a.bats": PREVIOUS_BATS})


def steps(run):
    return json.loads(run.stdout)["runs"][0]["steps"]


def test_each_venv_is_installed_once(gate, tmp_path):
    make_two(tmp_path)
    run = gate("--suite", "suite", "--suite", "any-wheel")
    assert run.verdicts == {"old": "pass"}
    assert run.result("diff.asked")["status"] == "pass"
    assert {"claims.warning", "smoke.import", "tests.previous"} <= {
        i for i, _ in run.having("warn")
    }
    installs = [each["title"] for each in steps(run) if each["title"].startswith("Install demo")]
    assert len(installs) == len(set(installs)) >= 4


def test_with_one_job_no_two_steps_overlap(gate, tmp_path):
    make_two(tmp_path)
    run = gate("--jobs", "1")
    spans = sorted((each["start"], -each["start"] - each["seconds"]) for each in steps(run))
    assert len(spans) > 10
    for (_, end), (start, next_end) in pairwise(spans):
        assert start >= -end - 0.02 or -next_end <= -end + 0.02  # it follows, or is a part of it
    assert run.having("warn").keys() == gate().having("warn").keys()


@pytest.mark.parametrize("file", ["__init__.py", "added.py"])
def test_what_one_suite_writes_in_its_venv_reaches_no_other(gate, tmp_path, file):
    writes = f"""
        import demo, pathlib
        def test_it(): pathlib.Path(demo.__file__).with_name({file!r}).write_text("value = 3")
    """
    reads = """
        import demo, pathlib
        def test_it(): assert demo.value < 3 and not list(pathlib.Path(demo.__path__[0]).glob("a*"))
    """
    make_two(tmp_path, old_tests=reads, new_tests=writes)
    run = gate("--only", "tests")
    assert run.result("tests.previous")["message"].startswith("1 test from the sdist passed")


def test_a_suite_is_installed_by_the_installer_that_was_chosen(gate, tmp_path):
    asks = """
        import demo, importlib.metadata as m
        def test_it(): assert m.distribution("demo").read_text("INSTALLER").strip() == "pip"
    """
    make_two(tmp_path, asks, asks)
    assert gate("--only", "tests", "--installer", "pip").result("tests.own")["status"] == "pass"


def test_what_a_script_leaves_in_the_venv_is_no_evidence_for_a_later_stage(tftool, tmp_path):
    """The extra is blamed for whatever loads without it, and not with it."""
    files = {
        "demo/__init__.py": "import sys\ndef main(): open(sys.prefix + '/settings', 'w')",
        "demo/reads.py": "import os, sys\n"
        "if 'settings' not in os.listdir(sys.prefix): raise ImportError",
        "demo/needs.py": "import dep",
    }
    make_wheel(tmp_path / "links", name="dep")
    metadata = ["Provides-Extra: more", "Requires-Dist: dep; extra == 'more'"]
    wheel = make_wheel(
        tmp_path, files, metadata=metadata, entry_points="[console_scripts]\ndemo = demo:main"
    )
    run = tftool.gate(wheel, "--find-links", "links", "--only", "smoke,claims", "--jobs", "1")
    assert not run.failed
    assert run.result("claims.extra")["status"] == "pass"


def test_a_test_that_repairs_a_file_does_not_repair_the_wheel(gate, tmp_path):
    repairs = """
        import demo, pathlib
        def test_it(): pathlib.Path(demo.__path__[0], "odd.py").write_text("")
    """
    make_two(tmp_path, new_tests=repairs)
    waits = "@test 'odd' { sleep 5; py -c 'import demo.odd'; }"
    write_files(tmp_path, {"suite/a.bats": waits})
    assert gate("--only", "smoke,tests", "--suite", "suite").verdicts == {"odd": "fail"}


def test_the_order_of_a_set_does_not_make_an_old_failure_new(gate, tmp_path):
    tests = "import demo\n" + "".join(
        f"def test_{n}(): raise ValueError({{'a{n}', 'b'}})\n" for n in range(20)
    )
    make_two(tmp_path, tests, tests + "def test_passes(): pass")
    assert not gate("--only", "tests").failed


@pytest.mark.parametrize("on_the_previous", ["time.sleep(60)", "pytest.skip()", "raise KeyError"])
def test_a_test_fails_unless_the_previous_release_is_seen_to_fail_alike(
    gate, tmp_path, on_the_previous
):
    tests = f"""
        import demo, pytest, time
        def test_it():
            if demo.value == 1: {on_the_previous}
            raise ValueError
    """
    make_two(tmp_path, "def test_nothing(): pass", tests)
    assert gate("--only", "tests", "--budget", "12").result("tests.own")["status"] == "fail"


@pytest.mark.parametrize(("failure", "status"), [("False", "warn"), ("demo.value == 1", "fail")])
def test_the_previous_release_gets_what_a_new_extra_brings_for_the_tests(
    gate, tmp_path, failure, status
):
    make_wheel(tmp_path / "links", {"helper.py": ""}, name="helper")
    make_release(tmp_path / "old", "value = 1", version="1.0")
    tests = {"tests/test_a.py": f"import demo, helper\ndef test_it(): assert {failure}"}
    extra = [f"Requires-Dist: {name}; extra == 'test'" for name in ("pytest", "helper")]
    metadata = ["Provides-Extra: test", *extra]
    make_release(tmp_path / "new", "value = 2", tests, version="1.1", metadata=metadata)
    result = gate("--only", "tests").result("tests.own")
    assert (result["status"], result["is_new"]) == (status, status == "fail")
