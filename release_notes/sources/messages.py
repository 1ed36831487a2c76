"""Read the entries in a commit's message."""

import re

from tftool.release_notes.markup.convert import escape, one_line
from tftool.release_notes.model import Entry, Kind

_PREFIX = re.compile(r"(?P<type>[A-Za-z]+)(?:\((?P<scope>[^()\n]*)\))?(?P<bang>!)?: +(?=\S)")
"""Matches the start of a subject such as `feat(scope)!: summary`."""
_ANOTHER_NOTE = r"BREAKING[ -]CHANGE|\(cherry picked|(?i:relnotes|release[- ]note)"
_REST_OF_PARAGRAPH = rf"(.*(?:\n(?![ \t]*$|[A-Z][\w-]*(?:: | #\d|=)|{_ANOTHER_NOTE}).*)*)"
# A footer ends at a trailer, at another note or at the next `* type:` of a squashed commit.
# A line such as "Before: ..." does not end it.
_REST_OF_FOOTER = (
    r"(.*(?:\n(?![A-Z]\w*(?:-\w+)+: |(?i:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?)(?::| #)"
    rf"|{_ANOTHER_NOTE}|\* \w\S*: |---).*)*)"
)
_NOTE = re.compile(
    rf"^[ \t]*(?i:RELNOTES(?:\[(\w+)\])?[ \t]*[=:]|Release[- ]Notes?:){_REST_OF_PARAGRAPH}",
    re.MULTILINE,
)
_BREAKING_FOOTER = re.compile(rf"^BREAKING[ -]CHANGES?:\s*{_REST_OF_FOOTER}", re.MULTILINE)
_NO_NOTE = re.compile(r"(n/?a|none|no|-)?\.?", re.IGNORECASE)
_CLOSES = re.compile(
    r"^(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)", re.IGNORECASE | re.MULTILINE
)
_REVERT = re.compile(
    r'Revert "(?P<type>[A-Za-z]+)(?P<rest>.*?: .*?)(?: \(#\d+\))?"(?P<pull_request> \(#\d+\)|)'
)
_PULL_REQUEST = re.compile(r" \(#(\d+)\)$")
_SQUASH = re.compile(r"(?P<title>.*(?P<pull_request> \(#\d+\)))[ \r]*\n\s*\* ")
_NEXT_SQUASHED_COMMIT = re.compile(r"(?<!:)\n\n\* |\n\* (?=\w\S*: )")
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
    """Return the entries that a commit's message gives. `commit` is the commit's hash."""
    if not is_merge and (squash := _SQUASH.match(message)):
        return _entries_in_squash(commit, squash)
    return _entries_in_message(commit, message, is_merge=is_merge)


def declares_note(message: str) -> bool:
    """Tell whether the message has a line such as `RELNOTES=`, even one that says `n/a`."""
    return bool(_NOTE.search(message))


def is_conventional(message: str) -> bool:
    """Tell whether the message has a known type, such as `fix:` or `chore:`, or declares a note."""
    return bool(_known_prefix(message)) or declares_note(message)


def drafted_entry(commit: str, subject: str, message: str, kind: Kind) -> Entry:
    """Return a subject or a pull request's title as an entry. Its own type wins over `kind`."""
    if prefix := _known_prefix(subject):
        kind = Kind.BREAKING if prefix["bang"] else _KINDS.get(prefix["type"].lower(), kind)
        subject = subject[prefix.end() :]
    issues = _PULL_REQUEST.findall(subject) + _CLOSES.findall(message.partition("\n")[2])
    text = _as_markdown_line(_PULL_REQUEST.sub("", subject))
    return Entry(
        kind, text, issues=tuple(dict.fromkeys(issues)), commits=(commit,), is_drafted=True
    )


def _known_prefix(subject: str) -> re.Match[str] | None:
    prefix = _PREFIX.match(subject)
    is_known = prefix and (prefix["bang"] or prefix["type"].lower() in (*_KINDS, *_SILENT_TYPES))
    return prefix if is_known else None


