"""Blame by difference: failures on both releases, and the previous release's own tests."""

import subprocess
from dataclasses import replace

import pytest
from packaging.version import Version

from support.releases import make_release
from support.wheels import make_wheel, write_files
from tftool import policy
from tftool.smoke.testing.failures import FailedTest
from tftool.smoke.testing.previous import is_patch_release, why_harmless

OLD = "def size(): return 1\ndef _helper(): ...\n"
NEW = "def size(): return 2\n"
OLD_TESTS = """
    import demo
    def test_size(): assert demo.size() == 1
    def test_private(): demo._helper()
    def test_never_worked(): assert False
"""
NEW_TESTS = "import demo\ndef test_size(): assert demo.size() == 2\n"


def releases(folder, version):
    old = make_release(folder / "old", OLD, {"test_a.py": OLD_TESTS})
    new = make_release(folder / "new", NEW, {"test_a.py": NEW_TESTS}, version=version)
    return new, "--previous", old


@pytest.mark.slow
@pytest.mark.parametrize("settings", ["", "[tests]\npaths = ['test_a.py']"])
def test_only_new_steady_failures_block_unless_the_suite_is_configured(
    run_tests, tmp_path, settings
):
    log = tmp_path / "log"
    source = f"""
        import demo, pathlib, pytest
        @pytest.fixture(autouse=True)
        def note(request): open({str(log)!r}, "a").write(request.node.name + " ")
        def test_passes(): ...
        def test_new(): assert demo.size() == 1
        def test_old(): assert False
        def test_flaky(): assert open({str(log)!r}).read().count("flaky") > 1
    """
    write_files(tmp_path, {"tftool.toml": settings})
    new = make_release(tmp_path / "new", NEW, {"test_a.py": source}, version="1.1")
    run = run_tests(new, "--previous", make_wheel(tmp_path / "old", {"demo/__init__.py": OLD}))
    blocking = {subject.partition("::")[2] for _, subject in run.failed}
    assert blocking == ({"test_new", "test_old"} if settings else {"test_new"})
    assert "run again" in run.having("warn")["tests.own", "test_a.py::test_flaky"]["message"]
    assert log.read_text().count("test_passes") == (2 if settings else 3)


@pytest.mark.slow
@pytest.mark.parametrize(("version", "status"), [("1.0.1", "fail"), ("1.1", "warn")])
def test_a_change_of_behaviour_fails_only_a_patch_release(run_tests, tmp_path, version, status):
    run = run_tests(*releases(tmp_path, version))
    found = {r["subject"]: r["status"] for r in run.results if r["id"] == "tests.previous"}
    del found["demo 1.0"]
    assert found == {"test_a.py::test_size": status, "test_a.py::test_private": "skip"}
    assert bool(run.failed) == (status == "fail")


@pytest.mark.slow
def test_the_old_tests_come_from_the_tag_if_there_is_no_sdist(run_tests, tmp_path):
    project = "[project]\nname = 'demo'\ndynamic = ['version']\n"
    write_files(tmp_path, {"pyproject.toml": project, "tests/test_a.py": OLD_TESTS})
    git = "git init -q && git add pyproject.toml tests && git -c user.name=a "
    git += "-c user.email=a@example.com commit -qm Start && git tag v1.0"
    subprocess.run(git, shell=True, cwd=tmp_path, check=True)
    write_files(tmp_path, {"tests/test_a.py": NEW_TESTS})
    old = make_wheel(tmp_path / "build", {"demo/__init__.py": OLD})
    new = make_wheel(tmp_path / "dist", {"demo/__init__.py": NEW}, version="1.0.1")
    run = run_tests(new, "--previous", old)
    assert set(run.failed) == {("tests.previous", "tests/test_a.py::test_size")}


@pytest.mark.slow
def test_notes_build_lists_the_changes(tftool, offline, tmp_path):
    write_files(tmp_path, {"changelog.d/1.feature.md": "Grow."})
    command = ["notes", "build", *releases(tmp_path, "1.1"), "--draft", *offline]
    run = tftool(*command)
    assert run.code == 0
    assert "Behaviour changed: assert 2 == 1\n  Seen in test_a.py::test_size" in run.stderr
    assert "test_private" not in run.stderr
    assert "Behaviour" not in run.stdout + tftool(*command, "--no-tests").stderr


