"""Read a project's settings for towncrier, as far as tftool honours them."""

from pathlib import Path
from typing import Any

import msgspec

from tftool.config import read_toml
from tftool.errors import UsageError
from tftool.release_notes.model import FragmentType, Kind, kind_of_title

_DEFAULT_TYPES = {
    "feature": FragmentType(Kind.FEATURE, "Features"),
    "bugfix": FragmentType(Kind.BUGFIX, "Bugfixes"),
    "doc": FragmentType(Kind.DOC, "Improved Documentation"),
    "removal": FragmentType(Kind.REMOVAL, "Deprecations and Removals"),
    "misc": FragmentType(Kind.MISC, "Misc", shows_text=False),
}
_DEFAULT_UNDERLINES = ("=", "-", "~")
# tftool always behaves as these values say, so a project that sets them needs no warning.
_FIXED_SETTINGS = {
    "single_file": True,
    "wrap": False,
    "all_bullets": True,
    "create_eof_newline": True,
    "create_add_extension": True,
}


class _Type(msgspec.Struct):
    name: str = ""
    directory: str = ""
    showcontent: bool = True


class _Section(msgspec.Struct):
    path: str
    name: str = ""


class Towncrier(msgspec.Struct):
    """Holds the `[tool.towncrier]` table, with towncrier's own names and defaults."""

    directory: str | None = None
    package: str = ""
    package_dir: str = "."
    filename: str = "NEWS.rst"
    name: str = ""
    version: str | None = None
    start_string: str = ""
    title_format: str | bool = ""
    issue_format: str = ""
    underlines: tuple[str, ...] = _DEFAULT_UNDERLINES
    orphan_prefix: str = "+"
    ignore: tuple[str, ...] = ()
    type: tuple[_Type, ...] = ()
    fragment: dict[str, _Type] = {}
    section: tuple[_Section, ...] = ()

    @property
    def types(self) -> dict[str, FragmentType]:
        """Return the fragment types, by the word that a fragment's name has for each."""
        if self.type:
            declared = {each.directory or each.name.lower(): each for each in self.type}
        elif self.fragment:
            declared = dict(sorted(self.fragment.items()))
        else:
            return _DEFAULT_TYPES
        return {
            word.lower(): FragmentType(
                kind=kind_of_title(word) or kind_of_title(each.name) or Kind.CHANGE,
                title=each.name or word.capitalize(),
                shows_text=each.showcontent,
            )
            for word, each in declared.items()
        }

    def folders(self, project: Path) -> dict[str, Path]:
        """Return the folder of fragments for each section, by the section's name."""
        sections = self.section or (_Section(path=""),)
        if self.directory is not None:
            return {each.name: project / self.directory / each.path for each in sections}
        package = project / self.package_dir / self.package
        return {each.name: package / each.path / "newsfragments" for each in sections}


def read_towncrier(project: Path) -> tuple[Towncrier | None, list[str]]:
    """Return the project's towncrier settings, and a warning for each one that is not honoured."""
    for source in (project / "towncrier.toml", project / "pyproject.toml"):
        tools = read_toml(source).get("tool")
        if isinstance(tools, dict) and isinstance(table := tools.get("towncrier"), dict):
            settings = _parse_settings(table, source)
            warnings = [
                f"towncrier's setting `{name}` in {source} is not honoured."
                for name in _settings_not_honoured(table)
            ]
            return settings, warnings
    return None, []


def _parse_settings(table: dict[str, Any], source: Path) -> Towncrier:
    if isinstance(table.get("underlines"), str):
        table["underlines"] = list(table["underlines"])
    try:
        settings = msgspec.convert(table, Towncrier)
    except msgspec.ValidationError as error:
        raise UsageError(f"{source}: [tool.towncrier]: {error}") from error
    underlines = tuple(each[0] for each in settings.underlines if each)
    settings.underlines = underlines or _DEFAULT_UNDERLINES
    if isinstance(template := table.get("template"), str):
        settings.ignore += (Path(template).name,)  # it often lies among the fragments
    return settings


def _settings_not_honoured(table: dict[str, Any]) -> list[str]:
    names = [
        name
        for name, value in table.items()
        if name not in Towncrier.__struct_fields__ and _FIXED_SETTINGS.get(name) is not value
    ]
    if table.get("title_format") is False:
        names.append("title_format = false")
    return names
