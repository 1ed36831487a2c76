"""Keeping secrets out of all text that leaves tftool.

Whoever learns of a secret calls one of the `hide` functions. `mask` then takes it out of any text,
together with whatever has the form of a credential.
"""

import json
import os
import re
import threading
from collections.abc import Mapping
from urllib.parse import quote, unquote, urlsplit

from tftool.credentials import PRIVATE_KEY, is_secret_name, tokens_in
from tftool.results import Report, rewrite_texts

MASK = "****"

_SHORTEST = 8
"""Hiding a shorter value would mostly hide other words that happen to be the same."""
# The first branch takes in a password with an unescaped slash.
_LOGIN_IN_URL = re.compile(r"://(?:[^\s/:]{1,256}:\S{1,4096}|[^\s/]{1,4096})@")
_PASSWORD_IN_URL = re.compile(r"://[^\s/:]*:(\S+)@")
_SECRET_IN_QUERY = re.compile(
    r"(?i)([?&](?:[\w-]{0,40}(?:token|key|secret|password|signature|credential)|sig|auth)=)"
    r"[^\s&#'\"`)]+"
)
_PLAIN_SETTING = re.compile(r"[a-z]{1,10}")
_USUAL_PATH_PARTS = ("artifactory", "repository", "packages", "projects", "_packaging", "registry")
_WORD = re.compile(r"[\w+-]+")

_lock = threading.Lock()
_replacements: dict[str, str] = {}
"""What to show in place of each secret."""
_ends: set[str] = set()
"""The first and the last letters of long secrets. pytest and others shorten what they show."""


def hide(secret: str) -> None:
    """Mask a value from now on, also where it is quoted, escaped, cut short or taken apart."""
    words = [word for word in _WORD.findall(secret) if _looks_random(word)]
    parts = [*map(str.strip, secret.splitlines()), *_PASSWORD_IN_URL.findall(secret), *words]
    forms = [
        form
        for each in (secret, *(part for part in parts if len(part) >= _SHORTEST))
        for form in (
            each,
            quote(each, safe="", errors="replace"),
            repr(each)[1:-1],
            json.dumps(each)[1:-1],
            each.encode("unicode_escape").decode(),  # as in the id of a pytest test
        )
    ]
    long_words = [word for word in words if len(word) >= 2 * _SHORTEST]
    with _lock:
        _replacements.update(dict.fromkeys(forms, MASK))
        _ends.update(end for word in long_words for end in (word[:_SHORTEST], word[-_SHORTEST:]))


def hide_variables(variables: Mapping[str, str]) -> None:
    """Mask the values of variables, except for paths and for plain settings such as `jax`."""
    for name, value in variables.items():
        may_be_path = os.path.isabs(value) or value.startswith(".")
        is_path = may_be_path and any(map(os.path.exists, value.split(os.pathsep)))
        is_plain = _PLAIN_SETTING.fullmatch(value) and not is_secret_name(name)
        is_long = len(value) >= (6 if is_secret_name(name) else _SHORTEST)
        if is_long and not (is_path or is_plain):
            hide(value)


def hide_in_url(url: str) -> None:
    """Mask an index's login, and each part of its path that could be a token."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        return
    if len(secret := unquote(parts.password or parts.username or "")) >= _SHORTEST:
        hide(secret)
    # A part that may be an ordinary name, such as the project's, is masked only in this URL.
    plain = shown = parts.netloc.rpartition("@")[2]
    for part in parts.path.split("/")[1:]:
        may_be_token = len(part) >= _SHORTEST and part not in _USUAL_PATH_PARTS
        plain, shown = f"{plain}/{part}", f"{shown}/{MASK if may_be_token else part}"
        if may_be_token:
            with _lock:
                _replacements[plain] = shown
            if _looks_random(part):
                hide(part)


def mask(text: str) -> str:
    """Replace each secret in a text with `****`."""
    with _lock:
        for secret in sorted(filter(text.__contains__, _replacements), key=len, reverse=True):
            text = text.replace(secret, _replacements[secret])
        ends = [end for end in _ends if end in text]
    if ends:
        text = _WORD.sub(lambda word: MASK if any(e in word[0] for e in ends) else word[0], text)
    if len(text) > 24:  # no token is shorter, and most of a report's texts are
        for token in [match[0] for _, match in tokens_in(text)]:
            text = text.replace(token, MASK)
        text = PRIVATE_KEY.sub(lambda match: match[0].replace(match["key"], MASK), text)
    return _SECRET_IN_QUERY.sub(rf"\1{MASK}", _LOGIN_IN_URL.sub(f"://{MASK}@", text))


def masked(report: Report) -> Report:
    """Return a report without secrets."""
    return rewrite_texts(report, mask)


def _looks_random(word: str) -> bool:
    """Return whether letters and digits, or the two cases, alternate as they do in no name."""
    return bool(re.search(r"[A-Za-z]\d{3}|\d[A-Za-z]|[a-z][A-Z]", word))
