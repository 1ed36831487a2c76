"""`tftool notes list` and `show`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tftool.errors import UsageError

if TYPE_CHECKING:
    from packaging.version import Version

    from tftool.release_notes.changelog.document import Changelog

File = Annotated[
    Path | None,
    typer.Option("--file", "-f", metavar="FILE", help="The changelog; found by default."),
]


def list_(
    file: File = None,
    format_: Annotated[
        Literal["text", "json"], typer.Option("--format", help="For people or programs.")
    ] = "text",
) -> None:
    """List the releases in a changelog, in its own order."""
    from tftool.cli.console import remark, say

    titles = [release.title for release in _read(file).releases]
    if format_ == "json":
        rows = [
            {"version": t.version, "date": t.date and str(t.date), "title": t.text} for t in titles
        ]
        print(json.dumps({"releases": rows}, indent=2))
    elif titles:
        width = max(len(title.version or "-") for title in titles)
        say(
            "\n".join(
                f"{t.version or '-':<{width}}  {t.date or '-'!s:<10}  {t.text}" for t in titles
            )
        )
    else:
        remark("No heading in it names a version.")


def show(
    version: Annotated[
        str | None, typer.Argument(metavar="V", help="Or `unreleased`. By default the newest.")
    ] = None,
    file: File = None,
    since: Annotated[str | None, typer.Option(metavar="A", help="All releases after this.")] = None,
    until: Annotated[str | None, typer.Option(metavar="B", help="All releases up to this.")] = None,
    section: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Such as `breaking`, or words of a title."),
    ] = None,
    grep: Annotated[str, typer.Option(metavar="TEXT", help="Only entries that hold this.")] = "",
) -> None:
    """Print one release, or an upgrade guide across many, as Markdown."""
    from tftool.cli.console import remark, say
    from tftool.release_notes.changelog.excerpt import Query, between, excerpt, find_release

    changelog, query = _read(file), Query(section or (), grep)
    if version and (since or until):
        raise UsageError("Give either a version, or --since and --until.")
    is_guide = not version and bool(since or until or section or grep)
    if is_guide:
        first, last = (parse(each) if each else None for each in (since, until))
        if first and last and first > last:
            raise UsageError(f"--since {since} is later than --until {until}.", "Swap them.")
        releases = between(changelog, first, last)
    else:
        releases = find_release(changelog, version)
    if text := excerpt(changelog, releases, query, with_titles=is_guide or len(releases) > 1):
        say(text.removesuffix("\n"))
    else:
        remark("Nothing matches." if is_guide or section or grep else "The section is empty.")


def parse(version: str) -> "Version":
    from tftool.release_notes.changelog.titles import parse_version

    if not (parsed := parse_version(version)):
        raise UsageError(f"{version!r} is not a version.", "Write it as in 1.4.0 or 2.0rc1.")
    return parsed


def _read(file: Path | None) -> "Changelog":
    from tftool.config import load_config
    from tftool.release_notes.changelog.document import read_changelog
    from tftool.release_notes.project import load_project

    return read_changelog(file or load_project(Path(), load_config(Path()).notes).file)
