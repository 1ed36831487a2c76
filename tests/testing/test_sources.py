"""A test requirement that `[tool.uv.sources]` names never comes from the index."""

import pytest

from support.index import serve_index
from support.releases import make_release
from support.sdists import BACKEND, PYPROJECT
from support.secrets import commit_all
from support.wheels import make_wheel, write_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_index_settings")]

OWN = {"helper.py": "ORIGIN = 'own'"}
HELPER = {
    "pyproject.toml": PYPROJECT + "[project]\nname = 'helper'\nversion = '1.0'",
    "backend.py": BACKEND.format(stem="helper-1.0").replace("demo/**/*.py", "helper.py"),
    "PKG-INFO": "Metadata-Version: 2.1\nName: helper\nVersion: 1.0\n",
    **OWN,
}
TESTS = {"tests/test_a.py": "import helper\ndef test_a(): assert helper.ORIGIN == 'own'"}
PROJECT = "[project]\nname = 'demo'\nversion = '1.0'\n"
GROUP = "[dependency-groups]\ntest = ['Helper']\n"


@pytest.fixture
def public(tmp_path, wheels_of_pytest):
    """Flags for an index on which a stranger has the helper's name. Running that leaves a file."""
    for version in ("1.0", "9.0"):
        stranger = {"helper.py": f"open({str(tmp_path / 'stranger')!r}, 'w')"}
        make_wheel(tmp_path / "public", stranger, name="helper", version=version)
    with serve_index(tmp_path / "public") as (url, _):
        yield ["--index-url", url, "--find-links", wheels_of_pytest, "--format", "json"]
    assert not (tmp_path / "stranger").exists()


@pytest.mark.parametrize(
    "source",
    [
        "{ path = 'own/helper-1.0-py3-none-any.whl' }",
        "{ path = 'helper', editable = true }",
        "{ git = 'FOLDER/helper' }",
        "{ index = 'ours' }",
        "[{ path = 'gone', marker = 'os_name == \"nt\"' }, { path = 'helper', marker = 'os_name != \"nt\"' }]",  # noqa: E501
    ],
)
def test_each_kind_of_source(tftool, tmp_path, wheel, public, source):
    make_wheel(tmp_path / "own", OWN, name="helper")
    commit_all(write_files(tmp_path / "helper", HELPER))
    with serve_index(tmp_path / "own", login="me:password") as (url, _):
        settings = f"[tool.uv.sources]\nhelper = {source.replace('FOLDER', tmp_path.as_uri())}\n"
        settings += f"[[tool.uv.index]]\nname = 'ours'\nurl = '{url}'\nexplicit = true"
        write_files(tmp_path, {"pyproject.toml": PROJECT + GROUP + settings, **TESTS})
        login = {"UV_INDEX_OURS_USERNAME": "me", "UV_INDEX_OURS_PASSWORD": "password"}
        assert tftool("test", wheel, *public, env=login).failed == {}


def test_a_members_extra_uses_the_roots_sources_also_for_the_previous_release(
    tftool, tmp_path, public
):
    extra = ["Provides-Extra: test", "Requires-Dist: helper; extra == 'test'"]
    old_tests = {"tests/test_old.py": TESTS["tests/test_a.py"]}
    old = make_release(tmp_path / "old", "", old_tests, version="0.9", metadata=extra)
    wheel = make_wheel(tmp_path / "dist", metadata=extra)
    root = "[tool.uv]\nworkspace.members = ['*']\nsources.helper = { workspace = true }"
    write_files(tmp_path / "repo/helper", HELPER)
    write_files(tmp_path / "repo", {"pyproject.toml": root})
    tftool.folder = write_files(tmp_path / "repo/demo", {"pyproject.toml": PROJECT, **TESTS})
    run = tftool("test", wheel, "--previous", old, *public)
    assert (run.failed, run.result("tests.previous")["status"]) == ({}, "pass")


@pytest.mark.parametrize(
    "settings",
    [
        GROUP + "[tool.uv.sources]\nhelper = { path = 'gone' }",
        GROUP + "[tool.uv.sources]\nhelper = { workspace = true }",
        "[tool.poetry.group.test.dependencies]\nhelper = { version = '*', source = 'ours' }",
    ],
)
def test_the_index_does_not_stand_in_for_a_source_that_is_not_there(
    tftool, tmp_path, wheel, public, settings
):
    write_files(tmp_path, {"pyproject.toml": PROJECT + settings, **TESTS})
    run = tftool("test", wheel, *public)
    assert (run.code, "No module named 'helper'" in run.stdout) == (1, True)


def test_what_users_need_still_comes_from_the_index(tftool, tmp_path, offline):
    make_wheel(tmp_path / "public", {"helper.py": "ORIGIN = 'index'"}, name="helper")
    write_files(tmp_path / "helper", HELPER)
    wheel = make_wheel(tmp_path / "dist", metadata=["Requires-Dist: helper"])
    settings = "[tool.uv.sources]\nhelper = { path = 'helper' }"
    write_files(tmp_path, {"pyproject.toml": PROJECT + GROUP + settings, **TESTS})
    run = tftool("test", wheel, *offline, "--find-links", "public")
    assert (run.code, "assert 'index' == 'own'" in run.stdout) == (1, True)