def _entries_in_squash(commit: str, squash: re.Match[str]) -> list[Entry]:
    """Return the entries of a pull request that GitHub squashed into a title and a list.

    If the title has a prefix such as `feat:`, only the title becomes an entry. Breaking changes
    in its commits are still listed.
    """
    title, pull_request = squash["title"], squash["pull_request"]
    listed = squash.string[squash.end() :].replace("\r\n", "\n")
    squashed = _split_and_drop_reverted(_NEXT_SQUASHED_COMMIT.split(listed))

    entries = []
    if _known_prefix(title):
        # The line `---` keeps the footer of one body from running into the next.
        bodies = [body for _, body in squashed]
        entries += _entries_in_message(commit, "\n\n---\n".join([title, *bodies]))
        for subject, _ in squashed:
            found = _entries_in_message(commit, subject + pull_request)
            entries += [entry for entry in found if entry.kind is Kind.BREAKING]
    else:
        for subject, body in squashed:
            entries += _entries_in_message(commit, f"{subject}{pull_request}\n{body}")

    unique = {(entry.kind, entry.component, entry.text): entry for entry in entries}
    return list(unique.values())


def _split_and_drop_reverted(messages: list[str]) -> list[tuple[str, str]]:
    """Return the subject and the body of each message, without the pairs that cancel."""
    commits = [message.partition("\n") for message in messages]
    subjects = {subject for subject, _, _ in commits}
    cancelled = set()
    for subject in subjects:
        revert = re.match(r'Revert "(.*)"', subject)
        if revert and revert[1] in subjects:
            cancelled.update([revert[1], f'Revert "{revert[1]}"'])
    return [(subject, body) for subject, _, body in commits if subject not in cancelled]


def _entries_in_message(commit: str, message: str, *, is_merge: bool = False) -> list[Entry]:
    """Return the entries of a message that describes a single commit."""
    subject, _, body = message.partition("\n")
    summary = _as_conventional_revert(subject)
    type = scope = bang = ""
    if not is_merge and (prefix := _PREFIX.match(summary)):
        type, scope, bang = prefix["type"].lower(), prefix["scope"] or "", prefix["bang"]
        summary = summary[prefix.end() :]
    notes = _NOTE.findall(message)
    breaking_footers = _BREAKING_FOOTER.findall(body)
    kind = Kind.BREAKING if bang or breaking_footers else _KINDS.get(type)

    issues = _CLOSES.findall(body)
    if pull_request := _PULL_REQUEST.search(summary):
        summary = summary[: pull_request.start()]
        issues.insert(0, pull_request[1])

    # The subject alone is the entry only if the message has no note and no footer.
    if notes or breaking_footers:
        texts = _texts_from_notes(
            kind, summary=summary, notes=notes, breaking_footers=breaking_footers
        )
    elif kind:
        texts = [(kind, f"Reverted: {summary}" if type == "revert" else summary)]
    else:
        return []

    component = tuple(part.strip() for part in scope.split("/") if part.strip())
    return [
        Entry(
            kind=entry_kind,
            text=_as_markdown_line(text),
            syntax="md",
            component=component,
            issues=tuple(dict.fromkeys(issues)),
            commits=(commit,),
        )
        for entry_kind, text in texts
    ]


def _as_conventional_revert(subject: str) -> str:
    """Rewrite git's `Revert "feat: x"` as `revert: x`, if the undone commit made an entry."""
    match = _REVERT.match(subject)
    if match and match["type"].lower() in _KINDS:
        return f"revert{match['rest']}{match['pull_request']}"
    return subject


def _texts_from_notes(
    kind: Kind | None, *, summary: str, notes: list[tuple[str, str]], breaking_footers: list[str]
) -> list[tuple[Kind, str]]:
    """Return the kind and the text of each entry, for a commit that has notes or footers.

    Each note is a tag and a text, as in `RELNOTES[tag]: text`. The notes replace the summary.
    """
    notes = [(tag, text) for tag, text in notes if not _NO_NOTE.fullmatch(text.strip())]
    if kind is not Kind.BREAKING:
        return [(_KINDS.get(tag.lower()) or kind or Kind.CHANGE, text) for tag, text in notes]

    # A breaking commit gets an entry even with `RELNOTES=n/a`. The footers join the first entry.
    first, *others = [text for _, text in notes] or [summary]
    details = [footer for footer in breaking_footers if footer.strip() != first]
    if details:
        first = " ".join(_with_full_stop(text) for text in [first, *details])
    return [(Kind.BREAKING, text) for text in [first, *others]]


def _with_full_stop(text: str) -> str:
    return re.sub(r"(?<=[\w`)])\s*\Z", ".", text)


def _as_markdown_line(text: str) -> str:
    """Return plain text as one line of Markdown, without control characters."""
    printable = "".join(filter(str.isprintable, one_line(text)))
    return escape(printable.strip())
