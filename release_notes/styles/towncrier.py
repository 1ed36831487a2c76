"""The style that towncrier's own template would write with a project's settings."""

import re
from dataclasses import replace

from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.model import Notes
from tftool.release_notes.project import Project
from tftool.release_notes.styles.style import NotesStyle


def towncrier_style(project: Project, inferred: NotesStyle, changelog: Changelog) -> NotesStyle:
    """Return the style inferred from the changelog, with towncrier's settings applied to it."""
    settings = project.towncrier
    assert settings

    sections = {name: type.title for name, type in project.types.items()}
    # A commit may bring a kind of change for which the project has no type.
    kinds_with_type = {type.kind for type in project.types.values()}
    for kind, section_title in inferred.sections.items():
        if kind not in kinds_with_type:
            sections.setdefault(kind, section_title)
    style = replace(
        inferred,
        sections=sections,
        section_layout="headings",
        components_as_headings=True,
        preamble="",
    )

    # Without a `title_format`, the heading stays like those of the file's last releases.
    if changelog.numbered and not settings.title_format:
        return style
    title_format = str(settings.title_format or "{name} {version} ({project_date})").strip()

    def title(notes: Notes) -> str:
        if not notes.version:
            return "Unreleased"
        values = {"name": notes.name, "version": notes.version, "project_date": str(notes.date)}
        text = re.sub(r"\{(name|version|project_date)\}", lambda m: values[m[1]], title_format)
        return text.strip().lstrip("# ")

    if style.syntax == "md":
        hashes = re.match(r"#+", title_format)
        top_mark = hashes[0] if hashes else "#"
        marks: tuple[str, ...] = (top_mark, top_mark + "#", top_mark + "##")
    else:
        # A release, a component and a section each need an underline of their own.
        marks = tuple(dict.fromkeys([*settings.underlines, "-", "~", "^"]))

    # At another level than the file's releases, the new one would be inside one, or contain them.
    marks_in_file = {release.node.mark for release in changelog.releases}
    if marks_in_file and marks[0] not in marks_in_file:
        marks = inferred.heading_marks
    return replace(style, title=title, heading_marks=marks, bullet="- ")
