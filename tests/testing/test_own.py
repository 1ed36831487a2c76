"""A project's own tests, run by the real pytest on the installed wheel."""

import json
import shlex
import signal
from xml.etree import ElementTree

import psutil
import pytest

from support.command import finish, wait_until
from support.releases import make_release
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

ONE = "def one():\n    return 1\n"
TWO = "def one():\n    return 2\n"
TEST_ONE = "import demo\ndef test_one():\n    assert demo.one() == 1\n"
PROJECT = "[project]\nname = 'demo'\nversion = '1.0'\n"


def statuses(run):
    found = (r for r in run.results if r["id"] == "tests.own")
    return {r["subject"].removeprefix("tests/"): r["status"] for r in found}


def test_each_test_has_a_result_and_no_test_stops_the_others(tftool, run_tests, tmp_path):
    tests = {
        "tests/test_a.py": """
            import ctypes, os, socket, time, unittest, pytest, demo
            def test_passes(): assert "SECRET" not in os.environ
            def test_fails(): print("<b>said</b>"); assert demo.one() == 3
            def test_crashes(): ctypes.string_at(0)
            def test_exits(): os._exit(0)
            def test_hangs(): time.sleep(100)
            def test_skips(): pytest.skip("no reason")
            class Old(unittest.TestCase):
                def test_passes(self): self.assertEqual(demo.one(), 1)
        """,
        "tests/test_b.py": "import nowhere",
        "pytest.ini": "[pytest]\naddopts = -x",
    }
    dist = make_release(tmp_path / "dist", ONE, tests)
    run = run_tests(dist, "--timeout", "1", "--report-dir", "out", env={"SECRET": "1"})
    assert statuses(run) == {
        **dict.fromkeys(["test_a.py::test_passes", "test_a.py::Old::test_passes"], "pass"),
        **{f"test_a.py::test_{how}": "fail" for how in ("fails", "crashes", "exits", "hangs")},
        "test_a.py::test_skips": "skip",
        "test_b.py": "fail",
    }
    assert "SIGSEGV" in run.result("tests.own", "tests/test_a.py::test_crashes")["message"]
    failure = run.result("tests.own", "tests/test_a.py::test_fails")
    assert "<b>said</b>" in failure["detail"]
    for name in ("junit.xml", "report.md", "report.html"):
        assert "test_fails" in (tmp_path / "out" / name).read_text()
    assert "<b>said" not in (tmp_path / "out/report.html").read_text()

    again = tftool(*shlex.split(failure["command"])[1:], "--format", "json")
    assert statuses(again) == {"test_a.py::test_fails": "fail"}
    assert not tftool.processes()


@pytest.mark.parametrize("folder", ["", "src/"])
def test_a_sound_checkout_cannot_stand_in_for_a_broken_wheel(run_tests, tmp_path, folder):
    files = {
        "pyproject.toml": PROJECT,
        f"{folder}demo/__init__.py": ONE,
        "conftest.py": "import sys; sys.path[:0] = ['.', 'src']",
        "tests/test_a.py": TEST_ONE,
    }
    write_files(tmp_path, files)
    run = run_tests(make_wheel(tmp_path / "dist", {"demo/__init__.py": TWO}))
    assert set(run.failed) == {("tests.own", "tests/test_a.py::test_one")}
    assert "the checkout" in run.result("tests.suite")["message"]
    assert not list(tmp_path.glob("tests/__pycache__"))


def test_tests_that_import_another_copy_fail(run_tests, tmp_path):
    other = write_files(tmp_path / "other", {"demo/__init__.py": ONE})
    tests = {"tests/test_a.py": f"import sys; sys.path.insert(0, {str(other)!r})\n{TEST_ONE}"}
    run = run_tests(make_release(tmp_path / "dist", TWO, tests))
    assert set(run.failed) == {("tests.origin", "demo")}


@pytest.mark.parametrize(
    ("file", "status"), [("tests/data/demo.py", "pass"), ("tests/data/demo/__init__.py", "fail")]
)
def test_a_fixture_with_the_name_of_the_package_is_no_copy_of_it(run_tests, tmp_path, file, status):
    program = "subprocess.run([sys.executable, '-c', 'import demo'], cwd='tests/data', check=True)"
    test = f"import subprocess, sys\n{TEST_ONE}\ndef test_program():\n    {program}\n"
    run = run_tests(make_release(tmp_path / "dist", ONE, {"tests/test_a.py": test, file: ""}))
    assert run.result("tests.origin")["status"] == status


