"""`tftool notes add`, `build`, `check`, `list` and `show`."""

import json
import os
import sys
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tftool.cli import options
from tftool.errors import UsageError
from tftool.system.paths import relative_path

if TYPE_CHECKING:
    from packaging.version import Version

    from tftool.release_notes.changelog.document import Changelog
    from tftool.release_notes.writing.draft import Draft

app = typer.Typer(no_args_is_help=True, help="Write, compile, check and query release notes.")

File = Annotated[
    Path | None,
    typer.Option("--file", "-f", metavar="FILE", help="The changelog; found by default."),
]


@app.command(epilog="Example: tftool notes add 'Fix a crash in `load`.' --type bugfix --issue 123")
def add(
    text: Annotated[str | None, typer.Argument(help="The note; `-` reads it from stdin.")] = None,
    type_: Annotated[
        str | None,
        typer.Option("--type", "-t", metavar="TYPE", help="feature, bugfix, breaking, …"),
    ] = None,
    issue: Annotated[
        str | None, typer.Option("--issue", "-i", metavar="ID", help="Its number.")
    ] = None,
    component: Annotated[
        str | None, typer.Option("--component", "-c", metavar="A/B", help="What to nest it under.")
    ] = None,
    message: Annotated[
        str | None, typer.Option("--message", "-m", metavar="TEXT", help="The note, as a flag.")
    ] = None,
) -> None:
    """Write a fragment. What the flags leave out is asked for."""
    from tftool.cli.console import say
    from tftool.config import load_config
    from tftool.release_notes.project import load_project
    from tftool.release_notes.sources.fragments import write_fragment

    project = load_project(Path(), load_config(Path()).notes)
    if text is not None and message is not None:
        raise UsageError("The note is given twice.", "Put it in quotes, with or without --message.")
    text = message if text is None else text
    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="surrogateescape")
    is_asking = text is None and sys.stdin.isatty()
    type_ = type_ or _ask(f"Type ({', '.join(project.types)})", "--type")
    text = _ask("What changed for users", "the text") if text is None else text
    if is_asking:
        issue = issue or typer.prompt("Issue, if any", "", show_default=False, err=True)
        component = component or typer.prompt("Component, if any", "", show_default=False, err=True)
    say(str(write_fragment(project, type_, text, issue=issue or "", component=component or "")))


def _ask(question: str, flag: str) -> str:
    print(f"{question}: ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        print(file=sys.stderr)
        raise UsageError(f"There was no answer, so give {flag}.", "--help has an example.")
    return answer.strip()


@app.command(epilog="Example: tftool notes build --version 1.5.0 --draft")
@options.grouped
def build(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="The project, or its wheel for --previous.")
    ] = ".",
    version: Annotated[
        str | None, typer.Option(metavar="V", help="Or `unreleased`. By default the project's.")
    ] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Print it, and touch nothing.")] = False,
    file: File = None,
    style: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|PATH", help="tensorflow, keepachangelog, rst or a Jinja template."
        ),
    ] = None,
    date: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="Today by default."),
    ] = None,
    heading: Annotated[
        str, typer.Option(metavar="TEXT", help="The release's heading, if it cannot be inferred.")
    ] = "",
    since: Annotated[
        str | None, typer.Option(metavar="REF", help="Instead of the last release's tag.")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="Only commits that touch this.")
    ] = None,
    git: Annotated[bool | None, typer.Option(help="Take notes from commits too.")] = None,
    subjects: Annotated[
        bool | None,
        typer.Option(help="Draft from plain commit subjects. On if there is no other convention."),
    ] = None,
    previous: options.Previous = None,
    tests: Annotated[
        bool | None,
        typer.Option(
            help="With --previous, run its tests to list changes of behaviour. On by default."
        ),
    ] = None,
    python: options.BuildPython = None,
    *,
    index: options.IndexFlags,
) -> None:
    """Compile fragments and commits into the changelog."""
    from tftool.cli.console import remark, say
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure, override
    from tftool.release_notes.build import NotesRequest, UnknownHeadingError, compile_notes
    from tftool.release_notes.project import load_project
    from tftool.release_notes.release import ReleaseReader

    home = Path(target) if _is_project(target) else Path()
    config = configure(home, index)
    is_template = style and os.path.isfile(style)
    notes = override(
        config.notes,
        file=file and relative_path(file, home),
        style=relative_path(style, home) if style and is_template else style,
        paths=path and [relative_path(each, home) for each in path],
        git=git,
        subjects=subjects,
    )
    project = load_project(home, notes)
    is_unreleased = (version or "").lower() == "unreleased"
    chosen = _parse_version(version) if version and not is_unreleased else None
    request = NotesRequest(
        chosen,
        date and date.date(),
        since,
        unreleased_if_tagged=draft and not version,
        policy=config.version_policy,
        spelling=version.strip() if chosen and version else "",
        heading=heading,
    )
    changes: list[str] = []
    previous = _release_to_compare(previous)
    describe_changes = None
    if previous and override(config.tests, enabled=tests).enabled is not False:
        from tftool.gate import behaviour

        describe_changes = partial(behaviour.describe_changes, into=changes)
    if previous or not version:
        with show_progress() as progress:
            reader = ReleaseReader(
                project=project,
                config=config,
                previous=previous,
                python=python,
                progress=progress,
                with_both=describe_changes,
            )
            request = reader.complete(request, target, has_version=bool(version))
    try:
        compiled = compile_notes(project, request)
    except UnknownHeadingError as error:
        if not sys.stdin.isatty():
            raise
        remark(str(error))
        heading = _ask(f"The heading for {request.version}", "--heading")
        compiled = compile_notes(project, replace(request, heading=heading))
    for warning in compiled.warnings:
        remark(f"warning: {warning}")
    if draft:
        for loss in compiled.losses:
            remark(f"warning: A build would be refused. {loss}")
        say(compiled.section.removesuffix("\n"))
    else:
        compiled.save()
        remark(_summary(compiled))
    for line in (*compiled.remarks, *changes):
        remark(line)
    if compiled.bump:
        remark(compiled.bump.advice(request.version))


