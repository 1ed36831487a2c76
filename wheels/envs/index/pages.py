"""Reading an index's list of files, and telling it from any other page."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from html.parser import HTMLParser
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

import httpx2
import msgspec
from packaging.utils import canonicalize_name
from unearth import Link
from unearth.utils import is_archive_file

from tftool.wheels.envs.index.settings import unreachable

_JSON = "application/vnd.pypi.simple.v1+json"
_HTML = ("application/vnd.pypi.simple.v1+html", "text/html")
ACCEPT = f"{_JSON}, {_HTML[0]};q=0.2, {_HTML[1]};q=0.01"

_FRAME_TAGS = {"html", "head", "body", "title", "meta", "h1", "br", "hr", "ul", "pre"}


class _JsonFile(msgspec.Struct, rename="kebab"):
    url: str
    filename: str = ""
    upload_time: str | None = None
    hashes: dict[str, str] = {}
    requires_python: str | None = None
    yanked: bool | str | None = None


class _JsonPage(msgspec.Struct):
    files: list[_JsonFile]


@dataclass(eq=False)
class _NamedLink(Link):
    """A file on a JSON page. Its URL need not end in its name."""

    name: str = ""

    @property
    def filename(self) -> str:
        return PurePosixPath(self.name).name or super().filename


def links_in_reply(reply: httpx2.Response, url: str, project: str | None) -> list[Link]:
    """Return the files that a page lists, or raise `MachineError` if it is no such list.

    `url` is what was asked for. `project` is None for a flat list, which is of any projects.
    """
    content_type = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if content_type == _JSON:
        return _links_in_json(reply, url)
    if project and content_type not in _HTML:
        raise unreachable(f"{url} answered with {content_type or 'no content type'}.")
    page = _HtmlPage(reply.text, str(reply.url))
    if page.links:
        return page.links
    # Installers take a sign-in page for a project with no files. An empty list has to prove itself.
    asked, answered = (_last_part(each) for each in (url, str(reply.url)))
    if answered not in (asked, "index-html"):
        raise unreachable(f"{url} leads to {reply.url.copy_with(query=None)}, which lists no file.")
    if content_type not in _HTML or not page.is_empty_list(project):
        raise unreachable(f"{url} answered with a page that is no list of files.")
    return []


def links_on_disk(path: Path, *, is_flat: bool) -> list[Link] | None:
    """Return the files that a local folder or page lists, or None if there is no such list."""
    if not is_flat:
        if not path.parent.is_dir():
            raise unreachable(f"There is no folder {path.parent}.")
        path /= "index.html"
    if not path.exists():
        return None
    links = []
    try:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            if file.suffix in (".html", ".htm"):
                links += _HtmlPage(file.read_text("utf-8", "replace"), file.as_uri()).links
            elif file.is_file():
                links.append(Link(file.as_uri()))
    except OSError as error:
        raise unreachable(f"{error.filename}: {error.strerror}") from error
    return links


def _links_in_json(reply: httpx2.Response, url: str) -> list[Link]:
    try:
        return [
            _NamedLink(
                urljoin(str(reply.url), file.url),
                name=file.filename,
                upload_time=_time(file.upload_time),
                yank_reason="" if file.yanked else None,
                requires_python=file.requires_python,
                hashes=file.hashes,
            )
            for file in msgspec.json.decode(reply.content, type=_JsonPage).files
        ]
    except (msgspec.MsgspecError, ValueError) as error:
        raise unreachable(f"{url} answered with JSON that is no list of files: {error}") from error


def _time(text: str | None) -> datetime | None:
    """Read an upload's time, which is in UTC. A page is still of use if that is malformed."""
    try:
        time = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _last_part(url: str) -> str:
    return canonicalize_name(unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2])


class _HtmlPage(HTMLParser):
    """A page's links to archives, and the signs of what kind of page it is."""

    def __init__(self, text: str, url: str) -> None:
        super().__init__()
        self.links: list[Link] = []
        self._base = url
        self._tags: set[str] = set()
        self._headings = ""
        self._has_text = self._declares_api = self._turns_away = False
        try:
            self.feed(text)
            self.close()
        except (ValueError, AssertionError) as error:  # a malformed link, or not HTML at all
            raise unreachable(f"{url} cannot be read as HTML: {error}") from error

    def is_empty_list(self, project: str | None) -> bool:
        """Return whether a page without links to files is a list of files all the same."""
        if self._turns_away:
            return False
        if project is None:
            return "form" not in self._tags
        names = [canonicalize_name(word) for word in re.findall(r"[\w.-]+", self._headings)]
        is_blank = not self._has_text and self._tags <= _FRAME_TAGS
        return self._declares_api or project in names or is_blank

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._tags.add(tag)
        values = {name: value or "" for name, value in attrs}
        if tag == "base":
            self._base = urljoin(self._base, values.get("href", ""))
        elif tag == "meta" and values.get("name") in ("pypi:repository-version", "api-version"):
            self._declares_api = True
        elif values.get("type") == "password" or values.get("http-equiv", "").lower() == "refresh":
            self._turns_away = True
        elif tag == "a" and values.get("href"):
            link = Link(
                urljoin(self._base, values["href"]),
                yank_reason=values.get("data-yanked"),
                upload_time=_time(values.get("data-upload-time")),
                requires_python=values.get("data-requires-python"),
            )
            if is_archive_file(link.filename):
                self.links.append(link)

    def handle_data(self, data: str) -> None:
        if data.strip():
            self._has_text = True
            if self.lasttag in ("title", "h1"):
                self._headings += f" {data}"
