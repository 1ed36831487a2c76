"""Arrange entries as the variables that towncrier gives to a template."""

import re
import textwrap
from dataclasses import dataclass
from typing import Any

from tftool.release_notes.model import Entry, FragmentType
from tftool.release_notes.project import Project
from tftool.release_notes.styles.render import StyleWriter
from tftool.release_notes.towncrier_settings import Towncrier, fill_in

TextsWithIssues = dict[str, list[str]]

_BULLETS = ("- ", "* ", "#. ")
_PARAGRAPH_BREAK = "\n\n "
"""Moves what a template puts after the text, with a space, to a paragraph of the same item."""


@dataclass(frozen=True)
class Arrangement:
    """Holds the entries by section and then by type. The names are those of the variables."""

    sections: dict[str, dict[str, TextsWithIssues]]
    issues_by_category: dict[str, dict[str, list[str]]]
    definitions: dict[str, dict[str, Any]]


def arrange(
    entries: list[Entry], project: Project, settings: Towncrier, writer: StyleWriter
) -> Arrangement:
    """Group and sort the entries. A change that fits none of the project's types gets a new one."""
    definitions = {word: _definition(type) for word, type in project.types.items()}
    grouped: dict[str, dict[str, TextsWithIssues]] = {name: {} for name in project.fragment_folders}
    for entry in entries:
        word = entry.type or project.type_for(entry.kind)
        if not word:
            word = writer.style.section_title(entry)
            definitions[word] = _definition(FragmentType(entry.kind, title=word))
        section, text = _section_and_text(entry, project, settings, writer)
        texts = grouped.setdefault(section, {}).setdefault(word, {})
        texts.setdefault(text, []).extend(entry.issues)

    def cite(issues: list[str]) -> list[str]:
        return [_cite(issue, settings, writer) for issue in sorted(issues, key=_issue_order)]

    arranged = Arrangement(sections={}, issues_by_category={}, definitions=definitions)
    for section, types in grouped.items():
        arranged.sections[section] = {}
        arranged.issues_by_category[section] = {}
        for word, texts in types.items():
            arranged.sections[section][word] = {
                _with_room_after_code(text): cite(texts[text]) for text in _sorted(texts, settings)
            }
            distinct = {issue for issues in texts.values() for issue in issues}
            arranged.issues_by_category[section][word] = cite(sorted(distinct))
    return arranged


def hanging_indent(text: str, settings: Towncrier) -> str:
    """Return the indent for the lines that continue this text."""
    if settings.all_bullets:
        return "  "
    return next((" " * len(bullet) for bullet in _BULLETS if text.startswith(bullet)), "")


def _definition(type: FragmentType) -> dict[str, Any]:
    return {"name": type.title, "showcontent": type.shows_text, "check": type.is_enough_for_branch}


def _section_and_text(
    entry: Entry, project: Project, settings: Towncrier, writer: StyleWriter
) -> tuple[str, str]:
    if entry.fragments:
        section, text = "".join(entry.component), entry.text
    else:
        # A commit's scope names a section if there is such a one, and otherwise leads the text.
        scope = "/".join(entry.component)
        by_scope = {name.casefold(): name for name in project.fragment_folders}
        section = by_scope.get(scope.casefold(), "")
        text = writer.tagged_text(entry, writer.style.section_title(entry))
        if scope and not section:
            text = f"{writer.component_label(scope)}: {text}"
        if entry.commits:
            text += f" ({', '.join(writer.commits(entry))})"
        if not settings.all_bullets:
            text = f"- {text}"
    if settings.all_bullets:
        text = textwrap.indent(text, "  ").removeprefix("  ")
    return section, text


def _sorted(texts: TextsWithIssues, settings: Towncrier) -> list[str]:
    """Return the texts by issue. Those without an issue come last, in alphabetical order."""
    with_issues = [text for text in texts if texts[text]]
    with_issues.sort(key=lambda text: sorted(map(_issue_order, texts[text])))
    without_issues = sorted(text for text in texts if not texts[text])
    ordered = with_issues + without_issues
    ordered.sort(key=lambda text: bool(text or texts[text]))  # an empty one leads
    if not settings.all_bullets:
        ordered.sort(key=_bullet_order)
    return ordered


def _bullet_order(text: str) -> int:
    if not text:
        return -1
    ranks = (rank for rank, bullet in enumerate(_BULLETS) if text.startswith(bullet))
    return next(ranks, len(_BULLETS))


def _issue_order(issue: str) -> tuple[int, str, int]:
    """Return a key that puts words first, then ids such as `gh-4`, and then plain numbers."""
    number = re.search(r"\d+", issue)
    if not number:
        return 0, issue, 0
    rest = issue.replace(number[0], "", 1)
    return 1 if rest else 2, rest, int(number[0])


def _cite(issue: str, settings: Towncrier, writer: StyleWriter) -> str:
    if settings.issue_format is not None:
        return fill_in("issue_format", settings.issue_format, issue=issue)
    if writer.links.issue_url:
        return writer.links.issue(issue)
    return f"#{issue}" if re.fullmatch(r"[+-]?\d+", issue) else issue


def _with_room_after_code(text: str) -> str:
    """Keep the issue out of a reStructuredText literal block with which the text ends."""
    _, opener, code = text.rpartition("::\n\n")
    is_code = all(re.match(r"  [ \t]|$", line) for line in code.split("\n"))
    return text + _PARAGRAPH_BREAK if opener and code and is_code else text
