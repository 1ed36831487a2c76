"""Where packages come from: the user's settings for pip and uv, merged into one.

Each tool ignores the other's settings, and a user behind a mirror has often set up only one.
"""

import os
import re
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from tftool.config import IndexConfig
from tftool.errors import MachineError, UsageError
from tftool.masking import hide_in_url
from tftool.wheels.envs.index.logins import with_login
from tftool.wheels.envs.index.settings_files import is_true, read_pip_settings, read_uv_tables


@dataclass(frozen=True)
class IndexSource:
    """One index, with what its `[[index]]` table in uv's settings says about it."""

    url: str
    is_flat: bool = False
    """Whether it is one list of files, and not a page for each project."""
    ignored_statuses: tuple[int, ...] = ()
    """The HTTP statuses, besides 404, which mean that it lacks a project."""
    authenticate: str = "auto"


@dataclass(frozen=True)
class Index:
    """Where packages come from, and how to connect."""

    default: IndexSource | None = None
    """The index that is asked last. None means the installers' own default."""
    extra: tuple[IndexSource, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    offline: bool = False
    strategy: str | None = None
    """uv's name for how several indexes combine."""
    trusted_hosts: tuple[str, ...] = ()
    certificates: str | None = None
    client_certificate: str | None = None
    system_certificates: bool = False
    proxy: str | None = None
    """pip's setting. The next three are uv's."""
    http_proxy: str | None = None
    https_proxy: str | None = None
    no_proxy: tuple[str, ...] = ()
    keyring: str | None = None

    @property
    def url(self) -> str | None:
        """The URL of the default index, if the settings name one."""
        return self.default.url if self.default else None

    @property
    def sources(self) -> list[IndexSource]:
        """The indexes that the settings name, in the order in which they are asked."""
        return [*self.extra, self.default] if self.default else list(self.extra)

    @property
    def is_local(self) -> bool:
        """Whether every package comes from this machine's own files."""
        return self.no_index and all(link.startswith("file:") for link in self.find_links)

    def may_read(self, url: str) -> bool:
        """Return whether a location may be read. Offline, only this machine's files may."""
        return not self.offline or url.startswith("file:")


def find_index(config: IndexConfig, home: Path = Path()) -> Index:
    """Merge tftool's index settings with the user's own for uv and pip.

    tftool's settings win over uv's, and uv's win over pip's. Lists add up, as they do in both
    tools. `home` is the project's folder.
    """
    flags = Index(
        default=IndexSource(config.index_url) if config.index_url else None,
        find_links=config.find_links,
        no_index=config.no_index,
    )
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
    try:
        uv = [_uv_variables(), *(_uv_table(*each) for each in read_uv_tables(home))]
    except (AttributeError, TypeError) as error:
        raise UsageError(
            "An index setting in uv.toml or [tool.uv] has the wrong type.",
            "Run `uv pip list` here: uv names the line.",
        ) from error
    pip = _pip_settings()
    if any(layer.extra for layer in uv):
        pip = replace(pip, strategy=None)
    index = _with_urls(_merge([flags, *uv, pip, certificates]))
    for url in (*(source.url for source in index.sources), *index.find_links):
        hide_in_url(url)
    return index


def not_asked(url: str) -> str:
    """Say why a location was not read by a run that is offline."""
    return f"{url} was not asked, since uv is set to work offline."


def unreachable(cause: str) -> MachineError:
    """Return the error for an index that could not be read."""
    return MachineError(
        f"The package index cannot be reached.\n{cause}",
        "Check the network and the index's URL, login and certificates, "
        "or work offline with --no-index --find-links DIR.",
    )


def _merge(layers: list[Index]) -> Index:
    merged: dict[str, Any] = {}
    for setting in fields(Index):
        values = [value for layer in layers if (value := getattr(layer, setting.name))]
        if isinstance(setting.default, tuple):
            merged[setting.name] = tuple(dict.fromkeys(sum(values, ())))
        elif values:
            merged[setting.name] = values[0]
    return Index(**merged)


def _with_urls(index: Index) -> Index:
    """Turn each path into a URL. Like pip, pass over a folder of files that is not there."""

    def exists(location: str) -> bool:
        return "://" in location or os.path.exists(location)

    def located(source: IndexSource) -> IndexSource:
        return replace(source, url=_as_url(source.url))

    links = list(index.find_links)
    if index.no_index:
        links += [source.url for source in index.sources if source.is_flat]
    return replace(
        index,
        default=located(index.default) if index.default else None,
        extra=tuple(located(each) for each in index.extra if not each.is_flat or exists(each.url)),
        find_links=tuple(_as_url(link) for link in links if exists(link)),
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


def _pip_settings() -> Index:
    found = read_pip_settings()
    extra_urls = tuple(found.get("extra-index-url", "").split())
    certificates = found.get("cert") or os.environ.get("REQUESTS_CA_BUNDLE")
    return Index(
        default=IndexSource(url) if (url := found.get("index-url")) else None,
        extra=tuple(map(IndexSource, extra_urls)),
        find_links=tuple(map(os.path.expanduser, found.get("find-links", "").split())),
        no_index=is_true(found.get("no-index")),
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
    table["offline"] = get("UV_OFFLINE")
    table["extra-index-url"] = get("UV_EXTRA_INDEX_URL", "").split()
    table["find-links"] = list(filter(None, get("UV_FIND_LINKS", "").split(",")))
    table["allow-insecure-host"] = get("UV_INSECURE_HOST", "").split()
    table["index"] = [
        {"name": match[1], "url": match[2], "default": default}
        for entry, default in indexes
        if (match := re.fullmatch(r"(?:([\w.-]+)=)?(.*)", entry))
    ]
    return _uv_table(table, Path())


def _uv_table(table: dict[str, Any], folder: Path) -> Index:
    """Read one table of uv's settings. Its relative paths count from `folder`."""
    for_pip = table.get("pip", {})
    links = [*for_pip.get("find-links", []), *table.get("find-links", [])]
    extra_urls = [*for_pip.get("extra-index-url", []), *table.get("extra-index-url", [])]
    table = table | for_pip
    # An explicit index serves only a project's pinned sources, which its users do not have.
    entries = [entry for entry in table.get("index", []) if not entry.get("explicit")]
    entries += [{"url": url} for url in extra_urls]
    if table.get("index-url"):
        entries.append({"url": table["index-url"], "default": True})
    return Index(
        default=next((index_source(each, folder) for each in entries if each.get("default")), None),
        extra=tuple(index_source(each, folder) for each in entries if not each.get("default")),
        find_links=tuple(_anchored(link, folder) for link in links),
        no_index=is_true(table.get("no-index")),
        offline=is_true(table.get("offline")),
        strategy=table.get("index-strategy"),
        trusted_hosts=tuple(h.rpartition("://")[2] for h in table.get("allow-insecure-host", [])),
        system_certificates=is_true(table.get("system-certs") or table.get("native-tls")),
        http_proxy=table.get("http-proxy"),
        https_proxy=table.get("https-proxy"),
        no_proxy=tuple(table.get("no-proxy", [])),
        keyring=table.get("keyring-provider"),
    )


def index_source(entry: dict[str, Any], folder: Path) -> IndexSource:
    """Read one of uv's `[[index]]` tables. A relative path counts from `folder`."""
    url = _anchored(entry.get("url", ""), folder)
    # uv keeps an index's login in variables that are named after it.
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", entry.get("name") or "").upper()
    login = [os.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD")]
    return IndexSource(
        url=with_login(url, *login) if any(login) else url,
        is_flat=entry.get("format") == "flat",
        ignored_statuses=tuple(entry.get("ignore-error-codes", [])),
        authenticate=entry.get("authenticate", "auto"),
    )


def _anchored(location: str, folder: Path) -> str:
    return location if "://" in location or not location else str(folder / location)
