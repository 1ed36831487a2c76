"""What towncrier's own template would write with a project's settings."""

import re
from dataclasses import replace

from tftool.release_notes.model import Notes
from tftool.release_notes.project import Project
from tftool.release_notes.styles.style import NotesStyle


def towncrier_style(project: Project, followed: NotesStyle, has_releases: bool) -> NotesStyle:
    """Where the settings leave the title to a template, the file's last release shows it."""
    settings = project.towncrier
    assert settings
    sections = {name: type.title for name, type in project.types.items()}
    # A commit may bring a kind for which the project has no type.
    taken = {type.kind for type in project.types.values()}
    sections |= {
        kind: title
        for kind, title in followed.sections.items()
        if kind not in taken and kind not in sections
    }
    style = replace(
        followed, sections=sections, form="headings", components_as_headings=True, preamble=""
    )
    if has_releases and not settings.title_format:
        return style
    pattern = str(settings.title_format or "{name} {version} ({project_date})")
    hashes = re.match(r"#*", pattern.strip())
    level = len(hashes[0]) if hashes and hashes[0] else 1

    def title(notes: Notes) -> str:
        values = {"name": notes.name, "version": notes.version, "project_date": notes.date}
        text = re.sub(r"\{(name|version|project_date)\}", lambda m: str(values[m[1]]), pattern)
        return text.strip().lstrip("# ") if notes.version else "Unreleased"

    marks = (
        tuple("#" * (level + n) for n in range(3)) if style.syntax == "md" else settings.underlines
    )
    return replace(style, title=title, marks=marks, bullet="- ")
