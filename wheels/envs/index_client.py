"""Reading a package index, for which uv has no command."""

import logging
import os
import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from packaging.requirements import Requirement
from packaging.tags import Tag
from unearth import Package, PackageFinder, TargetPython
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import PyPIClient

from tftool.errors import MachineError
from tftool.wheels.envs.index import Index, unreachable
from tftool.wheels.envs.interpreters import Interpreter

# unearth warns of every index that lacks a project, which is normal with several.
logging.getLogger("unearth").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class IndexFile:
    """A wheel or an sdist that an index or a find-links location offers."""

    name: str
    version: str | None
    url: str
    sha256: str
    """The hash that the index gives for it. It is empty if the index gives none."""
    local_path: Path | None


class IndexClient:
    """An open connection to the configured indexes."""

    def __init__(self, client: PyPIClient, index: Index) -> None:
        self._client, self._index = client, index
        # unearth takes a refusal for an empty page, so each URL's last status is noted here.
        self._statuses: dict[str, int] = {}
        client.event_hooks["response"] = [
            lambda reply: self._statuses.update({str(reply.url): reply.status_code})
        ]

    def matching(
        self, requirement: Requirement, interpreter: Interpreter | None = None
    ) -> list[IndexFile]:
        """Return the files that meet a requirement and fit the interpreter, the best first."""
        return _files(self._finder(interpreter).find_matches(requirement, allow_prereleases=True))

    def all_files(self, project: str) -> list[IndexFile]:
        """Return every file of a project, for any platform, even those that were yanked."""
        return _files(self._finder(None).find_all_packages(project, allow_yanked=True))

    @contextmanager
    def stream(self, file: IndexFile) -> Iterator[tuple[Iterator[bytes], int | None]]:
        """Start a download, and give its chunks and its size if that is known."""
        with self._client.get_stream(file.url) as reply:
            reply.raise_for_status()
            yield reply.iter_bytes(1 << 20), int(reply.headers.get("content-length", 0)) or None

    def raise_if_refused(self, *, found: bool) -> None:
        """Raise `MachineError` if an index has answered with an error."""
        # Some indexes answer 403 for a project that they lack.
        tolerated = (403, 404) if found else (404,)
        for url, status in self._statuses.items():
            if status >= 400 and status not in tolerated:
                raise unreachable(f"{url} answered with HTTP status {status}.")

    def _finder(self, interpreter: Interpreter | None) -> PackageFinder:
        index = self._index
        finder = PackageFinder(
            self._client,  # type: ignore[arg-type]
            target_python=_TargetPython(interpreter) if interpreter else TargetPython(),
            ignore_compatibility=not interpreter,
            respect_source_order=index.strategy == "first-index",
        )
        default = list(finder.sources)
        finder.sources.clear()
        for link in index.find_links:
            finder.add_find_links(link)
        if not index.no_index:
            for url in filter(None, (*index.extra_urls, index.url)):
                finder.add_index_url(url.rstrip("/") + "/")
            if not index.url:
                finder.sources += default
        return finder


@contextmanager
def connect(index: Index) -> Iterator[IndexClient]:
    """Open a client. A network error inside the block becomes a `MachineError`."""
    try:
        with _client(index) as client:
            yield IndexClient(client, index)
    except httpx2.HTTPError as error:
        raise unreachable(f"{error.request.url}: {error}") from error


def _files(packages: Iterable[Package]) -> list[IndexFile]:
    return [
        IndexFile(
            name=package.link.filename,
            version=package.version,
            url=package.link.normalized,
            sha256=next(iter((package.link.hash_option or {}).get("sha256", [])), "").lower(),
            local_path=package.link.file_path if package.link.is_file else None,
        )
        for package in packages
    ]


def _client(index: Index) -> PyPIClient:
    verify: ssl.SSLContext | bool = True
    if index.certificates or index.client_certificate:
        try:
            is_folder = index.certificates and os.path.isdir(index.certificates)
            verify = ssl.create_default_context(
                cafile=None if is_folder else index.certificates,
                capath=index.certificates if is_folder else None,
            )
            if index.client_certificate:
                verify.load_cert_chain(index.client_certificate)
        except OSError as error:
            files = " or ".join(filter(None, [index.certificates, index.client_certificate]))
            raise MachineError(f"Cannot load the certificates in {files}: {error}") from error
    client = PyPIClient(
        trusted_hosts=index.trusted_hosts,
        verify=verify,
        proxy=index.proxy,
        timeout=60,
        follow_redirects=True,
    )
    urls = [url for url in (index.url, *index.extra_urls, *index.find_links) if url]
    client.auth = MultiDomainBasicAuth(prompting=False, index_urls=urls)
    return client


class _TargetPython(TargetPython):
    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(py_ver=interpreter.version)
        self._tags = interpreter.tags

    def supported_tags(self) -> list[Tag]:
        return self._tags
