"""Whether release notes name a break."""

import re
from collections.abc import Iterable, Iterator

from tftool.release_notes.markup import CODE, without_comments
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
_BINDS_SUBCLASSES = re.compile(r"\b(breaking|incompat|abstract|must)", re.IGNORECASE)
_DROPS_SUPPORT = re.compile(
    r"break|incompat|drop|remov|requir|need|minim|at least|no longer|or (later|newer|above|higher)"
    r"|unsupported|end.of.life|EOL|only|>=|\d\+",
    re.IGNORECASE,
)
_MOVES_PLATFORM = re.compile(
    rf"{_DROPS_SUPPORT.pattern}|switch|upgrad|updat|bump|rais|mov|stop|\bnow?\b", re.IGNORECASE
)
_SAYS_GONE = re.compile(
    r"\b(break(ing)?|(?<!non-)incompat\w*|removal|gone|no more|now private|made private"
    r"|(remov|delet|renam|mov|replac|retir|supersed|relocat|privatiz)ed?|drop(ped)?"
    r"|(?<!longer )(?<!now )(?<!` )(removes|drops|deletes|renames|moves|replaces)"
    r"|no longer (be )?(available|exists?|export|expos|provid|support|public|import|present|ship"
    r"|includ|part|inherit|deriv|subclass|an? )\w*)\b",
    re.IGNORECASE,
)
_SOME_DAY = re.compile(
    r"\b(will|would|may|might|not|to be|(plan|intend|going|expect)\w* to"
    r"|(scheduled|slated|marked|planned) for|pending)"
    r" ((be|been|get|also|soon|later|yet|then|\w+ly) ){0,3}"
    r"(remov|drop|delet|renam|mov|replac|no longer)\w*|non-breaking",
    re.IGNORECASE,
)
_OF_PARAMETERS = re.compile(r"param|arg|keyword|option", re.IGNORECASE)


class Mentions:
    """The entries of some release notes, each with the text of its parents before it."""

    def __init__(self, entries: Iterable[str]) -> None:
        visible = (re.sub(r"https?://\S+", " ", without_comments(text)) for text in entries)
        self._entries = [text.replace("\\", "").strip() for text in visible]
        self._names = _Names(self._entries)
        self.lacks_history = False
        """Whether entries may be missing, because this is a shallow clone."""

    def entry_for(self, broken: Break) -> str:
        """Return the entry that tells users of a break, or "" if there is none."""
        kind = broken.kind
        about: Iterator[str] = (text for name in broken.names for text in self._names.find(name))
        if kind is BreakKind.REMOVED:
            return next(filter(_says_gone, about), "")
        if kind is BreakKind.CALL_CHANGED:
            altered = (text for text in about if _says_altered(broken, text))
            return next(altered, "") or self._entry_for_parameters(broken)
        if kind is BreakKind.MADE_ABSTRACT:
            return next(filter(_BINDS_SUBCLASSES.search, about), "")
        if kind is BreakKind.PYTHON_DROPPED:
            versions = re.compile(rf"(?<![\d.])({'|'.join(map(re.escape, broken.names))})(?!\d)")
            about = (t for t in self._entries if "python" in t.lower() and versions.search(t))
            return next(filter(_DROPS_SUPPORT.search, about), "")
        tells = _MOVES_PLATFORM.search if kind is BreakKind.PLATFORM_DROPPED else _says_gone
        about = (text for name in broken.names for text in self._with_word(name, kind))
        return next(filter(tells, about), "")

    def _entry_for_parameters(self, broken: Break) -> str:
        """An entry that names a parameter, and no function, holds wherever that parameter was."""
        related, found = {broken.names[0], *broken.related}, []
        for parameter in broken.parameters:
            entries = (t for t in self._entries if parameter in t and _OF_PARAMETERS.search(t))
            about = (t for t in entries if {parameter} <= _names_in_code(t) <= related)
            found.append(next(filter(_says_gone, about), ""))
        return found[0] if found and all(found) else ""

    def _with_word(self, name: str, kind: BreakKind) -> Iterator[str]:
        """Yield the entries that have the name as code, or beside a word for its kind."""
        word = re.compile(rf"(?i)(?<![^\W_])(?<!\w[.-]){re.escape(name)}(?![^\W_]|[.-]\w)")
        context = _CONTEXTS.get(kind, "") if name.isalpha() else ""
        for text in filter(word.search, self._entries):
            if word.search(_code(text)) or re.search(context, text, re.IGNORECASE):
                yield text


def _says_gone(text: str) -> bool:
    """Return whether an entry says that something is gone. "Will be removed" does not count."""
    return bool(_SAYS_GONE.search(_SOME_DAY.sub("", CODE.sub("`code`", text))))


def _says_altered(broken: Break, text: str) -> bool:
    """Return whether an entry says that a call changed.

    Words such as "now" and "add" are in any entry, so they count only beside the parameter's name.
    """
    words = CODE.sub("`code`", text)
    is_specific = not set(broken.related).isdisjoint(re.findall(r"\w+", text))
    return bool(_ALTERS_CALLS.search(words) or (is_specific and _MAY_ALTER_CALLS.search(words)))


def _code(text: str) -> str:
    return " ".join(match[0] for match in CODE.finditer(text))


def _names_in_code(text: str) -> set[str]:
    return {match[1] for match in _DOTTED.finditer(_code(text))}


class _Names:
    """The entries by the names in them. An ordinary word counts only if written as code."""

    def __init__(self, entries: list[str]) -> None:
        self._entries: dict[str, list[str]] = {}
        for text in entries:
            plain = (m[1] for m in _DOTTED.finditer(text) if m[2] or _LOOKS_LIKE_CODE.search(m[1]))
            for name in sorted({*_names_in_code(text), *plain}):
                self._entries.setdefault(name, []).append(text)
        self._roots: dict[str, list[str]] = {}
        for root, _, rest in (name.partition(".") for name in self._entries):
            self._roots.setdefault(rest, []).append(root)

    def find(self, path: str) -> list[str]:
        """Return the entries that name a dotted path, in full or by its end."""
        parts = path.split(".")
        names, rest = [".".join(parts[start:]) for start in range(len(parts))], ".".join(parts[1:])
        # `tf.estimator` or `np.cast`, by the abbreviation under which the package is imported.
        roots = self._roots.get(rest, ()) if rest else ()
        names += [f"{r}.{rest}" for r in roots if len(r) <= 4 and re.match(".*".join(r), parts[0])]
        return [text for name in names for text in self._entries.get(name, ())]
