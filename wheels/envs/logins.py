"""Logins for an index: in its URL, in `.netrc`, and those that `uv auth login` has stored."""

import base64
import json
import netrc
import os
import subprocess
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from uv import find_uv_bin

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
    return _from_netrc(url, user) or _from_uv(with_login(url, user, "") if user else url)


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
        # Not tftool's own runner, which has no input and mixes uv's warnings into the answer.
        answer = subprocess.run(
            command, input=json.dumps({"uri": url}), capture_output=True, text=True, timeout=60
        )
        [header] = json.loads(answer.stdout)["headers"]["Authorization"]
        user, password = base64.b64decode(header.removeprefix("Basic ")).decode().split(":", 1)
    except (subprocess.TimeoutExpired, KeyError, ValueError):
        return None
    return user, password
