"""Who gets to see a secret of the job that runs the gate."""

import json
import tarfile

import pytest

from support.index import serve_index
from support.releases import repack_pytest
from support.sdists import BACKEND, make_sdist
from support.secrets import TOKENS, commit_all, noise
from support.wheels import make_wheel, write_files

pytestmark = pytest.mark.slow
only_our_index = pytest.mark.usefixtures("no_index_settings")

SECRET = noise(24, 5)
JOB = {"TWINE_PASSWORD": SECRET, "GITHUB_TOKEN": SECRET, "HARMLESS_NAME": SECRET, "CFLAGS": "-O1"}


@pytest.fixture
def spy(tmp_path):
    """Gives code that notes its environment under a name, and a function that reads the note."""

    def code(name):
        note = f"open({str(tmp_path / f'{name}.json')!r}, 'w').write(json.dumps(dict(os.environ)))"
        return f"import json, os; {note}\n"

    return code, lambda name: json.loads((tmp_path / f"{name}.json").read_text())


def spying_sdist(folder, name, code, **files):
    backend = code + BACKEND.format(stem=f"{name}-1.0")
    return make_sdist(folder, {"backend.py": backend, **files}, name=name)


def leaked(variables):
    return sorted(name for name, value in variables.items() if SECRET in value)


@pytest.mark.parametrize("installer", ["uv", "pip"])
@only_our_index
def test_a_dependencys_build_gets_neither_the_jobs_secrets_nor_the_indexes_login(
    tftool, tmp_path, spy, own_cache, installer
):
    code, seen = spy
    spying_sdist(tmp_path / "files", "dep", code("dep"))
    wheel = make_wheel(tmp_path / "dist", {"a.py": ""}, name="a", metadata=["Requires-Dist: dep"])
    with serve_index(tmp_path / "files", login=f"me:{SECRET}") as (url, _):
        url = url.replace("://", f"://me:{SECRET}@")
        assert (
            tftool("smoke", wheel, "--index-url", url, "--installer", installer, env=JOB).code == 0
        )
    assert (leaked(seen("dep")), seen("dep")["CFLAGS"]) == ([], "-O1")


def test_only_the_users_own_build_gets_the_users_variables(tftool, tmp_path, spy, own_cache):
    code, seen = spy
    links = spying_sdist(tmp_path / "links", "tool", code("tool")).parent
    spying_sdist(links, "other", code("other"))
    pyproject = (
        "[build-system]\nrequires = ['tool']\nbuild-backend = 'backend'\nbackend-path = ['.']"
    )
    own = spying_sdist(tmp_path / "own", "demo", code("own"), **{"pyproject.toml": pyproject})
    write_files(tmp_path, {"tftool.toml": "pass-env = ['HDF5_DIR']"})
    env = JOB | {"HDF5_DIR": "here", "ANY_NAME": TOKENS["pypi"]}
    for target in (own, "other"):
        assert tftool("build", target, "--no-index", "--find-links", links, env=env).code == 0
    assert leaked(seen("own")) == ["GITHUB_TOKEN", "HARMLESS_NAME"]
    assert "ANY_NAME" not in seen("own")
    for name in ("tool", "other"):
        assert (leaked(seen(name)), seen(name)["HDF5_DIR"]) == ([], "here")


@only_our_index
def test_a_dependent_gets_only_what_is_passed_on(tftool, tmp_path, wheel, spy):
    code, seen = spy
    files = {"demo/__init__.py": None, "demo/plugin.py": code("import")}
    files["tests/test_a.py"] = code("test") + "def test_a(): ..."
    dependent = spying_sdist(tmp_path / "plugin", "plugin", code("build"), **files)
    write_files(tmp_path, {"tftool.toml": "pass-env = ['MPLBACKEND']"})
    links = repack_pytest(tmp_path / "links")
    with serve_index(links, login=f"me:{SECRET}") as (url, _):
        flags = ["--index-url", url.replace("://", f"://me:{SECRET}@"), "--network"]
        flags += ["--env", f"SERVICE={SECRET}", "--env", "MPLBACKEND=agg"]
        assert tftool("test", wheel, "--downstream", dependent, *flags, env=JOB).code == 0
    assert [leaked(seen(name)) for name in ("build", "import", "test")] == [[], [], []]
    assert seen("test")["MPLBACKEND"] == "agg"


