"""Dependents, with the new wheel and with the previous release."""

import json
import subprocess

import pytest

from support.releases import make_release
from support.sdists import BACKEND, PYPROJECT
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

OLD = "LIMIT = 1\ndef size(): return 1\ndef _scale(x, by): ...\ndef gone(): ...\n"
NEW = "def size(): return 2\ndef _scale(by, x): ...\n"
BUILD_SDIST = """
def build_sdist(folder, config_settings=None):
    import tarfile
    with tarfile.open(f"{folder}/user-1.0.tar.gz", "w:gz") as archive:
        archive.add(".", "user-1.0", filter=lambda m: None if "/." in m.name else m)
    return "user-1.0.tar.gz"
"""
NEEDS_DEMO = ["Requires-Dist: demo<2"]


@pytest.fixture
def pair(tmp_path):
    old = make_wheel(tmp_path / "old", {"demo/__init__.py": OLD})
    new = make_wheel(tmp_path / "new", {"demo/__init__.py": NEW}, version="2.0")
    (tmp_path / "index").mkdir()
    return new, "--previous", old, "--find-links", tmp_path / "index"


def table_of(run):
    [table] = [each for each in json.loads(run.stdout)["attachments"] if each["rows"]]
    return {row[0]: row[1:] for row in table["rows"]}


def test_only_what_worked_before_fails(run_tests, pair, tmp_path):
    code = {
        "user/__init__.py": "",
        "user/limit.py": "from demo import LIMIT",
        "user/never.py": "import nowhere",
        "user/cli.py": "import demo\ndef main(): demo.gone()",
        "user/lazy.py": "import demo\ndef run(): demo._scale(1, 2)",
    }
    tests = """
        import demo
        def test_passes(): ...
        def test_size(): assert demo.size() == 1
        def test_never_worked(): assert False
    """
    scripts = "[console_scripts]\nuse = user.cli:main\n"
    options = {"name": "user", "metadata": NEEDS_DEMO, "entry_points": scripts}
    make_release(tmp_path / "index", code, {"tests/test_a.py": tests}, **options)
    run = run_tests(*pair, "--downstream", "user", "--downstream", "absent")
    assert set(run.failed) == {
        ("downstream.install", "absent"),
        ("downstream.import", "user:user.limit"),
        ("downstream.import", "user:use --help"),
        *(("downstream.name", f"user:demo.{name}") for name in ("LIMIT", "gone", "_scale")),
        ("downstream.test", "user:tests/test_a.py::test_size"),
    }
    assert "excludes 2.0" in run.having("warn")["downstream.install", "user"]["message"]
    table = table_of(run)
    assert table["Dependent"] == ["With 1.0", "With 2.0", "Verdict"]
    assert (table["user 1.0"][-1], table["absent"][-1]) == ("broken", "not tested")


def test_a_plug_in_is_loaded_in_its_host(run_tests, pair, tmp_path):
    code = {"plug.py": "import demo\ndef pytest_configure(): assert demo.size() == 1"}
    make_wheel(tmp_path / "index", code, name="plug", entry_points="[pytest11]\nplug = plug\n")
    [failure] = run_tests(*pair, "--downstream", "plug").failed.values()
    assert failure["id"] == "downstream.import"
    assert "pytest fails with it" in failure["message"]


def test_without_a_previous_release_a_clash_of_imports_fails(run_tests, wheel, tmp_path):
    code = {
        "user/__init__.py": "",
        "user/clash.py": "import sys, ctypes\nif 'demo' in sys.modules: ctypes.string_at(0)",
        "user/never.py": "import nowhere",
    }
    run = run_tests(wheel, "--downstream", make_wheel(tmp_path / "user", code, name="user"))
    assert set(run.failed) == {("downstream.import", "user:user.clash")}


def test_a_dependent_from_git_is_excused_only_by_a_waiver(tftool, offline, pair, tmp_path):
    files = {
        "pyproject.toml": PYPROJECT,
        "backend.py": BACKEND.format(stem="user-1.0").replace("demo/", "user/") + BUILD_SDIST,
        "PKG-INFO": "Metadata-Version: 2.4\nName: user\nVersion: 1.0\n",
        "user/__init__.py": "",
        "test_a.py": "import demo\ndef test_size(): assert demo.size() == 1",
    }
    repo = write_files(tmp_path / "user", files)
    git = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm A"
    subprocess.run(f"{git} && git tag v1", shell=True, cwd=repo, check=True)
    settings = f"[[downstream]]\nrequirement = 'git+{repo.as_uri()}@v1'\n"
    notes = "# Release 2.0\n\n## Breaking Changes\n\n* `demo.size` gives 2. It breaks test_size.\n"
    write_files(tmp_path, {"tftool.toml": settings, "RELEASE.md": notes})
    command = [*pair, *offline, "--only", "downstream,notes"]
    key = ("downstream.test", "user:test_a.py::test_size")
    assert key in tftool.gate(*command).failed

    waiver = "[[waive]]\nid = 'downstream.test'\nsubject = 'user:*'\nreason = 'Agreed'\n"
    write_files(tmp_path, {"tftool.toml": settings + waiver})
    assert key in tftool.gate(*command).having("waived")


def test_the_tests_that_reach_the_wheel_run_first(run_tests, pair, tmp_path):
    tests = {
        "tests/test_a.py": "import time\ndef test_slow(): time.sleep(100)",
        "tests/test_z.py": "import demo\ndef test_size(): assert demo.size() == 1",
    }
    make_release(tmp_path / "index", "", tests, name="user")
    run = run_tests(*pair, "--downstream", "user", "--budget", "24", "--jobs", "1")
    assert ("downstream.test", "user:tests/test_z.py::test_size") in run.failed
    assert "1 of 2 tests did not run" in run.result("downstream.unfinished")["message"]


def test_a_dependent_that_the_release_makes_uninstallable_is_broken(run_tests, tmp_path):
    for version in ("1.0", "2.0"):
        make_wheel(tmp_path / "index", name="dep", version=version)
    make_wheel(tmp_path / "index", name="user", metadata=["Requires-Dist: dep<2"])
    old = make_wheel(tmp_path / "old", metadata=["Requires-Dist: dep"])
    new = make_wheel(tmp_path / "new", version="1.1", metadata=["Requires-Dist: dep>=2"])
    run = run_tests(new, "--previous", old, "--downstream", "user", "--find-links", "index")
    assert "It installs with 1.0" in run.failed["downstream.install", "user"]["message"]
    assert table_of(run)["user 1.0"][-1] == "broken"


def test_a_dependent_that_misses_a_name_fails_without_a_previous_release(
    run_tests, wheel, tmp_path
):
    code = {"user/__init__.py": "", "user/a.py": "from demo import a", "user/b.py": "import other"}
    run = run_tests(wheel, "--downstream", make_wheel(tmp_path / "user", code, name="user"))
    assert set(run.failed) == {("downstream.import", "user:user.a")}


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("try: job()\n    except Exception: from demo import gone", "fail"),
        ("try: import other\n    except ImportError: from demo import gone", "warn"),
        ("try: from demo import gone\n    except ImportError: pass", "warn"),
    ],
)
def test_only_what_a_handler_catches_is_guarded(run_tests, pair, tmp_path, code, status):
    make_wheel(tmp_path / "index", {"user.py": f"def run(job):\n    {code}"}, name="user")
    run = run_tests(*pair, "--downstream", "user")
    assert run.result("downstream.name", "user:demo.gone")["status"] == status
