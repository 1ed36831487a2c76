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
            {
                "version": title.version,
                "date": str(title.date) if title.date else None,
                "title": title.text,
            }
            for title in titles
        ]
        print(json.dumps({"releases": rows}, indent=2))
    elif titles:
        width = max(len(title.version or "-") for title in titles)
        lines = []
        for title in titles:
            version = title.version or "-"
            date = str(title.date or "-")
            lines.append(f"{version:<{width}}  {date:<10}  {title.text}")
        say("\n".join(lines))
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
    from tftool.release_notes.changelog.excerpt import (
        Query,
        excerpt,
        find_release,
        releases_between,
    )

    changelog = _read(file)
    if version and (since or until):
        raise UsageError("Give either a version, or --since and --until.")

    # Without a version, a range or a filter searches across releases.
    has_filter = bool(section or grep)
    is_guide = not version and bool(since or until or has_filter)
    if is_guide:
        first = parse_version_option(since) if since else None
        last = parse_version_option(until) if until else None
        if first and last and first > last:
            raise UsageError(f"--since {since} is later than --until {until}.", "Swap them.")
        releases = releases_between(changelog, since=first, until=last)
    else:
        releases = find_release(changelog, version)

    query = Query(sections=section or (), text=grep)
    text = excerpt(changelog, releases, query, with_titles=is_guide or len(releases) > 1)
    if text:
        say(text.removesuffix("\n"))
    elif is_guide or has_filter:
        remark("Nothing matches.")
    else:
        remark("The section is empty.")


def parse_version_option(version: str) -> "Version":
    """Parse a version from the command line, and raise a usage error if it is not valid."""
    from tftool.release_notes.changelog.titles import parse_version

    if not (parsed := parse_version(version)):
        raise UsageError(f"{version!r} is not a version.", "Write it as in 1.4.0 or 2.0rc1.")
    return parsed


def _read(file: Path | None) -> "Changelog":
    """Read the given file, or by default the changelog of the project in the current folder."""
    from tftool.config import load_config
    from tftool.release_notes.changelog.document import read_changelog
    from tftool.release_notes.project import load_project, open_changelog

    if file:
        return read_changelog(file)
    project = load_project(Path(), load_config(Path()).notes)
    return open_changelog(project) if project.release_files else read_changelog(project.file)
