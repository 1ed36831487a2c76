"""Find where a project keeps its notes, from tftool's settings, towncrier's and the disk."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tftool.config import NotesConfig, read_toml
from tftool.git import Git
from tftool.release_notes.changelog.document import Changelog, read_changelog, syntax_of
from tftool.release_notes.markup.links import Links, web_address
from tftool.release_notes.model import FragmentType, Kind, Syntax, is_of_kind
from tftool.release_notes.towncrier_settings import ReleaseFiles, Towncrier, read_towncrier

TYPES = {str(kind): FragmentType(kind) for kind in Kind if kind is not Kind.CONTRIBUTORS}

_CHANGELOG_NAMES = (
    "changelog",
    "changes",
    "release",
    "release_notes",
    "release-notes",
    "releases",
    "news",
    "history",
)
_CHANGELOG_SUFFIXES = (".md", ".rst", ".txt", "")
_FORGE = re.compile(r"https://[\w.-]*(github|gitlab|codeberg|gitea)")


@dataclass(frozen=True)
class Project:
    """Holds what the notes commands need to know about a project."""

    folder: Path
    config: NotesConfig
    name: str
    version: str | None
    """The version, if the settings spell it out. A dynamic version is None."""
    file: Path
    """The changelog, which may not exist yet. If each release has a file, this is the newest."""
    release_files: ReleaseFiles | None
    fragment_folders: dict[str, Path]
    """The folder for each of towncrier's sections. Without sections, the only key is ""."""
    types: dict[str, FragmentType]
    urls: list[str]
    """The project's URLs, with those that are labelled as its source code first."""
    towncrier: Towncrier | None
    warnings: list[str]
    """A message for each towncrier setting that is not honoured."""

    @property
    def reads_commits(self) -> bool:
        """Tell whether commits are a source of notes. With towncrier they must be asked for."""
        if self.config.git is None:
            return not self.towncrier or bool(self.config.paths or self.config.subjects)
        return self.config.git

    @property
    def start_marker(self) -> str:
        """Return the line below which the project wants its first release, or ""."""
        return self.towncrier.start_string.strip() if self.towncrier else ""

    def type_for(self, kind: Kind) -> str | None:
        """Return the fragment type under which a change of this kind is shown, if there is one."""
        shown = {word: type for word, type in self.types.items() if type.shows_text}
        matches = [word for word, type in shown.items() if type.kind is kind]
        matches += [word for word, type in shown.items() if is_of_kind(word, kind)]
        matches += [word for word, type in shown.items() if is_of_kind(type.title, kind)]
        return matches[0] if matches else None

    def links(self, syntax: Syntax, *, usual_form: str) -> Links:
        """Return the writer of this project's links to issues and commits."""
        return Links(
            syntax=syntax,
            repository=self._repository_address(),
            issue_url=self.config.issue_url or "",
            issue_format=(self.towncrier.issue_format or "") if self.towncrier else "",
            usual_form="" if self.config.issue_url else usual_form,
        )

    def _repository_address(self) -> str:
        if self.config.repository is not None:
            return self.config.repository.rstrip("/")
        for url in self.urls:
            if _FORGE.match(url) and "/sponsors/" not in url and (address := web_address(url)):
                return address
        return web_address(Git(self.folder).maybe("config", "remote.origin.url"))


def load_project(folder: Path, config: NotesConfig) -> Project:
    """Read the project in a folder. tftool's own settings win over towncrier's."""
    pyproject = read_toml(folder / "pyproject.toml")
    metadata = _table(pyproject, "project") or _table(_table(pyproject, "tool"), "poetry")
    name = str(metadata.get("name", ""))
    version = metadata.get("version")
    file_name = config.file
    fragment_folders = {"": folder / (config.directory or "changelog.d")}

    release_files = None
    towncrier, warnings = read_towncrier(folder, name)
    if towncrier:
        name = name or towncrier.name
        version = towncrier.version or version
        if not file_name and not towncrier.single_file and "{" in towncrier.filename:
            release_files = ReleaseFiles(folder, pattern=towncrier.filename, name=towncrier.name)
        file_name = file_name or towncrier.filename
        if not config.directory:
            fragment_folders = towncrier.folders(folder)

    file = folder / file_name if file_name else _find_changelog(folder, config.style)
    if release_files:
        file = next(iter(release_files.existing()), file)

    return Project(
        folder=folder,
        config=config,
        name=name,
        version=str(version) if version else None,
        file=file,
        release_files=release_files,
        fragment_folders=fragment_folders,
        types=towncrier.types if towncrier else TYPES,
        urls=_source_urls_first(_table(metadata, "urls")),
        towncrier=towncrier,
        warnings=warnings,
    )


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    table = parent.get(key)
    return table if isinstance(table, dict) else {}


def _source_urls_first(urls: dict[str, Any]) -> list[str]:
    labels = sorted(urls, key=lambda label: not re.search("(?i)repo|source|code", label))
    return [str(urls[label]) for label in labels]


def _find_changelog(folder: Path, style: str | None) -> Path:
    """Return the project's changelog, or the path for a new one in this style."""
    for place in (folder, folder / "docs", folder / "doc"):
        files = {path.name.lower(): path for path in sorted(place.glob("*")) if path.is_file()}
        for name in _CHANGELOG_NAMES:
            for suffix in _CHANGELOG_SUFFIXES:
                path = files.get(name + suffix)
                # Without a suffix the name must be in capitals: `release` is more likely a script.
                if path and (suffix or path.name.isupper()):
                    return path
    if style == "tensorflow":
        return folder / "RELEASE.md"
    if style == "rst":
        return folder / "CHANGELOG.rst"
    return folder / "CHANGELOG.md"


def open_changelog(project: Project) -> Changelog:
    """Return the notes of all releases. If each has a file, the files are joined, newest first."""
    if not project.release_files:
        return open_file(project.file)
    texts = [read_changelog(path).text for path in project.release_files.existing()]
    joined = "\n\n".join(text.removeprefix("\ufeff") for text in texts)
    return Changelog(joined, syntax_of(project.file, joined))


def open_file(path: Path) -> Changelog:
    """Read a changelog's file, or return an empty changelog if the file does not exist yet."""
    if os.path.lexists(path):
        return read_changelog(path)
    return Changelog(text="", syntax=syntax_of(path))
