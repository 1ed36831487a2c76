"""Settling how a project's next release is written."""

from dataclasses import dataclass, replace
from pathlib import Path

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.model import Notes
from tftool.release_notes.project import Project
from tftool.release_notes.styles import STYLES
from tftool.release_notes.styles.follow import fit, follow, has_thanks
from tftool.release_notes.styles.render import Writer
from tftool.release_notes.styles.towncrier import towncrier_style
from tftool.text import suggest

NO_CHANGES = "No significant changes"


@dataclass(frozen=True)
class Pen:
    writer: Writer
    thanks: bool
    template: Path | None

    @property
    def preamble(self) -> str:
        return "" if self.template else self.writer.style.preamble

    def write(self, notes: Notes, is_empty: bool) -> str:
        notes = notes if self.thanks and not is_empty else replace(notes, contributors=[])
        if not self.template:
            # A release candidate's section has the news, and a reader must be sent there.
            previous = parse_version(notes.previous)
            since = f" since {previous}" if previous and previous.is_prerelease else ""
            return self.writer.release(notes, f"{NO_CHANGES}{since}.\n" * is_empty)
        from tftool.release_notes.styles.template import render_template  # slow to import

        text = render_template(self.template, notes, self.writer)
        if not Changelog(text, self.writer.style.syntax).sections_of(
            parse_version(notes.version or "")
        ):
            raise UsageError(
                f"{self.template} writes no heading with the version.",
                "Begin it with one such as `## {{ version }}`, by which the release is "
                "found again.",
            )
        return text


def choose_pen(project: Project, changelog: Changelog) -> Pen:
    name, template = project.config.style, None
    if name and (style := STYLES.get(name.lower().replace("-", ""))):
        if style.syntax != changelog.syntax and (changelog.text or project.file.suffix):
            raise UsageError(
                f"The style {name} does not fit {project.file}.", "Choose another, or give --file."
            )
        style = fit(style, changelog)
    else:
        style = follow(changelog, project.name)
        if not changelog.releases and project.file.name == "RELEASE.md":
            style = fit(STYLES["tensorflow"], changelog)
        if project.towncrier:
            style = towncrier_style(project, style, bool(changelog.numbered))
        if name and not (template := project.folder / name).is_file():
            raise UsageError(
                f"{name!r} is neither a style nor a template's file.", suggest(name, STYLES)
            )
    thanks = project.config.contributors
    if thanks is None:
        thanks = (
            bool(name) or has_thanks(changelog) or not (changelog.numbered or project.towncrier)
        )
    return Pen(Writer(style, project.links(style.syntax)), thanks, template)
