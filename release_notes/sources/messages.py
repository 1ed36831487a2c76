"""The notes in a commit's message."""

import re
from collections.abc import Iterator

from tftool.release_notes.markup import escape
from tftool.release_notes.model import Entry, Kind

_SUBJECT = re.compile(r"([A-Za-z]+)(?:\(([^()\n]*)\))?(!)?: +(\S.*)")
_REST_OF_PARAGRAPH = (
    r"(.*(?:\n(?![ \t]*$|[A-Z][\w-]*(?:: | #\d|=)|BREAKING[ -]CHANGE|\(cherry picked|"
    r"(?i:relnotes|release[- ]note)).*)*)"
)
_NOTE = re.compile(
    rf"^[ \t]*(?i:RELNOTES(?:\[(\w+)\])?[ \t]*[=:]|Release[- ]Notes?:){_REST_OF_PARAGRAPH}",
    re.MULTILINE,
)
_BREAKING = re.compile(rf"^BREAKING[ -]CHANGES?:\s*{_REST_OF_PARAGRAPH}", re.MULTILINE)
_NOTHING = re.compile(r"(n/?a|none|no|-)?\.?", re.IGNORECASE)
_CLOSES = re.compile(
    r"^(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)", re.IGNORECASE | re.MULTILINE
)
_PULL_REQUEST = re.compile(r" \(#(\d+)\)$")
_KINDS = {
    **dict.fromkeys(["feat", "feature", "new"], Kind.FEATURE),
    **dict.fromkeys(["fix", "bugfix"], Kind.BUGFIX),
    **dict.fromkeys(["perf", "revert"], Kind.CHANGE),
    **dict.fromkeys(["deprecate", "deprecation"], Kind.DEPRECATION),
    **dict.fromkeys(["breaking", "inc"], Kind.BREAKING),
    "security": Kind.SECURITY,
}


def entries_in(commit: str, message: str, is_merge: bool = False) -> Iterator[Entry]:
    """An explicit note replaces the subject. Only a break is noted in spite of `RELNOTES=n/a`."""
    subject, _, body = message.partition("\n")
    conventional = None if is_merge else _SUBJECT.match(subject)
    type, scope, bang, summary = conventional.groups() if conventional else ("", "", "", subject)
    notes = _NOTE.findall(message) if declares_note(message) else []
    breaks = _BREAKING.findall(body) if "BREAKING" in body else []
    kind = Kind.BREAKING if bang or breaks else _KINDS.get(type.lower())
    if not (kind or notes):
        return
    issues = _CLOSES.findall(body) if "#" in body else []
    if summary[-1:] == ")" and (request := _PULL_REQUEST.search(summary)):
        summary, issues = summary[: request.start()], [request[1], *issues]
    texts = [
        (
            Kind.BREAKING
            if kind is Kind.BREAKING
            else _KINDS.get(tag.lower()) or kind or Kind.CHANGE,
            text,
        )
        for tag, text in notes
        if not _NOTHING.fullmatch(text.strip())
    ]
    if kind and not texts and (kind is Kind.BREAKING or not notes):
        texts = [(kind, f"Reverted: {summary}" if type.lower() == "revert" else summary)]
    if details := [text for text in breaks if text.strip() != summary]:
        texts[0] = Kind.BREAKING, " ".join([texts[0][1].rstrip(". ") + ".", *details])
    component = tuple(filter(None, map(str.strip, scope.split("/")))) if scope else ()
    for each, text in texts:
        yield Entry(each, _plain(text), "md", component, tuple(dict.fromkeys(issues)), (commit,))


def declares_note(message: str) -> bool:
    """Whether it has a line for a note, even one that says there is none."""
    return "note" in message.lower() and bool(_NOTE.search(message))


def _plain(text: str) -> str:
    words = " ".join(text.split())
    return escape(words if words.isprintable() else "".join(filter(str.isprintable, words)))
