"""The user's index settings, against an index on loopback."""

import socket

import pytest
import trustme

from support.index import serve_index
from support.wheels import make_wheel, write_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_index_settings", "own_cache")]

LOGIN = "user:hunter2"


@pytest.fixture
def files(tmp_path):
    make_wheel(tmp_path / "files", metadata=["Requires-Dist: dep"])
    return make_wheel(tmp_path / "files", name="dep").parent


def with_login(url, login=LOGIN):
    return url.replace("://", f"://{login}@")


@pytest.mark.parametrize("source", ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "pip.conf", "uv.toml"])
def test_the_index_comes_from_either_tools_settings(tftool, files, tmp_path, source):
    with serve_index(files, login=LOGIN) as (url, _):
        settings = {
            "pip.conf": f"\ufeff[global]\r\nindex_url = {with_login(url)}\r\n",
            "uv.toml": f"[[index]]\nname = 'my-index'\nurl = '{url}'\ndefault = true",
        }
        write_files(tmp_path, settings)
        env = {
            "pip.conf": {"PIP_CONFIG_FILE": "pip.conf"},
            "uv.toml": {
                "UV_NO_CONFIG": None,
                "UV_INDEX_MY_INDEX_USERNAME": "user",
                "UV_INDEX_MY_INDEX_PASSWORD": "hunter2",
            },
        }.get(source, {source: with_login(url)})
        run = tftool("smoke", "demo", "--format", "json", env=env)
    assert run.result("install.dependencies")["detail"] == "dep==1.0"


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_pips_certificate_is_trusted(tftool, files, tmp_path, installer):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "s.pem"
    )
    with serve_index(files, certificate=tmp_path / "s.pem") as (url, _):
        command = ["smoke", "demo", "--index-url", url, "--installer", installer]
        assert tftool(*command).code == 3
        assert tftool(*command, env={"PIP_CERT": "ca.pem"}).code == 0


@pytest.mark.parametrize(
    "target",
    [
        ["demo"],
        ["files/demo-1.0-py3-none-any.whl"],
        ["files/demo-1.0-py3-none-any.whl", "--installer", "pip"],
    ],
)
@pytest.mark.parametrize("trouble", ["closed", "wrong login", "server error"])
def test_an_unusable_index_is_the_machines_fault(tftool, files, target, trouble):
    status = 503 if trouble == "server error" else None
    with serve_index(files, login="user:other", status=status) as (url, _), socket.socket() as idle:
        idle.bind(("127.0.0.1", 0))
        if trouble == "closed":
            url = f"http://127.0.0.1:{idle.getsockname()[1]}/simple"
        run = tftool("smoke", *target, "--index-url", with_login(url))
    assert run.code == 3
    assert "index cannot be reached" in run.stderr
    assert "hunter2" not in run.stdout + run.stderr


def test_a_refusal_is_not_hidden_by_a_second_index(tftool, files, tmp_path):
    with serve_index(files, status=401) as (url, _), serve_index(tmp_path) as (other, _):
        env = {"PIP_INDEX_URL": url, "PIP_EXTRA_INDEX_URL": other}
        assert tftool("smoke", "files/demo-1.0-py3-none-any.whl", env=env).code == 3


def test_credentials_reach_no_report(tftool, files, tmp_path):
    (files / "dep-1.0-py3-none-any.whl").unlink()
    with serve_index(files, login=LOGIN) as (url, _):
        run = tftool("smoke", "demo", "--index-url", with_login(url), "--report-dir", "out")
    assert run.code == 1
    assert "://****@127.0.0.1" in run.stdout
    reports = "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert "hunter2" not in run.stdout + run.stderr + reports


@pytest.mark.parametrize(("hashes", "downloads"), [(True, 1), (False, 2)])
def test_a_download_is_reused_only_when_the_index_vouches_for_it(
    tftool, tmp_path, hashes, downloads
):
    wheel = make_wheel(tmp_path / "files")
    with serve_index(wheel.parent, hashes=hashes) as (url, requested):
        assert [tftool("smoke", "demo", "--index-url", url).code for _ in range(2)] == [0, 0]
    assert requested.count(f"/files/{wheel.name}") == downloads


def test_a_damaged_download_is_refused(tftool, files):
    with serve_index(files, hashes="0" * 64) as (url, _):
        run = tftool("smoke", "demo", "--index-url", url)
    assert run.code == 3
    assert "SHA-256" in run.stderr