def _summary(draft: "Draft") -> str:
    from tftool.text import plural

    if draft.after == draft.before:
        text = f"{draft.file} is up to date."
    else:
        notes = f", with {plural(draft.added, 'new note')}" if draft.added else ""
        text = f"{'Updated' if draft.before else 'Created'} {draft.file}{notes}."
    if draft.fragments:
        text += f" Deleted {plural(len(draft.fragments), 'fragment')}."
    return text


def _is_project(target: str) -> bool:
    return os.path.isdir(target) and not any(Path(target).glob("*.whl"))


@app.command(epilog="Example: tftool notes check dist/ --previous mypackage==1.4.0")
@options.grouped
def check(
    target: options.TargetArgument = ".",
    previous: options.Previous = None,
    against: Annotated[
        str | None, typer.Option(metavar="REF", help="Fail a branch that adds no note to this.")
    ] = None,
    version: Annotated[
        str | None, typer.Option(metavar="V", help="Or `unreleased`. By default the target's.")
    ] = None,
    file: File = None,
    python: options.BuildPython = None,
    *,
    index: options.IndexFlags,
    shown: options.OutputFlags,
) -> None:
    """Check that the notes are ready, and that they name every break."""
    from tftool.cli.output import Output
    from tftool.cli.progress import show_progress
    from tftool.cli.settings import configure, override
    from tftool.release_notes import check
    from tftool.wheels.targets import Target, parse_target

    parsed = Target("project", target) if _is_project(target) else parse_target(target)
    config = configure(parsed.home, index, strict=shown.strict)
    config = override(
        config, notes=override(config.notes, file=file and relative_path(file, parsed.home))
    )
    if (version or "").lower() == "unreleased":
        version = "0.dev0"  # a development version needs no section
    output = Output(shown)
    with show_progress(verbose=shown.verbose) as progress:
        report = check.check(
            parsed,
            config,
            version=_parse_version(version) if version else None,
            previous=_release_to_compare(previous),
            against=against,
            python=python,
            progress=progress,
        )
    output.finish(report)


@app.command("list", epilog="Example: tftool notes list --file CHANGELOG.md")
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


@app.command(epilog="Example: tftool notes show --since 2.4.0 --until 2.6.0 --section breaking")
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
        first = _parse_version(since) if since else None
        last = _parse_version(until) if until else None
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


def _release_to_compare(previous: str | None) -> str | None:
    from tftool.config import previous_keyword

    keyword = previous_keyword(previous)
    return None if keyword == "none" else keyword or previous


def _parse_version(version: str) -> "Version":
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
