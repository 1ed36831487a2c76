"""Whether release notes name a break."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tftool.release_notes.markup.convert import CODE, without_comments
from tftool.release_notes.matching.sentences import is_about, promises_removal, removes, says_gone
from tftool.release_notes.model import Kind
from tftool.wheels.compare.api.signatures import FaultKind
from tftool.wheels.compare.change import Break, BreakKind

_DOTTED = re.compile(r"(?<![\w.])\.?([^\W\d]\w*(?:\.\w+)*)(\(\))?")
_LOOKS_LIKE_CODE = re.compile(r"[_.\d]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_CONTEXTS = {
    BreakKind.SCRIPT_REMOVED: r"script|command|executable|CLI",
    BreakKind.ENTRY_POINT_REMOVED: r"entry[ -]?point|plugin",
    BreakKind.EXTRA_REMOVED: r"extra",
}
_ALTERS_CALLS = re.compile(
    r"\b(breaking|incompat|remov|renam|chang|requir|param|(kw)?arg|signature|keyword|position"
    r"|(?<!in )(re)?order|mov|drop|replac|instead|async|coroutine|propert|read.only|method"
    r"|no longer be (set|called)|inherit|subclass|deriv|base class)",
    re.IGNORECASE,
)
_MAY_ALTER_CALLS = re.compile(r"\b(no|now|new|add|take|accept|support|gain|los[et])", re.IGNORECASE)
_REFUSES = re.compile(r"\b(no longer|not|los[et]|instead)", re.IGNORECASE)
_BINDS_SUBCLASSES = re.compile(r"\b(breaking|incompat|abstract|must)", re.IGNORECASE)
_DROPS_SUPPORT = re.compile(
    r"break|incompat|drop|remov|requir|need|minim|at least|no longer|or (later|newer|above|higher)"
    r"|unsupported|end.of.life|EOL|only|>=|\d\+",
    re.IGNORECASE,
)
_MOVES_PLATFORM = re.compile(
    rf"{_DROPS_SUPPORT.pattern}|switch|upgrad|updat|bump|rais|mov|stop|\bnow?\b", re.IGNORECASE
)
_OF_PARAMETERS = re.compile(r"param|arg|keyword|option", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
    """One entry of some release notes, with the text of the entries above it."""

    text: str
    section: Kind | None = None
    """BREAKING or DEPRECATION, if its heading or its type is of that kind."""
    own_text: str = ""
    """The entry alone, if there are entries above it."""


@dataclass(frozen=True)
class Mention:
    """An entry that speaks of a break."""

    text: str
    announces: bool
    """Whether it tells users of the break, and does not just have the name and a fitting word."""


class Mentions:
    """The entries of some release notes, searched for what they say of a break."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._notes = [
            Note(_visible(note.text), note.section, _visible(note.own_text)) for note in notes
        ]
        self._names = _Names(self._notes)
        self.lacks_history = False
        """Whether entries may be missing, because this is a shallow clone."""

    def __bool__(self) -> bool:
        return any(note.text for note in self._notes)

    def find(self, broken: Break) -> Mention | None:
        """Return the entry that best tells users of a break, if any speaks of it."""
        found = filter(None, self._candidates(broken))
        return max(found, key=lambda mention: mention.announces, default=None)

    def announces(self, broken: Break) -> bool:
        """Return whether an entry tells users of a break."""
        return bool((mention := self.find(broken)) and mention.announces)

    def have_the_name(self, broken: Break) -> bool:
        """Return whether any entry has the name at all."""
        return any(map(self._names.find, broken.names))

    def _candidates(self, broken: Break) -> Iterator[Mention | None]:
        kind = broken.kind
        named = (found for name in broken.names for found in self._names.find(name))
        with_word = ((n, name) for name in broken.names for n in self._with_word(name, kind))
        if kind is BreakKind.REMOVED:
            yield from (_of_removal(note, name) for note, name in named)
        elif kind is BreakKind.CALL_CHANGED:
            yield from (_of_call(note, broken) for note, _ in named)
            yield self._of_parameters(broken)
        elif kind is BreakKind.MADE_ABSTRACT:
            yield from (_if_it_says(_BINDS_SUBCLASSES, note) for note, _ in named)
        elif kind is BreakKind.PYTHON_DROPPED:
            versions = re.compile(rf"(?<![\d.])({'|'.join(map(re.escape, broken.names))})(?!\d)")
            about = (
                n for n in self._notes if "python" in n.text.lower() and versions.search(n.text)
            )
            yield from (_if_it_says(_DROPS_SUPPORT, note) for note in about)
        elif kind is BreakKind.PLATFORM_DROPPED:
            yield from (_if_it_says(_MOVES_PLATFORM, note) for note, _ in with_word)
        else:
            yield from (_of_removal(note, name) for note, name in with_word)

    def _of_parameters(self, broken: Break) -> Mention | None:
        """An entry that names a parameter, and no function, holds wherever that parameter was."""
        related, found = {broken.names[0], *broken.related}, []
        for parameter in broken.parameters:
            notes = (
                n for n in self._notes if parameter in n.text and _OF_PARAMETERS.search(n.text)
            )
            about = (n for n in notes if {parameter} <= _names_in_code(n.text) <= related)
            found.append(next((n for n in about if _is_breaking(n) or says_gone(n.text)), None))
        return Mention(found[0].text, announces=True) if found and found[0] and all(found) else None

    def _with_word(self, name: str, kind: BreakKind) -> Iterator[Note]:
        """Yield the entries that have the name as code, or beside a word for its kind."""
        word = re.compile(rf"(?i)(?<![^\W_])(?<!\w[.-]){re.escape(name)}(?![^\W_]|[.-]\w)")
        context = _CONTEXTS.get(kind, "") if name.isalpha() else ""
        for note in (each for each in self._notes if word.search(each.text)):
            if word.search(_code(note.text)) or re.search(context, note.text, re.IGNORECASE):
                yield note


