"""Credentials in a wheel or an sdist."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.sdists import make_sdist
from support.secrets import TOKENS, commit_all, noise, pem
from support.wheels import make_wheel, write_files
from tftool.config import Config
from tftool.wheels.archive.wheel import open_wheel
from tftool.wheels.audit.run import audit_wheels
from tftool.wheels.audit.secrets import find_secret

SECRET, KEY = noise(20, 7), pem()
PYPIRC = f"[pypi]\npassword = {SECRET}"


@pytest.mark.parametrize("token", TOKENS.values(), ids=TOKENS)
@pytest.mark.parametrize(
    "frame", ["{}", "x = '{}'\r\n", '"a\\n{}\\n"', "https://me:{}@host", "\x1b[32m{}"]
)
def test_each_kind_of_token_is_found(token, frame):
    secret = find_secret("notes.txt", [frame.format(token).encode()])
    assert secret.kind.name == "TOKEN"
    assert token[-12:] not in repr(secret)


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + "x" * 36,
        "pypi-AgEIcHlwaS5vcmc" + "X" * 150,
        "pypi-AgEIcHlwaS5vcmc...",
        "ghp_" + noise(35),
        "ghp_" + noise(37),
        "task_live_" + noise(30),
        "shf_" + noise(34, alphabet="abcdefgh"),
        "AKIAIOSFODNN7" + "EXAMPLE " + noise(40),
        f"https://host/?Id={TOKENS['aws'][:20]}&Signature={noise(64)}",
    ],
    ids=lambda text: text[:12],
)
def test_what_only_resembles_a_token(text):
    assert find_secret("notes.txt", [text.encode()]) is None
    real = find_secret("notes.txt", [f"{text}\n{TOKENS['github']}".encode()])
    assert real.message == "It holds a GitHub token, on line 2."


@given(st.sampled_from([*TOKENS.values(), KEY]), st.integers(1, 300), st.integers(0, 3))
def test_no_border_between_blocks_hides_a_secret(secret, cut, blocks_before):
    padding = b"# padding\n" * 4000
    blocks = [padding] * blocks_before + [padding + secret[:cut].encode(), secret[cut:].encode()]
    found = find_secret("a.py", blocks)
    assert secret == KEY or found.message.endswith(f"line {4000 * (blocks_before + 1) + 1}.")
    assert found.words == find_secret("a.py", [secret.encode()]).words


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(encoding):
    assert find_secret("a.txt", [f"é {TOKENS['npm']}\r\n".encode(encoding)]).kind.name == "TOKEN"
    assert find_secret(".ENV", [f"TOKEN={SECRET}\r\n".encode(encoding)]).kind.name == "ENV_SECRET"


@pytest.mark.parametrize("path", ["demo/tests/a.py", "demo/docs/a.md", "demo/.git/a", "PKG-INFO"])
def test_no_place_excuses_a_token(audit, tmp_path, path):
    text = "Metadata-Version: 2.4\nName: demo\nVersion: 1.0\n\n" + "# padding\n" * 250_000
    files = {"demo/__init__.py": "", path: f"{text}# {TOKENS['pypi']}"}
    assert f"fail stray-files {path}" in audit(files)
    make_wheel(tmp_path / "dist")
    make_sdist(tmp_path / "dist", files)
    assert f"fail stray-files {path}" in audit.findings(tmp_path / "dist")
    assert "AgEI" not in repr(audit.results)


@pytest.mark.parametrize(
    ("path", "content", "without_git", "tracked"),
    [
        (".env", f"TOKEN={SECRET}", "fail", "warn"),
        (".env.production", f"DB=postgres://me:{SECRET}@host", "fail", "warn"),
        ("live.env", f"export API_KEY='{SECRET}'", "fail", "warn"),
        (".env", f"STRIPE={SECRET}", "warn", "warn"),
        (".env~", f"DB_PWD={SECRET}", "fail", "warn"),
        (".envs/.production/.postgres", f"POSTGRES_PASSWORD={SECRET}", "fail", "warn"),
        ("tests/.pypirc.orig", PYPIRC, "fail", "warn"),
        ("secrets.toml", f"api-key = '{SECRET}'", "warn", None),
        ("pip.conf", f"index-url = https://me:{SECRET}@host", "warn", None),
        ("old.py", "".join(f"# {line}" for line in KEY.splitlines(True)), "warn", "warn"),
        ("key.js", " +\n".join(map(json.dumps, KEY.splitlines(True))), "warn", "warn"),
        ("a.ipynb", json.dumps(json.dumps({"private_key": KEY})), "warn", "warn"),
        ("one-line.txt", KEY.replace("\n", ""), "warn", "warn"),
        ("tests/.env", f"TOKEN={SECRET}", "fail", "warn"),
        (".pypirc", PYPIRC, "fail", "fail"),
        ("docs/.pypirc", PYPIRC, "fail", "fail"),
        ("tests/.pypirc", PYPIRC, "fail", "warn"),
        (".pypirc", "[pypi]\nusername = me", "warn", "warn"),
        (".netrc", f"machine a login b password {SECRET}", "fail", "fail"),
        (".aws/credentials", f"aws_secret_access_key = {SECRET}", "fail", "fail"),
        (".npmrc", f"//a/:_authToken={SECRET}", "fail", "fail"),
        ("id_ed25519", pem("OPENSSH PRIVATE KEY"), "fail", "fail"),
        ("tests/id_rsa", pem("OPENSSH PRIVATE KEY"), "warn", "warn"),
        ("tests/data/server.key", KEY, "warn", "warn"),
        ("server.pem", pem("CERTIFICATE", 1) + KEY, "warn", "warn"),
        ("blob", pem("RSA PRIVATE KEY", 0, "Proc-Type: 4\nDEK-Info: AES\n\n"), "warn", "warn"),
        ("signing.asc", pem("PGP PRIVATE KEY BLOCK", 0, "\n"), "warn", "warn"),
        ("account.json", json.dumps({"private_key": KEY}), "warn", "warn"),
        ("keys.py", "KEY = (\n" + "\n".join(map(repr, KEY.splitlines(True))) + ")", "warn", "warn"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_logins_and_keys_fail_unless_git_tracks_them(
    audit, tmp_path, monkeypatch, path, content, without_git, tracked
):
    wheel = make_wheel(tmp_path / "dist", {"demo/__init__.py": "", f"demo/{path}": content})
    project = write_files(tmp_path / "project", {"pyproject.toml": "project.name = 'demo'"})
    monkeypatch.chdir(project)

    def statuses():
        audit.findings(wheel)
        found = [r for r in audit.results if r.subject == f"demo/{path}" and r.status != "pass"]
        return [r.status for r in found if "left by" not in r.message]

    assert statuses() == [without_git]
    commit_all(project)
    write_files(project, {f"src/demo/{path}": content.replace("\n", "\r\n")})
    assert statuses() == ["fail"]
    commit_all(project)
    assert statuses() == ([tracked] if tracked else [])
    assert SECRET not in repr(audit.results)


@pytest.mark.parametrize(
    ("path", "committed", "shipped"),
    [("tests/.env", "TOKEN=change-me", f"TOKEN={SECRET}"), ("tests/a.pem", KEY, pem(seed=1))],
    ids=["env", "key"],
)
def test_a_tracked_name_does_not_excuse_other_contents(
    audit, tmp_path, monkeypatch, path, committed, shipped
):
    files = {"pyproject.toml": "project.name = 'demo'", path: committed}
    monkeypatch.chdir(write_files(tmp_path / "project", files))
    commit_all(".")
    make_wheel(tmp_path / "dist")
    make_sdist(tmp_path / "dist", {path: shipped})
    assert audit.findings(tmp_path / "dist") == [f"fail stray-files {path}"]


def test_a_published_fixture_only_warns(tmp_path):
    files = {"demo/__init__.py": "", "demo/tests/.pypirc": PYPIRC, "demo/tests/a": TOKENS["npm"]}
    path = make_wheel(tmp_path, files)
    results = audit_wheels([open_wheel(path)], Config(), (), published=[path]).results
    assert [(r.subject, r.status) for r in results if r.id == "audit.stray-files"] == [
        ("demo/tests/.pypirc", "warn"),
        ("demo/tests/a", "fail"),
    ]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("build.env", "CC=gcc"),
        (".env.example", "TOKEN=yours-goes-here"),
        (".npmrc", "//a/:_authToken=${TOKEN}"),
        ("cacert.pem", pem("CERTIFICATE")),
        ("public.key", pem("PUBLIC KEY")),
        ("reader.py", "HEADER = '-----BEGIN PRIVATE KEY-----'"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_secret(path, content):
    assert find_secret(path, [content.encode()]) is None


def test_a_templates_name_does_not_excuse_a_token_or_a_key():
    assert find_secret(".env.example", [f"A={TOKENS['gitlab']}".encode()]).kind.name == "TOKEN"
    assert find_secret(".env.example", [f'A="{KEY}"'.encode()]).kind.name == "KEY"


def test_an_aws_secret_before_its_id_and_a_commit_beside_one():
    key_id, secret = TOKENS["aws"].split("', '")
    assert find_secret("a", [f"secret = {secret}\nid = {key_id}".encode()]).kind.name == "TOKEN"
    assert find_secret("a", [f"{key_id} {noise(40, 1, '0123456789abcdef')}".encode()]) is None


@pytest.mark.parametrize(("script", "status"), [("true", "fail"), ("git add .", "warn")])
def test_a_new_repository_of_another_user(audit, tmp_path, monkeypatch, script, status):
    files = {"pyproject.toml": "project.name = 'demo'", "demo/a.pem": KEY}
    monkeypatch.chdir(write_files(tmp_path / "project", files))
    subprocess.run(f"git init -q && {script}", shell=True, check=True)
    subprocess.run(["git", "config", "core.fsmonitor", "touch hook-ran"], check=True)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")  # git's own stand-in for chown
    assert audit({"demo/__init__.py": "", "demo/a.pem": KEY}) == [
        f"{status} stray-files demo/a.pem"
    ]
    assert not (tmp_path / "project/hook-ran").exists()