@pytest.mark.parametrize(
    ("cause", "is_harmless"),
    [
        ("ImportError: cannot import name '_a' from 'demo'", True),
        ("ModuleNotFoundError: No module named 'demo._impl.a'", True),
        ("AttributeError: 'Thing' object has no attribute '_cache'", True),
        ("TypeError: _parse() takes 1 positional argument but 2 were given", True),
        ("AssertionError: assert '1.2.4' == '1.2.3'", True),
        ("ImportError: cannot import name 'a' from 'demo'", False),
        ("AttributeError: 'Thing' object has no attribute '__len__'", False),
        ("AssertionError: assert '_a' == '1.2.3'", False),
    ],
)
def test_which_old_failures_mean_nothing_to_users(cause, is_harmless):
    failure = FailedTest(cause, id="t", seconds=0, history=policy.NEW, is_settled=True)
    versions = Version("1.2.3"), Version("1.2.4")
    assert bool(why_harmless(failure, *versions)) == is_harmless
    assert not why_harmless(replace(failure, place="a_function_of_the_wheel"), *versions)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("1.2", "1.2.1", True), ("1.2.3", "1.3.0", False), ("2.0rc1", "2.0", False)],
)
def test_what_a_patch_release_is(old, new, expected):
    assert is_patch_release(Version(old), Version(new)) == expected


@pytest.mark.slow
def test_a_plug_in_that_stops_pytest_on_both_releases_is_turned_off(run_tests, tmp_path):
    plugin = make_wheel(
        tmp_path / "index",
        {"stale.py": "def pytest_collect_file(gone, parent): ..."},
        name="stale",
        entry_points="[pytest11]\nstale = stale",
    )
    tests = {"test_a.py": NEW_TESTS, "requirements-test.txt": "stale"}
    new = make_release(tmp_path / "new", NEW, tests, version="1.1")
    run = run_tests(new, "--previous", make_wheel(tmp_path), "--find-links", plugin.parent)
    assert "without the plug-in stale" in run.having("pass")["tests.suite", "demo"]["message"]


@pytest.mark.slow
def test_an_example_that_hypothesis_found_is_tried_on_both_releases(run_tests, tmp_path):
    source = f"""
        import demo, pathlib
        def test_by_chance():
            stored, lucky = pathlib.Path(".hypothesis"), pathlib.Path({str(tmp_path / "l")!r})
            if not lucky.exists():
                lucky.touch(), stored.mkdir()
            assert not stored.exists()
    """
    new = make_release(tmp_path / "new", NEW, {"test_a.py": source}, version="1.1")
    run = run_tests(new, "--previous", make_wheel(tmp_path))
    assert run.result("tests.own")["message"].endswith("fails on the previous release too.")


@pytest.mark.slow
def test_a_shipped_helper_is_no_suite(run_tests, tmp_path):
    code = {"demo/__init__.py": "", "demo/test_utils.py": "def make_thing(): ..."}
    run = run_tests(make_release(tmp_path / "new", code))
    assert "No tests were found" in run.result("tests.suite", "demo")["message"]


@pytest.mark.slow
def test_the_old_tests_keep_the_packages_that_the_new_wheel_dropped(run_tests, tmp_path):
    index = make_wheel(tmp_path / "index", name="zones").parent
    make_wheel(index, name="mocks")
    metadata = ["Requires-Dist: zones", "Requires-Dist: mocks; extra == 'test'"]
    tests = {"test_a.py": "import demo, mocks, zones\ndef test_it(): ..."}
    old = make_release(tmp_path / "old", "", tests, metadata=[*metadata, "Provides-Extra: test"])
    new = make_wheel(tmp_path, version="1.0.1")
    run = run_tests(new, "--previous", old, "--find-links", index)
    assert (run.code, run.result("tests.previous")["status"]) == (0, "pass")


@pytest.mark.slow
def test_a_change_that_only_tests_of_internals_show_does_not_block(run_tests, tmp_path):
    tests = {"test_a.py": "from demo import _parts\ndef test_size(): assert _parts.size() == 1"}
    old = make_release(tmp_path / "old", {"demo/__init__.py": "", "demo/_parts.py": OLD}, tests)
    new = make_wheel(tmp_path, {"demo/__init__.py": "", "demo/_parts.py": NEW}, version="1.0.1")
    run = run_tests(new, "--previous", old)
    assert run.result("tests.previous", "test_a.py::test_size")["status"] == "warn"
