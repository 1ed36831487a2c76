"""Writing a release in a style."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tftool.release_notes.links import Links
from tftool.release_notes.markup import convert, escape
from tftool.release_notes.model import Entry, Kind, Notes, is_of_kind
from tftool.release_notes.styles.style import NotesStyle

_TAGS = {Kind.BREAKING: "Breaking", Kind.CAVEAT: "Known caveat", Kind.SECURITY: "Security"}
_ENDS_IN_BLOCK = re.compile(
    r"\n[ \t]*(```|~~~|[-*+] |\d+\. |\||\[[^]\n]+\]: |\.\. _)[^\n]*$|::[^\n]*\n\n"
    r"(?:[ \t].*|\n)+$|\n\n {4}.*(\n {4}.*)*$"
)
_IS_CODE = re.compile(r"\w+([._]\w+)+|[A-Z]\w*[a-z0-9][A-Z]\w*")


@dataclass
class EntryGroup:
    """Entries, and under them those of each component."""

    entries: list[Entry] = field(default_factory=list)
    components: dict[str, "EntryGroup"] = field(default_factory=lambda: defaultdict(EntryGroup))

    def add(self, entry: Entry, path: tuple[str, ...]) -> None:
        group = self
        for name in path:
            group = group.components[name]
        group.entries.append(entry)


@dataclass(frozen=True)
class Writer:
    style: NotesStyle
    links: Links

    def release(self, notes: Notes, lead: str = "") -> str:
        blocks = [
            self.style.heading(self.style.title(notes), 0),
            *filter(None, [self.style.byline(notes), lead]),
        ]
        if self.style.components_as_headings:
            for name in dict.fromkeys(
                entry.component[:1]
                for entry in sorted(notes.entries, key=lambda e: bool(e.component))
            ):
                blocks += [self.style.heading(name[0], 1)] if name else []
                entries = [entry for entry in notes.entries if entry.component[:1] == name]
                blocks += self._sections(entries, 1 + len(name), len(name))
        else:
            blocks += self._sections(notes.entries, 1, 0)
        if notes.contributors:
            names = ", ".join(map(escape, notes.contributors))
            blocks += [
                self.style.heading(self.style.thanks, 1),
                f"This release has contributions from {names}.\n",
            ]
        if definitions := [
            *self._issue_definitions(notes),
            *filter(None, [self.style.footer(notes)]),
        ]:
            blocks.append("\n".join(definitions) + "\n")
        return "\n".join(blocks)

    def by_section(self, entries: list[Entry]) -> dict[str, list[Entry]]:
        sections: dict[str, list[Entry]] = {title: [] for title in self.style.sections.values()}
        for entry in entries:
            sections[self.style.sections.get(entry.type) or self.style.sections[entry.kind]].append(
                entry
            )
        return {title: found for title, found in sections.items() if found}

    def text(self, entry: Entry, section: str = "") -> str:
        """With its links, and a tag if the section's title does not say what it must."""
        text = self.links.in_text(convert(entry.text, entry.syntax, self.style.syntax))
        if entry.kind in _TAGS and not is_of_kind(section, entry.kind):
            gap = "\n\n" if text.startswith(("```", ".. ")) else " "
            text = f"**{_TAGS[entry.kind]}:**{gap}{text}"
        linked = re.findall(r"#(\d+)", entry.text) if "#" in entry.text else ()
        issues = [self.links.issue(issue) for issue in entry.issues if issue not in linked]
        if "]: " in self.links.issue_format:
            issues = [definition.partition(": ")[0] for definition in issues]
        references = ", ".join([*issues, *map(self.links.commit, entry.commits)])
        if not (text and references):
            return text or references
        is_below = "\n" in text and _ENDS_IN_BLOCK.search(text[-2000:])
        return f"{text}\n\n({references})" if is_below else f"{text} ({references})"

    def bullets(self, entries: list[Entry], section: str, depth: int = 0, skip: int = 0) -> str:
        """Nested by component, less the first `skip` parts of it."""
        group = EntryGroup()
        for entry in entries:
            group.add(entry, entry.component[skip:])
        return "".join(self._items(group, section, depth)).strip("\n") + "\n"

    def _sections(self, entries: list[Entry], level: int, skip: int) -> Iterator[str]:
        sections = self.by_section(entries)
        if self.style.form == "flat" and entries:
            yield self.bullets([entry for found in sections.values() for entry in found], "")
            return
        for title, found in sections.items():
            if self.style.form == "headings":
                yield f"{self.style.heading(title, level)}\n{self.bullets(found, title, 0, skip)}"
            else:
                gap = "\n" * (self.style.syntax == "rst")
                yield f"{self.style.bullet}{title}\n{gap}{self.bullets(found, title, 1)}"

    def _items(self, group: EntryGroup, section: str, depth: int) -> Iterator[str]:
        bullet = self.style.bullet
        indent, gap = " " * len(bullet) * depth, "\n" * (self.style.syntax == "rst")
        inner = "\n" + indent + " " * len(bullet)
        for entry in group.entries:
            text = self.text(entry, section)
            if "\n" in text:
                text = re.sub(r"\n(?=[^\n])", inner, text) + gap
            yield f"{indent}{bullet}{text}\n"
        is_after_line = bool(group.entries) and "\n" not in group.entries[-1].text
        for name, inner_group in sorted(
            group.components.items(), key=lambda item: item[0].casefold()
        ):
            label = (
                convert(f"`{name}`", "md", self.style.syntax)
                if _IS_CODE.fullmatch(name)
                else escape(name)
            )
            yield f"{gap * is_after_line}{indent}{bullet}{label}\n{gap}"
            yield from self._items(inner_group, section, depth + 1)
            is_after_line = True

    def _issue_definitions(self, notes: Notes) -> list[str]:
        """towncrier's `issue_format` may be the definition of a reference link."""
        if "]: " not in self.links.issue_format:
            return []
        return list(
            dict.fromkeys(self.links.issue(i) for entry in notes.entries for i in entry.issues)
        )
