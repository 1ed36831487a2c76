"""What a release's notes say, whatever their source and their format."""

import datetime
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

Syntax = Literal["md", "rst"]


class Kind(StrEnum):
    BREAKING = "breaking"
    CAVEAT = "caveat"
    FEATURE = "feature"
    CHANGE = "change"
    BUGFIX = "bugfix"
    SECURITY = "security"
    DEPRECATION = "deprecation"
    REMOVAL = "removal"
    DOC = "doc"
    MISC = "misc"
    CONTRIBUTORS = "contributors"


# The first that matches a section's title decides.
_TITLES = {
    Kind.CONTRIBUTORS: r"contributors|thanks|credits|acknowledge?ments",
    Kind.BREAKING: r"(?<!non-)(?<!non )\bbreaking|incompatib",
    Kind.SECURITY: r"security|vulnerabilit",
    Kind.CAVEAT: r"caveats?|known (bugs|issues|problems)",
    Kind.DEPRECATION: r"deprecat",
    Kind.REMOVAL: r"remov|deletions|dropped",
    Kind.DOC: r"\bdocs?\b|documentation",
    Kind.BUGFIX: r"\b(bug ?)?fix|\bbugs?\b",
    Kind.FEATURE: r"\bfeat(ures?)?\b|\badd(ed|itions)\b|^new$|enhancements|highlights",
    Kind.MISC: r"\bmisc|trivial|internal|chores?|maintenance",
    Kind.CHANGE: r"\bchange[ds]?\b|improvements|performance|updated",
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _TITLES.items()}


def kind_of_title(title: str) -> Kind | None:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(title)), None)


def is_of_kind(title: str, kind: Kind) -> bool:
    """A title may be of several, as "Deprecations and Removals" is. A removal is breaking."""
    kinds = (kind, Kind.REMOVAL) if kind is Kind.BREAKING else (kind,)
    words = re.sub(r"\(.*\)", "", title)  # "Deprecations (removal in the next release)"
    return any(_PATTERNS[each].search(words) for each in kinds)


@dataclass(frozen=True)
class FragmentType:
    kind: Kind
    title: str = ""
    """Of its section, where the project has set one."""
    shows_text: bool = True


@dataclass(slots=True)
class Entry:
    kind: Kind
    text: str
    syntax: Syntax | None = "md"
    """None for that of the changelog."""
    component: tuple[str, ...] = ()
    issues: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    fragments: tuple[Path, ...] = ()
    type: str = ""
    """As a fragment's name gives it."""


@dataclass(frozen=True)
class Notes:
    name: str
    version: str | None
    """None for changes that are not released yet."""
    date: datetime.date
    entries: list[Entry]
    contributors: list[str]
    previous: str = ""
