"""Fetching the release that a requirement names."""

import hashlib
import logging
import os
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import httpx2
from packaging.requirements import Requirement
from packaging.tags import Tag
from unearth import Link, Package, PackageFinder, TargetPython
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import PyPIClient

from tftool.errors import MachineError, NoSuchReleaseError
from tftool.progress import step
from tftool.results import CheckFailedError
from tftool.tasks import raise_if_cancelled
from tftool.text import some
from tftool.wheels.archive.wheel import Wheel, sha256_of
from tftool.wheels.envs.index import Index
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.tools import Tools, unreachable
from tftool.wheels.store.seals import seal
from tftool.wheels.store.snapshots import entry_key, is_intact

# unearth warns of every index that lacks a project, which is normal with several.
logging.getLogger("unearth").addHandler(logging.NullHandler())


def download(requirement: Requirement, interpreter: Interpreter, tools: Tools) -> Path:
    """The best wheel, or else the sdist, as a file in the cache or on this machine."""
    with _connect(tools.index) as (client, replies):
        finder = _finder(client, tools.index, _Target(interpreter))
        matches = finder.find_matches(requirement, allow_prereleases=True)
        # As installers do: a pre-release only if it is asked for, or if there is nothing else.
        versions = set(requirement.specifier.filter(m.version for m in matches if m.version))
        best = next((m for m in matches if not m.version or m.version in versions), None)
        _raise_for_refusal(replies, found=bool(best))
        if not best:
            _explain_absence(requirement, interpreter, finder)
        return best.link.file_path if best.link.is_file else _fetch(best.link, client, tools)


def taken_names(wheels: Sequence[Wheel], index: Index) -> list[Wheel]:
    """Those whose file name the index has given to another file, which it never replaces."""
    with _connect(index) as (client, _):
        finder = _finder(client, index, TargetPython())
        finder.ignore_compatibility = True
        projects = {wheel.name for wheel in wheels}
        files = {name: list(finder.find_all_packages(name, allow_yanked=True)) for name in projects}
    return [each for each in wheels if any(_clashes(file, each) for file in files[each.name])]


def _clashes(file: Package, wheel: Wheel) -> bool:
    link = file.link
    if link.filename == wheel.path.name:
        digest = sha256_of(link.file_path) if link.is_file else _promised_digest(link)
        return bool(digest) and digest != sha256_of(wheel.path)
    # auditwheel has yet to give it its name.
    is_unrepaired = any(tag.platform.startswith("linux_") for tag in wheel.tags)
    return is_unrepaired and not link.is_file and file.version == str(wheel.version)


def _promised_digest(link: Link) -> str:
    return next(iter((link.hash_option or {}).get("sha256", [])), "").lower()


def raise_if_refused(project: str, index: Index) -> None:
    with _connect(index) as (client, replies):
        found = bool(_finder(client, index, TargetPython()).find_all_packages(project))
        _raise_for_refusal(replies, found=found)


@contextmanager
def _connect(index: Index) -> Iterator[tuple[PyPIClient, dict[str, int]]]:
    """A client, and the last status of each URL: unearth takes a refusal for an empty page."""
    replies: dict[str, int] = {}
    try:
        with _client(index) as client:
            client.event_hooks["response"] = [lambda r: replies.update({str(r.url): r.status_code})]
            yield client, replies
    except httpx2.HTTPError as error:
        raise unreachable(f"{error.request.url}: {error}") from error


def _raise_for_refusal(replies: dict[str, int], *, found: bool) -> None:
    # Some indexes answer 403 for a project that they lack.
    tolerated = (403, 404) if found else (404,)
    for url, status in replies.items():
        if status >= 400 and status not in tolerated:
            raise unreachable(f"{url} answered with HTTP status {status}.")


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


class _Target(TargetPython):
    def __init__(self, interpreter: Interpreter) -> None:
        super().__init__(py_ver=interpreter.version)
        self._tags = interpreter.tags

    def supported_tags(self) -> list[Tag]:
        return self._tags


def _explain_absence(
    requirement: Requirement, interpreter: Interpreter, finder: PackageFinder
) -> NoReturn:
    finder.ignore_compatibility = True
    if others := [match.link.filename for match in finder.find_matches(requirement)]:
        raise CheckFailedError(
            "install.compatible",
            requirement.name,
            f"No file of {requirement} fits Python {interpreter.label} on this machine.",
            "Choose another interpreter with --python.",
            "\n".join(others[:20]),
        )
    versions = dict.fromkeys(str(p.version) for p in finder.find_all_packages(requirement.name))
    raise NoSuchReleaseError(
        f"{requirement} is not a file or folder here, and the index has no such release.",
        f"It has {some(list(versions), 5)}." if versions else "Check the spelling and the index.",
    )


def _finder(client: PyPIClient, index: Index, target: TargetPython) -> PackageFinder:
    finder = PackageFinder(
        client,  # type: ignore[arg-type]
        target_python=target,
        respect_source_order=index.strategy == "first-index",
    )
    default = list(finder.sources)
    finder.sources.clear()
    for link in index.find_links:
        finder.add_find_links(link)
    if not index.no_index:
        for url in filter(None, (*index.extra_urls, index.url)):
            finder.add_index_url(url.rstrip("/") + "/")
        finder.sources += [] if index.url else default
    return finder


def _fetch(link: Link, client: PyPIClient, tools: Tools) -> Path:
    name = Path(link.filename).name
    promised = _promised_digest(link)
    # Without a hash from the index, only the download can tell that the file has not changed.
    if promised.isalnum() and (entry := tools.cache.find("wheels", entry_key(promised, name))):
        if is_intact(entry / name):
            return entry / name
        tools.cache.discard(entry)
    with step(tools.progress, f"Download {name}") as advance, tools.cache.scratch() as draft:
        digest = hashlib.sha256()
        with client.get_stream(link.normalized) as reply, (draft / name).open("wb") as file:
            reply.raise_for_status()
            total = int(reply.headers.get("content-length", 0)) or None
            for chunk in reply.iter_bytes(1 << 20):
                raise_if_cancelled()
                digest.update(chunk)
                file.write(chunk)
                advance(file.tell(), total)
        if promised and promised != digest.hexdigest():
            raise MachineError(
                f"The download of {name} does not have the SHA-256 that the index gives for it.",
                "Try again. If it persists, the index or a proxy serves a damaged file.",
            )
        seal(draft / name)
        return tools.cache.publish(draft, "wheels", entry_key(digest.hexdigest(), name)) / name
