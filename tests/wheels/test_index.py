"""The user's index settings, against an index on loopback."""

import socket

import pytest
import trustme
from uv import find_uv_bin

from support.index import JSON, closed_port, serve_index
from support.wheels import make_wheel, write_files

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_index_settings", "own_cache")]

LOGIN = "user:hunter2"
WHEEL = "files/demo-1.0-py3-none-any.whl"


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


@pytest.mark.parametrize(
    "options",
    [
        {"trouble": "sign-in"},
        {"trouble": "cut"},
        {"trouble": "file gone"},
        {"trouble": "bad file", "hashes": False},
        {"hashes": "0" * 64},
        {"page": ("text/plain", b"")},
        {"page": (JSON, b'{"files": [')},
    ],
    ids=str,
)
def test_trouble_with_a_dependency_is_not_the_wheels_fault_under_pip(tftool, files, options):
    with serve_index(files, **options) as (url, _):
        run = tftool("smoke", WHEEL, "--no-audit", "--index-url", url, "--installer", "pip")
    assert (run.code, "index cannot be reached" in run.stderr) == (3, True)


@pytest.mark.parametrize(
    ("proxy", "code"), [("http://[bad", 2), ("socks5://{dead}", 3), ("{dead}", 3)]
)
def test_a_bad_proxy_is_not_the_wheels_fault_under_pip(tftool, files, proxy, code):
    with serve_index(files) as (url, _), closed_port() as dead:
        env = {"HTTP_PROXY": proxy.format(dead=dead), "NO_PROXY": "", "PIP_RETRIES": "0"}
        run = tftool("smoke", WHEEL, "--index-url", url, "--installer", "pip", env=env)
    assert run.code == code


def test_pip_is_given_the_login_that_uv_has_stored(tftool, files, tmp_path):
    env = {"UV_CREDENTIALS_DIR": str(tmp_path / "logins")}
    with serve_index(files, login=LOGIN) as (url, _):
        login = ["auth", "login", url, "--username=user", "--password=hunter2"]
        assert tftool(*login, program=[find_uv_bin()], env=env).code == 0
        assert tftool("smoke", WHEEL, "--index-url", url, "--installer", "pip", env=env).code == 0


def test_a_build_backend_behind_a_sign_in_page_is_not_a_failed_build(tftool, files, tmp_path):
    table = "[build-system]\nrequires = ['dep']\nbuild-backend = 'dep'\n"
    write_files(tmp_path, {"project/pyproject.toml": table})
    with serve_index(files, trouble="sign-in") as (url, _):
        assert tftool("smoke", "project", "--index-url", url).code == 3


@pytest.mark.parametrize(("status", "code"), [(404, 2), (503, 3)])
def test_constraints_on_a_server(tftool, files, status, code):
    with serve_index(files, status=status) as (url, _):
        assert tftool.smoke(WHEEL, "--no-audit", "--constraint", f"{url}/limits.txt").code == code