def _visible(text: str) -> str:
    return re.sub(r"https?://[^\s)]+", " ", without_comments(text)).replace("\\", "").strip()


def _is_breaking(note: Note) -> bool:
    return note.section is Kind.BREAKING


def _of_removal(note: Note, name: str) -> Mention | None:
    text = note.text
    if removes(text, name):
        return Mention(text, announces=True)
    if note.section and not promises_removal(text):
        # "Deprecated" tells users that it still works.
        says_it_stays = not _is_breaking(note) and "deprecat" in text.lower()
        return Mention(text, announces=not says_it_stays and is_about(note.own_text or text, name))
    return Mention(text, announces=False) if says_gone(text) else None


def _of_call(note: Note, broken: Break) -> Mention | None:
    """Words such as "now" and "add" are in any entry, so they count only beside the parameter."""
    words = CODE.sub("`code`", note.text)
    named = set(broken.related).intersection(re.findall(r"\w+", note.text))
    # "`load` now respects `timeout`" does not say that `timeout` is gone.
    if not (note.section or says_gone(note.text) or _REFUSES.search(words)):
        named -= {each.parameter for each in broken.faults if each.kind is FaultKind.REMOVED}
    is_specific = bool(named)
    if _is_breaking(note) or re.search(r"(?i)\bsignature", words):
        return Mention(note.text, announces=True)
    if is_specific and (note.section or _MAY_ALTER_CALLS.search(words)):
        return Mention(note.text, announces=True)
    if note.section or _ALTERS_CALLS.search(words):
        return Mention(note.text, announces=is_specific)
    return None


def _if_it_says(words: re.Pattern[str], note: Note) -> Mention | None:
    says_it = _is_breaking(note) or words.search(note.text)
    return Mention(note.text, announces=True) if says_it else None


def _code(text: str) -> str:
    return " ".join(match[0] for match in CODE.finditer(text))


def _names_in_code(text: str) -> set[str]:
    return {match[1] for match in _DOTTED.finditer(_code(text))}


class _Names:
    """The entries by the names in them. An ordinary word counts only if written as code."""

    def __init__(self, notes: list[Note]) -> None:
        self._entries: dict[str, list[Note]] = {}
        for note in notes:
            text = note.text
            plain = (m[1] for m in _DOTTED.finditer(text) if m[2] or _LOOKS_LIKE_CODE.search(m[1]))
            for name in sorted({*_names_in_code(text), *plain}):
                self._entries.setdefault(name, []).append(note)
        self._roots: dict[str, list[str]] = {}
        for root, _, rest in (name.partition(".") for name in self._entries):
            self._roots.setdefault(rest, []).append(root)

    def find(self, path: str) -> list[tuple[Note, str]]:
        """Return the entries that name a dotted path in full or by its end, with that spelling."""
        parts = path.split(".")
        names, rest = [".".join(parts[start:]) for start in range(len(parts))], ".".join(parts[1:])
        # `tf.estimator` or `np.cast`, by the abbreviation under which the package is imported.
        roots = self._roots.get(rest, ()) if rest else ()
        names += [f"{r}.{rest}" for r in roots if len(r) <= 4 and re.match(".*".join(r), parts[0])]
        return [(note, name) for name in names for note in self._entries.get(name, ())]
