"""Whether release notes name a break."""

import re
from collections.abc import Iterable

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
    r"break|incompat|remov|renam|chang|requir|param|arg|signature|keyword|position|order|mov|drop"
    r"|replac|instead|\b(no|now|new|add|take|accept|gain|los[et])",
    re.IGNORECASE,
)
_DROPS_SUPPORT = re.compile(
    r"break|incompat|drop|remov|requir|need|minim|at least|no longer|or (later|newer|above|higher)"
    r"|unsupported|end.of.life|EOL|only|>=|\d\+",
    re.IGNORECASE,
)


class Mentions:
    """Each entry comes with the title of its section, which may say what it does not."""

    def __init__(self, entries: Iterable[str]) -> None:
        visible = (re.sub(r"https?://\S+", " ", without_comments(text)) for text in entries)
        self._entries = [text.replace("\\", "") for text in visible]
        self._all = _Names(self._entries)
        self._altered = _Names(list(filter(_ALTERS_CALLS.search, self._entries)))

    def cover(self, change: Change) -> bool:
        id = change.result.id
        if id in ("diff.removed", "diff.base", "diff.signature"):
            return any(
                map((self._altered if id == "diff.signature" else self._all).has, change.names)
            )
        if id == "diff.python":
            versions = re.compile(rf"(?<![\d.])({'|'.join(map(re.escape, change.names))})(?!\d)")
            about = (text for text in self._entries if "python" in text.lower())
            return any(versions.search(text) and _DROPS_SUPPORT.search(text) for text in about)
        return any(self._has_word(name, id) for name in change.names)

    def _has_word(self, name: str, id: str) -> bool:
        word = re.compile(rf"(?i)(?<![^\W_])(?<!\w[.-]){re.escape(name)}(?![^\W_]|[.-]\w)")
        context = _CONTEXTS.get(id, "") if name.isalpha() else ""
        return bool(word.search(self._all.code)) or any(
            word.search(text) and re.search(context, text, re.IGNORECASE) for text in self._entries
        )


class _Names:
    """An ordinary word such as "escape" names a function only where it is written as code."""

    def __init__(self, entries: list[str]) -> None:
        self.code = " ".join(match[0] for text in entries for match in CODE.finditer(text))
        self._names = {match[1] for match in _DOTTED.finditer(self.code)}
        for match in _DOTTED.finditer(" ".join(entries)):
            if match[2] or _LOOKS_LIKE_CODE.search(match[1]):
                self._names.add(match[1])
        self._roots: dict[str, set[str]] = {}
        for root, _, rest in (name.partition(".") for name in self._names):
            self._roots.setdefault(rest, set()).add(root)

    def has(self, path: str) -> bool:
        parts = path.split(".")
        if any(".".join(parts[start:]) in self._names for start in range(len(parts))):
            return True
        # `tf.estimator` or `np.cast`, by the abbreviation under which the package is imported.
        roots = self._roots.get(".".join(parts[1:]), ()) if parts[1:] else ()
        return any(len(root) <= 4 and re.match(".*".join(root), parts[0]) for root in roots)
