import json

import pytest

from tftool.wheels.audit.stray import find_stray

SECRET = "s3cr3t" * 11
TOKEN = f"pypi-AgEIcHlwaS5vcmcCJ{SECRET * 2}"


def pem(kind, headers=""):
    return f"-----BEGIN {kind}-----\n{headers}{SECRET}\n{SECRET}\n-----END {kind}-----\n"


KEY = pem("PRIVATE KEY")


@pytest.mark.parametrize(
    ("path", "content", "status"),
    [
        (".env", f"TOKEN={SECRET}", "warn"),
        (".env.production", f"TOKEN={SECRET}", "warn"),
        ("live.env", f"export API_KEY='{SECRET}'", "warn"),
        ("build.env", "CC=gcc", None),
        (".env.example", "TOKEN=yours", None),
        (".pypirc", f"[pypi]\npassword = {SECRET}", "fail"),
        (".pypirc", "[pypi]\nusername = me", "warn"),
        (".netrc", f"machine a login b password {SECRET}", "fail"),
        (".aws/credentials", f"aws_secret_access_key = {SECRET}", "fail"),
        (".npmrc", f"//a/:_authToken={SECRET}", "fail"),
        (".npmrc", "//a/:_authToken=${TOKEN}", None),
        ("id_ed25519", pem("OPENSSH PRIVATE KEY"), "fail"),
        ("server.pem", pem("CERTIFICATE") + KEY, "warn"),
        ("blob", pem("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES\n\n"), "warn"),
        ("signing.asc", pem("PGP PRIVATE KEY BLOCK", "\n"), "warn"),
        ("account.json", json.dumps({"private_key": KEY}), "warn"),
        ("settings.py", f"TOKEN = '{TOKEN}'", "fail"),
        ("tests/settings.py", f"TOKEN = '{TOKEN}'", "warn"),
        ("cacert.pem", pem("CERTIFICATE"), None),
        ("public.key", pem("PUBLIC KEY"), None),
        ("reader.py", "HEADER = '-----BEGIN PRIVATE KEY-----'", None),
        ("tests/data/server.key", KEY, None),
        ("testdata/.env", f"TOKEN={SECRET}", None),
        ("tests/a.py.orig", "", None),
        *((name, "", "warn") for name in ["a.py.orig", "a.py.rej", "a.py~", ".a.py.swp", "#a.py#"]),
        *((name, "", "warn") for name in [".DS_Store", "._a.py", "a.bak"]),
        *(
            (name, "", None)
            for name in ["pyproject.toml.orig", "Cargo.toml.orig", ".gitignore", "env.py", "origin"]
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_pointed_out(audit, path, content, status):
    found = audit({"demo/__init__.py": "", f"demo/{path}": content})
    assert found == ([f"{status} stray-files demo/{path}"] if status else [])
    assert "s3cr3t" not in repr(audit.results)


def test_a_tools_folder_is_one_finding(audit):
    files = dict.fromkeys(["demo/__init__.py", "demo/.git/HEAD", "demo/.git/refs/tests/a"], "")
    assert audit(files) == ["warn stray-files demo/.git/"]


def test_it_asks_only_for_the_start_of_a_file():
    sizes = []
    assert find_stray(".env", lambda size: sizes.append(size) or b"").subject == ".env"
    assert max(sizes) < 100_000
