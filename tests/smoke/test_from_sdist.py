import json

import pytest

from support.index import serve_index
from support.sdists import PYPROJECT, make_sdist
from support.wheels import make_wheel

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({"demo/_version.py": "", "demo/tests/a.py": ""}, "pass", "the same Python files"),
        ({"demo/core.py": None}, "fail", "lacks: demo/core.py"),
        ({"demo/core.py": "old = 1"}, "fail", "other code in: demo/core.py"),
        ({"backend.py": "open('needed.txt')"}, "fail", "needed.txt"),
        ({"pyproject.toml": PYPROJECT.replace("[]", "['absent']")}, "skip", "build requirements"),
    ],
)
def test_the_sdist_must_build_the_same_code(tftool, tmp_path, files, status, words):
    make_wheel(tmp_path / "dist", {"demo/__init__.py": "", "demo/core.py": "a = 1\r\n"})
    make_sdist(tmp_path / "dist", {"demo/core.py": "a = 1\n"} | files)
    result = tftool.smoke("dist", "--no-audit").result("smoke.sdist")
    assert (result["status"], words in result["message"]) == (status, True)


def test_building_is_opt_in_where_it_would_compile(tftool, tmp_path):
    make_wheel(tmp_path / "dist", tag="py3-none-win_amd64")
    make_sdist(tmp_path / "dist")
    runs = [tftool.smoke("dist", "--no-audit", *flags) for flags in ([], ["--build-sdist"])]
    assert [run.result("smoke.sdist")["status"] for run in runs] == ["skip", "pass"]


def test_a_release_on_the_index_brings_its_sdist(tftool, tmp_path):
    wheel = make_wheel(tmp_path / "index", {"demo/__init__.py": "", "demo/core.py": ""})
    sdist = make_sdist(tmp_path / "index")
    run = tftool.smoke("demo==1.0", "--find-links", tmp_path / "index")
    artifacts = json.loads(run.stdout)["artifacts"]
    assert [each["file"] for each in artifacts] == [wheel.name, sdist.name]
    assert (run.code, run.result("smoke.sdist")["status"]) == (0, "warn")


def test_an_index_that_withholds_the_sdist_does_not_stop_the_run(tftool, tmp_path):
    make_wheel(tmp_path / "index")
    make_sdist(tmp_path / "index")
    with serve_index(tmp_path / "index", trouble="no sdists") as (url, _):
        run = tftool("audit", "demo==1.0", "--index-url", url, "--format", "json")
    assert (run.code, run.result("audit.sdist-archive")["status"]) == (0, "skip")
