"""`tftool bounds`."""

import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.version import Version

from support.releases import (
    ONLY_THIS_PYTHON,
    having,
    make_demo,
    make_release,
    make_versions,
    repack_pytest,
)
from support.wheels import write_files
from tftool.smoke.claims.bisection import Bound, bisect


def lines(run):
    return [re.search("`(.*?)`", each["hint"])[1] for each in run.failed.values()]


@given(st.integers(2, 300), st.data())
def test_bisection_finds_the_neighbours_of_a_change(count, data):
    change = data.draw(st.integers(1, count - 1))
    holes = data.draw(st.sets(st.integers(1, count), max_size=5)) - {count - 1}
    asked = []

    def is_past(item):
        asked.append(item)
        return None if item in holes else item >= change

    usable = [each for each in range(count) if each not in holes]
    before, past = max(e for e in usable if e < change), min(e for e in usable if e >= change)
    assert bisect(range(count), is_past) == (before, past)
    assert len(asked) <= math.ceil(math.log2(count)) + len(holes)


@pytest.mark.parametrize(
    ("declared", "operator", "line"),
    [
        ("dep", ">=", "dep>=1.10"),
        (
            "dep[a]>1,!=1.12,<3; os_name == 'posix'",
            ">=",
            "dep[a]>=1.10,!=1.12,<3; os_name=='posix'",
        ),
        ("dep>=1,<=3", "<", "dep>=1,<1.20"),
        ("dep~=1.2", ">=", "dep==1.*,>=1.10"),
        ("dep~=1.2", "<", "dep==1.*,>=1.2,<1.20"),
    ],
)
def test_the_line_keeps_the_rest_of_the_requirement(declared, operator, line):
    bound = Bound(
        name="dep", operator=operator, works=Version("1.10.0"), fails=Version("1.20"), problems={}
    )
    assert Requirement(bound.rewrite([Requirement(declared)])) == Requirement(line)


@pytest.mark.slow
def test_both_bounds_of_one_dependency(bounds, index, tmp_path):
    make_versions(index, "dep", range(1, 10), having("name", range(4, 7)))
    wheel = make_demo(tmp_path, "from dep import name", "dep")
    run = bounds(wheel)
    hints = [each["hint"] for each in run.results if each["status"] == "fail"]
    assert [hint.partition(" on Python")[0] for hint in hints] == [
        "Write `dep<7,>=4`: dep 6.0 works and 7.0 fails",
        "Write `dep<7,>=4`: dep 4.0 works and 3.0 fails",
    ]
    assert '"dep<7,>=4"' in run.stdout


@pytest.mark.slow
def test_a_transitive_culprit_is_found_in_few_installs(bounds, index, tmp_path):
    make_versions(index, "deep", range(1, 17), having("name", range(1, 12)))
    make_versions(index, "middle", [1, 2], lambda _: "from deep import name", requires=["deep"])
    make_versions(index, "innocent", [1, 2], lambda _: "")
    run = bounds(make_demo(tmp_path, "import innocent, middle", "innocent", "middle"), "-v")
    assert lines(run) == ["deep<12"]
    assert 0 < len(re.findall(r"(?m)^Install .* \.\.\.", run.stderr)) <= 4 + 2 + 3


@pytest.mark.slow
def test_two_dependencies_that_each_need_a_cap(bounds, index, tmp_path):
    make_versions(index, "one", range(1, 5), having("a", [1, 2]))
    make_versions(index, "two", range(1, 5), having("b", [1, 2, 3]))
    run = bounds(make_demo(tmp_path, "from one import a\nfrom two import b", "one", "two"))
    assert lines(run) == ["one<3", "two<4"]


@pytest.mark.slow
def test_no_line_is_given_that_does_not_cure_the_failure(bounds, index, tmp_path):
    make_versions(index, "dep", range(1, 4), having("name", [2, 3]))
    run = bounds(make_demo(tmp_path, "from dep import name\n1 / 0", "dep"))
    assert "ZeroDivisionError" in run.failed["claims.bound", "demo"]["message"]
    assert "Write" not in run.stdout


@pytest.mark.slow
def test_a_sound_wheel_passes_and_a_wrong_name_is_refused(bounds, index, tmp_path):
    make_versions(index, "dep", [1, 2], lambda _: "")
    wheel = make_demo(tmp_path, "import dep", "dep")
    assert {each["status"] for each in bounds(wheel).results} == {"pass"}
    assert bounds(wheel, "--extra", "nope").code == 2
    for no_test in (["--tests"], ["--filter", "nothing"]):
        assert "No test ran" in bounds(wheel, *no_test).stderr
    wrong = bounds(wheel, "--dependency", "dpe")
    assert (wrong.code, "does not depend on dpe" in wrong.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["--suite", "a.bats"], ["--select", "test_a.py::test_use"]])
def test_the_users_own_test_can_be_the_judge(bounds, index, tmp_path, flags):
    repack_pytest(index)
    make_versions(index, "dep", range(1, 4), having("name", [1, 2]))
    tests = {"test_a.py": "import demo\ndef test_use(): demo.use()\ndef test_other(): 1 / 0"}
    metadata = ["Requires-Dist: dep", f"Requires-Python: {ONLY_THIS_PYTHON}"]
    release = make_release(
        tmp_path / "dist", "import dep\ndef use(): dep.name", tests, metadata=metadata
    )
    write_files(tmp_path, {"a.bats": "@test use { py -c 'import demo; demo.use()'; }"})
    assert lines(bounds(release, *flags)) == ["dep<3"]
