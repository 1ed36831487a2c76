"""Describe what sets one way of writing a release apart from another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tftool.release_notes.markup.citations import Citation
from tftool.release_notes.model import Entry, Notes, Syntax

SectionLayout = Literal["headings", "bullets", "flat"]
"""A section's title is a heading, or a bullet with the entries under it, or is left out."""

_FIRST_WIDE_CHARACTER = 0x1100


@dataclass(frozen=True)
class NotesStyle:
    """Describes how a release is written: its heading, its sections and its bullets."""

    syntax: Syntax
    title: Callable[[Notes], str]
    """Returns the text of the release's heading."""
    sections: Mapping[str, str]
    """The section title for each kind or fragment type, in order. Several may share a title."""
    heading_marks: tuple[str, ...]
    """The mark for the release's heading, and then for each level below it.

    A mark is `##`, or an underline's character (twice with an overline), or "" for a plain line.
    """
    bullet: str = "- "
    section_layout: SectionLayout = "headings"
    components_as_headings: bool = False
    product_title: str = ""
    """A heading that stands above a release's sections, such as "TensorFlow"."""
    citation: Citation = field(default_factory=Citation)
    width: int | None = None
    """The width at which entries are wrapped, if they are."""
    lines_between_entries: int = 0
    has_gap_below_title: bool = True
    has_gap_below_section_title: bool = True
    unknown_in_title: Callable[[Notes], str] = lambda notes: ""
    """Returns why the heading must be asked for, or "" if it need not be."""
    date_warning: str = ""
    """Says why a new release's date is not spelt as the file's are, if it is not."""
    preamble: str = ""
    """The text that a new file starts with."""
    byline: Callable[[Notes], str] = lambda notes: ""
    """Returns the line under the heading, such as "Released 2026-01-02"."""
    footer: Callable[[Notes], str] = lambda notes: ""
    """Returns the line that ends the release, such as the definition of its heading's link."""

    def section_title(self, entry: Entry) -> str:
        """Return the title of the section that the entry goes in."""
        return self.sections.get(entry.type) or self.sections[entry.kind]

    def heading(self, title: str, level: int) -> str:
        """Return the markup for a heading. Level 0 is the release's own heading."""
        mark = self.heading_marks[min(level, len(self.heading_marks) - 1)]
        if not mark or (self.syntax == "md" and mark.startswith("#")):
            return f"{mark} {title}\n".lstrip()
        columns = sum(2 if ord(each) >= _FIRST_WIDE_CHARACTER else 1 for each in title)
        underline = mark[0] * max(3, columns)
        if len(mark) == 2:
            return f"{underline}\n{title}\n{underline}\n"
        return f"{title}\n{underline}\n"