def test_a_pytest_plugin_counts_as_imported(run_tests, tmp_path):
    plugin = f"{ONE}def pytest_configure(config): config.one = one()\n"
    test = "def test_one(pytestconfig):\n    assert pytestconfig.one == 1\n"
    tests = {"tests/test_a.py": test, "pytest.ini": "[pytest]\naddopts = -p demo"}
    run = run_tests(make_release(tmp_path / "dist", plugin, tests))
    assert run.result("tests.origin")["status"] == "pass"


@pytest.mark.parametrize(("old_code", "status"), [("import extra\n", "pass"), ("", "fail")])
def test_an_optional_package_is_installed_only_if_both_releases_need_it(
    run_tests, tmp_path, old_code, status
):
    make_wheel(tmp_path / "index", {"extra/__init__.py": ""}, name="extra")
    metadata = ["Provides-Extra: more", "Requires-Dist: extra; extra == 'more'"]
    tests = {"tests/test_a.py": "def test_one():\n    import demo\n"}
    old = make_release(tmp_path / "old", old_code + ONE, tests, version="0.9", metadata=metadata)
    new = make_release(tmp_path / "new", f"import extra\n{ONE}", tests, metadata=metadata)
    run = run_tests(new, "--previous", old, "--find-links", tmp_path / "index")
    assert statuses(run) == {"test_a.py::test_one": status}
    assert ("None passed" in run.result("tests.suite")["message"]) is (status == "fail")


def test_a_bats_test_that_imports_the_source_fails(tftool, wheels_of_pytest, tmp_path):
    repo = write_files(tmp_path / "repo", {"demo/__init__.py": ONE, "test_a.py": TEST_ONE})
    wheel = make_wheel(tmp_path / "dist", {"demo/__init__.py": TWO})
    source = f'@test "pytest" {{\n  cd {repo}\n  python -m pytest\n}}\n'
    run = tftool.bats(wheel, source, "--with", "pytest", "--find-links", wheels_of_pytest)
    assert set(run.failed) == {("smoke.origin", "demo")}


def test_what_pytest_brings_hides_nothing_from_the_gate(tftool, offline, tmp_path):
    dist = make_release(tmp_path / "dist", f"import packaging\n{ONE}", {"test_a.py": TEST_ONE})
    run = tftool.gate(dist, "--tests", *offline)
    assert statuses(run) == {"test_a.py::test_one": "pass"}
    assert ("smoke.import", "demo") in run.failed


def test_the_tests_in_a_wheel_are_run(run_tests, tmp_path):
    files = {
        "demo/__init__.py": ONE,
        "demo/tests/__init__.py": "",
        "demo/tests/test_a.py": TEST_ONE,
    }
    run = run_tests(make_wheel(tmp_path / "dist", files))
    assert not run.failed
    assert statuses(run) == {"demo/tests/test_a.py::test_one": "pass"}


def test_a_release_without_tests_fails_only_if_they_were_asked_for(tftool, run_tests, wheel):
    assert set(run_tests(wheel).failed) == {("tests.suite", "tests")}
    stages = ("--skip", "smoke,claims")
    assert set(tftool.gate(wheel, "--tests", *stages).failed) == {("tests.suite", "tests")}
    write_files(tftool.folder, {"tftool.toml": "[tests]"})
    run = tftool.gate(wheel, *stages)
    assert (run.code, run.result("tests.suite")["status"]) == (0, "skip")


def test_the_stages_say_how_to_turn_them_on(tftool, wheel):
    run = tftool.gate(wheel)
    assert "--tests" in run.result("tests.stage")["message"]
    assert "--downstream" in run.result("downstream.stage")["message"]


def test_init_turns_the_tests_on(tftool, offline, tmp_path):
    write_files(tmp_path, {"pyproject.toml": PROJECT, "tests/test_a.py": TEST_ONE})
    assert tftool("init").code == 0
    wheel = make_wheel(tmp_path / "dist", {"demo/__init__.py": ONE})
    assert statuses(tftool.gate(wheel, *offline)) == {"test_a.py::test_one": "pass"}


def test_the_budget_says_how_many_did_not_run(run_tests, tmp_path):
    slow = "@pytest.mark.parametrize('n', range(200))\ndef test_slow(n): time.sleep(0.2)"
    tests = {"test_a.py": f"import pytest, time\n{TEST_ONE}{slow}"}
    run = run_tests(make_release(tmp_path / "dist", ONE, tests), "--budget", "9")
    assert not run.failed
    assert "of 201 tests did not run" in run.having("warn")["tests.unfinished", "demo"]["message"]


