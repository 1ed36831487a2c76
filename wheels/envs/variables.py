"""Handing the run's index settings, and no others, to uv and to pip.

Locations travel in a private file, since they may hold a login. Any user can list a command's
arguments, and an installer passes its variables on to each sdist that it builds.
"""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from tftool.config import toml_text
from tftool.wheels.envs.index.logins import from_keyring, split_login, stored_login, with_login
from tftool.wheels.envs.index.proxies import find_proxies
from tftool.wheels.envs.index.settings import Index, IndexSource

_KEPT = re.compile(r"UV_(HTTP_\w+|CONCURRENT_\w+|CREDENTIALS_DIR)|PIP_((DEFAULT_)?TIMEOUT|RETRIES)")


def uv_variables(index: Index, folder: Path) -> dict[str, str]:
    """Return the variables for uv, and write the settings file that they name into `folder`."""
    indexes = [
        uv_index_table(source, index) | {"default": source is index.default}
        for source in index.sources
    ]
    settings = {"no-index": index.no_index, "find-links": index.find_links, "index": indexes}
    (folder / "uv.toml").write_text(toml_text(settings), encoding="utf-8", errors="replace")
    variables = {
        "UV_NO_CONFIG": "1",
        "UV_CONFIG_FILE": str(folder / "uv.toml"),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
        "UV_OFFLINE": "1" if index.offline else None,
        "UV_INDEX_STRATEGY": index.strategy,
        "UV_INSECURE_HOST": " ".join(index.trusted_hosts),
        "UV_SYSTEM_CERTS": "1" if index.system_certificates else None,
        "UV_KEYRING_PROVIDER": index.keyring,
        "SSL_CERT_FILE": index.certificates,
        "SSL_CLIENT_CERT": index.client_certificate,
    }
    return _with_shared(variables, index)


def uv_index_table(source: IndexSource, index: Index) -> dict[str, Any]:
    """Return one index as uv's settings describe it."""
    table = {
        "url": _with_password(source, index, for_pip=False),
        "format": "flat" if source.is_flat else "simple",
        "authenticate": source.authenticate,
    }
    return (
        table | {"ignore-error-codes": source.ignored_statuses}
        if source.ignored_statuses
        else table
    )


def pip_variables(index: Index) -> dict[str, str]:
    """Return the variables for pip, without the locations of packages."""
    variables = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_INPUT": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
        "PIP_TRUSTED_HOST": " ".join(index.trusted_hosts),
        "PIP_CERT": index.certificates,
        "REQUESTS_CA_BUNDLE": index.certificates,  # it would override PIP_CERT
        "PIP_CLIENT_CERT": index.client_certificate,
        "PIP_PROXY": index.proxy,
        "PIP_KEYRING_PROVIDER": index.keyring,
    }
    return _with_shared(variables, index)


def write_pip_locations(index: Index, folder: Path) -> Path:
    """Write where pip finds packages. It reads such options from a constraints file."""
    locations = _pip_locations(index)
    lines = [f"--{name} {shlex.quote(url)}" for name, urls in locations.items() for url in urls]
    if _has_no_index_for_pip(index):
        lines.append("--no-index")
    (folder / "locations.txt").write_text("\n".join(lines), encoding="utf-8", errors="replace")
    return folder / "locations.txt"


def index_variables(index: Index, folder: Path) -> dict[str, str]:
    """Return the variables with which a test's own pip or uv uses the run's index settings."""
    locations = {
        "PIP_" + name.upper().replace("-", "_"): " ".join(urls)
        for name, urls in _pip_locations(index).items()
        if urls
    }
    no_index = {"PIP_NO_INDEX": "1"} if _has_no_index_for_pip(index) else {}
    return uv_variables(index, folder) | pip_variables(index) | locations | no_index


def _pip_locations(index: Index) -> dict[str, list[str]]:
    """Return the URLs for each of pip's options. To pip, a flat index is a find-links location."""
    sources = [] if index.no_index else [s for s in index.sources if index.may_read(s.url)]
    flat = [_with_password(each, index, for_pip=True) for each in sources if each.is_flat]
    simple = [_with_password(each, index, for_pip=True) for each in sources if not each.is_flat]
    # The last one stands in for a default that pip cannot use, and keeps pip from its own.
    default = [simple.pop()] if simple and (index.default or index.offline) else []
    links = [*flat, *filter(index.may_read, index.find_links)]
    return {"index-url": default, "extra-index-url": simple, "find-links": links}


def _has_no_index_for_pip(index: Index) -> bool:
    replaces_the_default = index.no_index or index.default or index.offline
    return bool(replaces_the_default) and not _pip_locations(index)["index-url"]


def _with_password(source: IndexSource, index: Index, *, for_pip: bool) -> str:
    """Return an index's URL with the login that the installer could not find for itself.

    pip does not know of `uv auth login`. A keyring may need variables that installers do not get.
    """
    url, login = split_login(source.url)
    user, password = login or ("", "")
    if password or url.startswith("file:") or source.authenticate == "never" or index.offline:
        return source.url
    found = stored_login(url) if for_pip and not login else None
    if not found and index.keyring == "subprocess":
        found = from_keyring(url, user)
    return with_login(url, *found) if found else source.url


def _with_shared(variables: dict[str, str | None], index: Index) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)}
    return kept | {k: v for k, v in (variables | find_proxies(index).variables).items() if v}
