"""Which proxy serves a URL. The rules are uv's, and pip and the downloads are held to them."""

import ipaddress
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from tftool.errors import UsageError
from tftool.wheels.envs.index.settings import Index

_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")


@dataclass(frozen=True)
class Proxies:
    """The proxy for each scheme, or an empty string, and the hosts that are reached directly."""

    http: str = ""
    https: str = ""
    direct: tuple[str, ...] = ()

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables that tell uv or pip these settings."""
        upper = {
            "HTTP_PROXY": self.http,
            "HTTPS_PROXY": self.https,
            "NO_PROXY": ",".join(self.direct),
        }
        return upper | {name.lower(): value for name, value in upper.items()}

    def for_url(self, scheme: str, host: str) -> str | None:
        """Return the proxy for a request, or None if it goes directly."""
        proxy = self.https if scheme == "https" else self.http
        if not proxy or any(_covers(entry, host) for entry in self.direct):
            return None
        _check(proxy)
        return proxy

    def check(self) -> None:
        """Raise `UsageError` if a proxy's address is malformed."""
        for proxy in filter(None, (self.http, self.https)):
            _check(proxy)


def find_proxies(index: Index) -> Proxies:
    """Return the proxies in uv's settings, or else those in the environment and pip's settings."""
    if index.http_proxy or index.https_proxy:
        http, https, direct = index.http_proxy, index.https_proxy, index.no_proxy
    else:
        for_all = index.proxy or _variable("ALL_PROXY")
        http, https = _variable("HTTP_PROXY") or for_all, _variable("HTTPS_PROXY") or for_all
        direct = tuple(filter(None, map(str.strip, _variable("NO_PROXY").split(","))))
    if "*" in direct:
        return Proxies()
    return Proxies(http=_with_scheme(http), https=_with_scheme(https), direct=direct)


def _variable(name: str) -> str:
    return os.environ.get(name, os.environ.get(name.lower(), ""))


def _with_scheme(proxy: str | None) -> str:
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy or ""


def _covers(entry: str, host: str) -> bool:
    """Return whether an entry of NO_PROXY is the host, one of its domains, or its network."""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return f".{host}".endswith("." + entry.lower().removeprefix("."))


def _check(proxy: str) -> None:
    try:
        parts = urlsplit(proxy)
        _ = parts.port  # raises for a bad one
        if parts.scheme in _SCHEMES and parts.hostname and " " not in parts.hostname:
            return
    except ValueError:
        pass
    # The value is not shown: it is no URL, so its password could not be told from the rest.
    raise UsageError(
        "A proxy setting is not the address of an HTTP or SOCKS proxy.",
        "Write it as http://HOST:PORT. Look at HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, "
        "uv's http-proxy and https-proxy, and pip's proxy.",
    )
