"""Sending requests as uv does: through its proxies, with its logins, and more than once."""

import base64
import io
import os
import ssl
import time
from collections.abc import Callable
from typing import TypeVar

import httpx2
import socksio

from tftool.errors import MachineError, UsageError
from tftool.tasks import raise_if_cancelled
from tftool.wheels.envs.index.logins import Login, from_keyring, split_login, stored_login
from tftool.wheels.envs.index.proxies import find_proxies
from tftool.wheels.envs.index.settings import Index, IndexSource, not_asked, unreachable

T = TypeVar("T")

_LONGEST_PAUSE = 30

_BLOCK = 512 * 1024
_MOST_WITHOUT_RANGES = 100 * 1024**2


def open_client(index: Index) -> httpx2.Client:
    """Return an HTTP client that follows the index settings."""
    return httpx2.Client(
        transport=_Transport(index),
        timeout=_number("UV_HTTP_TIMEOUT", default=60) or None,
        follow_redirects=True,
        trust_env=False,
    )


def with_retries(url: str, attempt: Callable[[], T]) -> T:
    """Return what `attempt` gets from a URL, trying again after an error that may pass.

    Raise `MachineError` if it never succeeds.
    """
    pause, retries = 0.5, _number("UV_HTTP_RETRIES", default=3)
    while True:
        try:
            return attempt()
        except httpx2.HTTPStatusError as error:
            status = error.response.status_code
            if not retries or (status < 500 and status not in (408, 429)):
                raise unreachable(f"{url} answered with HTTP status {status}.") from error
            if (wanted := error.response.headers.get("Retry-After", "")).isdecimal():
                pause = max(pause, int(wanted))
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            may_pass = isinstance(error, httpx2.TransportError) and "CERTIFICATE" not in str(error)
            if not retries or not may_pass:
                raise unreachable(f"{url}: {error}") from error
        resume = time.monotonic() + min(pause, _LONGEST_PAUSE)
        while time.monotonic() < resume:
            raise_if_cancelled()
            time.sleep(0.05)
        pause, retries = pause * 2, retries - 1


class _Transport(httpx2.BaseTransport):
    """Chooses the proxy and the login for each request, also for one that follows a redirect."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._proxies = find_proxies(index)
        self._pools: dict[tuple[str | None, bool], httpx2.HTTPTransport] = {}

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url, login = split_login(str(request.url))
        if not self._index.may_read(url):
            raise unreachable(not_asked(url))
        source = self._source_of(request.url)
        if source.authenticate == "never":
            return self._send(request, None)
        login = login or split_login(source.url)[1]
        user, password = login or ("", "")
        if password:
            return self._send(request, login)
        if source.authenticate == "always":
            return self._send(request, self._find_login(url, user, source, keyring=True) or login)
        # Like uv, look for a stored login only once the server has turned the request down.
        reply = self._send(request, login)
        if reply.status_code in (401, 403, 404):
            keyring = reply.status_code == 401 or self._index.keyring == "subprocess"
            if found := self._find_login(url, user, source, keyring=keyring):
                reply.close()
                return self._send(request, found)
        return reply

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def _source_of(self, url: httpx2.URL) -> IndexSource:
        """Return the index on the same server whose path is most like the URL's."""

        def likeness(source: IndexSource) -> tuple[int, bool]:
            shared = os.path.commonpath([httpx2.URL(source.url).path, url.path])
            return len(shared), "@" in source.url

        sources = [*self._index.sources, *map(IndexSource, self._index.find_links)]
        near = [each for each in sources if _server(httpx2.URL(each.url)) == _server(url)]
        return max(near, key=likeness, default=IndexSource(str(url)))

    @staticmethod
    def _find_login(url: str, user: str, source: IndexSource, *, keyring: bool) -> Login | None:
        index_url = split_login(source.url)[0]
        login = stored_login(url, user) or stored_login(index_url, user)
        return login or (from_keyring(index_url, user) if keyring else None)

    def _send(self, request: httpx2.Request, login: Login | None) -> httpx2.Response:
        headers = request.headers.copy()
        if login:
            headers["Authorization"] = (
                "Basic " + base64.b64encode(":".join(login).encode()).decode()
            )
        url = request.url
        proxy = self._proxies.for_url(url.scheme, url.host)
        is_trusted = not {"*", url.host, url.netloc.decode()}.isdisjoint(self._index.trusted_hosts)
        verifies = url.scheme == "https" and not is_trusted
        # A copy, because a redirect to another server is built from the original's headers.
        copy = httpx2.Request(request.method, url, headers=headers, extensions=request.extensions)
        try:
            return self._pool(proxy, verifies).handle_request(copy)
        except socksio.SOCKSError as error:
            raise httpx2.ProxyError(f"The proxy does not speak SOCKS5: {error}") from error

    def _pool(self, proxy: str | None, verifies: bool) -> httpx2.HTTPTransport:
        if (proxy, verifies) not in self._pools:
            if proxy and proxy.startswith("socks4"):
                raise MachineError("tftool cannot download through SOCKS4.", "Use socks5://.")
            context = _ssl_context(self._index, verifies=verifies)
            is_secure = proxy and proxy.startswith("https:")
            for_proxy = _ssl_context(self._index, verifies=True) if is_secure else None
            self._pools[proxy, verifies] = httpx2.HTTPTransport(
                verify=context, proxy=httpx2.Proxy(proxy, ssl_context=for_proxy) if proxy else None
            )
        return self._pools[proxy, verifies]


