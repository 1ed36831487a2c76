"""A project's settings for towncrier, as far as tftool honours them."""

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
_AS_WE_DO = {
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
    directory: str | None = None
    package: str = ""
    package_dir: str = "."
    filename: str = "NEWS.rst"
    name: str = ""
    version: str | None = None
    start_string: str = ""
    title_format: str | bool = ""
    issue_format: str = ""
    underlines: tuple[str, ...] = ("=", "-", "~")
    orphan_prefix: str = "+"
    ignore: tuple[str, ...] = ()
    type: tuple[_Type, ...] = ()
    fragment: dict[str, _Type] = {}
    section: tuple[_Section, ...] = ()

    @property
    def types(self) -> dict[str, FragmentType]:
        listed = {each.directory or each.name.lower(): each for each in self.type}
        return {
            key.lower(): FragmentType(
                kind_of_title(key) or kind_of_title(each.name) or Kind.CHANGE,
                each.name or key.capitalize(),
                each.showcontent,
            )
            for key, each in (listed or dict(sorted(self.fragment.items()))).items()
        } or _DEFAULT_TYPES

    def folders(self, project: Path) -> dict[str, Path]:
        """Where the fragments of each section are, by its name."""
        sections = self.section or (_Section(""),)
        if self.directory is not None:
            return {each.name: project / self.directory / each.path for each in sections}
        package = project / self.package_dir / self.package
        return {each.name: package / each.path / "newsfragments" for each in sections}


def read_towncrier(project: Path) -> tuple[Towncrier | None, list[str]]:
    """The settings, and a warning for each that is not honoured."""
    for source in (project / "towncrier.toml", project / "pyproject.toml"):
        tools = read_toml(source).get("tool")
        if isinstance(tools, dict) and isinstance(table := tools.get("towncrier"), dict):
            return _convert(table, source)
    return None, []


def _convert(table: dict[str, Any], source: Path) -> tuple[Towncrier, list[str]]:
    if isinstance(table.get("underlines"), str):
        table["underlines"] = list(table["underlines"])
    try:
        settings = msgspec.convert(table, Towncrier)
    except msgspec.ValidationError as error:
        raise UsageError(f"{source}: [tool.towncrier]: {error}") from error
    settings.underlines = tuple(each[0] for each in settings.underlines if each) or ("=", "-", "~")
    if isinstance(template := table.get("template"), str):
        settings.ignore += (Path(template).name,)
    ignored = [
        key
        for key, value in table.items()
        if key not in Towncrier.__struct_fields__ and _AS_WE_DO.get(key) is not value
    ]
    ignored += ["title_format = false"] * (settings.title_format is False)
    return settings, [
        f"towncrier's setting `{key}` in {source} is not honoured." for key in ignored
    ]
