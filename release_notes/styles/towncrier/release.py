"""Write a release from a project's towncrier settings."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.model import Kind, Notes
from tftool.release_notes.project import Project
from tftool.release_notes.styles.render import StyleWriter
from tftool.release_notes.styles.style import NotesStyle
from tftool.release_notes.styles.template import run_template
from tftool.release_notes.styles.towncrier.variables import (
    Arrangement,
    TextsWithIssues,
    arrange,
    hanging_indent,
)
from tftool.release_notes.towncrier_settings import Towncrier, fill_in

# Nothing else may stand on a line that closes fenced code or defines a link.
_ENDS_IN_CLOSED_LINE = re.compile(r"\n[ \t]*(```+|~~~+|\[[^]\n]+\]: .*|\.\. _.*: .*)\Z")
_NO_CHANGES = "No significant changes.\n\n"


def towncrier_style(project: Project, inferred: NotesStyle) -> NotesStyle:
    """Return the changelog's style, with the section titles of the project's types."""
    sections = {word: type.title for word, type in project.types.items()}
    for kind in Kind:
        word = project.type_for(kind)
        sections.setdefault(kind, sections[word] if word else inferred.sections.get(kind, ""))
    return NotesStyle(
        syntax=inferred.syntax,
        title=inferred.title,
        sections=sections,
        heading_marks=inferred.heading_marks,
        components_as_headings=True,
    )


@dataclass(frozen=True)
class TowncrierRelease:
    """Writes a release with the project's template, or in towncrier's default layout."""

    project: Project
    settings: Towncrier
    changelog: Changelog
    writer: StyleWriter

    def __call__(self, notes: Notes) -> str:
        arranged = arrange(notes.entries, self.project, self.settings, self.writer)
        version = notes.version or "Unreleased"
        values = {"name": self.settings.name, "version": version, "date": str(notes.date)}
        title_format = self.settings.title_format

        # Only a title that has a format is safe from being wrapped.
        title = ""
        if title_format and isinstance(title_format, str):
            text = fill_in(
                "title_format",
                title_format,
                name=self.settings.name,
                version=version,
                project_date=str(notes.date),
            )
            title = self._formatted_title(text)

        if template := self.project_template:
            body = run_template(template, self._variables(arranged, values), strict=False)
        else:
            is_markdown = self.settings.writes_markdown
            body = self._markdown_body(arranged) if is_markdown else self._rst_body(arranged)
            if title_format == "":
                default = "{name} {version} ({date})".format_map(values).lstrip()
                body = self._heading(default if notes.version else version, 0) + body
        return title + self._wrapped(_move_issues_off_closed_lines(body, arranged))

    @property
    def project_template(self) -> Path | None:
        return self.settings.template_file(self.project.folder)

    @cached_property
    def uses_levels_of_file(self) -> bool:
        """Tell whether towncrier's heading would be at another level than the file's releases.

        The new release would then be inside an older one, or contain them all.
        """
        if self.project_template or self.project.release_files or not self.changelog.releases:
            return False
        headings = [release.node for release in self.changelog.releases]
        if self.settings.writes_markdown:
            return all(heading.depth != self._markdown_level for heading in headings)
        return all(heading.mark != self._underline(0) for heading in headings)

    @property
    def _markdown_level(self) -> int:
        """Return the level of the release's heading, or 0 if the settings give it none."""
        if self.settings.title_format == "":
            return 1
        hashes = re.search(r"(?m)^#+(?=\s)", str(self.settings.title_format))
        return len(hashes[0]) if hashes else 0

    def _underline(self, level: int) -> str:
        given = list(self.settings.underlines)
        return [*given, *(mark for mark in "=-~^" if mark not in given)][level]

    def _formatted_title(self, text: str) -> str:
        if self.uses_levels_of_file:
            return self._heading(text.strip("# \n"), 0)
        if self.settings.writes_markdown:
            return f"{text}\n"
        return self._heading(text, 0)

    def _heading(self, title: str, level: int) -> str:
        if self.uses_levels_of_file:
            return self.writer.style.heading(title, level)
        if self.settings.writes_markdown:
            return f"{'#' * (self._markdown_level + level)} {title}\n"
        return f"{title}\n{self._underline(level) * len(title)}\n"

    def _rst_body(self, arranged: Arrangement) -> str:
        """Return all that follows the release's heading, in reStructuredText."""
        parts = []
        for section in arranged.sections:
            parts.append(self._heading(section, 1) + "\n" if section else "\n")
            for _, title, texts in _types_in(arranged, section):
                parts += [self._heading(title, 2 if section else 1), "\n"]
                parts += [_item(text, issues) for text, issues in texts.items()]
                parts.append("\n\n")
            if not arranged.sections[section]:
                parts.append(_NO_CHANGES + "\n")
        return "".join(parts)

    def _markdown_body(self, arranged: Arrangement) -> str:
        """Return all that follows the release's heading, in Markdown."""
        parts = ["\n"]
        for section in arranged.sections:
            if section:
                parts += ["\n", self._heading(section, 1), "\n"]
            for word, title, texts in _types_in(arranged, section):
                parts += [self._heading(title, 2 if section else 1), "\n"]
                parts += [_markdown_item(text, issues) for text, issues in texts.items()]
                parts.append("\n")
                # An `issue_format` such as "[#{issue}]: URL" defines the links that the items use.
                cited = arranged.issues_by_category[section][word]
                if cited and "]: " in cited[0]:
                    parts.append("\n".join(cited) + "\n\n")
            if not arranged.sections[section]:
                parts.append(_NO_CHANGES)
        return "".join(parts) + "\n"

    def _variables(self, arranged: Arrangement, values: dict[str, str]) -> dict[str, object]:
        level = self._markdown_level if self.settings.writes_markdown else 1
        return {
            **vars(arranged),
            "versiondata": values,
            "render_title": self.settings.title_format == "",
            "top_underline": self._underline(0),
            "underlines": self.settings.underlines[1:],
            "header_prefix": "#" * level,
            "get_indent": partial(hanging_indent, settings=self.settings),
        }

    def _wrapped(self, text: str) -> str:
        if not (width := self.settings.line_width):
            return text
        fill = partial(textwrap.fill, width=width, break_long_words=False, break_on_hyphens=False)
        lines = text.split("\n")
        return "\n".join(
            fill(line, subsequent_indent=hanging_indent(line, self.settings)) for line in lines
        )


