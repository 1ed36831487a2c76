"""A release written by the user's own Jinja template."""

from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from tftool.errors import UsageError
from tftool.files import read_text
from tftool.release_notes.markup import escape, gist
from tftool.release_notes.model import Notes
from tftool.release_notes.styles.render import Writer

MAX_SIZE = 1024**2


def render_template(path: Path, notes: Notes, writer: Writer) -> str:
    sections = [
        {
            "title": title,
            "bullets": writer.bullets(entries, title).rstrip(),
            "entries": [
                {
                    "text": writer.text(entry, title),
                    "kind": str(entry.kind),
                    "component": list(entry.component),
                    "issues": list(entry.issues),
                    "commits": list(entry.commits),
                }
                for entry in entries
            ],
        }
        for title, entries in writer.by_section(notes.entries).items()
    ]
    environment = SandboxedEnvironment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    source = read_text(path, MAX_SIZE).removeprefix("\ufeff")
    try:
        text = environment.from_string(source).render(
            name=notes.name,
            version=notes.version or "Unreleased",
            previous=notes.previous,
            date=notes.date,
            sections=sections,
            entries=[entry for section in sections for entry in section["entries"]],
            contributors=list(map(escape, notes.contributors)),
        )
    except jinja2.TemplateSyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno}: {error.message}") from error
    except Exception as error:  # a template is a program, and may raise anything
        hint = "It is given name, version, previous, date, sections, entries and contributors."
        raise UsageError(f"{path}: {error}", hint) from error
    _refuse_losses(path, notes, writer, text)
    return text.strip() + "\n"


def _refuse_losses(path: Path, notes: Notes, writer: Writer, text: str) -> None:
    written = gist(text)
    for entry in notes.entries:
        if entry.fragments and gist(writer.text(entry, entry.kind)) not in written:
            raise UsageError(
                f"{path} leaves out the text of {entry.fragments[0]}.",
                "Have it print every entry's `text`, or remove that fragment.",
            )
