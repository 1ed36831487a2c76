"""Choose how a project's next release is written."""

from dataclasses import dataclass, replace
from pathlib import Path

from tftool.errors import UsageError
from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.titles import parse_version
from tftool.release_notes.markup.convert import one_line
from tftool.release_notes.model import Notes
from tftool.release_notes.project import Project
from tftool.release_notes.styles.built_in import STYLES, TENSORFLOW
from tftool.release_notes.styles.infer import (
    has_contributors_section,
    infer_style,
    match_heading_levels,
)
from tftool.release_notes.styles.render import StyleWriter
from tftool.release_notes.styles.style import NotesStyle
from tftool.release_notes.styles.template import render_template
from tftool.release_notes.styles.towncrier.release import TowncrierRelease, towncrier_style
from tftool.text import suggest

NO_CHANGES = "No significant changes"


@dataclass(frozen=True)
class ReleaseRenderer:
    """Turns notes into a release's text, with the user's template if there is one."""

    writer: StyleWriter
    lists_contributors: bool
    template: Path | None
    towncrier: TowncrierRelease | None

    @property
    def warnings(self) -> list[str]:
        """Return a message for each way in which the release departs from the settings."""
        if self.towncrier and self.towncrier.uses_levels_of_file:
            return ["The headings are at the changelog's levels, which are not towncrier's."]
        if warning := self.writer.style.date_warning:
            return [f"{warning} To choose the text yourself, pass --heading."]
        return []

    def render(self, notes: Notes, *, is_empty: bool) -> str:
        """Return the release's text. An empty release says so, and lists no contributors."""
        if is_empty or not self.lists_contributors:
            notes = replace(notes, contributors=[])
        if self.towncrier:
            return self.towncrier(notes)
        if self.template:
            return render_template(self.template, notes, self.writer)
        return self.writer.release(notes, intro=_no_changes_line(notes) if is_empty else "")


def choose_renderer(project: Project, changelog: Changelog, heading: str = "") -> ReleaseRenderer:
    """Return the renderer for the project's `style` setting, or for the style of its changelog."""
    setting = project.config.style or ""
    built_in = STYLES.get(setting.lower().replace("-", ""))

    template = None
    if built_in:
        # A new file without a suffix can take either syntax.
        if built_in.syntax != changelog.syntax and (changelog.text or project.file.suffix):
            raise UsageError(
                f"The style {setting} does not fit {project.file}.",
                "Choose another, or give --file.",
            )
        style = match_heading_levels(built_in, changelog)
    else:
        # A template needs a style too, for the section titles and the bullets that it is given.
        style = _default_style(project, changelog)
        if setting:
            template = project.folder / setting
            if not template.is_file():
                raise UsageError(
                    f"{setting!r} is neither a style nor a template's file.",
                    suggest(setting, STYLES),
                )

    if heading:
        if template or (project.towncrier and not setting):
            raise UsageError(
                "--heading cannot be used with a template or with towncrier's settings.",
                "Change the template, or `title_format`.",
            )
        text = one_line(heading).lstrip("# ")
        style = replace(style, title=lambda notes: text)
    if heading or template:  # the changelog's headings are then not imitated
        style = replace(style, unknown_in_title=lambda notes: "", date_warning="")
    if template:
        style = replace(style, preamble="")

    writer = StyleWriter(style, project.links(style.syntax, usual_form=style.citation.form))
    towncrier = None
    if project.towncrier and not setting:
        towncrier = TowncrierRelease(project, project.towncrier, changelog, writer)
    return ReleaseRenderer(
        writer=writer,
        towncrier=towncrier,
        lists_contributors=_lists_contributors(project, changelog),
        template=template,
    )


def _default_style(project: Project, changelog: Changelog) -> NotesStyle:
    if not changelog.releases and project.file.name == "RELEASE.md":
        style = match_heading_levels(TENSORFLOW, changelog)
    else:
        style = infer_style(changelog, project.name)
    if project.towncrier:
        return towncrier_style(project, style)
    return style


def _lists_contributors(project: Project, changelog: Changelog) -> bool:
    if project.config.contributors is not None:
        return project.config.contributors
    if project.config.style or has_contributors_section(changelog):
        return True
    # Earlier releases that list none, or towncrier, which lists none, set the custom.
    return not changelog.numbered and not project.towncrier


def _no_changes_line(notes: Notes) -> str:
    # After a release candidate, the news is in the candidate's section, so send the reader there.
    previous = parse_version(notes.previous)
    if previous and previous.is_prerelease:
        return f"{NO_CHANGES} since {previous}.\n"
    return f"{NO_CHANGES}.\n"