def _server(url: httpx2.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _ssl_context(index: Index, *, verifies: bool) -> ssl.SSLContext:
    try:
        if verifies and index.certificates and os.path.isdir(index.certificates):
            context = ssl.create_default_context(capath=index.certificates)
        elif verifies and index.certificates:
            context = ssl.create_default_context(cafile=index.certificates)
        else:
            context = httpx2.create_ssl_context(verify=verifies)
        if index.client_certificate:
            context.load_cert_chain(index.client_certificate)
    except OSError as error:
        files = " or ".join(filter(None, [index.certificates, index.client_certificate]))
        raise MachineError(f"Cannot load the certificates in {files}: {error}") from error
    return context


def _number(variable: str, *, default: int) -> int:
    value = os.environ.get(variable) or str(default)
    if not value.isdecimal():
        raise UsageError(f"{variable} must be a whole number, and not {value!r}.")
    return int(value)


class RemoteFile(io.RawIOBase):
    """A file that fetches only the blocks that are read.

    A server that ignores ranges sends all of it. Reading then raises `OSError` if that is too much.
    """

    def __init__(self, client: httpx2.Client, url: str) -> None:
        self._client, self._url = client, url
        self._blocks: dict[int, bytes] = {}
        self._position = self._size = 0
        self._block(0)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = end = self._size if size < 0 else min(start + size, self._size)
        blocks = map(self._block, range(start // _BLOCK, (end - 1) // _BLOCK + 1))
        return b"".join(blocks)[start % _BLOCK :][: max(0, end - start)]

    def _block(self, number: int) -> bytes:
        if number not in self._blocks:
            with_retries(self._url, lambda: self._fetch(number))
        return self._blocks.get(number, b"")

    def _fetch(self, number: int) -> None:
        wanted = f"bytes={number * _BLOCK}-{(number + 1) * _BLOCK - 1}"
        headers = {"Accept-Encoding": "identity", "Range": wanted}
        with self._client.stream("GET", self._url, headers=headers) as reply:
            reply.raise_for_status()
            if reply.status_code == 206:
                self._size = int(reply.headers.get("Content-Range", "").rpartition("/")[2])
                self._blocks[number] = reply.read()
                return
            stated_size = int(reply.headers.get("Content-Length", 0))
            for count, block in enumerate(reply.iter_raw(_BLOCK)):
                raise_if_cancelled()
                self._blocks[count], self._size = block, count * _BLOCK + len(block)
                if max(self._size, stated_size) > _MOST_WITHOUT_RANGES:
                    raise OSError("the server does not send parts of a file")
