"""Secrets and leftovers: files that get into a wheel or an sdist by accident.

A finding names the file and its kind, and never quotes anything from it.
"""

import re
from collections.abc import Callable

from tftool.checks import Finding, fail_if
from tftool.results import Status

_START_SIZE = 32 * 1024
_REPLACE_IT = "Leave it out of the build. If it was ever published, revoke the secret."
_DELETE_IT = "Delete it or exclude it from the build, and build again from a clean tree."

_TEST_DATA = re.compile(r"(?i)(^|/)_*(tests?|testing|test[_-]?\w*data|fixtures|examples?|docs?)/")
_TOOL_FOLDER = re.compile(
    r"/(\.(git|hg|svn|idea|tox|nox|venv|(mypy|pytest|ruff)_cache|ipynb_checkpoints)|__MACOSX)/"
)
_LEFT_BY = {
    **dict.fromkeys([".orig", ".rej"], "a merge or a patch"),
    **dict.fromkeys(["~", ".bak", ".swp", ".swo"], "an editor"),
    **dict.fromkeys(["/.DS_Store", "/Thumbs.db", "/desktop.ini"], "a file manager"),
    **dict.fromkeys(["/.coverage", "/nohup.out"], "a run on the build machine"),
    **dict.fromkeys(["/.bash_history", "/.zsh_history", "/.python_history"], "a shell"),
}
_LEFTOVER_ENDINGS = tuple(_LEFT_BY)
# Cargo writes this into every crate that it packs, and checks it in a vendored one.
# uv's build backend does the like.
_DELIBERATE = ("/Cargo.toml.orig", "/pyproject.toml.orig")

_ENV_TEMPLATE = re.compile(r"(?i)example|sample|template|tmpl|tpl|dist$|default|schema|j2$|jinja")
_SECRET_SETTING = re.compile(
    rb"(?im)^[\w ]{0,60}(secret|token|password|key)\w{0,60} ?= ?[\"']?[^\s\"'$<{]"
)
# Where each tool keeps its login, and what shows that the file holds one.
_LOGIN_FILES = {
    "/.pypirc": rb"(?im)^\s*password[ \t]*[=:][ \t]*[^\s$<{%]",
    "/.netrc": rb"\bpassword\s+[^\s$<{]",
    "/_netrc": rb"\bpassword\s+[^\s$<{]",
    "/.git-credentials": rb"://[^\s/]+@",
    "/.npmrc": rb"(?m)^[^#;\n]*_(authToken|auth|password) *= *[\"']?[^\s\"'$<{]",
    "/.pgpass": rb"(?m)^[^#\n]([^:\n]*:){4}\S",
    "/.aws/credentials": rb"(?i)aws_secret_access_key *= *[^\s$<{]",
    "/.docker/config.json": rb'"auth": *"[^"]',
}
_LOGIN_ENDINGS = tuple(_LOGIN_FILES)
_SSH_KEY_NAME = re.compile(r"/id_(rsa|dsa|ecdsa|ed25519)$")
# The key itself must follow, since code that reads keys names the header too. In JSON and in
# source code, a line may end in the two characters `\n`.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----(\s|\\[rn])++"
    rb"([\w-]+: [^\n\\]*+(\s|\\[rn])++){0,4}"
    rb"[A-Za-z0-9+/]{60}[A-Za-z0-9+/=]*+(\s|\\[rn])++([A-Za-z0-9+/=]{4}|-----END)"
)
_PYPI_TOKEN = re.compile(rb"pypi-AgEIcHlwaS5vcmc[\w-]{100}")


class LeakedToken(Finding):
    """A token for PyPI. Unlike other secrets, it is reported even among tests and examples."""


def find_stray(path: str, read_start: Callable[[int], bytes]) -> Finding | None:
    """Return a finding if a file is a secret or a leftover, and None if it is neither.

    `path` has forward slashes. `read_start(size)` gives the file's first bytes, `size` at most.
    The files in a folder such as `.git` all give the same finding, so drop the repeats.
    """
    rooted = f"/{path}"
    # The plain searches here and below spare nearly every file the slower patterns.
    finding = _tool_folder(rooted) if "/." in rooted or "__MACOSX" in rooted else None
    if not finding:
        start = read_start(_START_SIZE)
        if b"pypi-AgE" in start and _PYPI_TOKEN.search(start):
            status = fail_if(not _TEST_DATA.search(path))
            return LeakedToken(path, "It holds an API token for PyPI.", status, hint=_REPLACE_IT)
        finding = _secret(rooted, start) or _leftover(rooted)
    return None if finding and _TEST_DATA.search(finding.subject) else finding


def _tool_folder(rooted: str) -> Finding | None:
    if not (match := _TOOL_FOLDER.search(rooted)):
        return None
    message = f"The folder {match[1]} belongs to a tool on the build machine."
    return Finding(rooted[1 : match.end()], message, Status.WARN, hint=_DELETE_IT)


def _secret(rooted: str, start: bytes) -> Finding | None:
    path = rooted[1:]
    if b"PRIVATE KEY" in start and _PRIVATE_KEY.search(start):
        # A package may ship a key for a local server on purpose, but not someone's login.
        status = fail_if(bool(_SSH_KEY_NAME.search(rooted)))
        return Finding(path, "It holds a private key.", status, hint=_REPLACE_IT)
    if rooted.endswith(_LOGIN_ENDINGS):
        [login] = [pattern for end, pattern in _LOGIN_FILES.items() if rooted.endswith(end)]
        if re.search(login, start):
            return Finding(path, "It holds a password or a token.", hint=_REPLACE_IT)
        if rooted.endswith((".pypirc", "netrc")):
            return Finding(path, "It is meant to hold logins.", Status.WARN, hint=_REPLACE_IT)
    if ".env" in path and _is_env_file(path.rpartition("/")[2], start):
        message = "It is an environment file, and those often hold secrets."
        return Finding(path, message, Status.WARN, hint=_REPLACE_IT)
    return None


def _is_env_file(name: str, start: bytes) -> bool:
    if _ENV_TEMPLATE.search(name):
        return False
    if name in (".env", ".envrc") or name.startswith((".env.", ".env-", ".env_")):
        return True
    return name.endswith(".env") and bool(_SECRET_SETTING.search(start))


def _leftover(rooted: str) -> Finding | None:
    name = rooted.rpartition("/")[2]
    if name.startswith(".#") or (name.startswith("#") and name.endswith("#")):
        origin = "an editor"
    elif name.startswith("._"):
        origin = "macOS"
    elif rooted.endswith(_LEFTOVER_ENDINGS) and not rooted.endswith(_DELIBERATE):
        origin = next(origin for end, origin in _LEFT_BY.items() if rooted.endswith(end))
    else:
        return None
    return Finding(rooted[1:], f"It was left by {origin}.", Status.WARN, hint=_DELETE_IT)
