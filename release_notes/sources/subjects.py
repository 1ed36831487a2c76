"""Guess what a commit is, from its plain subject and from the files that it touches."""

import re
from collections.abc import Collection
from functools import cache
from typing import Literal

from tftool.release_notes.model import Kind

FileRole = Literal["tooling", "docs", "package"]

_MERGE = re.compile(
    r"(?:Merge pull request #\d+|Merged in \S+ \(pull request).*\n\s*(.*)"  # GitHub, Bitbucket
    r"|Merge branch .*\n\s*(.*)(?=(?:\n.*)*?\nSee merge request )"  # GitLab
    r"|Merge pull request '(.*)' \(#\d+\)"  # Gitea
    r'|Merge "(.*)"'  # Gerrit
)
# Tests, and what only the project's developers run.
_TOOLING = re.compile(
    r"(.*/)?(tests/.*|conftest\.py|[^/]*_test\.py|test/(.*/)?test_[^/]*|\.git[^/]*)"
    r"|(\.|(test|testing|ci|benchmarks?|requirements)/).*"
    r"|(tox|pytest|mypy)\.ini|noxfile\.py|test(s|_[^/]*)\.py|Jenkinsfile|(uv|poetry|pdm)\.lock"
    r"|(appveyor|azure-pipelines|codecov)\.ya?ml"
    r"|[^/]*(requirements[-_.](dev|test|lint)|(dev|test|lint)[-_]requirements)[^/]*"
)
_DOCS = re.compile(
    r"(docs?|documentation|examples?)/.*|[^/]*\.(md|rst)|mkdocs\.ya?ml"
    r"|(?i:README|AUTHORS|CONTRIBUTORS|CHANGE(S|LOG)|NEWS|HISTORY)(\.txt)?"
)
_VERSION = re.compile(r"\bv?\d+(\.\w+)+\S*")
_WORDS_OF_A_BUMP = re.compile(
    r"(bump|prep|releas|updat|increment|increas|start|version|develop)\w*|set|tag|back|post|pre"
    r"|dev|next|new|final|to|for|the|of|and|number|notes|changelog|chore|rel"
)
_LABEL = r"(?:\W*[\w./-]+(?: #\d+|\([^()]*\))?: +|\[[^][]*\] *)?\W*"
"""Matches what may stand before the verb, such as `parser: `, `[core] ` or an emoji."""
# The order matters: the first pattern that matches a subject decides its kind.
_KINDS = {
    Kind.SECURITY: r".*\b(CVE-\d|GHSA-|vulnerabilit|security (fix|issue))",
    Kind.MISC: r".*\b(typos?|spelling|lint\w*|flake8|pep ?8|ruff|mypy|pylint|refactor\w*"
    r"|clean(ed)? ?ups?|unused|unnecessary|redundant|dead code|review comments)\b"
    rf"|{_LABEL}(wip|fixup|squash|tidy|simplif\w+|reformat\w*|maint|sty)\b",
    Kind.DOC: rf"{_LABEL}(docs?|document\w*)\b|.*\bdocstrings?\b",
    Kind.DEPRECATION: rf"{_LABEL}deprecat(e[ds]?|ing)\b",
    Kind.REMOVAL: rf"{_LABEL}(remov|delet|drop)(e[ds]?|s|ped|p?ing)?\b",
    Kind.BUGFIX: rf"{_LABEL}((bug|hot)?fix(e[ds]|ing)?|bug|don'?t|do not|work ?around"
    r"|(correct|prevent|avoid|handl|resolv|repair|restor|ensur|guard)(e?[ds]?|ing|ly))\b",
    Kind.FEATURE: rf"{_LABEL}(new|enh|feat(ure)?"
    r"|(add|support|implement|introduc|allow|enabl|expos|provid|accept)(e?[ds]?|ing))\b",
    Kind.CHANGE: "",
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _KINDS.items()}
_FIX_IN_PASSING = re.compile(r"\b((bug)?fix(e[ds])?|crash(es)?|regression)\b", re.IGNORECASE)


def title_of_merge(message: str) -> str:
    """Return the title of the pull request that a merge names, as a squash spells it, or ""."""
    subject, match = message.partition("\n")[0], _MERGE.match(message)
    if not match:
        return "" if subject.lower().startswith("merge") else subject
    title = "".join(match.groups("")).strip()
    # One word, such as "Develop", is the name of a branch.
    if " " not in title:
        return ""
    number = re.search(r"(?:request |' \()#(\d+)", subject)
    return f"{title} (#{number[1]})" if number else title


def is_version_bump(subject: str, project_name: str) -> bool:
    """Tell whether the subject says no more than "Bump version" or "Release 1.2"."""
    rest, versions = _VERSION.subn(" ", subject.lower().replace(project_name.lower(), ""))
    words = re.findall(r"[^\W\d]+", rest)
    names_one = versions or {"version", "release", "development"}.intersection(words)
    return bool(names_one) and all(map(_WORDS_OF_A_BUMP.fullmatch, words))


@cache
def role_of_file(path: str) -> FileRole:
    """Return what a file is for. One that is not known to be anything else is the package's."""
    if _TOOLING.fullmatch(path):
        return "tooling"
    return "docs" if _DOCS.fullmatch(path) else "package"


def kind_of_subject(subject: str, roles: Collection[FileRole]) -> Kind:
    """Return the kind of change that a subject's verb and its files' roles suggest."""
    if "docs" in roles and "package" not in roles:
        return Kind.DOC
    kind = next(kind for kind, pattern in _PATTERNS.items() if pattern.match(subject))
    return Kind.BUGFIX if kind is Kind.CHANGE and _FIX_IN_PASSING.search(subject) else kind
