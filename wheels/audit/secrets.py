"""Credentials in a wheel or an sdist. A finding names the file, and never quotes from it."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from tftool.checks import Finding
from tftool.credentials import PRIVATE_KEY, is_secret_name, tokens_in
from tftool.git import Git

SAMPLE = "the secret may be a sample, such as a tracked key among the tests"

_REVOKE_IT = "Leave it out of the build. If it was ever published, revoke the secret."
_COMMIT_IT = f"{_REVOKE_IT} If it is only test data, commit it and check the release there."
_IF_IT_IS_REAL = (
    "If it is a real secret, leave it out and revoke it. If it is a sample, waive this."
)

_LONGEST_SECRET = 32 * 1024
_FIXTURES = re.compile(
    r"(?i)(^|/)_*(\w*[_-])?(tests?|testing|test[_-]?\w*data|fixtures|examples?)/"
)
_BACKUP = re.compile(r"(~|[.-](bak|backup|old|orig|save|\d+)| copy)+$")
_ENV_FILE = re.compile(r"\.(flask)?env(rc|[._-].*)?")
_OTHER_ENV_FILE = re.compile(r"(\.env(\.\w+)?|/env\.(local|dev|prod\w*)|/\.envs/.*)$")
_OTHER_SETTINGS = re.compile(
    r"pip\.(conf|ini)|(uv|auth)\.toml|pypirc|\.?(secrets?|credentials)(\.(toml|ya?ml|json|ini|cfg))?"
)
_TEMPLATE = re.compile(r"example|sample|template|tmpl|tpl|dist$|default|schema|j2$|jinja")
_SETTING = re.compile(
    r"""(?m)(?:^[ \t]*(?:export +)?|")([\w-]+)"? *[=:] *["']?([^\s"'$<{][^\s"']{5,})"""
)
_PASSWORD_IN_URL = re.compile(r"://([^\s/:]*:[^\s/$<{@][^\s/@]*|\w{16,})@")
# Where each tool keeps its login, and what shows that the file holds one.
_LOGIN_FILES = {
    "/.pypirc": r"(?im)^[ \t]*password[ \t]*[=:][ \t]*[^\s$<{%]",
    "/.netrc": r"\bpassword\s+[^\s$<{]",
    "/_netrc": r"\bpassword\s+[^\s$<{]",
    "/.git-credentials": r"://[^\s/]+@",
    "/.git/config": rf"(?i)extraheader *= *authorization:|{_PASSWORD_IN_URL.pattern}",
    "/.npmrc": r"(?m)^[^#;\n]*_(authToken|auth|password) *= *[\"']?[^\s\"'$<{]",
    "/.pgpass": r"(?m)^[^#\n]([^:\n]*:){4}\S",
    "/.aws/credentials": r"(?i)aws_secret_access_key *= *[^\s$<{]",
    "/.docker/config.json": r'"auth": *"[^"]',
}
_LOGIN_ENDINGS = tuple(_LOGIN_FILES)
_SSH_KEY_NAME = re.compile(r"/id_(rsa|dsa|ecdsa|ed25519)$")


class SecretKind(Enum):
    """The kinds of secret, which differ in what excuses them."""

    TOKEN = auto()
    LOGIN = auto()
    """A password in the file where a tool keeps it."""
    ENV_SECRET = auto()
    SETTINGS_SECRET = auto()
    """A password in a kind of file that packages also ship as a sample."""
    SSH_KEY = auto()
    KEY = auto()
    MAY_HOLD_LOGINS = auto()


_PASSWORDS = (SecretKind.LOGIN, SecretKind.ENV_SECRET)
_PERSONAL = (SecretKind.LOGIN, SecretKind.SSH_KEY)


@dataclass(frozen=True)
class Secret:
    """What was found in one file."""

    path: str
    kind: SecretKind
    message: str
    words: frozenset[str] = field(default=frozenset(), repr=False)
    """The secret in pieces that no line end or indent changes, to look for in the repository."""


def find_secret(path: str, blocks: Iterable[bytes]) -> Secret | None:
    """Search the whole of a text file, and return its gravest secret."""
    login, key_words, lines_before = None, set[str](), 0
    for number, (text, own_size) in enumerate(_windows(blocks)):
        for kind, match in tokens_in(text):
            line = lines_before + text.count("\n", 0, match.start()) + 1
            return Secret(path, SecretKind.TOKEN, f"It holds {kind}, on line {line}.")
        for match in PRIVATE_KEY.finditer(text):
            key_words |= _words(match["key"]) if match.start() < own_size else set()
        login = login if number else _file_of_logins(path, text)
        lines_before += text.count("\n", 0, own_size) if own_size < len(text) else 0
    if key_words and not (login and login.kind in _PASSWORDS):
        kind_of_key = SecretKind.SSH_KEY if _SSH_KEY_NAME.search(f"/{path}") else SecretKind.KEY
        return Secret(path, kind_of_key, "It holds a private key.", frozenset(key_words))
    return login


def judge_secrets(
    secrets: Sequence[Secret], checkout: Path | None, *, is_published: bool
) -> Iterator[Finding]:
    """Yield a finding for each secret. Only one that is known to be public gets off lightly."""
    tracked = _tracked_words(secrets, checkout) if secrets and checkout else None
    for each in secrets:
        if each.kind is SecretKind.TOKEN:
            yield Finding(each.path, each.message, hint=_REVOKE_IT)
        elif tracked is not None and not each.words <= tracked:
            yield Finding(each.path, f"{each.message} git does not track that.", hint=_COMMIT_IT)
        elif tracked is None and not is_published and each.kind in _PASSWORDS:
            message = f"{each.message} No git checkout shows that it is public."
            yield Finding(each.path, message, hint=_COMMIT_IT)
        elif each.kind is SecretKind.SETTINGS_SECRET and (is_published or tracked is not None):
            continue
        # A package may ship a key for a local server on purpose, but not someone's login.
        elif each.kind in _PERSONAL and not _FIXTURES.search(each.path):
            yield Finding(each.path, each.message, hint=_REVOKE_IT)
        else:
            yield Finding(each.path, each.message, facts={SAMPLE: True}, hint=_IF_IT_IS_REAL)


def _windows(blocks: Iterable[bytes]) -> Iterator[tuple[str, int]]:
    """Yield each block of a text file with the start of the next, and the block's own size."""
    blocks = iter(blocks)
    first = next(blocks, b"")
    # PowerShell writes UTF-16, in which ASCII has a zero after each letter.
    is_wide = first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"\0" in first[:8000] and not is_wide:
        return
    first = first[2:] if is_wide else first.removeprefix(codecs.BOM_UTF8)
    texts = (
        (each.replace(b"\0", b"") if is_wide else each).decode("latin-1")
        for each in itertools.chain([first], blocks, [b""])
    )
    for text, following in itertools.pairwise(texts):
        yield text + following[:_LONGEST_SECRET], len(text)


