"""Whether release notes name a break."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from tftool.release_notes.markup import CODE, without_comments
from tftool.wheels.compare.change import Change

_DOTTED = re.compile(r"(?<![\w.])\.?([^\W\d]\w*(?:\.\w+)*)(\(\))?")
_LOOKS_LIKE_CODE = re.compile(r"[_.\d]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_CONTEXTS = {
    "diff.script": r"script|command|executable|CLI",
    "diff.entry-point": r"entry[ -]?point|plugin",
    "diff.extra": r"extra",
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
    """Each entry comes after its parents, which may say what it does not."""

    def __init__(self, entries: Iterable[str]) -> None:
        visible = (re.sub(r"https?://\S+", " ", without_comments(text)) for text in entries)
        self._entries = [text.replace("\\", "").strip() for text in visible]
        self._names = _Names(self._entries)

    def cover(self, change: Change) -> str:
        """The entry that tells users of the break, if there is one."""
        id = change.result.id
        about: Iterator[str] = (text for name in change.names for text in self._names.find(name))
        if id in ("diff.removed", "diff.base", "diff.signature"):
            says = _says_gone if id == "diff.removed" else partial(_says_altered, change)
            return next(filter(says, about), "") or self._cover_parameters(change)
        if id == "diff.abstract":
            return next(filter(_BINDS_SUBCLASSES.search, about), "")
        if id == "diff.python":
            versions = re.compile(rf"(?<![\d.])({'|'.join(map(re.escape, change.names))})(?!\d)")
            about = (t for t in self._entries if "python" in t.lower() and versions.search(t))
            return next(filter(_DROPS_SUPPORT.search, about), "")
        tells = _MOVES_PLATFORM.search if id == "diff.platform" else _says_gone
        about = (t for name in change.names for t in self._with_word(name, id))
        return next(filter(tells, about), "")

    def _cover_parameters(self, change: Change) -> str:
        """An entry that names a parameter, and no function, holds wherever that parameter was."""
        related, found = _names_in_code(change.note), []
        for parameter in change.parameters:
            entries = (t for t in self._entries if parameter in t and _OF_PARAMETERS.search(t))
            about = (t for t in entries if {parameter} <= _names_in_code(t) <= related)
            found.append(next(filter(_says_gone, about), ""))
        return found[0] if found and all(found) else ""

    def _with_word(self, name: str, id: str) -> Iterator[str]:
        word = re.compile(rf"(?i)(?<![^\W_])(?<!\w[.-]){re.escape(name)}(?![^\W_]|[.-]\w)")
        context = _CONTEXTS.get(id, "") if name.isalpha() else ""
        for text in filter(word.search, self._entries):
            if word.search(_code(text)) or re.search(context, text, re.IGNORECASE):
                yield text


def _says_gone(text: str) -> bool:
    """A deprecation, which announces a removal, does not."""
    return bool(_SAYS_GONE.search(_SOME_DAY.sub("", CODE.sub("`code`", text))))


def _says_altered(change: Change, text: str) -> bool:
    """Words such as "now" and "add" are in any entry, so they need the parameter beside them."""
    words = CODE.sub("`code`", text)
    parameters = _names_in_code(change.note) - {change.result.subject}
    is_specific = not parameters.isdisjoint(re.findall(r"\w+", text))
    return bool(_ALTERS_CALLS.search(words) or (is_specific and _MAY_ALTER_CALLS.search(words)))


def _code(text: str) -> str:
    return " ".join(match[0] for match in CODE.finditer(text))


def _names_in_code(text: str) -> set[str]:
    return {match[1] for match in _DOTTED.finditer(_code(text))}


class _Names:
    """An ordinary word such as "escape" names a function only where it is written as code."""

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
        parts = path.split(".")
        names, rest = [".".join(parts[start:]) for start in range(len(parts))], ".".join(parts[1:])
        # `tf.estimator` or `np.cast`, by the abbreviation under which the package is imported.
        roots = self._roots.get(rest, ()) if rest else ()
        names += [f"{r}.{rest}" for r in roots if len(r) <= 4 and re.match(".*".join(r), parts[0])]
        return [text for name in names for text in self._entries.get(name, ())]
