"""What the gate does in a checkout without being asked."""

import random
import subprocess
import sys
from functools import partial

import pytest

from support.projects import make_project
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

ADD = "def add(a, b): return a + b\n"
PASSES = "import demo\ndef test_ok(): ...\n"


@pytest.fixture
def plain(tftool):
    return partial(tftool, "gate", "--no-index", "--format", "json")


def git(folder, commands):
    who = "git -c user.name=a -c user.email=a@example.com"
    start = f"git init -q && git add -A && {who} commit -qm Start"
    more = f"{who} commit -qm More --allow-empty"
    subprocess.run(f"{start} && {commands} && {more}", shell=True, cwd=folder, check=True)


def test_the_tests_run_unless_the_gate_is_quick(plain, offline, tmp_path):
    files = {"demo/__init__.py": "", "test_a.py": f"{PASSES}def test_it(): demo.add"}
    project = make_project(tmp_path / "demo", files)
    assert list(plain(project, *offline).failed) == [("tests.own", "test_a.py::test_it")]
    for flag in ("--quick", "--no-tests"):
        assert plain(project, *offline, flag).code == 0


def test_a_machine_without_pytest_only_warns(plain, tmp_path):
    project = make_project(tmp_path / "demo", {"demo/__init__.py": "", "test_a.py": PASSES})
    run = plain(project)
    assert (run.code, run.result("tests.suite")["status"]) == (0, "warn")
    assert plain(project, "--tests").code == 1


@pytest.mark.parametrize(
    ("commands", "flags", "why_not"),
    [
        ("git tag v1.0", [], ""),
        ("git remote add origin git@forge.test:Us/demo.git", [], ""),
        ("git remote add origin git@forge.test:us/demo-fork.git", [], "may be a stranger's"),
        ("git tag v0.9", [], "may be a stranger's"),
        ("true", [], "No git tag or remote"),
        ("git tag v1.0", ["--previous", "none"], "No previous release"),
        ("git tag v1.0", ["--previous", "None"], "No previous release"),
        ("git tag v1.0", ["--quick"], "No previous release"),
    ],
)
def test_only_the_projects_own_last_release_is_fetched(plain, tmp_path, commands, flags, why_not):
    url = "Project-URL: Issues, https://forge.test/us/demo/issues"
    make_wheel(tmp_path / "links", {"demo/__init__.py": ADD}, metadata=[url])
    project = make_project(tmp_path / "demo", {"demo/__init__.py": ""}, version="1.0.1")
    git(project, commands)
    run = plain(project, "--only", "diff", "--find-links", "links", *flags)
    if why_not:
        assert why_not in run.result("diff.stage")["message"]
    assert list(run.failed) == ([] if why_not else [("diff.removed", "demo.add")])


FAULTS = {
    "none": "",
    "wrong result": "def add(a, b): return a - b",
    "shared state": "def add(a, b, seen=[]): seen.append(a); return a + b + len(seen) - 1",
    "first use": "import os\ndef add(a, b):\n    mark = os.path.expanduser('~/used')\n"
    "    if not os.path.exists(mark): open(mark, 'w'); raise KeyError\n    return a + b",
    "unshipped file": "def add(a, b): open(__file__.rsplit('/', 2)[0] + '/data.txt'); return a + b",
    "crash at exit": "import atexit, ctypes\n"
    "def add(a, b): atexit.register(ctypes.string_at, 0); return a + b",
    "undefined name": "LIMIT = DEFAULT_LIMIT",
    "lost data": "open(__file__ + '.txt')",
    "undeclared package": "import undeclared",
}
OF_IMPORTS = ("undefined name", "lost data", "undeclared package")


def generated_project(fault, chance):
    """A release with the fault, among a random choice of the disguises that once hid faults."""
    module = chance.choice(["extra", "win32", "sliding_windows", "cuda", "compat_py2"])
    folder = chance.choice(["tests", "integration", "demo/tests"])
    code = {"demo/core.py": ADD, "demo/__init__.py": "from .core import add\ndef new(): ..."}
    code[f"demo/{module}.py" if fault in OF_IMPORTS else "demo/core.py"] = FAULTS[fault] or ADD
    imports = chance.choice(["from demo import add", "from demo import add, new"])
    value = chance.choice(["1", "__file__"])
    test = f"import pytest\n{imports}\n@pytest.mark.parametrize('value', [{value}])\n"
    test += "def test_add(value): assert add(1, 2) == 3"
    options = chance.choice(["", "-x", "-p no:cacheprovider"])
    return code, {
        f"{folder}/test_a.py": test,
        f"{folder}/test_b.py": test,
        "pytest.ini": f"[pytest]\naddopts = {options}",
        "data.txt": "",
        "CHANGELOG.md": "## 1.1\n\n- Fixed `add` dropping a number, on Windows only.\n",
    }


def works_when_installed(code, others, folder):
    """Ask plain pytest and a plain import, with the package apart from the checkout."""
    site = write_files(folder / "site", code)
    tests = {name.removeprefix("demo/"): text for name, text in others.items()}
    imports = "; ".join(f"import demo.{name[5:-3]}" for name in code)
    options = {
        "cwd": write_files(folder / "checkout", tests),
        "env": {"PYTHONPATH": site, "HOME": folder, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        "capture_output": True,
    }
    commands = (["-c", imports], ["-m", "pytest"])
    return not any(
        subprocess.run([sys.executable, *each], **options).returncode for each in commands
    )


@pytest.mark.parametrize(("seed", "fault"), list(enumerate([*FAULTS] * 2)))
def test_a_release_is_delivered_only_if_it_works(plain, offline, tmp_path, seed, fault):
    code, others = generated_project(fault, random.Random(seed))
    make_wheel(
        tmp_path / "links", {"demo/__init__.py": "from .core import add", "demo/core.py": ADD}
    )
    project = make_project(tmp_path / "demo", code | others, version="1.1")
    git(project, "git tag v1.0")
    plain(project, *offline, "--find-links", "links", "-o", "out")
    works = works_when_installed(code, others, tmp_path / "plain")
    assert works == (fault == "none")
    assert any(tmp_path.glob("out/*.whl")) == works
