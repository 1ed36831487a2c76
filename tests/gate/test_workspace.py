import subprocess

import pytest

from support.projects import BACKEND
from support.sdists import PYPROJECT
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow

STAGES = ("--skip", "claims")


def add_member(root, name, code="", *requires, version="1.1"):
    """A project whose own backend needs no index."""
    metadata = [f"Requires-Dist: {each}" for each in requires]
    package = {f"{name}/__init__.py": code}
    wheel = make_wheel(root / "made", package, name=name, version=version, metadata=metadata)
    files = {
        "pyproject.toml": f"[project]\nname = '{name}'\nversion = '{version}'\n{PYPROJECT}",
        "backend.py": BACKEND.format(stem=f"{name}-{version}", wheel=str(wheel)),
        "PKG-INFO": "\n".join(
            ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}", *metadata]
        ),
        f"src/{name}/__init__.py": code,
    }
    write_files(root / "packages" / name, files)


@pytest.fixture
def workspace(tmp_path):
    root = "[tool.uv.workspace]\nmembers = ['packages/*']\nexclude = ['packages/draft']"
    add_member(tmp_path, "core", "NEW = 1")
    add_member(tmp_path, "app", "from core import NEW", "core>=1.1")
    add_member(tmp_path, "draft", "1/0")
    tools = {"packages/tools/pyproject.toml": "[project]\nname = 'tools'\nversion = '0'"}
    return write_files(tmp_path, tools | {"pyproject.toml": root})


def test_members_require_each_other_and_get_one_verdict(tftool, workspace):
    make_wheel(workspace / "index", name="core", version="9")
    run = tftool.gate(*STAGES, "--find-links", "index", "-o", "out")
    assert run.failed == {}
    assert sorted(path.name for path in workspace.glob("out/*.whl")) == [
        "app-1.1-py3-none-any.whl",
        "core-1.1-py3-none-any.whl",
    ]

    add_member(workspace, "app", "\nimport core.absent", "core>=1.1")
    run = tftool.gate("packages/app", "packages/core", *STAGES)
    [failure] = run.failed.values()
    assert (failure["file"], failure["line"]) == ("packages/app/src/app/__init__.py", 2)
    assert "not published yet" in run.result("install.sibling", "core")["message"]


def test_a_member_alone_is_told_that_its_sibling_is_not_published(tftool, workspace):
    failure = tftool.gate("packages/app", *STAGES).failed["install.wheel", "app"]
    assert "core>=1.1, a member of its workspace that is not published" in failure["message"]
    assert "`tftool gate .`" in failure["hint"]


@pytest.mark.parametrize(
    ("changelog", "failed"),
    [
        ("## 1.1\n\n- Removed `core.load` and `app.load`.\n\n## 1.0\n", []),
        ("## 1.1\n\n- core: Removed `load`.\n\n## 1.0\n", ["diff.removed"]),
        ("## core 1.1\n\n- Removed `load`.\n\n## core 1.0\n", ["diff.removed", "notes.section"]),
    ],
)
def test_a_shared_changelog(tftool, workspace, changelog, failed):
    for name in ("core", "app"):
        make_wheel(workspace / "old", {f"{name}/__init__.py": "def load(): ..."}, name=name)
    write_files(workspace, {"CHANGELOG.md": changelog})
    run = tftool.gate("--previous", "old", "--only", "diff,notes")
    assert [(id, r["artifact"][:3]) for (id, _), r in run.failed.items()] == [
        (id, "app") for id in failed
    ]


def test_a_tag_may_be_one_members_and_a_member_alone_gets_the_baseline(tftool, workspace):
    add_member(workspace, "app")
    add_member(workspace, "core", "__version__ = '0'", version="0.3")
    write_files(workspace, {".gitignore": "__pycache__"})
    git = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm A"
    subprocess.run(f"{git} && git tag v0.3", shell=True, cwd=workspace, check=True)
    run = tftool.gate("--only", "audit,smoke", "--write-baseline")
    assert list(run.having("waived")) == [("smoke.version", "core")]
    assert tftool.gate("packages/core", "--only", "smoke").code == 0


def test_each_member_keeps_its_own_waivers_and_gets_the_roots(tftool, workspace):
    waiver = "[[waive]]\nid = 'smoke.version'\nsubject = '{}'\nreason = 'Known'"
    for name in ("core", "app"):
        add_member(workspace, name, "__version__ = '0'")
    settings = {
        "tftool.toml": waiver.format("app"),
        "packages/core/tftool.toml": waiver.format("*"),
    }
    write_files(workspace, settings)
    run = tftool.gate("--only", "smoke", "--strict")
    assert (run.code, len(run.having("waived"))) == (0, 2)


def test_all_the_files_of_a_folder_are_one_release(tftool, wheel):
    other = make_wheel(wheel.parent, tag="py3-none-win_amd64")
    assert tftool.gate(wheel, other, "--only", "smoke").failed == {}


FAILING = "import app, core\ndef test_ok(): ...\ndef test_it(): assert core.NEW == 2"


def test_the_roots_tests_run_with_every_member(tftool, offline, workspace):
    write_files(
        workspace, {"tests/test_a.py": FAILING, "packages/app/test_b.py": "def test_b(): ..."}
    )
    run = tftool.gate(*STAGES, *offline, "--no-quick")
    assert list(run.failed) == [("tests.own", "tests/test_a.py::test_it")]
    assert run.result("tests.own", "test_b.py::test_b")["status"] == "pass"
    assert ("tests.suite", "packages/app/") not in run.having("skip")


def test_a_members_settings_add_to_the_roots(tftool, offline, workspace):
    files = {
        "tftool.toml": "quick = true\n[smoke]\nenv = {A = '1', B = '1'}\n[tests]",
        "packages/app/tftool.toml": "[smoke]\nenv = {B = '2'}",
        "packages/app/test_a.py": "import app, os\ndef test_it(): "
        "assert os.environ['A'] + os.environ['B'] == '12'",
    }
    write_files(workspace, files)
    assert tftool.gate(*STAGES, *offline).result("tests.own")["status"] == "pass"


def test_a_member_gets_the_roots_settings_for_pytest(tftool, offline, workspace):
    files = {
        "pytest.ini": "[pytest]\nfilterwarnings = error",
        "conftest.py": "import pytest\n@pytest.fixture\ndef shared(): ...",
        "packages/app/test_a.py": "import app, warnings\ndef test_ok(shared): ...\n"
        "def test_it(): warnings.warn('a')",
    }
    write_files(workspace, files)
    failed = tftool.gate(*STAGES, *offline, "--no-quick").failed
    assert list(failed) == [("tests.own", "packages/app/test_a.py::test_it")]
