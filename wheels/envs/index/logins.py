"""Logins for an index: in its URL, in `.netrc`, and those that `uv auth login` has stored."""

import base64
import json
import netrc
import os
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from uv import find_uv_bin

from tftool import process
from tftool.masking import hide_variables

Login = tuple[str, str]
"""A user name and a password. Either may be empty."""


def split_login(url: str) -> tuple[str, Login | None]:
    """Return a URL without its login, and the login."""
    parts = urlsplit(url)
    if parts.username is None:
        return url, None
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return bare, (unquote(parts.username), unquote(parts.password or ""))


def with_login(url: str, user: str, password: str) -> str:
    """Return a URL with a login in it, unless it has one."""
    if "@" in url.partition("://")[2].partition("/")[0]:
        return url
    return url.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)


def stored_login(url: str, user: str = "") -> Login | None:
    """Return the login that uv would find for a URL. With `user`, only that user's counts."""
    return _hidden(_from_netrc(url, user) or _from_uv(with_login(url, user, "") if user else url))


@cache
def from_keyring(url: str, user: str) -> Login | None:
    """Return the keyring's login for an index, or else for its server."""
    from unearth.auth import get_keyring_auth  # noqa: PLC0415  # it is slow to import

    services = (url, urlsplit(url).netloc)
    return _hidden(next(filter(None, (get_keyring_auth(s, user or None) for s in services)), None))


def _hidden(login: Login | None) -> Login | None:
    if login:
        hide_variables({"password": login[1]})
    return login


def _from_netrc(url: str, user: str) -> Login | None:
    # Given a path, Python does not insist that only the owner can read it. Nor do uv and pip.
    path = os.environ.get("NETRC") or Path.home() / ".netrc"
    try:
        entry = netrc.netrc(os.path.expanduser(path)).authenticators(urlsplit(url).hostname or "")
    except (OSError, netrc.NetrcParseError, UnicodeDecodeError):
        return None
    return (entry[0], entry[2]) if entry and user in ("", entry[0]) else None


def _from_uv(url: str) -> Login | None:
    command = [find_uv_bin(), "auth", "helper", "--no-config", "--protocol=bazel", "get"]
    try:
        answer = process.answer(command, input=json.dumps({"uri": url}), timeout=60)
        [header] = json.loads(answer)["headers"]["Authorization"]
        user, password = base64.b64decode(header.removeprefix("Basic ")).decode().split(":", 1)
    except (KeyError, ValueError):
        return None
    return user, password
