"""Where uv's settings come from, and what they rule out."""

import pytest

from support.index import serve_index
from support.wheels import make_wheel, write_files
from tftool.config import IndexConfig
from tftool.errors import UsageError
from tftool.wheels.envs import pythons
from tftool.wheels.envs.complaints import installer_complaint, raise_if_machine_failed
from tftool.wheels.envs.index.settings import Index, find_index

pytestmark = pytest.mark.usefixtures("no_index_settings")


@pytest.mark.parametrize(
    ("cwd", "home", "expected"),
    [
        ("repo/member", ".", "root"),
        ("repo/member/docs", ".", "root"),
        (".", "repo/member", "root"),
        ("repo/outsider", ".", "own"),
    ],
)
def test_a_member_uses_the_index_of_its_workspace(tmp_path, monkeypatch, cwd, home, expected):
    own = "[project]\nname = 'demo'\n[[tool.uv.index]]\nurl = 'https://own.invalid'"
    root = "[tool.uv]\nworkspace.members = ['member']\nindex = [{ url = 'https://root.invalid' }]"
    files = {"member/pyproject.toml": own, "outsider/pyproject.toml": own, "member/docs/a": ""}
    write_files(tmp_path / "repo", files | {"pyproject.toml": root})
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / cwd)
    index = find_index(IndexConfig(), tmp_path / cwd / home)
    assert [each.url for each in index.sources] == [f"https://{expected}.invalid"]


@pytest.mark.slow
@pytest.mark.usefixtures("own_cache")
@pytest.mark.parametrize(
    "command",
    [
        ["smoke", "dep"],
        ["smoke", "dist"],
        ["smoke", "dist", "--installer", "pip"],
        ["gate", "dist", "--only", "diff", "--previous", "auto"],
        ["smoke", "dep @ URL/../files/dep-1.0-py3-none-any.whl"],
        ["test", "dist", "--downstream", "git+URL/plugin.git"],
    ],
    ids=" ".join,
)
def test_offline_means_no_request(tftool, tmp_path, command):
    make_wheel(tmp_path / "dist", metadata=["Requires-Dist: dep"])
    with serve_index(make_wheel(tmp_path / "files", name="dep").parent) as (url, requested):
        words = [word.replace("URL", url) for word in command]
        run = tftool(*words, "--index-url", url, env={"UV_OFFLINE": "1"})
    assert (run.code, requested) == (3, [])


@pytest.mark.slow
@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_offline_in_a_file_still_uses_local_files(tftool, tmp_path, installer):
    make_wheel(tmp_path / "files", metadata=["Requires-Dist: dep"])
    make_wheel(tmp_path / "files", name="dep")
    write_files(tmp_path, {"uv.toml": "offline = true"})
    with serve_index(tmp_path / "files") as (url, requested):
        flags = ["--index-url", url, "--find-links", "files", "--installer", installer]
        run = tftool("smoke", "demo", *flags, env={"UV_NO_CONFIG": None})
    assert (run.code, requested) == (0, [])


def test_a_warning_does_not_hide_the_pythons_of_uv(tmp_path, monkeypatch):
    folder = tmp_path / "cpython-3.9.18-linux-x86_64-gnu/bin"
    folder.mkdir(parents=True)
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(tmp_path))
    monkeypatch.setenv("UV_NATIVE_TLS", "1")
    assert pythons._folders_of_uv() == [folder]


def test_a_warning_is_not_why_an_install_failed():
    output = "warning: Failed to fetch: `a`\n  Caused by: Because of b\nerror: The wheel is invalid"
    raise_if_machine_failed(output, Index())
    assert installer_complaint(output) == "The wheel is invalid"


@pytest.mark.parametrize("name", ["uv.toml", "pyproject.toml", "pip.conf"])
def test_an_oversize_file_of_settings_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.delenv("UV_NO_CONFIG")
    monkeypatch.setenv("PIP_CONFIG_FILE", "pip.conf")
    monkeypatch.chdir(tmp_path)
    with (tmp_path / name).open("w") as file:
        file.truncate(2**32)
    with pytest.raises(UsageError, match=f"{name} is larger than the limit"):
        find_index(IndexConfig())
