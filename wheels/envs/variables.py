"""The environments in which uv and pip use the run's index settings, and no others.

Settings travel in variables and not in flags, because any user can list a command's arguments.
"""

import json
import os
import re
from pathlib import Path

from tftool.wheels.envs.index import Index, IndexSource
from tftool.wheels.envs.logins import split_login, stored_login, with_login
from tftool.wheels.envs.proxies import find_proxies

# Settings that would change what gets installed, such as overrides, could hide a fault.
_DROPPED = re.compile(
    r"(UV|PIP)_.*|PYTHON(PATH|HOME)|VIRTUAL_ENV|CONDA_PREFIX|FORCE_COLOR"
    r"|(?i:(HTTPS?|ALL|NO)_PROXY)"
)
_FOR_INSTALLERS = re.compile(r"(UV|PIP|SSL)_.*|REQUESTS_CA_BUNDLE|(?i:(HTTPS?|ALL|NO)_PROXY)")
_KEPT = re.compile(
    r"UV_(HTTP_\w+|CONCURRENT_\w+|OFFLINE|CREDENTIALS_DIR)|PIP_((DEFAULT_)?TIMEOUT|RETRIES)"
)


def uv_environment(index: Index, folder: Path) -> dict[str, str]:
    """Return the environment for uv, and write the settings file that it names into `folder`.

    uv has no variables for an index's own options. Logins stay out of the file.
    """
    variables = {
        "UV_NO_CONFIG": "1",
        "UV_CONFIG_FILE": str(folder / "uv.toml"),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
        "UV_FIND_LINKS": ",".join(index.find_links),
        "UV_INDEX_STRATEGY": index.strategy,
        "UV_INSECURE_HOST": " ".join(index.trusted_hosts),
        "UV_SYSTEM_CERTS": "1" if index.system_certificates else None,
        "UV_KEYRING_PROVIDER": index.keyring,
        "SSL_CERT_FILE": index.certificates,
        "SSL_CLIENT_CERT": index.client_certificate,
    }
    lines = []
    for number, source in enumerate(index.sources):
        url, login = split_login(source.url)
        if login:
            variables[f"UV_INDEX_I{number}_USERNAME"] = login[0]
            variables[f"UV_INDEX_I{number}_PASSWORD"] = login[1]
        table: dict[str, object] = {
            "name": f"i{number}",
            "url": url,
            "default": number == len(index.extra),
            "format": "flat" if source.is_flat else "simple",
            "authenticate": source.authenticate,
        }
        if source.ignored_statuses:
            table["ignore-error-codes"] = source.ignored_statuses
        lines.append("[[index]]")
        lines += [f"{key} = {json.dumps(v, ensure_ascii=False)}" for key, v in table.items()]
    (folder / "uv.toml").write_text("\n".join(lines), encoding="utf-8", errors="replace")
    return _environment(index, variables)


def pip_environment(index: Index) -> dict[str, str]:
    """Return the environment for pip. To pip, a flat index is a find-links location."""
    sources = [] if index.no_index else index.sources
    flat = [_url_for_pip(source) for source in sources if source.is_flat]
    simple = [_url_for_pip(source) for source in sources if not source.is_flat]
    # The last one stands in for a flat default, which keeps pip from its own default index.
    default = simple.pop() if index.default and simple else None
    variables = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_INPUT": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
        "PIP_INDEX_URL": default,
        "PIP_EXTRA_INDEX_URL": " ".join(simple),
        "PIP_FIND_LINKS": " ".join([*flat, *index.find_links]),
        "PIP_NO_INDEX": "1" if index.no_index or (index.default and not default) else None,
        "PIP_TRUSTED_HOST": " ".join(index.trusted_hosts),
        "PIP_CERT": index.certificates,
        "REQUESTS_CA_BUNDLE": index.certificates,  # it would override PIP_CERT
        "PIP_CLIENT_CERT": index.client_certificate,
        "PIP_PROXY": index.proxy,
        "PIP_KEYRING_PROVIDER": index.keyring,
    }
    return _environment(index, variables)


def index_variables(index: Index, folder: Path) -> dict[str, str]:
    """Return the variables with which a test's own pip or uv uses the run's index settings."""
    both = uv_environment(index, folder) | pip_environment(index)
    if index.no_index:  # uv has no variable for this
        settings = folder / "uv.toml"
        settings.write_text(f"no-index = true\n{settings.read_text('utf-8')}", encoding="utf-8")
    return {name: value for name, value in both.items() if _FOR_INSTALLERS.fullmatch(name)}


def _url_for_pip(source: IndexSource) -> str:
    """Return an index's URL with its stored login, since pip does not know of `uv auth login`."""
    url, login = split_login(source.url)
    if login or url.startswith("file:") or source.authenticate == "never":
        return source.url
    return with_login(url, *stored) if (stored := stored_login(url)) else url


def _environment(index: Index, variables: dict[str, str | None]) -> dict[str, str]:
    env = {k: v for k, v in os.environ.items() if _KEPT.fullmatch(k) or not _DROPPED.fullmatch(k)}
    added = variables | find_proxies(index).variables
    return env | {name: value for name, value in added.items() if value}
