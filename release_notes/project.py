"""Where a project keeps its notes, from tftool's settings, towncrier's and what is on disk."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tftool.config import NotesConfig, read_toml
from tftool.git import Git
from tftool.release_notes.links import Links, web_address
from tftool.release_notes.model import FragmentType, Kind, Syntax
from tftool.release_notes.towncrier import Towncrier, read_towncrier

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
    folder: Path
    config: NotesConfig
    name: str
    version: str | None
    """None unless it is written out in the settings."""
    file: Path
    fragment_folders: dict[str, Path]
    """By the name of towncrier's section, or else just one under an empty name."""
    types: dict[str, FragmentType]
    urls: list[str]
    towncrier: Towncrier | None
    warnings: list[str]

    def links(self, syntax: Syntax) -> Links:
        issue_format = self.towncrier.issue_format if self.towncrier else ""
        return Links(syntax, self._repository(), self.config.issue_url or "", issue_format)

    def _repository(self) -> str:
        if self.config.repository is not None:
            return self.config.repository.rstrip("/")
        declared = (
            web_address(url) for url in self.urls if _FORGE.match(url) and "/sponsors/" not in url
        )
        return next(filter(None, declared), "") or web_address(
            Git(self.folder).maybe("config", "remote.origin.url")
        )


def load_project(folder: Path, config: NotesConfig) -> Project:
    pyproject = read_toml(folder / "pyproject.toml")
    table = _table(pyproject, "project") or _table(_table(pyproject, "tool"), "poetry")
    name, version = str(table.get("name", "")), table.get("version")
    towncrier, warnings = read_towncrier(folder)
    folders = {"": folder / (config.directory or "changelog.d")}
    if towncrier:
        if not towncrier.package and (folder / towncrier.package_dir / name).is_dir():
            towncrier.package = name
        name, version = towncrier.name or name or towncrier.package, towncrier.version or version
        folders = folders if config.directory else towncrier.folders(folder)
    chosen = config.file or (towncrier and towncrier.filename)
    urls = sorted(
        _table(table, "urls").items(),
        key=lambda item: not re.search("(?i)repo|source|code", item[0]),
    )
    return Project(
        folder,
        config,
        name,
        str(version) if version else None,
        folder / chosen if chosen else _find_changelog(folder, config.style),
        folders,
        towncrier.types if towncrier else TYPES,
        [str(url) for _, url in urls],
        towncrier,
        warnings,
    )


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := parent.get(key), dict) else {}


def _find_changelog(folder: Path, style: str | None) -> Path:
    for place in (folder, folder / "docs", folder / "doc"):
        files = {path.name.lower(): path for path in sorted(place.glob("*")) if path.is_file()}
        for name in _CHANGELOG_NAMES:
            for suffix in _CHANGELOG_SUFFIXES:
                # A file named `release` is more likely a script.
                if (path := files.get(name + suffix)) and (suffix or path.name.isupper()):
                    return path
    return folder / {"tensorflow": "RELEASE.md", "rst": "CHANGELOG.rst"}.get(
        style or "", "CHANGELOG.md"
    )
