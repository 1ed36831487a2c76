"""Whether release notes name a break."""

import re
from collections.abc import Iterable

from tftool.release_notes.markup import CODE
from tftool.wheels.compare.change import Change

_DOTTED = re.compile(r"(?<![\w.])\.?([^\W\d]\w*(?:\.\w+)*)(\(\))?")
_LOOKS_LIKE_CODE = re.compile(r"\w*[_.\d][\w.]*|\w+[a-z][A-Z]\w*|[A-Z]{2,}[a-z]{2}\w*")
_CONTEXTS = {
    "diff.script": r"script|command|executable|CLI",
    "diff.entry-point": r"entry[ -]?point|plugin",
    "diff.extra": r"extra",
    "diff.python": r"python",
}


class Mentions:
    """An ordinary word such as "escape" names a function only where it is written as code."""

    def __init__(self, entries: Iterable[str]) -> None:
        unseen = re.compile(r"(?s)<!--.*?-->|https?://\S+|\\")
        self._entries = [
            unseen.sub(lambda m: "" if m[0] == "\\" else " ", text) for text in entries
        ]
        self._code = " ".join(match[0] for text in self._entries for match in CODE.finditer(text))
        self._names = {match[1] for match in _DOTTED.finditer(self._code)}
        for match in _DOTTED.finditer(" ".join(self._entries)):
            if match[2] or _LOOKS_LIKE_CODE.fullmatch(match[1]):
                self._names.add(match[1])
        self._roots: dict[str, set[str]] = {}
        for root, _, rest in (name.partition(".") for name in self._names):
            self._roots.setdefault(rest, set()).add(root)

    def cover(self, change: Change) -> bool:
        if change.result.id in ("diff.removed", "diff.signature"):
            return any(map(self._has_path, change.names))
        return any(self._has_word(name, change.result.id) for name in change.names)

    def _has_path(self, path: str) -> bool:
        parts = path.split(".")
        if any(".".join(parts[start:]) in self._names for start in range(len(parts))):
            return True
        # `tf.estimator` or `np.cast`, by the abbreviation under which the package is imported.
        roots = self._roots.get(".".join(parts[1:]), ()) if parts[1:] else ()
        return any(len(root) <= 4 and re.match(".*".join(root), parts[0]) for root in roots)

    def _has_word(self, name: str, id: str) -> bool:
        # "Python 3.7" names 3.7, but "3.7.2" of something else does not.
        word = re.compile(
            rf"(?<![^\W_])(?<![\w][.-]){re.escape(name)}(?![^\W_]|[.-]\w)", re.IGNORECASE
        )
        if id == "diff.python":
            word = re.compile(rf"(?<![\d.]){re.escape(name)}(?!\d)")
        elif word.search(self._code):
            return True
        is_distinct = id not in _CONTEXTS or (id != "diff.python" and not name.isalpha())
        return any(
            word.search(text) and (is_distinct or re.search(_CONTEXTS[id], text, re.IGNORECASE))
            for text in self._entries
        )
