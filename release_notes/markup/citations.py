"""Learn how a changelog's entries cite their issues."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from tftool.release_notes.changelog.document import Changelog
from tftool.release_notes.changelog.outline import OutlineNode

Place = Literal["before", "after", "own line"]

ISSUE = re.compile(r"(?:#|\b[gG][hH]-|/(?:issues|pull)/|(?:issue|pr|pull|gh)[:}]`)(\d+)")
"""Finds the number of each issue that a text mentions, in whatever form."""

_URL = r"https?://[^\s<>()`]{1,200}/(?:issues|pull)/\d+/?"
_ROLE = r"(?:[\w-]{1,20}[-:])?(?:gh)?(?:issue|pr|pull|gh)s?"
_LABEL = r"(?:#|[gG][hH]-)\d+"
_CITED_ISSUE = re.compile(
    rf"\[{_LABEL}\](?:\([^()\s]+\))?|\[[^][]{{1,40}}\]\({_URL}\)|`[^`<]{{1,40}}<{_URL}>`__?"
    rf"|<{_URL}>|{_URL}|(?::{_ROLE}:|\{{{_ROLE}\}})`#?\d+`|(?<![\w&/]){_LABEL}"
)
_COMMIT = re.compile(
    r"\[`?[0-9a-f]{7,40}`?\]\([^()\s]+\)|`[0-9a-f]{7,40} <[^<>\s]+>`__?|\b[0-9a-f]{7,40}\b"
)
_ONE = f"(?:{_CITED_ISSUE.pattern}|{_COMMIT.pattern})"
_SEVERAL = rf"(?P<all>{_ONE}(?:(?P<separator>,? ){_ONE})*)"
_AT_START = re.compile(rf"(?P<opening>[(\[]??){_SEVERAL}(?P<closing>[)\]]?(?::| -)?) ")
_AT_END = re.compile(
    rf"(?<= )(?P<opening>[(\[]??(?:(?:[Ss]ee|[Ff]ixes|[Cc]loses|[Ii]ssue|PR):? )?)"
    rf"{_SEVERAL}(?P<closing>[)\]]?\.?)$"
)
_LONGEST_CITATION = 600


@dataclass(frozen=True)
class Citation:
    """Describes how an entry cites its issues. The defaults give "Text. (#1, #2)"."""

    form: str = ""
    """The markup for one issue, with `{issue}` for its number. If empty, tftool makes a link."""
    place: Place = "after"
    opening: str = "("
    closing: str = ")"
    separator: str = ", "
    is_before_full_stop: bool = False
    names_commits: bool = True

    def enclose(self, references: list[str]) -> str:
        """Return the references with what stands around and between them."""
        return self.opening + self.separator.join(references) + self.closing

    def attach(self, text: str, references: list[str]) -> str:
        """Return the text with the references in their place."""
        cited = self.enclose(references)
        if self.place == "before":
            return f"{cited} {text}"
        if self.place == "own line":
            return f"{text}\n{cited}"
        if self.is_before_full_stop and re.search(r"[^.\\]\.\Z", text):
            return f"{text.removesuffix('.')} {cited}."
        return f"{text} {cited}"


def infer_citation(changelog: Changelog, items: list[OutlineNode], width: int | None) -> Citation:
    """Return the usual way in which these list items cite an issue."""
    forms, separators = Counter[str](), Counter[str]()
    places, frames = Counter[Place](), Counter[tuple[bool, str, str, bool]]()
    names_commits = False
    for item in items:
        leading = _AT_START.match(item.text)
        match = leading or _AT_END.search(item.text[-_LONGEST_CITATION:])
        if not match or not (issues := _CITED_ISSUE.findall(match["all"])):
            continue
        forms.update(_form_of(issue, changelog) for issue in issues)
        names_commits |= bool(_COMMIT.search(_CITED_ISSUE.sub("", match["all"])))
        if match["separator"]:
            separators[match["separator"]] += 1

        opening, closing = match["opening"], match["closing"]
        is_in_sentence = closing.endswith(".") and not match.string.endswith(f". {match[0]}")
        if is_in_sentence:
            closing = closing.removesuffix(".")
        frames[bool(leading), opening, closing, is_in_sentence] += 1
        if not leading and (place := _place_at_end(changelog, item, match[0], width)):
            places[place] += 1

    if not forms:
        return Citation()
    [((is_leading, opening, closing, is_in_sentence), _)] = frames.most_common(1)
    usual_place: Place = "own line" if places["own line"] > places["after"] else "after"
    # A role for pull requests would be wrong for an issue, while a forge redirects an address.
    issue_forms = [form for form, _ in forms.most_common() if not re.search(r"(pr|pull)[:}]", form)]
    return Citation(
        form=issue_forms[0] if issue_forms else forms.most_common(1)[0][0],
        place="before" if is_leading else usual_place,
        opening=opening,
        closing=closing,
        separator=separators.most_common(1)[0][0] if separators else ", ",
        is_before_full_stop=is_in_sentence,
        names_commits=names_commits,
    )


def _form_of(citation: str, changelog: Changelog) -> str:
    """Return a citation with `{issue}` for its number. A named link is given by its definition."""
    number = re.findall(r"\d+", citation.partition("](")[0] if "[#" in citation else citation)[-1]
    if citation.endswith("]"):
        definition = re.search(rf"(?m)^ *({re.escape(citation)}: \S+)", changelog.text)
        citation = definition[1] if definition else citation
    escaped = citation.replace("{", "{{").replace("}", "}}")
    return re.sub(rf"(?<![\w.]){number}(?![\w.-]|/\w)", "{issue}", escaped)


def _place_at_end(
    changelog: Changelog, item: OutlineNode, cited: str, width: int | None
) -> Place | None:
    """Tell whether the citation was put on a line of its own. None if it would not have fitted."""
    lines = [changelog.lines[number].rstrip() for number in item.own_lines]
    if len(lines) < 2 or lines[-1].strip() != cited:
        return "after"
    if width and len(f"{lines[-2]} {cited}") > width:
        return None
    return "own line"
