"""What sets one way of writing a release apart from another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from tftool.release_notes.model import Kind, Notes, Syntax

Form = Literal["headings", "bullets", "flat"]


@dataclass(frozen=True)
class NotesStyle:
    syntax: Syntax
    title: Callable[[Notes], str]
    sections: Mapping[str, str]
    """Titles, in their order, by kind or by fragment type. Several may share one."""
    marks: tuple[str, ...]
    """For the release's heading and those below: `##`, or an underline (twice for an overline).

    An empty one gives a plain line.
    """
    bullet: str = "- "
    form: Form = "headings"
    """How sections are shown."""
    components_as_headings: bool = False
    preamble: str = ""
    """What a new file starts with."""
    byline: Callable[[Notes], str] = lambda notes: ""
    footer: Callable[[Notes], str] = lambda notes: ""

    @property
    def thanks(self) -> str:
        return self.sections.get(Kind.CONTRIBUTORS, "")

    def heading(self, title: str, level: int) -> str:
        mark = self.marks[min(level, len(self.marks) - 1)]
        if not mark or (self.syntax == "md" and mark[0] == "#"):
            return f"{mark} {title}\n".lstrip()
        # A wide character takes two columns.
        rule = mark[0] * max(3, len(title) + sum(ord(each) >= 0x1100 for each in title)) + "\n"
        return rule * (len(mark) - 1) + f"{title}\n{rule}"
