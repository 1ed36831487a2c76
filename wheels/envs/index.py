"""Where packages come from: the user's settings for pip and uv, merged into one.

Each tool ignores the other's settings, and a user behind a mirror has often set up only one.
"""

import configparser
import os
import re
import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from tftool.config import IndexConfig, read_toml
from tftool.errors import MachineError, UsageError


@dataclass(frozen=True)
class Index:
    """Where packages come from, and how to connect."""

    url: str | None = None
    """None means the installers' default index."""
    extra_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    strategy: str | None = None
    """uv's name for how several indexes combine."""
    trusted_hosts: tuple[str, ...] = ()
    certificates: str | None = None
    client_certificate: str | None = None
    system_certificates: bool = False
    proxy: str | None = None
    keyring: str | None = None


def find_index(config: IndexConfig) -> Index:
    """Merge tftool's index settings with the user's own for uv and pip.

    tftool's settings win over uv's, and uv's win over pip's. Lists add up, as they do in both
    tools.
    """
    flags = Index(config.index_url, find_links=config.find_links, no_index=config.no_index)
    for link in flags.find_links:
        if "://" not in link and not os.path.exists(link):
            raise UsageError(f"The find-links location {link} does not exist.")
    if (
        flags.url
        and flags.url.startswith("file:///")
        and not os.path.exists(unquote(flags.url[7:]))
    ):
        raise UsageError(f"The index {flags.url} does not exist.")
    certificates = Index(
        certificates=os.environ.get("SSL_CERT_FILE"),
        client_certificate=os.environ.get("SSL_CLIENT_CERT"),
    )
    layers = [flags, _uv_variables(), *map(_uv_table, _uv_tables()), _pip_settings(), certificates]
    merged: dict[str, Any] = {}
    for setting in fields(Index):
        values = [value for layer in layers if (value := getattr(layer, setting.name))]
        if isinstance(setting.default, tuple):
            merged[setting.name] = tuple(dict.fromkeys(sum(values, ())))
        elif values:
            merged[setting.name] = values[0]
    if "url" in merged:
        merged["url"] = _as_url(merged["url"])
    merged["extra_urls"] = tuple(map(_as_url, merged["extra_urls"]))
    # Like pip, pass over a folder from the user's settings that is not there.
    links = [link for link in merged["find_links"] if "://" in link or os.path.exists(link)]
    merged["find_links"] = tuple(map(_as_url, links))
    return Index(**merged)


def unreachable(cause: str) -> MachineError:
    """Return the error for an index that could not be read."""
    return MachineError(
        f"The package index cannot be reached.\n{cause}",
        "Check the network and the index's URL, login and certificates, "
        "or work offline with --no-index --find-links DIR.",
    )


def _as_url(location: str) -> str:
    if "://" not in location and os.path.exists(location):
        return Path(location).resolve().as_uri()
    try:
        parts = urlsplit(location)
        if parts.scheme == "file" or (parts.scheme in ("http", "https") and parts.hostname):
            _ = parts.port  # raises for a bad one
            return location
    except ValueError:
        pass
    # The value is not shown: it is no URL, so its password could not be told from the rest.
    raise UsageError(
        "An index or find-links location is neither a valid URL nor an existing path.",
        "Start it with https://, and percent-encode special characters in a password.",
    )


def _config_folders() -> list[Path]:
    """Return the folders for settings: the user's, then the system's."""
    system = os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg"
    user = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return [Path(user), *map(Path, system.split(":"))]


