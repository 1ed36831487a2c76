"""Write a release in a style."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tftool.release_notes.markup.citations import ISSUE, Citation
from tftool.release_notes.markup.convert import convert, escape
from tftool.release_notes.markup.links import Links
from tftool.release_notes.model import DRAFT_MARK, Entry, Kind, Notes, is_of_kind
from tftool.release_notes.styles.style import NotesStyle
from tftool.release_notes.styles.wrapping import wrap

_TAGS = {Kind.BREAKING: "Breaking", Kind.CAVEAT: "Known caveat", Kind.SECURITY: "Security"}
# Matches text that ends in code, a list, a table or a link definition.
_ENDS_IN_BLOCK = re.compile(
    r"\n[ \t]*(```|~~~|[-*+] |\d+\. |\||\[[^]\n]+\]: |\.\. _)[^\n]*$|::[^\n]*\n\n"
    r"(?:(?:[ \t].*)?\n)*[ \t].*$|\n\n {4}.*(\n {4}.*)*$"
)
_LOOKS_LIKE_CODE = re.compile(r"\w+([._]\w+)+|[A-Z]\w*[a-z0-9][A-Z]\w*")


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
        elif self.style.product_title and notes.entries:
            blocks.append(self.style.heading(self.style.product_title, level=1))
            blocks += self._sections(notes.entries, level=2)
        else:
            blocks += self._sections(notes.entries, level=1)

        if notes.contributors:
            names = ", ".join(map(escape, notes.contributors))
            blocks.append(self.style.heading(self.style.sections[Kind.CONTRIBUTORS], level=1))
            blocks.append(f"This release has contributions from {names}.\n")

        definitions = self._issue_definitions(notes)
        if footer := self.style.footer(notes):
            definitions.append(footer)
        if definitions:
            blocks.append("\n".join(definitions) + "\n")
        title, *body = blocks
        gap = "\n" if body and (byline or self.style.has_gap_below_title) else ""
        return title + gap + "\n".join(body)

    def group_by_section(self, entries: list[Entry]) -> dict[str, list[Entry]]:
        """Return the entries by section title, in the style's order and without empty sections."""
        sections: dict[str, list[Entry]] = {title: [] for title in self.style.sections.values()}
        for entry in entries:
            sections[self.style.section_title(entry)].append(entry)
        return {title: members for title, members in sections.items() if members}

    def entry_text(self, entry: Entry, section_title: str, indent: int = 0) -> str:
        """Return an entry's text with its links, its issues and its commits.

        A tag such as **Breaking:** goes in front, unless the section's title already says that.
        The text is wrapped to fit after `indent` columns.
        """
        text = self.links.link_references(self.tagged_text(entry, section_title))
        issues = self._issues(entry)
        commits = self.commits(entry)
        if not text:
            return ", ".join(issues + commits)

        citation = self.style.citation
        if citation.place == "before" and issues and not text.startswith(("```", "~~~", ".. ")):
            text, issues = citation.attach(text, issues), []
        if citation.place == "before" or not issues:
            citation = Citation()
        if not issues and not commits:
            return self._wrapped(text, indent)

        # Only the end is searched, because the pattern is slow on a very long text.
        if _ENDS_IN_BLOCK.search(text[-2000:]):
            return f"{self._wrapped(text, indent)}\n\n{citation.enclose(issues + commits)}"
        if citation.place == "own line":
            return citation.attach(self._wrapped(text, indent), issues + commits)
        return self._wrapped(citation.attach(text, issues + commits), indent)

    def commits(self, entry: Entry) -> list[str]:
        """Return the markup for each of the entry's commits."""
        commits = [self.links.commit(commit) for commit in entry.commits]
        return [f"{DRAFT_MARK} {commits[0]}", *commits[1:]] if entry.is_drafted else commits

    def _wrapped(self, text: str, indent: int) -> str:
        return wrap(text, self.style.width - indent) if self.style.width else text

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
        return "".join(self._items(entries, section_title, depth)).strip("\n") + "\n"

    @property
    def _list_gap(self) -> str:
        """Return the blank line that reStructuredText needs around a nested list, or ""."""
        return "\n" if self.style.syntax == "rst" else ""

    def _sections_by_component(self, entries: list[Entry]) -> Iterator[str]:
        """Yield the sections without a component, and then each component under a heading."""
        own, components = _split_by_component(entries)
        yield from self._sections(own, level=1)
        for name, members in components.items():
            yield self.style.heading(name, level=1)
            yield from self._sections(members, level=2)

    def _sections(self, entries: list[Entry], *, level: int) -> Iterator[str]:
        sections = self.group_by_section(entries)
        if self.style.section_layout == "flat" and entries:
            in_order = [entry for members in sections.values() for entry in members]
            yield self.bullet_list(in_order, section_title="")
            return
        for title, members in sections.items():
            if self.style.section_layout == "headings":
                gap = "\n" if self.style.has_gap_below_section_title else ""
                yield self.style.heading(title, level) + gap + self.bullet_list(members, title)
            else:
                nested = self.bullet_list(members, title, depth=1)
                yield f"{self.style.bullet}{title}\n{self._list_gap}{nested}"

    def _items(self, entries: list[Entry], section_title: str, depth: int) -> Iterator[str]:
        """Yield a list item for each entry without a component, and then for each component."""
        bullet = self.style.bullet
        one_indent = " " * len(bullet)
        indent = one_indent * depth

        own, components = _split_by_component(entries)
        needs_gap = False
        for entry in own:
            text = self.entry_text(entry, section_title, indent=len(indent + bullet))
            gap = "\n" * self.style.lines_between_entries
            if "\n\n" in text or _ENDS_IN_BLOCK.search(text[-2000:]):
                gap = gap or self._list_gap
            text = re.sub(r"\n(?=[^\n])", f"\n{indent}{one_indent}", text)
            yield f"{indent}{bullet}{text}\n{gap}"
            needs_gap = not gap

        for name in sorted(components, key=str.casefold):
            if needs_gap:
                yield self._list_gap
            yield f"{indent}{bullet}{self.component_label(name)}\n{self._list_gap}"
            yield from self._items(components[name], section_title, depth + 1)
            needs_gap = True

    def component_label(self, name: str) -> str:
        """Return a component's name as markup."""
        label = f"`{name}`" if _LOOKS_LIKE_CODE.fullmatch(name) else escape(name)
        return convert(label, source="md", target=self.style.syntax)

    def _issues(self, entry: Entry) -> list[str]:
        """Return the markup for each issue that the entry's text does not mention already."""
        # Where issues lead, readers look for them there.
        mentioned = [] if self.style.citation.place == "before" else ISSUE.findall(entry.text)
        issues = [self.links.issue(issue) for issue in entry.issues if issue not in mentioned]
        if self.links.issue_format_is_definition:
            # The entry gets only the label. The definition goes at the end of the release.
            issues = [definition.partition(": ")[0] for definition in issues]
        return issues

    def _issue_definitions(self, notes: Notes) -> list[str]:
        """Return a link definition for each issue, if the project cites issues that way."""
        if not self.links.issue_format_is_definition:
            return []
        issues = (issue for entry in notes.entries for issue in entry.issues)
        definitions = dict.fromkeys(self.links.issue(issue) for issue in issues)
        return [definition for definition in definitions if "]: " in definition]


def _split_by_component(entries: list[Entry]) -> tuple[list[Entry], dict[str, list[Entry]]]:
    """Return the entries without a component, and those inside each outermost component."""
    components = defaultdict(list)
    for entry in entries:
        if entry.component:
            components[entry.component[0]].append(replace(entry, component=entry.component[1:]))
    return [entry for entry in entries if not entry.component], components