def test_no_output_holds_a_secret(tftool, tmp_path):
    wheel = make_wheel(tmp_path / "dist", {"demo/__init__.py": "def login(t): raise OSError(t)"})
    tests = """
        import demo, os, pytest
        def test_passes(): ...
        @pytest.mark.parametrize("login", [os.environ["SERVICE"]])
        def test_login(login): demo.login(login)
    """
    write_files(tmp_path, {"tests/test_a.py": tests, "tftool.toml": "smoke.env.MODE = 'fast'"})
    flags = ["--only", "tests", "--env", f"SERVICE={SECRET}", "--report-dir", "r", "-v"]
    flags += ["--find-links", repack_pytest(tmp_path / "links")]
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "summary.md"}
    failing = tftool.gate(wheel, *flags, env=github)
    [failure] = failing.failed.values()
    assert failure["subject"] == "tests/test_a.py::test_login[****]"
    assert ' --env SERVICE="$SERVICE" ' in failure["command"]
    assert "MODE" not in failure["command"]
    reports = [path.read_text() for path in (*(tmp_path / "r").iterdir(), tmp_path / "summary.md")]
    assert tftool.gate(wheel, *flags, "--write-baseline").code == 0
    baseline = (tmp_path / "tftool-baseline.json").read_text()
    assert SECRET[:8] not in "".join([failing.stdout, failing.stderr, *reports, baseline])
    assert tftool.gate(wheel, *flags).code == 0


def test_a_secret_that_the_own_build_prints_is_masked(tftool, tmp_path):
    own = spying_sdist(
        tmp_path / "own", "demo", "import os; assert 0, os.environ['GITHUB_TOKEN']\n"
    )
    run = tftool("build", own, "--no-index", env=JOB)
    assert (run.code, "AssertionError: ****" in run.stdout, SECRET in run.stdout) == (
        1,
        True,
        False,
    )


@only_our_index
def test_a_token_in_the_indexes_path_is_in_no_error(tftool, tmp_path):
    with serve_index(tmp_path, status=503) as (url, _):
        run = tftool("smoke", "demo", "--index-url", url.replace("/simple", "/madeuptoken/simple"))
    assert (run.code, "/****/simple/demo/" in run.stderr) == (3, True)
    assert "madeuptoken" not in run.stderr


def test_a_value_without_its_name_is_not_echoed(tftool, wheel):
    run = tftool("smoke", wheel, "--env", SECRET)
    assert (run.code, SECRET in run.stderr) == (2, False)


def test_an_ignored_env_file_is_never_delivered(tftool, tmp_path):
    pyproject = "[build-system]\nrequires = ['setuptools']\n[project]\nname = 'demo'\nversion = '1'"
    files = {"pyproject.toml": pyproject, "demo.py": "", "MANIFEST.in": "include .env"}
    project = write_files(tmp_path / "project", files | {".gitignore": ".env\n*.egg-info"})
    commit_all(project)
    write_files(project, {".env": f"SERVICE={SECRET}"})
    flags = ["project", "--only", "smoke", "--format", "json"]
    assert list(tftool("gate", *flags, "-o", "out").failed) == [("audit.stray-files", ".env")]
    tftool("gate", *flags, "--only", "audit", "--write-baseline")
    assert tftool("gate", *flags, "-o", "out").code == 1
    assert not (tmp_path / "out").exists()
    (project / ".env").unlink()
    assert tftool("gate", *flags, "-o", "out").code == 0
    with tarfile.open(tmp_path / "out/demo-1.tar.gz") as sdist:
        assert "demo-1/.env" not in sdist.getnames()