def _move_issues_off_closed_lines(body: str, arranged: Arrangement) -> str:
    """Start a new paragraph for whatever follows a closing fence or a link's definition.

    towncrier leaves the issue there, and the rest of the changelog then shows as code.
    """
    for types in arranged.sections.values():
        for text in (text for texts in types.values() for text in texts):
            if _ENDS_IN_CLOSED_LINE.search(text[-2000:]):
                body = body.replace(f"{text} ", f"{text}\n\n  ")
    return body


def _types_in(arranged: Arrangement, section: str) -> Iterator[tuple[str, str, TextsWithIssues]]:
    """Yield the word, the title and the entries of each type that the section has."""
    for word, definition in arranged.definitions.items():
        if texts := arranged.sections[section].get(word):
            yield word, definition["name"], texts


def _item(text: str, issues: list[str], gap: str = " ") -> str:
    cited = ", ".join(issues)
    if text and issues:
        return f"- {text}{gap}({cited})\n"
    return f"- {text or cited}\n"


def _markdown_item(text: str, issues: list[str]) -> str:
    labels = [issue.partition(": ")[0] for issue in issues]
    if not any(labels):
        return _item(text, []) if text else ""
    has_list = "\n  - " in text or "\n  * " in text
    return _item(text, labels, gap="\n\n  " if has_list else " ")
