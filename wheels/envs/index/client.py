"""Listing and fetching an index's files by uv's rules. uv has no command for either.

`uv pip compile` could name a file, but it builds an sdist to do so, and it passes over a wheel
whose metadata is broken. Such a wheel is just what tftool has to look at.
"""

import hashlib
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import httpx2
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version
from unearth import Link, PackageFinder
from unearth.evaluator import Evaluator, is_equality_specifier
from unearth.utils import is_archive_file
from uv import find_uv_bin

from tftool import process
from tftool.files import temporary_folder
from tftool.tasks import Memo, raise_if_cancelled
from tftool.wheels.archive.wheel import Wheel, read_wheel
from tftool.wheels.envs.index.files import IndexFile, ProjectListing, choose, fitting_files
from tftool.wheels.envs.index.pages import ACCEPT, links_in_reply, links_on_disk
from tftool.wheels.envs.index.settings import Index, IndexSource, not_asked
from tftool.wheels.envs.index.transport import RemoteFile, with_retries
from tftool.wheels.envs.inherited import for_foreign_builds
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.variables import uv_variables


class _ForbiddenError(Exception):
    """An index has answered 403."""


class IndexClient:
    """An open connection to the configured indexes."""

    def __init__(self, client: httpx2.Client, index: Index) -> None:
        self._client, self._index = client, index
        self._listings = Memo[str, ProjectListing]()

    def best(self, requirement: Requirement, interpreter: Interpreter) -> IndexFile | None:
        """Return the file that uv would install for a requirement, or None if nothing fits."""
        if requirement.url:
            return IndexFile(Link(requirement.url), version="")
        listing = self._listing(requirement.name)
        if not (file := choose(listing, requirement, interpreter, self._index.strategy)):
            listing.raise_if_unread()
        return file

    def installable(self, project: str, interpreter: Interpreter) -> list[IndexFile]:
        """Return the files of a project that fit a Python, and are not yanked."""
        groups = fitting_files(self._listing(project), Requirement(project), interpreter)
        return [file for files in groups for file in files]

    def sdist(self, project: str, version: Version) -> IndexFile | None:
        """Return a release's sdist, from the first index that has that release.

        If that index has only wheels, a later one will do, provided that it has one of them too.
        """
        listing = self._listing(project)
        groups = ([f for f in files if Version(f.version) == version] for files in listing.groups)
        releases = list(filter(None, groups))
        for files in releases:
            sdists = [file for file in files if not file.link.is_wheel]
            is_the_same = any(
                (file.name, file.sha256) == (first.name, first.sha256 or file.sha256)
                for file in files
                for first in releases[0]
            )
            if sdists and is_the_same:
                return max(sdists, key=lambda file: file.name.endswith(".tar.gz"))
        if not releases:
            listing.raise_if_unread()
        return None

    def matching(self, requirement: Requirement) -> list[IndexFile]:
        """Return the files that meet a requirement on any platform, the newest first."""
        is_pinned = is_equality_specifier(requirement.specifier)
        files = [
            file
            for file in self.all_files(requirement.name)
            if requirement.specifier.contains(file.version, prereleases=True)
            and (is_pinned or not file.link.is_yanked)
        ]
        return sorted(files, key=lambda file: Version(file.version), reverse=True)

    def all_files(self, project: str) -> list[IndexFile]:
        """Return every file of a project, even the yanked ones. Those of find-links come last."""
        listing = self._listing(project)
        if not listing.by_index:
            listing.raise_if_unread()
        return [file for files in (*listing.by_index, listing.linked) for file in files]

    def save(self, file: IndexFile, path: Path, advance: Callable[[int, int | None], None]) -> str:
        """Download a file to `path`, and return its SHA-256. `advance` is told the progress."""
        url = file.link.url_without_fragment

        def attempt() -> str:
            digest = hashlib.sha256()
            headers = {"Accept-Encoding": "identity"}
            with self._client.stream("GET", url, headers=headers) as reply, path.open("wb") as copy:
                reply.raise_for_status()
                size = int(reply.headers.get("Content-Length", 0)) or None
                # Raw, because some servers label a .tar.gz as compressed in transit.
                for chunk in reply.iter_raw(1 << 20):
                    raise_if_cancelled()
                    digest.update(chunk)
                    copy.write(chunk)
                    advance(copy.tell(), size)
            return digest.hexdigest()

        return with_retries(url, attempt)

    def peek(self, file: IndexFile) -> Wheel:
        """Read a wheel's list of members and its metadata, without downloading all of it."""
        path, url = file.local_path, file.link.url_without_fragment
        with path.open("rb") if path else RemoteFile(self._client, url) as content:
            return read_wheel(Path(file.name), ZipFile(content))

    def raise_if_unreadable(self, url: str) -> None:
        """Raise `MachineError` unless the server gives this file, or says that it has none."""

        def attempt() -> None:
            if (reply := self._client.get(url)).status_code != 404:
                reply.raise_for_status()

        with_retries(url, attempt)

    def _listing(self, name: str) -> ProjectListing:
        project = canonicalize_name(name)
        return self._listings.get(project, lambda: self._list(project))

    def _list(self, project: str) -> ProjectListing:
        index = self._index
        listing = ProjectListing(linked=[], by_index=[], unread=[])
        for link in index.find_links:
            if index.may_read(link):
                listing.linked.extend(self._read(IndexSource(link, is_flat=True), project) or [])
            else:
                listing.unread.append(not_asked(link))
        sources = index.sources
        if not index.default:
            sources.append(IndexSource(PackageFinder().sources[0]["url"]))
        for source in [] if index.no_index else sources:
            try:
                if not index.may_read(source.url):
                    listing.unread.append(not_asked(source.url))
                elif (files := self._read(source, project)) is not None:
                    listing.by_index.append(files)
                else:
                    continue
            except _ForbiddenError:
                if _uv_passes_over(source, project, index):
                    continue
                listing.unread.append(f"{source.url} answered with HTTP status 403.")
            # A later index may hold a stranger's project of the same name.
            if index.strategy not in ("unsafe-first-match", "unsafe-best-match"):
                break
        return listing

    def _read(self, source: IndexSource, project: str) -> list[IndexFile] | None:
        """Return a project's files on one index, or None if that index does not know the name."""
        url = source.url if source.is_flat else f"{source.url.rstrip('/')}/{project}/"
        if url.startswith("file:"):
            links = links_on_disk(Link(url).file_path, is_flat=source.is_flat)
        elif source.is_flat and is_archive_file(Link(url).filename):
            links = [Link(url)]
        else:
            links = with_retries(url, lambda: self._get_links(url, source, project))
        if links is None:
            return None
        evaluator = Evaluator(project, ignore_compatibility=True, allow_yanked=True)
        packages = filter(None, map(evaluator.evaluate_link, links))
        files = [IndexFile(each.link, str(each.version)) for each in packages]
        return None if source.is_flat and not files else files

    def _get_links(self, url: str, source: IndexSource, project: str) -> list[Link] | None:
        reply = self._client.get(url, headers={"Accept": ACCEPT})
        if not source.is_flat and reply.status_code in (404, *source.ignored_statuses):
            return None
        if not source.is_flat and reply.status_code == 403:
            raise _ForbiddenError
        reply.raise_for_status()
        return links_in_reply(reply, url, None if source.is_flat else project)


def _uv_passes_over(source: IndexSource, project: str, index: Index) -> bool:
    """Ask uv whether an index's 403 means "not here", as it knows of some public indexes."""
    alone = replace(index, default=source, extra=(), find_links=(), strategy=None)
    with temporary_folder() as folder:
        (folder / "wanted.in").write_text(project, encoding="utf-8")
        flags = ["--no-deps", "--no-build", "--no-cache", f"--python={sys.executable}"]
        command = [find_uv_bin(), "pip", "compile", *flags, str(folder / "wanted.in")]
        env = for_foreign_builds(()) | uv_variables(alone, folder)
        done = process.run(command, env=env, timeout=120)
    return "was not found in the package registry" in done.output and "hint:" not in done.output
