"""Read a project's settings for towncrier, and find the files that they name."""

import datetime
import glob
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from packaging.version import Version

from tftool.config import read_toml
from tftool.errors import UsageError
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.model import FragmentType, Kind, kind_of_title

_DEFAULT_TYPES = {
    "feature": FragmentType(Kind.FEATURE, "Features"),
    "bugfix": FragmentType(Kind.BUGFIX, "Bugfixes"),
    "doc": FragmentType(Kind.DOC, "Improved Documentation"),
    "removal": FragmentType(Kind.REMOVAL, "Deprecations and Removals"),
    "misc": FragmentType(Kind.MISC, "Misc", shows_text=False),
}
_DEFAULT_TEMPLATE = re.compile(r"towncrier:default(\.md|\.rst)?")
_PACKAGED_TEMPLATE = re.compile(r"(?P<package>[\w.-]+):(?P<file>[\w.-]+)")
_DEFAULT_WIDTH = 79
_VERSION_SLOT = "\x01"
_DATE_SLOT = "\x02"


class _Type(msgspec.Struct):
    name: str | None = None
    directory: str = ""
    showcontent: bool = True
    check: bool = True


class _Section(msgspec.Struct):
    path: str
    name: str = ""


class Towncrier(msgspec.Struct):
    """Holds the `[tool.towncrier]` table, with towncrier's own names and defaults."""

    directory: str | None = None
    package: str = ""
    package_dir: str = "."
    filename: str = "NEWS.rst"
    single_file: bool = True
    name: str = ""
    version: str | None = None
    start_string: str = ""
    template: str = "towncrier:default"
    title_format: str | bool = ""
    issue_format: str | None = None
    issue_pattern: str = ""
    underlines: str | tuple[str, ...] = ("=", "-", "~")
    wrap: bool | int = False
    all_bullets: bool = True
    orphan_prefix: str = "+"
    create_eof_newline: bool = True
    create_add_extension: bool = True
    ignore: tuple[str, ...] = ()
    type: tuple[_Type, ...] = ()
    fragment: dict[str, _Type] = {}
    section: tuple[_Section, ...] = ()

    @property
    def types(self) -> dict[str, FragmentType]:
        """Return the fragment types, by the word that a fragment's name has for each."""
        if self.fragment:
            declared = dict(sorted(self.fragment.items()))
        elif self.type:
            declared = {each.directory or (each.name or "").lower(): each for each in self.type}
        else:
            return _DEFAULT_TYPES
        return {
            word: FragmentType(
                kind=kind_of_title(word) or kind_of_title(each.name or "") or Kind.CHANGE,
                title=word.capitalize() if each.name is None else each.name,
                shows_text=each.showcontent,
                is_enough_for_branch=each.check,
            )
            for word, each in declared.items()
        }

    @property
    def line_width(self) -> int | None:
        """Return the width at which lines are wrapped, or None if they are not."""
        if self.wrap is False:
            return None
        return _DEFAULT_WIDTH if self.wrap is True or self.wrap <= 0 else self.wrap

    @property
    def template_name(self) -> str:
        """Return the name of the template's file, with the suffix that towncrier would add."""
        packaged = _PACKAGED_TEMPLATE.fullmatch(self.template)
        if not packaged:
            return Path(self.template).name
        if Path(packaged["file"]).suffix:
            return packaged["file"]
        return packaged["file"] + (".md" if self.filename.endswith(".md") else ".rst")

    @property
    def writes_markdown(self) -> bool:
        """Tell whether towncrier takes the notes for Markdown. It goes by the template's name."""
        return self.template_name.lower().endswith(".md")

    def template_file(self, project: Path) -> Path | None:
        """Return the project's own template, if it has one and the file exists."""
        places = [project / self.template]
        if packaged := _PACKAGED_TEMPLATE.fullmatch(self.template):
            if _DEFAULT_TEMPLATE.fullmatch(self.template):
                return None
            places = [
                Path(root, *packaged["package"].split("."), folder, self.template_name)
                for root in (str(project / self.package_dir), *sys.path)
                for folder in ("", "templates")
            ]
        return next((place for place in places if place.is_file()), None)

    def folders(self, project: Path) -> dict[str, Path]:
        """Return the folder of fragments for each section, by the section's name."""
        sections = self.section or (_Section(path=""),)
        if self.directory is not None:
            return {each.name: project / self.directory / each.path for each in sections}
        package = project / self.package_dir / self.package
        return {each.name: package / each.path / "newsfragments" for each in sections}