def _is_true(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def _pip_files() -> list[Path]:
    """Return pip's configuration files. A later one overrides an earlier one."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return []
    user, *system = _config_folders()
    if sys.platform == "darwin":
        system.append(Path("/Library/Application Support"))
    files = [*(folder / "pip/pip.conf" for folder in system), Path("/etc/pip.conf")]
    if not (chosen and os.path.exists(chosen)):
        files += [
            Path.home() / ".pip/pip.conf",
            user / "pip/pip.conf",
            Path.home() / "Library/Application Support/pip/pip.conf",
        ]
    files.append(Path(os.environ.get("VIRTUAL_ENV", sys.prefix), "pip.conf"))
    return [*files, Path(chosen)] if chosen else files


def _pip_settings() -> Index:
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = lambda optionstr: optionstr.lower().replace("_", "-")  # type: ignore[method-assign]
    for file in _pip_files():
        try:
            parser.read(file, encoding="utf-8-sig")
        except (configparser.Error, UnicodeDecodeError) as error:
            raise UsageError(f"Cannot read {file}: {error}") from error
    found = {
        k: v for name in ("global", "install") if name in parser for k, v in parser[name].items()
    }
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            found[parser.optionxform(name.removeprefix("PIP_"))] = value
    extra_urls = tuple(found.get("extra-index-url", "").split())
    certificates = found.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
    return Index(
        url=found.get("index-url"),
        extra_urls=extra_urls,
        find_links=tuple(map(os.path.expanduser, found.get("find-links", "").split())),
        no_index=_is_true(found.get("no-index")),
        strategy="unsafe-best-match" if extra_urls else None,  # what pip does
        trusted_hosts=tuple(found.get("trusted-host", "").split()),
        certificates=certificates and os.path.abspath(os.path.expanduser(certificates)),
        client_certificate=found.get("client-cert"),
        proxy=found.get("proxy"),
        keyring="subprocess" if found.get("keyring-provider") == "subprocess" else None,
    )


def _uv_variables() -> Index:
    get = os.environ.get
    indexes = [(entry, False) for entry in get("UV_INDEX", "").split()]
    indexes += [(entry, True) for entry in get("UV_DEFAULT_INDEX", "").split()]
    table: dict[str, Any] = {
        key: get("UV_" + key.upper().replace("-", "_"))
        for key in ("index-url", "index-strategy", "keyring-provider", "native-tls", "system-certs")
    }
    table["extra-index-url"] = get("UV_EXTRA_INDEX_URL", "").split()
    table["find-links"] = list(filter(None, get("UV_FIND_LINKS", "").split(",")))
    table["allow-insecure-host"] = get("UV_INSECURE_HOST", "").split()
    table["index"] = [
        {"name": match[1], "url": match[2], "default": default}
        for entry, default in indexes
        if (match := re.fullmatch(r"(?:([\w.-]+)=)?(.*)", entry))
    ]
    return _uv_table(table)


def _uv_tables() -> list[dict[str, Any]]:
    """Return uv's settings, strongest first: the nearest project's, the user's, the system's."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [read_toml(Path(chosen))]
    if _is_true(os.environ.get("UV_NO_CONFIG")):
        return []
    projects = (
        read_toml(folder / "uv.toml")
        or read_toml(folder / "pyproject.toml").get("tool", {}).get("uv")
        for folder in (Path.cwd(), *Path.cwd().parents)
    )
    others = [read_toml(folder / "uv/uv.toml") for folder in (*_config_folders(), Path("/etc"))]
    return [next(filter(None, projects), {}), *others]


def _uv_table(table: dict[str, Any]) -> Index:
    table = table | table.get("pip", {})
    # An explicit index serves only a project's pinned sources, which its users do not have.
    named = [entry for entry in table.get("index", []) if not entry.get("explicit")]
    flat = [_with_login(entry) for entry in named if entry.get("format") == "flat"]
    simple = [entry for entry in named if entry.get("format") != "flat"]
    defaults = [_with_login(entry) for entry in simple if entry.get("default")]
    extra_urls = [_with_login(entry) for entry in simple if not entry.get("default")]
    extra_urls += table.get("extra-index-url", [])
    return Index(
        url=defaults[0] if defaults else table.get("index-url"),
        extra_urls=tuple(extra_urls),
        find_links=(*flat, *table.get("find-links", [])),
        no_index=_is_true(table.get("no-index")),
        strategy=table.get("index-strategy") or ("first-index" if extra_urls else None),
        trusted_hosts=tuple(h.rpartition("://")[2] for h in table.get("allow-insecure-host", [])),
        system_certificates=_is_true(table.get("system-certs") or table.get("native-tls")),
        keyring=table.get("keyring-provider"),
    )


def _with_login(entry: dict[str, Any]) -> str:
    """Return the index's URL, with the login that uv keeps in variables named after it."""
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", entry.get("name") or "").upper()
    login = [os.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD")]
    url: str = entry.get("url", "")
    if not any(login):
        return url
    return url.replace("://", f"://{':'.join(quote(part, safe='') for part in login)}@", 1)
