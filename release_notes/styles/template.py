"""Write a release with the user's own Jinja template."""

from collections.abc import Mapping
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from tftool.errors import UsageError
from tftool.files import read_text
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.markup.convert import escape, plain_words
from tftool.release_notes.model import Notes
from tftool.release_notes.styles.render import StyleWriter

MAX_SIZE = 1024**2


def render_template(path: Path, notes: Notes, writer: StyleWriter) -> str:
    """Return the release as the template at `path` writes it."""
    sections = [
        {
            "title": title,
            "bullets": writer.bullet_list(entries, title).rstrip(),
            "entries": [
                {
                    "text": writer.entry_text(entry, title),
                    "kind": str(entry.kind),
                    "component": list(entry.component),
                    "issues": list(entry.issues),
                    "commits": list(entry.commits),
                }
                for entry in entries
            ],
        }
        for title, entries in writer.group_by_section(notes.entries).items()
    ]
    variables = {
        "name": notes.name,
        "version": notes.version or "Unreleased",
        "previous": notes.previous,
        "date": notes.date,
        "sections": sections,
        "entries": [entry for section in sections for entry in section["entries"]],
        "contributors": list(map(escape, notes.contributors)),
    }
    text = run_template(path, variables, strict=True).strip() + "\n"
    _require_every_fragment(path, notes, writer, text)
    _require_version_heading(path, notes, writer, text)
    return text


def run_template(path: Path, variables: Mapping[str, object], *, strict: bool) -> str:
    """Run a template in Jinja's sandbox.

    With `strict`, an unknown name is an error and a tag's indent is dropped, unlike in towncrier.
    """
    environment = SandboxedEnvironment(
        undefined=jinja2.StrictUndefined if strict else jinja2.Undefined,
        trim_blocks=True,
        lstrip_blocks=strict,
    )
    source = read_text(path, MAX_SIZE).removeprefix("\ufeff")
    try:
        return environment.from_string(source).render(variables)
    except jinja2.TemplateSyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno}: {error.message}") from error
    except Exception as error:  # a template is a program, and may raise anything
        raise UsageError(f"{path}: {error}", f"It is given {', '.join(variables)}.") from error


def _require_every_fragment(path: Path, notes: Notes, writer: StyleWriter, text: str) -> None:
    """Raise an error if a fragment's text is missing, because the build deletes the fragment."""
    written = plain_words(text)
    for entry in notes.entries:
        if not entry.fragments:
            continue
        # With the kind as the section's title, the text gets no tag such as "Breaking:".
        if plain_words(writer.entry_text(entry, section_title=entry.kind)) not in written:
            raise UsageError(
                f"{path} leaves out the text of {entry.fragments[0]}.",
                "Have it print every entry's `text`, or remove that fragment.",
            )


def _require_version_heading(path: Path, notes: Notes, writer: StyleWriter, text: str) -> None:
    version = parse_version(notes.version or "")
    if not Changelog(text, writer.style.syntax).sections_of(version):
        raise UsageError(
            f"{path} writes no heading with the version.",
            "Begin it with one such as `## {{ version }}`, by which the release is found again.",
        )
