"""Whether release notes announce a break."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tftool.release_notes.markup.convert import CODE, without_comments
from tftool.release_notes.matching.sentences import is_about, removes
from tftool.release_notes.model import DRAFT_MARK, Kind, has_draft_mark
from tftool.wheels.compare.api.signatures import FaultKind
from tftool.wheels.compare.change import Break, BreakKind

_DOTTED = re.compile(r"(?<![\w.])\.?([^\W\d]\w*(?:\.\w+)*)(\(\))?")
_LOOKS_LIKE_CODE = re.compile(r"[_.\d]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_CONTEXTS = {
    BreakKind.SCRIPT_REMOVED: r"script|command|executable|CLI",
    BreakKind.ENTRY_POINT_REMOVED: r"entry[ -]?point|plugin",
    BreakKind.OPTION_REMOVED: r"command",
    BreakKind.EXTRA_REMOVED: r"extra",
}
_CHANGES_A_CALL = re.compile(
    r"(?i)\b((chang|renam|remov|mov|replac|requir)e[ds]?|drop(ped|s)?|must|no longer"
    r"|(keyword|positional).only)\b"
)
_ENDS_A_PARAMETER = re.compile(
    r"(?i)\b((renam|remov|replac)e[ds]?|drop(ped|s)?|no longer|signature)\b"
)
_DROPS_SUPPORT = re.compile(r"(?i)\b(drop|remov|requir|minimum|no longer|rais|switch)")
_OF_NAMES = (
    *(BreakKind.REMOVED, BreakKind.CALL_CHANGED, BreakKind.MADE_ABSTRACT),
    *(BreakKind.DEFAULT_CHANGED, BreakKind.VALUE_CHANGED),
)
_IS_OTHER = (
    r"chang|now\b|no longer|new default|instead|from \S+ to|increas|decreas|rais|lower|reduc|switch"
    r"|flip|bump|updat|set\b|made\b|make\b|(en|dis)abl|by default"
)
_VERBS = {
    BreakKind.DEFAULT_CHANGED: re.compile(rf"(?is)\A(?=.*\bdefault).*\b({_IS_OTHER}|defaults? to)"),
    BreakKind.VALUE_CHANGED: re.compile(r"(?i)\b(chang|is now|increas|decreas|rais|lower)"),
    BreakKind.OPTION_CHANGED: re.compile(
        rf"(?i)\b({_IS_OTHER}|defaults? to|ignor|deprecat|no effect|must|requir|remov)"
    ),
    BreakKind.MADE_ABSTRACT: re.compile(r"(?i)\b(abstract|must)"),
    BreakKind.PYTHON_DROPPED: _DROPS_SUPPORT,
    BreakKind.PLATFORM_DROPPED: _DROPS_SUPPORT,
}
_SPECIAL_METHOD_IN_WORDS = {
    **dict.fromkeys(["__lt__", "__le__", "__gt__", "__ge__"], r"no longer.*(sort|order|compar)"),
    "__hash__": r"no longer.*hash|unhashable",
    "__iter__": r"no longer.*itera",
    "__setattr__": r"\b(frozen|immutable)",
}
_OF_PARAMETERS = re.compile(r"param|arg|keyword|option", re.IGNORECASE)
_IS_A_FIX = re.compile(r"(?i)\W*(bug ?)?fix")
_ONLY_DRAFTED = (
    "Only an entry that was drafted from a commit names it. To confirm that entry, delete its "
    f'words "{DRAFT_MARK}".'
)


@dataclass(frozen=True)
class Note:
    """One entry of some release notes, with the text of the entries above it."""

    text: str
    section: Kind | None = None
    """BREAKING under a heading or a type for removals or breaking changes.

    It is DEPRECATION under one such as "Deprecations and Removals", which holds both.
    """
    own_text: str = ""
    """The entry alone, if there are entries above it."""

    @property
    def is_breaking(self) -> bool:
        is_a_deprecation = self.section is Kind.DEPRECATION and "deprecat" in self.text.lower()
        return bool(self.section) and not is_a_deprecation


class Mentions:
    """The entries of some release notes, searched for what they say of a break."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._notes: list[Note] = []
        self._drafted: list[Note] = []
        for note in notes:
            # Nobody chose to tell users what a commit's subject says, so it announces nothing.
            kept = self._drafted if has_draft_mark(note.text) else self._notes
            kept.append(Note(_visible(note.text), note.section, _visible(note.own_text)))
        self._names = _Names(self._notes)
        self.lacks_history = False
        """Whether entries may be missing, because this is a shallow clone."""

    def __bool__(self) -> bool:
        # Drafted entries count here, because a break is judged more mildly without any notes.
        return bool(self._drafted) or any(note.text for note in self._notes)

    def only_drafted(self, broken: Break) -> str:
        """Return what to tell the user if a drafted entry seems to announce the break, or ""."""
        return _ONLY_DRAFTED if self._as_if_confirmed.announcement_of(broken) else ""

    @cached_property
    def _as_if_confirmed(self) -> "Mentions":
        return Mentions(replace(n, text=n.text.replace(DRAFT_MARK, "")) for n in self._drafted)

    def announcement_of(self, broken: Break) -> str:
        """Return the entry that tells users of a break, or "" if none does."""
        if found := next(self._announcing(broken), None):
            return found.text
        # A module has gone with the last of its names.
        inside = [
            self.announcement_of(replace(broken, names=(n,), contents=())) for n in broken.contents
        ]
        return inside[0] if inside and all(inside) else ""

    def have_the_name(self, broken: Break) -> bool:
        """Return whether any entry has the name at all."""
        return any(map(self._names.find, broken.names))

    def entry_naming(self, path: str) -> str:
        """Return an entry that names a dotted path, or "". A special method goes by its class."""
        found = self._names.find(re.sub(r"\.__\w+__$", "", path))
        return found[0][0].text if found else ""

    def _announcing(self, broken: Break) -> Iterator[Note]:
        kind, names = broken.kind, broken.names
        if kind in _OF_NAMES:
            named = [found for name in names for found in self._names.find(name)]
        elif kind is BreakKind.PYTHON_DROPPED:
            versions = re.compile(rf"(?<![\d.])({'|'.join(map(re.escape, names))})(?!\d)")
            about = (note for note in self._notes if "python" in note.text.lower())
            named = [(note, "") for note in about if versions.search(note.text)]
        else:
            named = [(note, name) for name in names for note in self._with_word(name, kind)]

        if kind is BreakKind.DEFAULT_CHANGED:
            # It may name the parameter alone, and must not be about another one.
            [parameter] = broken.related
            named = [(note, name) for note, name in named if _is_about_no_other(note, broken)]
            named += self._names.find(f"{names[0]}.{parameter}")
            named = [(note, name) for note, name in named if f"--{name}" not in note.text]
        elif broken.unrelated:
            named = [(note, name) for note, name in named if not _is_about_another(note, broken)]
        if words := _SPECIAL_METHOD_IN_WORDS.get(names[0].rpartition(".")[2]):
            of_class = (n for name in names for n, _ in self._names.find(name.rpartition(".")[0]))
            yield from (note for note in of_class if re.search(f"(?is){words}", note.text))
        if kind is BreakKind.CALL_CHANGED:
            yield from (note for note, _ in named if _changes_the_call(note, broken))
            yield from self._of_parameters(broken)
        elif verbs := _VERBS.get(kind):
            yield from (note for note, _ in named if note.is_breaking or verbs.search(note.text))
        else:
            yield from (note for note, name in named if _removes(note, name))

    def _of_parameters(self, broken: Break) -> list[Note]:
        """An entry that names a parameter, and no function, holds wherever that parameter was."""
        related, found = {broken.names[0], *broken.related}, []
        for parameter in broken.parameters:
            notes = (
                n for n in self._notes if parameter in n.text and _OF_PARAMETERS.search(n.text)
            )
            about = (n for n in notes if {parameter} <= _names_in_code(n.text) <= related)
            if not (note := next((n for n in about if _changes_the_call(n, broken)), None)):
                return []
            found.append(note)
        return found

    def _with_word(self, name: str, kind: BreakKind) -> Iterator[Note]:
        """Yield the entries that have the name as code, or beside a word for its kind."""
        word = re.compile(rf"(?i)(?<![^\W_])(?<!\w[.-]){re.escape(name)}(?![^\W_]|[.-]\w)")
        context = _CONTEXTS.get(kind, "") if name.isalpha() else ""
        for note in (each for each in self._notes if word.search(each.text)):
            if word.search(_code(note.text)) or re.search(context, note.text, re.IGNORECASE):
                yield note


