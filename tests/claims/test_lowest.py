"""The gate's check of the lower bounds."""

import pytest

from support.releases import having, make_demo, make_versions
from support.sdists import make_sdist
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow
USES_NEW = "from dep import new"


@pytest.fixture(autouse=True)
def dep(index):
    make_versions(index, "dep", range(1, 5), having("new", range(3, 5)))


@pytest.mark.parametrize(
    ("requirement", "status"), [("dep>=1", "fail"), ("dep", "warn"), ("dep<9", "warn")]
)
def test_a_false_bound_fails_and_a_missing_one_warns(claims, tmp_path, requirement, status):
    found = claims(make_demo(tmp_path, USES_NEW, requirement)).result("claims.bound")
    assert (found["subject"], found["status"]) == ("dep", status)
    assert ">=3`: dep 3.0 works and 2.0 fails" in found["hint"]


def test_a_true_bound_passes(claims, tmp_path):
    found = claims(make_demo(tmp_path, USES_NEW, "dep>=3")).result("claims.bound")
    assert (found["status"], found["detail"]) == ("pass", "dep==3.0")


@pytest.mark.parametrize(
    ("now", "code_before", "before", "status"),
    [
        ("dep", "import dep", "dep", "fail"),
        ("dep", USES_NEW, "dep>=3", "fail"),
        ("dep", USES_NEW, "dep", "warn"),
        ("dep>=1", USES_NEW, "dep>=1", "warn"),
        ("dep>=1", USES_NEW, "dep>=3", "fail"),
    ],
)
def test_the_previous_release_decides(claims, tmp_path, now, code_before, before, status):
    new = make_demo(tmp_path, USES_NEW, now, version="1.1")
    run = claims(new, "--previous", make_demo(tmp_path, code_before, before))
    assert run.result("claims.bound", "dep")["status"] == status


def test_a_missing_bound_does_not_hide_a_false_one_even_without_time(claims, index, tmp_path):
    make_versions(index, "loose", range(1, 4), having("new", [3]))
    wheel = make_demo(
        tmp_path, {"__init__": "from loose import new", "a": USES_NEW}, "loose", "dep>=1"
    )
    assert list(claims(wheel).failed) == [("claims.bound", "dep")]
    write_files(tmp_path, {"tftool.toml": "[claims]\nbudget = 0.001"})
    assert "tftool bounds" in claims(wheel).failed["claims.bound", "dep"]["hint"]


@pytest.mark.parametrize("code", ["import old", "from old import new"])
def test_a_version_that_cannot_be_used_is_passed_over_for_the_next(claims, index, tmp_path, code):
    make_sdist(index, {"backend.py": "1 / 0"}, name="old", version="1.0")
    make_wheel(index, {"old.py": ""}, name="old", version="2.0", tag="py2-none-any")
    make_versions(index, "old", [3], lambda version: "print 'Python 2'")
    make_versions(index, "old", [4, 5], having("new", [5]))
    run = claims(make_demo(tmp_path, code, "old>=1"))
    if code == "import old":
        assert (run.code, run.result("claims.bound", "demo")["detail"]) == (0, "old==4.0")
    else:
        assert "`old>=5`" in run.failed["claims.bound", "old"]["hint"]


def test_a_dependency_without_wheels_is_built(claims, index, tmp_path):
    for version, files in [("1.0", {"backend.py": "1 / 0"}), ("2.0", {}), ("3.0", {})]:
        make_sdist(index, files, name="source", version=version)
    wheel = make_wheel(tmp_path, name="user", metadata=["Requires-Dist: source>=1"])
    assert claims(wheel).result("claims.bound")["detail"] == "source==2.0"


def test_two_old_versions_that_fail_only_together(claims, index, tmp_path):
    make_versions(index, "other", [1, 2], having("new", [2]))
    code = "import dep, other\nvars(dep).get('new') or other.new"
    assert list(claims(make_demo(tmp_path, code, "dep>=1", "other>=1")).failed) == [
        ("claims.bound", "other")
    ]


def test_a_failed_import_points_to_bounds(tftool, index, tmp_path):
    run = tftool.gate(make_demo(tmp_path, "from dep import gone", "dep"), "--find-links", index)
    assert "`tftool bounds " in run.failed["smoke.import", "demo"]["hint"]
    assert run.result("claims.bound")["status"] == "skip"
