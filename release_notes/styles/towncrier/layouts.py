"""Lay a release out as towncrier does for a project that has no template of its own."""

from collections.abc import Callable, Iterator

from tftool.release_notes.styles.towncrier.variables import Arrangement, TextsWithIssues

HeadingWriter = Callable[[str, int], str]
"""Returns the markup for a title at a level, where the release's own heading is at level 0."""

_NO_CHANGES = "No significant changes.\n\n"


def rst_body(arranged: Arrangement, heading: HeadingWriter) -> str:
    """Return all that follows the release's heading, in reStructuredText."""
    parts = []
    for section in arranged.sections:
        parts.append(heading(section, 1) + "\n" if section else "\n")
        for _, title, texts in _types_in(arranged, section):
            parts += [heading(title, 2 if section else 1), "\n"]
            parts += [_item(text, issues) for text, issues in texts.items()]
            parts.append("\n\n")
        if not arranged.sections[section]:
            parts.append(_NO_CHANGES + "\n")
    return "".join(parts)


def markdown_body(arranged: Arrangement, heading: HeadingWriter) -> str:
    """Return all that follows the release's heading, in Markdown."""
    parts = ["\n"]
    for section in arranged.sections:
        if section:
            parts += ["\n", heading(section, 1), "\n"]
        for word, title, texts in _types_in(arranged, section):
            parts += [heading(title, 2 if section else 1), "\n"]
            parts += [_markdown_item(text, issues) for text, issues in texts.items()]
            parts.append("\n")
            # An `issue_format` such as "[#{issue}]: URL" defines the links that the items use.
            cited = arranged.issues_by_category[section][word]
            if cited and "]: " in cited[0]:
                parts.append("\n".join(cited) + "\n\n")
        if not arranged.sections[section]:
            parts.append(_NO_CHANGES)
    return "".join(parts) + "\n"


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