def fill_in(setting: str, text: str, **values: str) -> str:
    """Fill in the fields of a setting such as `title_format`."""
    try:
        return text.format(**values)
    except (LookupError, ValueError, AttributeError, TypeError) as error:
        fields = ", ".join(f"{{{name}}}" for name in values)
        raise UsageError(
            f"towncrier's `{setting}` cannot be filled in: {text}",
            f"It may have {fields}. Write any other brace twice.",
        ) from error


def read_towncrier(project: Path, project_name: str) -> tuple[Towncrier | None, list[str]]:
    """Return the project's towncrier settings, and a warning for each one that is not honoured."""
    for source in (project / "towncrier.toml", project / "pyproject.toml"):
        tools = read_toml(source).get("tool")
        if not isinstance(tools, dict) or not isinstance(table := tools.get("towncrier"), dict):
            continue
        settings = _parse_settings(table, source)
        if project_name:
            settings.name = settings.name or settings.package or project_name
            if not settings.package and (project / settings.package_dir / project_name).is_dir():
                settings.package = project_name
        else:
            settings.name = settings.name or settings.package.title()

        warnings = [
            f"towncrier's setting `{name}` in {source} is not honoured."
            for name in table
            if name not in Towncrier.__struct_fields__
        ]
        if not (_DEFAULT_TEMPLATE.fullmatch(settings.template) or settings.template_file(project)):
            warnings.append(
                f"towncrier's template {settings.template} was not found, "
                "so its default layout is used."
            )
        return settings, warnings
    return None, []


def _parse_settings(table: dict[str, Any], source: Path) -> Towncrier:
    try:
        settings = msgspec.convert(table, Towncrier)
        re.compile(settings.issue_pattern)
    except msgspec.ValidationError as error:
        raise UsageError(f"{source}: [tool.towncrier]: {error}") from error
    except re.error as error:
        raise UsageError(f"{source}: [tool.towncrier]: issue_pattern: {error}") from error
    settings.ignore += (settings.template_name,)  # it often lies among the fragments
    return settings


@dataclass(frozen=True)
class ReleaseFiles:
    """Finds the file of each release by towncrier's `filename`, such as `{version}-notes.rst`."""

    folder: Path
    pattern: str
    name: str

    def existing(self) -> dict[Path, Version | None]:
        """Return each file with the version in its name, the newest first."""
        slotted = Path(self._name(_VERSION_SLOT, _DATE_SLOT)).as_posix()
        wildcard = glob.escape(slotted).replace(_VERSION_SLOT, "*").replace(_DATE_SLOT, "*")
        exact = re.escape(slotted).replace(_DATE_SLOT, r"\d{4}-\d\d-\d\d")
        exact = exact.replace(_VERSION_SLOT, r"(v?\d[\w.!+-]*)")

        found = {}
        for name in sorted(glob.glob(wildcard, root_dir=self.folder), reverse=True):
            if match := re.fullmatch(exact, Path(name).as_posix()):
                found[self.folder / name] = parse_version(match[1]) if match.groups() else None
        return dict(sorted(found.items(), key=lambda item: item[1] or Version("0"), reverse=True))

    def file_for(self, version: str, date: datetime.date) -> Path:
        """Return the release's file: the one that exists, or else a new one."""
        for path, other in self.existing().items():
            if other and other == parse_version(version):
                return path
        return self.folder / self._name(version, str(date))

    def _name(self, version: str, date: str) -> str:
        return fill_in("filename", self.pattern, name=self.name, version=version, project_date=date)
