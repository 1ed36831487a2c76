"""The people behind some commits."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch

from tftool.release_notes.sources.history import Commit, Repository

_CO_AUTHOR = re.compile(r"\n(?i:co-authored-by):[ \t]*([^<>\n]+<[^<>\n]*>)")
_BOT = re.compile(
    r"\[bot\]|(^|[ _.-])(ro)?bot($|[ _@+-])|^(dependabot|renovate|github[- ]actions?"
    r"|pre-commit-ci|copilot)\b"
    r"|[<.+-](no-?reply|gardener|actions?)@",
    re.IGNORECASE,
)


def contributors(repository: Repository, commits: Sequence[Commit]) -> list[str]:
    """Authors and co-authors as `.mailmap` names them, each once and in alphabetical order."""
    work = [commit for commit in commits if not commit.is_merge]
    people = dict.fromkeys(
        f"{name} <{email}>" for name, email in dict.fromkeys(c[2:4] for c in work)
    )
    helpers = dict.fromkeys(
        _CO_AUTHOR.findall("\n".join(c.message for c in work if "<" in c.message))
    )
    if helpers:
        mapped = repository.git.ask("check-mailmap", "--stdin", input="\n".join(helpers) + "\n")
        people |= dict.fromkeys(mapped.splitlines())
    patterns = [pattern.casefold() for pattern in repository.project.config.bots]
    seen: set[str] = set()
    names = []
    for person in people:
        name, _, email = person.removesuffix(">").rpartition(" <")
        keys = {name.casefold(), email.casefold()} - {""}
        is_bot = _BOT.search(person) or any(fnmatch(key, each) for key in keys for each in patterns)
        if name and not is_bot and seen.isdisjoint(keys):
            names.append("".join(filter(str.isprintable, name)))
        seen |= keys
    return sorted(names, key=str.casefold)