def _visible(text: str) -> str:
    return re.sub(r"https?://[^\s)]+", " ", without_comments(text)).replace("\\", "").strip()


def _removes(note: Note, name: str) -> bool:
    is_listed = note.is_breaking and is_about(note.own_text or note.text, name)
    return is_listed or removes(note.text, name)


def _is_about_no_other(note: Note, broken: Break) -> bool:
    return broken.related[0] in note.text or len(_names_in_code(note.text)) <= 1


def _is_about_another(note: Note, broken: Break) -> bool:
    in_code = set(re.findall(r"[\w-]+", _code(note.text))) - set(broken.names)
    is_also_named = not set(re.findall(r"[\w-]+", note.text)).isdisjoint(broken.related)
    return not (in_code.isdisjoint(broken.unrelated) or is_also_named)


def _changes_the_call(note: Note, broken: Break) -> bool:
    words = re.sub(r"(?i)\bwill \w+ \w+", "", CODE.sub("`code`", note.text))
    is_specific = "signature" in words.lower() or not set(broken.related).isdisjoint(
        re.findall(r"\w+", note.text)
    )
    is_async_now = "async" in broken.related and re.search(r"\bis now `?async", note.text)
    has_lost_one = any(each.kind is FaultKind.REMOVED for each in broken.faults)
    has_verb = (_ENDS_A_PARAMETER if has_lost_one else _CHANGES_A_CALL).search(
        words
    ) or is_async_now
    says_so = is_specific and has_verb and not _IS_A_FIX.match(words)
    return note.is_breaking or bool(says_so)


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
