"""The notes in a commit's message."""

import re
from functools import cache

from tftool.release_notes.markup import escape
from tftool.release_notes.model import Entry, Kind

_SUBJECT = re.compile(r"([A-Za-z]+)(?:\(([^()\n]*)\))?(!)?: +(\S.*)")
_ANOTHER_NOTE = r"BREAKING[ -]CHANGE|\(cherry picked|(?i:relnotes|release[- ]note)"
_REST_OF_PARAGRAPH = rf"(.*(?:\n(?![ \t]*$|[A-Z][\w-]*(?:: | #\d|=)|{_ANOTHER_NOTE}).*)*)"
# "Before:" and the like belong to a footer. A squashed commit lists its parts with `* type:`.
_REST_OF_FOOTER = (
    r"(.*(?:\n(?![A-Z]\w*(?:-\w+)+: |(?i:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?)(?::| #)"
    rf"|{_ANOTHER_NOTE}|\* \w\S*: |---).*)*)"
)
_NOTE = re.compile(
    rf"^[ \t]*(?i:RELNOTES(?:\[(\w+)\])?[ \t]*[=:]|Release[- ]Notes?:){_REST_OF_PARAGRAPH}",
    re.MULTILINE,
)
_BREAKING = re.compile(rf"^BREAKING[ -]CHANGES?:\s*{_REST_OF_FOOTER}", re.MULTILINE)
_NOTHING = re.compile(r"(n/?a|none|no|-)?\.?", re.IGNORECASE)
_CLOSES = re.compile(
    r"^(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)", re.IGNORECASE | re.MULTILINE
)
_REVERT = re.compile(r'Revert "([A-Za-z]+)(.*?: .*?)(?: \(#\d+\))?"( \(#\d+\)|)')
_PULL_REQUEST = re.compile(r" \(#(\d+)\)$")
_SQUASH = re.compile(r"(?P<title>.*(?P<number> \(#\d+\)))[ \r]*\n\s*\* ")
_NEXT_PART = re.compile(r"(?<!:)\n\n\* |\n\* (?=\w\S*: )")
_SILENT_TYPES = ("build", "chore", "ci", "doc", "docs", "refactor", "style", "test", "tests")
_KINDS = {
    **dict.fromkeys(["feat", "feature", "new"], Kind.FEATURE),
    **dict.fromkeys(["fix", "bugfix"], Kind.BUGFIX),
    **dict.fromkeys(["perf", "revert"], Kind.CHANGE),
    **dict.fromkeys(["deprecate", "deprecation"], Kind.DEPRECATION),
    **dict.fromkeys(["breaking", "inc"], Kind.BREAKING),
    "security": Kind.SECURITY,
}


def entries_in(commit: str, message: str, is_merge: bool = False) -> list[Entry]:
    if "*" in message and not is_merge and (squash := _SQUASH.match(message)):
        parts = _NEXT_PART.split(message[squash.end() :].replace("\r\n", "\n"))
        return _squashed(commit, squash["title"], squash["number"], parts)
    return _own_entries(commit, message, is_merge)


def _squashed(commit: str, title: str, number: str, parts: list[str]) -> list[Entry]:
    """GitHub lists a pull request's commits under its title, which speaks for them if it can."""
    listed = [part.partition("\n") for part in parts]
    undone = {match[1] for part in parts if (match := re.match(r'Revert "(.*)"', part))}
    undone &= {subject for subject, _, _ in listed}
    undone |= {f'Revert "{subject}"' for subject in undone}
    kept = [(subject, body) for subject, _, body in listed if subject not in undone]
    typed = _SUBJECT.match(title)
    if typed and (typed[3] or typed[1].lower() in (*_KINDS, *_SILENT_TYPES)):
        # A rule ends each body's footer.
        found = _own_entries(commit, "\n\n---\n".join([title, *(body for _, body in kept)]))
        subjects = (entry for each, _ in kept for entry in _own_entries(commit, each + number))
        found += [entry for entry in subjects if entry.kind is Kind.BREAKING]
    else:
        messages = (f"{subject}{number}\n{body}" for subject, body in kept)
        found = [entry for message in messages for entry in _own_entries(commit, message)]
    return list({(entry.kind, entry.component, entry.text): entry for entry in found}.values())


def _own_entries(commit: str, message: str, is_merge: bool = False) -> list[Entry]:
    """An explicit note replaces the subject. Only a break is noted in spite of `RELNOTES=n/a`."""
    subject, _, body = message.partition("\n")
    if (undone := _REVERT.match(subject)) and undone[1].lower() in _KINDS:
        subject = f"revert{undone[2]}{undone[3]}"
    conventional = None if is_merge else _SUBJECT.match(subject)
    type, scope, bang, summary = conventional.groups() if conventional else ("", "", "", subject)
    notes = _NOTE.findall(message) if declares_note(message) else []
    breaks = _BREAKING.findall(body) if "BREAKING" in body else []
    kind = Kind.BREAKING if bang or breaks else _KINDS.get(type.lower())
    if not (kind or notes):
        return []
    issues = _CLOSES.findall(body) if "#" in body else []
    if summary[-1:] == ")" and (request := _PULL_REQUEST.search(summary)):
        summary, issues = summary[: request.start()], [request[1], *issues]
    component = _component(scope)
    issues_once = tuple(dict.fromkeys(issues) if issues[1:] else issues)
    if kind and not (notes or breaks):
        text = f"Reverted: {summary}" if type.lower() == "revert" else summary
        return [Entry(kind, _plain(text), "md", component, issues_once, (commit,))]
    texts = _explicit(kind, summary, notes, breaks)
    return [Entry(k, _plain(text), "md", component, issues_once, (commit,)) for k, text in texts]


def _explicit(
    kind: Kind | None, summary: str, notes: list[tuple[str, str]], breaks: list[str]
) -> list[tuple[Kind, str]]:
    texts = [
        (kind if kind is Kind.BREAKING else _KINDS.get(tag.lower()) or kind or Kind.CHANGE, text)
        for tag, text in notes
        if not _NOTHING.fullmatch(text.strip())
    ]
    if kind is not Kind.BREAKING:
        return texts
    lead = texts[0][1] if texts else summary
    details = [text for text in breaks if text.strip() != lead]
    return [(kind, " ".join(map(_sentence, [lead, *details])) if details else lead), *texts[1:]]


def _sentence(text: str) -> str:
    return re.sub(r"(?<=[\w`)])\s*\Z", ".", text)


@cache
def _component(scope: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (scope or "").split("/"))))


def declares_note(message: str) -> bool:
    """Whether it has a line for a note, even one that says there is none."""
    return "note" in message.lower() and bool(_NOTE.search(message))


def _plain(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = "".join(filter(str.isprintable, " ".join(text.split())))
    return escape(text.strip())
