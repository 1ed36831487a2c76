"""What a release's notes say, whatever their source and their format."""

import datetime
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

Syntax = Literal["md", "rst"]

DRAFT_MARK = "from commit"
"""Stands before the hash of a drafted entry, so that it can be told from a note without git."""
_DRAFTED = re.compile(rf"\b{DRAFT_MARK} \W{{0,2}}[0-9a-f]{{7}}")


class Kind(StrEnum):
    """Names a kind of change, which decides the section that an entry goes in."""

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


# The order matters: the first pattern that matches a section's title decides its kind.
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
    """Return the kind of change that a section's title names, if it names one."""
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(title)), None)


def has_draft_mark(text: str) -> bool:
    """Tell whether an entry of a changelog was drafted from a commit's subject."""
    return bool(_DRAFTED.search(text))


def is_of_kind(title: str, kind: Kind) -> bool:
    """Tell whether a section's title names this kind of change. A removal counts as breaking.

    A title may name several kinds, as "Deprecations and Removals" does.
    """
    # A remark in brackets does not count: "Deprecations (removal in the next release)".
    words = re.sub(r"\(.*\)", "", title)
    kinds = (kind, Kind.REMOVAL) if kind is Kind.BREAKING else (kind,)
    return any(_PATTERNS[each].search(words) for each in kinds)


@dataclass(frozen=True)
class FragmentType:
    """Describes a type that a fragment's name may have, such as `feature` in 123.feature.md."""

    kind: Kind
    title: str = ""
    """The title of its section, if the project has set one."""
    shows_text: bool = True
    """If false, a fragment that has an issue is listed by that issue alone."""
    is_enough_for_branch: bool = True
    """If false, a branch that adds only such a fragment still lacks its note."""


@dataclass(slots=True)
class Entry:
    """Describes one change, which becomes one bullet in the notes."""

    kind: Kind
    text: str
    syntax: Syntax | None = "md"
    """The syntax of the text. None means that it is the same as the changelog's."""
    component: tuple[str, ...] = ()
    """The names to nest the entry under, the outermost first."""
    issues: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    fragments: tuple[Path, ...] = ()
    type: str = ""
    """The type in the fragment's name. An entry from a commit has none."""
    is_drafted: bool = False
    """Whether the text is a plain commit subject, which nobody wrote as a note."""


@dataclass(frozen=True)
class Notes:
    """Holds all that is written for one release."""

    name: str
    """The project's name."""
    version: str | None
    """The release's version, or None for changes that are not released yet."""
    date: datetime.date
    entries: list[Entry]
    contributors: list[str]
    previous: str = ""
    """The version of the release before, if there is one."""
