"""List the people behind some commits."""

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
    """Return the names of the authors and co-authors, each once and in alphabetical order.

    Names are those that `.mailmap` gives. Bots and the authors of merge commits are left out.
    """
    commits = [commit for commit in commits if not commit.is_merge]
    authors = [f"{commit.author} <{commit.email}>" for commit in commits]
    people = dict.fromkeys(authors + _co_authors(repository, commits))
    bot_globs = [glob.casefold() for glob in repository.project.config.bots]

    # Two people are the same if they share a name or an address.
    seen: set[str] = set()
    names = []
    for person in people:
        name, _, email = person.removesuffix(">").rpartition(" <")
        identities = {name.casefold(), email.casefold()} - {""}
        is_listed_bot = any(fnmatch(each, glob) for each in identities for glob in bot_globs)
        is_bot = is_listed_bot or _BOT.search(person)
        if name and not is_bot and seen.isdisjoint(identities):
            names.append("".join(filter(str.isprintable, name)))
        seen |= identities
    return sorted(names, key=str.casefold)


def _co_authors(repository: Repository, commits: Sequence[Commit]) -> list[str]:
    """Return the co-authors as `Name <address>`. git does not apply `.mailmap` to them itself."""
    messages = "\n".join(commit.message for commit in commits)
    people = dict.fromkeys(_CO_AUTHOR.findall(messages))
    if not people:
        return []
    mapped = repository.git.ask("check-mailmap", "--stdin", input="\n".join(people) + "\n")
    return mapped.splitlines()