def _file_of_logins(path: str, text: str) -> Secret | None:
    rooted = _BACKUP.sub("", f"/{path}".lower())
    name = rooted.rpartition("/")[2]

    def found(kind: SecretKind, message: str) -> Secret:
        return Secret(path, kind, message, _words(text))

    if rooted.endswith(_LOGIN_ENDINGS):
        [login] = [pattern for end, pattern in _LOGIN_FILES.items() if rooted.endswith(end)]
        if re.search(login, text):
            return found(SecretKind.LOGIN, "It holds a password or a token.")
        if rooted.endswith((".pypirc", "netrc")):
            return found(SecretKind.MAY_HOLD_LOGINS, "It is meant to hold logins.")
        return None
    is_env = "env" in rooted and (_ENV_FILE.fullmatch(name) or _OTHER_ENV_FILE.search(rooted))
    if not (is_env or _OTHER_SETTINGS.fullmatch(name)) or _TEMPLATE.search(name):
        return None
    if _PASSWORD_IN_URL.search(text) or any(is_secret_name(n) for n, _ in _SETTING.findall(text)):
        kind = SecretKind.ENV_SECRET if is_env else SecretKind.SETTINGS_SECRET
        return found(kind, "It sets a password or another secret.")
    if _ENV_FILE.fullmatch(name):
        message = "It is an environment file, and those often hold secrets."
        return found(SecretKind.MAY_HOLD_LOGINS, message)
    return None


def _tracked_words(secrets: Sequence[Secret], checkout: Path) -> frozenset[str] | None:
    """Return the words of git's own copies of such files, or None if git cannot say.

    Contents are compared and not paths. A build may move a file, and a tracked `.env` may hold a
    real password that was never committed.
    """
    git = Git(checkout, trusts_owner=True)
    if not git.maybe("ls-files"):
        is_empty_repository = (checkout / ".git").exists() and not git.obstacle()
        return frozenset() if is_empty_repository else None
    search = ("grep", "--cached", "--recurse-submodules", "--text", "-h", "--color=never")
    names = {each.path.rpartition("/")[2] for each in secrets}
    texts = [git.maybe(*search, "-e", "", "--", *(f":(top,glob)**/{name}" for name in names))]
    if any(each.kind in (SecretKind.KEY, SecretKind.SSH_KEY) for each in secrets):
        texts.append(git.maybe(*search, "--after-context=300", "-F", "PRIVATE KEY", "--", ":/"))
    return _words("\n".join(texts))


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Za-z0-9]+", re.sub(r"\\[rn]", " ", text)))