def test_a_hang_that_the_budget_ends_fails(run_tests, tmp_path):
    source = f"{TEST_ONE}def test_slow(): __import__('time').sleep(100)\ndef test_last(): ...\n"
    run = run_tests(make_release(tmp_path / "dist", ONE, {"test_a.py": source}), "--budget", "12")
    assert "test_a.py::test_slow may hang" in run.failed["tests.unfinished", "demo"]["hint"]


def test_jobs_run_files_side_by_side(run_tests, tmp_path):
    meet = """
        import demo, pathlib, time
        def test_meet():
            pathlib.Path(__file__ + ".here").touch()
            while len(list(pathlib.Path("tests").glob("*.here"))) < 2: time.sleep(0.05)
        def test_after(): ...
    """
    dist = make_release(tmp_path / "dist", ONE, {f"tests/test_{n}.py": meet for n in "ab"})
    run = run_tests(dist, "--jobs", "2", "--timeout", "30")
    assert list(statuses(run).values()) == ["pass"] * 4


def test_shards_divide_the_files(run_tests, tmp_path):
    dist = make_release(tmp_path / "dist", ONE, {f"tests/test_{n}.py": TEST_ONE for n in "abc"})
    first, second = (set(statuses(run_tests(dist, "--shard", f"{n}/2"))) for n in (1, 2))
    assert (len(first), len(second), len(first | second)) == (2, 1, 3)


def test_ctrl_c_leaves_nothing_behind(tftool, offline, own_cache, tmp_path):
    mark = tmp_path / "pid"
    source = f"""
        import os, time
        def test_waits():
            open({str(mark)!r}, "w").write(str(os.getpid()))
            time.sleep(100)
    """
    dist = make_release(tmp_path / "dist", ONE, {"test_a.py": source})
    process = tftool.start("test", dist, *offline)
    wait_until(lambda: mark.exists() and mark.read_text())
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    assert not psutil.pid_exists(int(mark.read_text()))
    assert not [*tftool.temp.iterdir(), *own_cache.glob("runs/*/*")]


def test_many_failures_give_a_report_of_modest_size(run_tests, tmp_path):
    source = """
        import pytest, demo
        @pytest.mark.parametrize("n", range(400))
        def test_loud(n): print("x" * 5000); raise ValueError("one cause")
    """
    run = run_tests(make_release(tmp_path / "d", ONE, {"test_a.py": source}), "--report-dir", "out")
    assert len(run.failed) == 400
    assert len([each for each in run.failed.values() if each["detail"]]) == 3
    assert max(file.stat().st_size for file in (tmp_path / "out").iterdir()) < 500_000


def test_fifty_thousand_results_are_abridged_only_for_people(tftool, tmp_path):
    results = [
        {"id": "tests.own", "subject": f"tests/test_a.py::test_a[{n}]", "status": "pass"}
        for n in range(50_000)
    ]
    report = {"schema": 1, "status": "pass", "strict": False, "artifacts": [], "results": results}
    (tmp_path / "big.json").write_text(json.dumps(report))
    assert tftool("report", "big.json", "--report-dir", "out").code == 0
    assert len(ElementTree.parse(tmp_path / "out/junit.xml").findall(".//testcase")) >= 50_000
    assert all((tmp_path / f"out/report.{end}").stat().st_size < 1e6 for end in ("md", "html"))


@pytest.mark.slow
def test_a_selection_that_no_suite_has_fails(run_tests, tmp_path):
    release = make_release(tmp_path / "new", "", {"test_a.py": "import demo\ndef test_a(): ..."})
    run = run_tests(release, "--select", "test_a.py::test_a", "--select", "test_a.py::test_typo")
    assert list(run.failed) == [("tests.suite", "test_a.py::test_typo")]


@pytest.mark.slow
def test_the_hint_says_that_the_wheel_lacks_a_file(run_tests, tmp_path):
    code = {"demo/__init__.py": "def read(): open(__path__[0] + '/words.txt')"}
    tests = {"test_a.py": "import demo\ndef test_a(): demo.read()", "demo/words.txt": ""}
    run = run_tests(make_release(tmp_path / "new", code, tests))
    assert "the wheel lacks it" in run.result("tests.own")["hint"]
