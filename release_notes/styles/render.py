"""Write a release in a style."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tftool.release_notes.links import Links
from tftool.release_notes.markup import convert, escape
from tftool.release_notes.model import Entry, Kind, Notes, is_of_kind
from tftool.release_notes.styles.style import NotesStyle

_TAGS = {Kind.BREAKING: "Breaking", Kind.CAVEAT: "Known caveat", Kind.SECURITY: "Security"}
# Matches text that ends in code, a list, a table or a link definition.
_ENDS_IN_BLOCK = re.compile(
    r"\n[ \t]*(```|~~~|[-*+] |\d+\. |\||\[[^]\n]+\]: |\.\. _)[^\n]*$|::[^\n]*\n\n"
    r"(?:(?:[ \t].*)?\n)*[ \t].*$|\n\n {4}.*(\n {4}.*)*$"
)
_LOOKS_LIKE_CODE = re.compile(r"\w+([._]\w+)+|[A-Z]\w*[a-z0-9][A-Z]\w*")


@dataclass
class EntryGroup:
    """Holds the entries of one component, and a group for each component below it."""

    entries: list[Entry] = field(default_factory=list)
    components: dict[str, "EntryGroup"] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        """Add the entry to the group of its component, creating that group if it is new."""
        group = self
        for name in entry.component:
            group = group.components.setdefault(name, EntryGroup())
        group.entries.append(entry)


@dataclass(frozen=True)
class StyleWriter:
    """Writes a release, or parts of one, in a style."""

    style: NotesStyle
    links: Links

    def release(self, notes: Notes, intro: str = "") -> str:
        """Return the text of a whole release. `intro` is a paragraph to put above its sections."""
        blocks = [self.style.heading(self.style.title(notes), level=0)]
        if byline := self.style.byline(notes):
            blocks.append(byline)
        if intro:
            blocks.append(intro)

        if self.style.components_as_headings:
            blocks += self._sections_by_component(notes.entries)
        else:
            blocks += self._sections(notes.entries, level=1)

        if notes.contributors:
            names = ", ".join(map(escape, notes.contributors))
            blocks.append(self.style.heading(self.style.contributors_title, level=1))
            blocks.append(f"This release has contributions from {names}.\n")

        definitions = self._issue_definitions(notes)
        if footer := self.style.footer(notes):
            definitions.append(footer)
        if definitions:
            blocks.append("\n".join(definitions) + "\n")
        return "\n".join(blocks)

    def group_by_section(self, entries: list[Entry]) -> dict[str, list[Entry]]:
        """Return the entries by section title, in the style's order and without empty sections."""
        sections: dict[str, list[Entry]] = {title: [] for title in self.style.sections.values()}
        for entry in entries:
            sections[self.style.section_title(entry)].append(entry)
        return {title: members for title, members in sections.items() if members}

    def entry_text(self, entry: Entry, section_title: str) -> str:
        """Return an entry's text with its links, followed by its issues and its commits.

        A tag such as **Breaking:** goes in front, unless the section's title already says that.
        """
        text = self.links.link_references(self.tagged_text(entry, section_title))
        references = self.references(entry)
        if not text or not references:
            return text or references
        # Only the end is searched, because the pattern is slow on a very long text.
        if _ENDS_IN_BLOCK.search(text[-2000:]):
            return f"{text}\n\n({references})"
        return f"{text} ({references})"

    def tagged_text(self, entry: Entry, section_title: str) -> str:
        """Return an entry's text in the style's syntax, with its tag and without references."""
        text = convert(entry.text, entry.syntax, self.style.syntax)
        if entry.kind in _TAGS and not is_of_kind(section_title, entry.kind):
            starts_with_block = text.startswith(("```", ".. "))
            separator = "\n\n" if starts_with_block else " "
            text = f"**{_TAGS[entry.kind]}:**{separator}{text}"
        return text

    def bullet_list(self, entries: list[Entry], section_title: str, depth: int = 0) -> str:
        """Return the entries as a list that is nested by component, and indented by `depth`."""
        group = EntryGroup()
        for entry in entries:
            group.add(entry)
        return "".join(self._items(group, section_title, depth)).strip("\n") + "\n"

    @property
    def _list_gap(self) -> str:
        """Return the blank line that reStructuredText needs around a nested list, or ""."""
        return "\n" if self.style.syntax == "rst" else ""

    def _sections_by_component(self, entries: list[Entry]) -> Iterator[str]:
        """Yield the sections without a component, and then each component under a heading."""
        yield from self._sections([entry for entry in entries if not entry.component], level=1)

        by_component: dict[str, list[Entry]] = {}
        for entry in entries:
            if entry.component:
                by_component.setdefault(entry.component[0], []).append(entry)
        for name, members in by_component.items():
            yield self.style.heading(name, level=1)
            # The heading names the component, so the list does not repeat it.
            members = [replace(entry, component=entry.component[1:]) for entry in members]
            yield from self._sections(members, level=2)

    def _sections(self, entries: list[Entry], *, level: int) -> Iterator[str]:
        sections = self.group_by_section(entries)
        if self.style.section_layout == "flat" and entries:
            in_order = [entry for members in sections.values() for entry in members]
            yield self.bullet_list(in_order, section_title="")
            return
        for title, members in sections.items():
            if self.style.section_layout == "headings":
                yield f"{self.style.heading(title, level)}\n{self.bullet_list(members, title)}"
            else:
                nested = self.bullet_list(members, title, depth=1)
                yield f"{self.style.bullet}{title}\n{self._list_gap}{nested}"

    def _items(self, group: EntryGroup, section_title: str, depth: int) -> Iterator[str]:
        """Yield a list item for each entry of the group, and then the items of its components."""
        bullet = self.style.bullet
        one_indent = " " * len(bullet)
        indent = one_indent * depth

        for entry in group.entries:
            text = self.entry_text(entry, section_title)
            if "\n" in text:
                text = re.sub(r"\n(?=[^\n])", f"\n{indent}{one_indent}", text) + self._list_gap
            yield f"{indent}{bullet}{text}\n"

        # An entry of several lines already ends with the gap.
        needs_gap = bool(group.entries) and "\n" not in group.entries[-1].text
        for name in sorted(group.components, key=str.casefold):
            if needs_gap:
                yield self._list_gap
            yield f"{indent}{bullet}{self._component_label(name)}\n{self._list_gap}"
            yield from self._items(group.components[name], section_title, depth + 1)
            needs_gap = True

    def _component_label(self, name: str) -> str:
        if _LOOKS_LIKE_CODE.fullmatch(name):
            return convert(f"`{name}`", source="md", target=self.style.syntax)
        return escape(name)

    def references(self, entry: Entry) -> str:
        """Return the entry's commits, after those of its issues that its text does not mention."""
        mentioned = re.findall(r"#(\d+)", entry.text)
        issues = [self.links.issue(issue) for issue in entry.issues if issue not in mentioned]
        if self.links.issue_format_is_definition:
            # The entry gets only the label. The definition goes at the end of the release.
            issues = [definition.partition(": ")[0] for definition in issues]
        commits = [self.links.commit(commit) for commit in entry.commits]
        return ", ".join(issues + commits)

    def _issue_definitions(self, notes: Notes) -> list[str]:
        """Return a link definition for each issue, if towncrier's `issue_format` asks for them."""
        if not self.links.issue_format_is_definition:
            return []
        issues = (issue for entry in notes.entries for issue in entry.issues)
        return list(dict.fromkeys(self.links.issue(issue) for issue in issues))
