import pytest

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
